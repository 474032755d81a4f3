//! Moves the variants with the largest effects of their own to the first slots.
//!
//! Even in pure noise, most of the top list pairs one of those few with a lucky partner. Scanning them first brings
//! the cutoffs close to their final values at once, and so spares most exact evaluations. No result depends on it.

use rayon::prelude::*;
use shared::{bits::Values, chunk::Genotypes, isa::Isa, job::Job, regression::Regression};

const LEADERS: usize = 32;

pub fn lead_with_strongest(isa: Isa, job: &mut Job, genotypes: &mut Genotypes) {
    let Ok(regression) = Regression::new(isa, &job.outcome, &job.covariates) else { return };
    let residuals = Values::new(&regression.residuals());
    let strength = |slot: u32| {
        let calls = genotypes.calls(slot);
        let sums = calls.sums(isa, &residuals);
        sums.iter().zip(calls.counts()).map(|(sum, count)| sum * sum / f64::from(count.max(1))).sum::<f64>()
    };
    let mut ranked: Vec<(f64, u32)> = job
        .space
        .leading_slots()
        .into_par_iter()
        .map(|slot| (strength(slot), job.space.places()[slot as usize]))
        .collect();
    ranked.par_sort_by(|a, b| b.0.total_cmp(&a.0));
    for (slot, &(_, place)) in (0..).zip(ranked.iter().take(LEADERS)) {
        genotypes.swap(slot, job.space.slot_of(place));
        job.space.swap(slot, job.space.slot_of(place));
    }
}
