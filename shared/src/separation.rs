//! Keeps models whose variants are near each other, or linked, out of a scan.

use stats::isa::Isa;

use crate::{chunk::Calls, index::Place, model::Model, quality};

/// Where a variant is in the genome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Locus {
    /// A number that serves only to tell chromosomes apart.
    pub chromosome: u32,
    pub position: i64,
}

#[derive(Clone, Copy, Debug)]
pub struct Separation<'a> {
    pub max_r2: Option<f64>,
    /// In bases.
    pub min_distance: u64,
    /// By place. Empty where there is no least distance.
    pub loci: &'a [Locus],
}

/// Each pair of a model's variants, or of what is known about them.
pub fn pairs<T>(items: &[T]) -> impl Iterator<Item = (&T, &T)> {
    (1..items.len()).flat_map(move |second| items[..second].iter().map(move |first| (first, &items[second])))
}

/// `None` between chromosomes, and where a position is unknown, which PLINK writes as 0.
pub fn distance(a: Locus, b: Locus) -> Option<u64> {
    let is_known = a.chromosome == b.chromosome && a.position > 0 && b.position > 0;
    is_known.then(|| a.position.abs_diff(b.position))
}

/// The largest squared correlation between any two variants' allele counts.
pub fn largest_r2(isa: Isa, variants: &[Calls]) -> Option<f64> {
    pairs(variants).map(|(&a, &b)| quality::correlation(isa, a, b).powi(2)).reduce(f64::max)
}

/// Variants within this many bases are local.
const LOCAL_BASES: u64 = 1_000_000;
/// So are variants of one chromosome that reach this r2, if n r2 passes the chi-square that chance does once in 1,000.
const LOCAL_R2: f64 = 0.02;
const LOCAL_CHI_SQUARE: f64 = 11.0;

/// Whether two variants of one chromosome that have this r2 count as linked.
pub fn shows_linkage(r2: f64, samples: usize) -> bool {
    r2 >= LOCAL_R2 && samples as f64 * r2 > LOCAL_CHI_SQUARE
}

/// Whether two variants may together tag one that was never typed. `r2` is asked for only where it decides.
pub fn are_local(a: Locus, b: Locus, samples: usize, r2: impl FnOnce() -> f64) -> bool {
    distance(a, b).is_some_and(|bases| bases <= LOCAL_BASES)
        || a.chromosome == b.chromosome && shows_linkage(r2(), samples)
}

impl Separation<'_> {
    pub fn allows(&self, isa: Isa, model: Model, variants: &[Calls]) -> bool {
        let is_near = |(a, b): (&Place, &Place)| {
            distance(self.loci[a.index()], self.loci[b.index()]).is_some_and(|bases| bases < self.min_distance)
        };
        (self.loci.is_empty() || !pairs(model.variants()).any(is_near))
            && self.max_r2.is_none_or(|most| largest_r2(isa, variants).is_none_or(|r2| r2 <= most))
    }
}
