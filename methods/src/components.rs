//! Principal components of allele counts.
//!
//! A missing call takes its variant's mean.

use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*};
use rand::RngExt;
use rayon::prelude::*;
use shared::{
    chunk::Calls,
    random::{self, Purpose},
};
use stats::{
    bits::{self, Values},
    components::{CentredMatrix, Component, Wanted, dot},
    isa::Isa,
};

/// A thread takes this many words of each plane at a time, which is one cache line.
const WORDS_PER_TASK: usize = 8;

/// How much each variant counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scaling {
    /// Counts are only centred, as by default in R's `prcomp`.
    None,
    /// Each variant gets a variance of 1.
    Standardised,
}

struct CentredVariant<'a> {
    calls: Calls<'a>,
    /// The number of samples with each genotype.
    counts: [f64; 3],
    /// Each genotype's allele count, less the mean, and scaled.
    centred: [f64; 3],
}

impl<'a> CentredVariant<'a> {
    fn new(calls: Calls<'a>, scaling: Scaling) -> Self {
        let counts = calls.counts().map(f64::from);
        let mean = dot(&counts, &[0.0, 1.0, 2.0]) / counts.iter().sum::<f64>();
        let centred = [0.0, 1.0, 2.0].map(|count| count - mean);
        let unit = match scaling {
            Scaling::None => 1.0,
            Scaling::Standardised => dot(&counts, &centred.map(|value| value * value)).sqrt(),
        };
        Self { calls, counts, centred: centred.map(|value| value / unit) }
    }

    /// Adds its centred counts times an effect to the sums of the samples from `first_word` on.
    #[inline(always)]
    fn add_times<S: Simd>(&self, simd: S, effect: f64, first_word: usize, sums: &mut [f64]) {
        let term = |genotype: usize| f64x8::splat(simd, self.centred[genotype] * effect);
        let [none, one, two, missing] = [term(0), term(1), term(2), f64x8::splat(simd, 0.0)];
        let [lows, highs] = self.calls.planes();
        for (word, sums) in (first_word..).zip(sums.as_chunks_mut::<64>().0) {
            for (byte, sums) in sums.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                let low = mask64x8::from_bitmask(simd, lows[word] >> (8 * byte));
                let high = mask64x8::from_bitmask(simd, highs[word] >> (8 * byte));
                let terms = high.select(low.select(missing, two), low.select(one, none));
                *sums = (f64x8::load_array_ref(simd, sums) + terms).to_array();
            }
        }
    }
}

pub(crate) struct CentredCounts<'a> {
    isa: Isa,
    samples: usize,
    variants: Vec<CentredVariant<'a>>,
}

impl CentredMatrix for CentredCounts<'_> {
    fn total_squares(&self) -> f64 {
        self.variants.iter().map(|variant| dot(&variant.counts, &variant.centred.map(|value| value * value))).sum()
    }

    fn gram_product(&self, vector: &[f64]) -> Vec<f64> {
        self.combination(&self.loadings(vector))
    }
}

/// Each sum runs in one order, whatever the number of threads.
impl<'a> CentredCounts<'a> {
    /// Each variant must have more than one genotype.
    pub fn new(isa: Isa, samples: usize, variants: &[Calls<'a>], scaling: Scaling) -> Self {
        Self { isa, samples, variants: variants.iter().map(|&calls| CentredVariant::new(calls, scaling)).collect() }
    }

    /// For each variant, the sum of its centred counts times a value for each sample.
    pub fn loadings(&self, values: &[f64]) -> Vec<f64> {
        let values = Values::new(values);
        self.variants.par_iter().map(|variant| dot(&variant.calls.sums(self.isa, &values), &variant.centred)).collect()
    }

    /// For each sample, the sum of its centred counts times an effect for each variant.
    pub fn combination(&self, effects: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; 64 * bits::words(self.samples)];
        product.par_chunks_mut(64 * WORDS_PER_TASK).enumerate().for_each(|(task, sums)| {
            dispatch!(self.isa.level(), simd => for (variant, effect) in self.variants.iter().zip(effects) {
                variant.add_times(simd, *effect, task * WORDS_PER_TASK, sums);
            });
        });
        product.truncate(self.samples);
        product
    }
}

/// Each variant must have more than one genotype.
pub fn leading(isa: Isa, samples: usize, variants: &[Calls], scaling: Scaling, wanted: Wanted) -> Vec<Component> {
    let matrix = CentredCounts::new(isa, samples, variants, scaling);
    let mut random = random::stream(0, Purpose::Components, 0);
    let start: Vec<f64> = (0..samples).map(|_| random.random::<f64>() - 0.5).collect();
    stats::components::leading(&matrix, &start, wanted)
}

#[cfg(test)]
mod tests {
    use shared::chunk::{Chunk, MISSING};

    use super::*;

    #[test]
    fn a_combination_has_the_bits_of_a_plain_loop_on_every_instruction_set() {
        let mut random = random::stream(1, Purpose::Fixture, 0);
        for samples in [37, 512, 1301] {
            let mut variant = || (0..samples).map(|_| random.random_range(0..=MISSING as u8)).collect();
            let codes: Vec<Vec<u8>> = (0..9).map(|_| variant()).collect();
            let effects: Vec<f64> = codes.iter().map(|_| random.random_range(-1.0..1.0)).collect();
            let chunk = Chunk::from_codes(samples, &codes);
            let variants: Vec<Calls> = chunk.variants().collect();
            for isa in Isa::available() {
                let matrix = CentredCounts::new(isa, samples, &variants, Scaling::Standardised);
                let mut expected = vec![0.0; samples];
                for ((variant, codes), effect) in matrix.variants.iter().zip(&codes).zip(&effects) {
                    for (sum, &code) in expected.iter_mut().zip(codes) {
                        *sum += variant.centred.get(usize::from(code)).unwrap_or(&0.0) * effect;
                    }
                }
                assert_eq!(matrix.combination(&effects), expected, "{samples} samples");
            }
        }
    }
}
