//! Finds the people who are in two cohorts, by their calls.
//!
//! Comparing every two people would take quadratic time. So the variants are cut into bands, and only those who agree
//! on a whole band are compared.

use std::collections::HashMap;

use shared::chunk::{Calls, MISSING};
use stats::bits;

/// With fewer variants in common, relatives could pass for one person. Full siblings differ at about a third of common
/// variants, and are then five standard deviations from `MOST_DISCORDANCE`.
pub const FEWEST_VARIANTS: usize = 100;
/// One person's two sets of calls differ at no more than this share of the variants at which strangers would. It is
/// about a tenth of all, which is far more than genotyping or imputation gets wrong.
const MOST_DISCORDANCE: f64 = 0.2;
/// Strangers agree on so many common variants a few times in a billion. With 2% of calls lost or wrong, one person's
/// two sets agree on a band three times in five.
const BAND: usize = 24;
/// More people than this share a band only where its variants are rare, and it then tells nobody apart.
const MOST_CANDIDATES: usize = 32;

/// A variant that both cohorts have.
pub struct CommonVariant<'a> {
    pub earlier: Calls<'a>,
    pub later: Calls<'a>,
    /// Whether the later cohort counts the other allele.
    pub is_swapped: bool,
}

/// Each sample's codes, at two bits each and a word for each band.
struct Fingerprints {
    bands: usize,
    words: Vec<u64>,
}

impl Fingerprints {
    fn new<'a>(samples: usize, variants: impl ExactSizeIterator<Item = (Calls<'a>, bool)>) -> Self {
        let bands = variants.len().div_ceil(BAND);
        let mut words = vec![0; samples * bands];
        for (index, (calls, is_swapped)) in variants.enumerate() {
            for code in 0..=MISSING {
                let aligned = if is_swapped && code != MISSING { 2 - code } else { code };
                let with_code: Vec<u64> = calls.with_code(code).collect();
                for sample in bits::members(&with_code).take_while(|&sample| sample < samples) {
                    words[sample * bands + index / BAND] |= (aligned as u64) << (2 * (index % BAND));
                }
            }
        }
        Self { bands, words }
    }

    fn of(&self, sample: usize) -> &[u64] {
        &self.words[sample * self.bands..][..self.bands]
    }
}

/// The share of the variants at which two samples differ, among those at which both have calls. It is `None` where
/// those are under half.
fn discordance(first: &[u64], second: &[u64], variants: usize) -> Option<f64> {
    const LOW_BITS: u64 = u64::MAX / 3;
    let mut missing = 0;
    let mut different = 0;
    for (first, second) in first.iter().zip(second) {
        let lacks_call = (first & (first >> 1) | second & (second >> 1)) & LOW_BITS;
        let changed = first ^ second;
        missing += lacks_call.count_ones() as usize;
        different += ((changed | changed >> 1) & LOW_BITS & !lacks_call).count_ones();
    }
    (2 * missing <= variants).then(|| f64::from(different) / (variants - missing) as f64)
}

/// The chance that two strangers have different genotypes.
pub fn discordance_of_strangers(calls: Calls) -> f64 {
    let counts = calls.counts().map(f64::from);
    let called: f64 = counts.iter().sum();
    1.0 - counts.iter().map(|count| (count / called).powi(2)).sum::<f64>()
}

/// Whether each of the later cohort's samples is also in the earlier one.
pub fn duplicates(variants: &[CommonVariant], earlier_samples: usize, later_samples: usize) -> Vec<bool> {
    let earlier = Fingerprints::new(earlier_samples, variants.iter().map(|variant| (variant.earlier, false)));
    let later = Fingerprints::new(later_samples, variants.iter().map(|variant| (variant.later, variant.is_swapped)));
    let of_strangers: Vec<f64> = variants.iter().map(|variant| discordance_of_strangers(variant.earlier)).collect();
    let limit = MOST_DISCORDANCE * stats::mean(&of_strangers);

    let mut are_duplicates = vec![false; later_samples];
    for band in 0..earlier.bands {
        let mut by_band = HashMap::<u64, Vec<usize>>::new();
        for sample in 0..earlier_samples {
            by_band.entry(earlier.of(sample)[band]).or_default().push(sample);
        }
        for (sample, is_duplicate) in are_duplicates.iter_mut().enumerate().filter(|(_, is_known)| !**is_known) {
            let own = later.of(sample);
            let Some(candidates) = by_band.get(&own[band]) else { continue };
            let is_same = |&other: &usize| {
                discordance(own, earlier.of(other), variants.len()).is_some_and(|share| share <= limit)
            };
            *is_duplicate = candidates.iter().take(MOST_CANDIDATES).any(is_same);
        }
    }
    are_duplicates
}
