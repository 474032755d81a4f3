//! Disease models, and synthetic cohorts that follow them.

mod background;
pub mod catalogue;
mod draws;
pub mod files;
pub mod fixture;
mod penetrance;
mod people;
mod pure;
mod simulation;

pub use background::Background;
pub use penetrance::Penetrance;
pub use people::{People, TraitDesign};
pub use pure::{Difficulty, PureDesign};
use shared::study::Variant;
pub use simulation::{Cohort, Planted, Simulation};

/// A model or a cohort that cannot exist.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

/// Calls count the allele `A`.
fn variant(place: usize, chromosome: usize, position: usize) -> Variant {
    Variant {
        id: format!("snp{}", place + 1).into(),
        chromosome: chromosome.to_string().into(),
        position: position as i64,
        alleles: ["A", "G"].map(Into::into),
    }
}

/// The point in a range at which a condition, false below and true above, changes.
fn threshold([mut low, mut high]: [f64; 2], holds: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..60 {
        let middle = low.midpoint(high);
        *(if holds(middle) { &mut high } else { &mut low }) = middle;
    }
    high
}
