//! Sums of the samples' values over sets.

use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*};

use super::TwoValues;
use crate::isa::Isa;

/// One number for each sample, laid out for sums over sets.
#[derive(Clone, Debug)]
pub struct Values {
    layout: Layout,
    total: f64,
}

#[derive(Clone, Debug)]
enum Layout {
    Words(Vec<Word>),
    Two(TwoValues),
}

#[derive(Clone, Debug)]
#[repr(align(64))]
struct Word([f64; 64]);

impl Values {
    pub fn new(values: &[f64]) -> Self {
        let word = |chunk: &[f64]| Word(std::array::from_fn(|bit| chunk.get(bit).copied().unwrap_or(0.0)));
        let layout = match TwoValues::of(values) {
            Some(two_values) => Layout::Two(two_values),
            None => Layout::Words(values.chunks(64).map(word).collect()),
        };
        Self { layout, total: values.iter().sum() }
    }

    pub fn total(&self) -> f64 {
        self.total
    }

    /// The sum over a set. The additions happen in the same order on every instruction set, so the bits agree.
    pub fn sum(&self, isa: Isa, set: &[u64]) -> f64 {
        match &self.layout {
            Layout::Two(two_values) => two_values.sum(isa, set),
            Layout::Words(words) => dispatch!(isa.level(), simd => masked_sum(simd, words, set)),
        }
    }
}

#[inline(always)]
fn masked_sum<S: Simd>(simd: S, words: &[Word], set: &[u64]) -> f64 {
    let mut sums = [f64x8::splat(simd, 0.0); 4];
    for (word, values) in set.iter().zip(words) {
        let bytes = word.to_le_bytes();
        for (k, values) in values.0.as_chunks::<8>().0.iter().enumerate() {
            let sum = &mut sums[k % 4];
            let members = mask64x8::from_bitmask(simd, u64::from(bytes[k]));
            *sum += members.select(f64x8::from_slice(simd, values), f64x8::splat(simd, 0.0));
        }
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).to_array().iter().sum()
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::bits::{count_both, set_of};

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn sums_and_counts_match_plain_loops(samples in vec((-9.0..9.0, any::<bool>(), any::<bool>()), 1..400)) {
            let values = Values::new(&samples.iter().map(|&(value, ..)| value).collect::<Vec<f64>>());
            let a = set_of(samples.len(), |sample| samples[sample].1);
            let b = set_of(samples.len(), |sample| samples[sample].2);
            let plain: f64 = samples.iter().filter(|&&(_, in_a, _)| in_a).map(|&(value, ..)| value).sum();
            let in_both = samples.iter().filter(|&&(_, in_a, in_b)| in_a && in_b).count();
            for isa in Isa::available() {
                prop_assert!((values.sum(isa, &a) - plain).abs() < 1e-10);
                prop_assert_eq!(values.sum(isa, &a).to_bits(), values.sum(Isa::portable(), &a).to_bits());
                prop_assert_eq!(count_both(isa, &a, &b) as usize, in_both);
            }
        }
    }
}
