//! The options that choose the genotype files, the trait, the samples and the variants.

mod genotypes;
mod selection;
mod traits;

pub use self::{genotypes::GenotypeFiles, selection::SelectionOptions, traits::TraitOptions};
