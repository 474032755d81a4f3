//! Principal components of allele counts.
//!
//! A missing call takes its variant's mean.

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
        let terms_by_code = |(variant, effect): (&CentredVariant, &f64)| {
            let [none, one, two] = variant.centred.map(|value| value * effect);
            [none, one, two, 0.0]
        };
        let terms: Vec<[f64; 4]> = self.variants.iter().zip(effects).map(terms_by_code).collect();
        let mut product = vec![0.0; 64 * bits::words(self.samples)];
        product.par_chunks_mut(64).enumerate().for_each(|(word, product)| {
            for (variant, terms) in self.variants.iter().zip(&terms) {
                let [low, high] = variant.calls.planes().map(|plane| plane[word]);
                for (bit, sum) in product.iter_mut().enumerate() {
                    let code = low >> bit & 1 | (high >> bit & 1) << 1;
                    *sum += terms[code as usize];
                }
            }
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
