//! Chooses the order in which variants are scanned. No result depends on it.
//!
//! The few with the largest effects of their own lead. Even in pure noise, most of the top list pairs one of those with
//! a lucky partner. Scanning them first brings the cutoffs close to their final values at once, and so spares most
//! exact evaluations.
//!
//! The rest follow from the rarest to the commonest. The kernel's work goes with the samples that lack the commonest
//! genotype of a model's earlier variants, and those are then its rarer ones.

use std::cmp::Reverse;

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

/// The places of the other variants that can be moved, rarest first.
pub fn followers(prepared: &PreparedJob, genotypes: &LoadedGenotypes, leaders: &[Place]) -> Vec<Place> {
    let space = &prepared.job.space;
    if space.order() == 1 {
        return Vec::new();
    }
    let commonest_genotype = |place: Place| genotypes.calls(prepared.study.row(place)).counts().into_iter().max();
    let candidates = space.places()[..space.leading_slots().len()].par_iter().filter(|place| !leaders.contains(place));
    let mut ranked: Vec<_> = candidates.map(|&place| (Reverse(commonest_genotype(place)), place)).collect();
    ranked.par_sort_unstable();
    ranked.into_iter().map(|(_, place)| place).collect()
}
