//! Moves the variants with the largest effects of their own to the first slots.
//!
//! Even in pure noise, most of the top list pairs one of those few with a lucky partner. Scanning them first brings
//! the cutoffs close to their final values at once, and so spares most exact evaluations. No result depends on it.

use rayon::prelude::*;
use shared::{index::Place, source::LoadedGenotypes};
use stats::{bits::Values, isa::Isa, regression::Regression};

use crate::prepare::PreparedJob;

const LEADERS: usize = 128;

/// Their places, strongest first.
pub fn strongest(isa: Isa, prepared: &PreparedJob, genotypes: &LoadedGenotypes) -> Vec<Place> {
    let job = &prepared.job;
    // For single variants, this would be the whole scan over again.
    if job.space.order() == 1 {
        return Vec::new();
    }
    let Ok(regression) = Regression::new(isa, &job.outcome, &job.covariates) else { return Vec::new() };
    let residuals = Values::new(&regression.residuals());
    let strength = |place: Place| -> f64 {
        let calls = genotypes.calls(prepared.study.row(place));
        let sums = calls.sums(isa, &residuals);
        sums.iter().zip(calls.counts()).map(|(sum, count)| sum * sum / f64::from(count.max(1))).sum()
    };
    let candidates = &job.space.places()[..job.space.leading_slots().len()];
    let mut ranked: Vec<(Place, f64)> = candidates.par_iter().map(|&place| (place, strength(place))).collect();
    ranked.sort_by(|(_, first), (_, second)| second.total_cmp(first));
    ranked.into_iter().take(LEADERS).map(|(place, _)| place).collect()
}
