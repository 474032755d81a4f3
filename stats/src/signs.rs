//! Whether values sum to less than zero over a set of samples, mostly from 16-bit copies of them.

use fearless_simd::{dispatch, i16x32, i32x16, prelude::*};

use crate::{
    bits::{self, Values},
    isa::Isa,
};

/// Words whose rounded values add up in 16 bits.
const TOGETHER: usize = 4;
const LARGEST: f64 = (i16::MAX as usize / (2 * TOGETHER)) as f64;

#[derive(Clone, Debug)]
#[repr(align(64))]
struct Word([[i16; 32]; 2]);

#[derive(Debug)]
pub struct Signs {
    exact: Values,
    /// In units of `step`.
    rounded: Vec<Word>,
    step: f64,
    /// The total size of the rounding errors.
    error: f64,
}

impl Signs {
    pub fn new(values: &[f64]) -> Self {
        let sizes = || values.iter().map(|value| value.abs());
        let step = (sizes().fold(1e-6, f64::max) / LARGEST).max(sizes().sum::<f64>() / f64::from(1 << 29));
        let unit = |value: &f64| (value / step).round();
        let half = |values: &[f64], first: usize| {
            std::array::from_fn(|k| values.get(first + bit_of(k)).map_or(0.0, unit) as i16)
        };
        Self {
            exact: Values::new(values),
            rounded: values.chunks(64).map(|values| Word([half(values, 0), half(values, 32)])).collect(),
            error: values.iter().map(|value| (value - step * unit(value)).abs()).sum(),
            step,
        }
    }

    /// Whether the sum over a set, as [`Values::sum`] gives it, is at least `least`.
    pub fn reaches(&self, isa: Isa, set: &[u64], least: f64) -> bool {
        let rounded_sum = dispatch!(isa.level(), simd => self.rounded_sum(simd, set));
        let excess = self.step * f64::from(rounded_sum) - least;
        // One more step is far beyond the error of any sum of doubles.
        let is_sure = |error: f64| excess.abs() > error + self.step;
        if is_sure(self.error) || is_sure(self.step / 2.0 * f64::from(bits::count_both(isa, set, set))) {
            return excess > 0.0;
        }
        self.exact.sum(isa, set) >= least
    }

    #[inline(always)]
    fn rounded_sum<S: Simd>(&self, simd: S, set: &[u64]) -> i32 {
        let (sets, last_set) = set.as_chunks::<TOGETHER>();
        let (words, last_words) = self.rounded.as_chunks::<TOGETHER>();
        let mut sum = sum_of_few(simd, last_set, last_words);
        for (set, words) in sets.iter().zip(words) {
            sum += sum_of_few(simd, set, words);
        }
        sum.reduce_sum()
    }
}

/// The bit of 32 that a lane stands for. A copy of those bits in each pair of lanes, which costs only a load, gives the
/// even lanes the low half and the odd lanes the high half.
fn bit_of(lane: usize) -> usize {
    16 * (lane % 2) + lane / 2
}

#[inline(always)]
fn sum_of_few<S: Simd>(simd: S, set: &[u64], rounded: &[Word]) -> i32x16<S> {
    let zero = i16x32::splat(simd, 0);
    let lane_bits = i16x32::from_fn(simd, |lane| 1 << (bit_of(lane) % 16));
    let mut sum = zero;
    for (halves, word) in bytemuck::cast_slice::<u64, [i32; 2]>(set).iter().zip(rounded) {
        for (&bits, values) in halves.iter().zip(&word.0) {
            let members = (i32x16::splat(simd, bits).bitcast::<i16x32<S>>() & lane_bits).simd_eq(lane_bits);
            sum += members.select(i16x32::load_array_ref(simd, values), zero);
        }
    }
    sum.pairwise_dot_product(i16x32::splat(simd, 1))
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn answers_are_those_of_the_exact_sum(
            samples in vec((-1.0..1.0, any::<bool>()), 1..1500), offset in -9.0..9.0, power in 1i32..9,
        ) {
            let values: Vec<f64> = samples.iter().map(|sample| f64::powi(sample.0 + offset, power)).collect();
            let signs = Signs::new(&values);
            let set = bits::set_of(samples.len(), |sample| samples[sample].1);
            for isa in Isa::available() {
                let sum = Values::new(&values).sum(isa, &set);
                for gap in (-12..9).map(|digits| 10f64.powi(digits)).flat_map(|gap| [-gap, 0.0, gap]) {
                    prop_assert_eq!(signs.reaches(isa, &set, sum + gap), sum >= sum + gap);
                }
            }
        }
    }
}
