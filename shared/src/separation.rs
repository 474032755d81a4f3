//! Keeps models whose variants are near each other, or linked, out of a scan.

use crate::{chunk::Calls, isa::Isa, model::Model, quality};

/// A variant's chromosome, by a number of no other meaning, and its position.
pub type Locus = (u32, i64);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Separation {
    pub max_r2: Option<f64>,
    /// In bases.
    pub min_distance: u64,
    /// By place. Empty where there is no least distance.
    pub loci: Vec<Locus>,
}

/// Each pair of a model's variants, or of what is known about them.
pub fn pairs<T>(items: &[T]) -> impl Iterator<Item = (&T, &T)> {
    (1..items.len()).flat_map(move |second| items[..second].iter().map(move |first| (first, &items[second])))
}

/// `None` between chromosomes, and where a position is unknown, which PLINK writes as 0.
pub fn distance(a: Locus, b: Locus) -> Option<u64> {
    (a.0 == b.0 && a.1 > 0 && b.1 > 0).then(|| a.1.abs_diff(b.1))
}

/// The largest squared correlation between any two variants' allele counts.
pub fn largest_r2(isa: Isa, variants: &[Calls]) -> Option<f64> {
    pairs(variants).map(|(&a, &b)| quality::correlation(isa, a, b).powi(2)).reduce(f64::max)
}

impl Separation {
    pub fn allows(&self, isa: Isa, model: Model, variants: &[Calls]) -> bool {
        let is_near = |(&a, &b): (&u32, &u32)| {
            distance(self.loci[a as usize], self.loci[b as usize]).is_some_and(|bases| bases < self.min_distance)
        };
        (self.loci.is_empty() || !pairs(model.variants()).any(is_near))
            && self.max_r2.is_none_or(|most| largest_r2(isa, variants).is_none_or(|r2| r2 <= most))
    }
}
