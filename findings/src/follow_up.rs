//! Follows up every reported model, with tests that are the same under every method.

use std::collections::BTreeMap;

use methods::factors::FactorTests;
use rayon::prelude::*;
use shared::{
    cells::Cells,
    index::Place,
    model::Model,
    separation::{self, Locus},
    source::LoadedGenotypes,
    study::Study,
};
use stats::{isa::Isa, regression::LANES};

use crate::{
    clump,
    findings::Findings,
    leading,
    quality_control::VariantTests,
    reported::{FollowUp, Reported, SingleVariant, places_in},
};

/// Enough that the fits can be sorted into batches with as many terms.
const TOGETHER: usize = 4 * LANES;

/// Where the covariates fit the trait perfectly, the tests have no values.
pub fn follow_up(isa: Isa, genotypes: &LoadedGenotypes, mut findings: Findings) -> Findings {
    let study = &findings.study;
    let tests = FactorTests::new(isa, &study.outcome, &study.covariate_values()).ok();
    let places = places_in(&findings.models);
    let results = match &tests {
        Some(tests) => {
            let variant_tests = VariantTests::new(study, genotypes, tests);
            places.par_chunks(TOGETHER).flat_map_iter(|places| variant_tests.test(places)).collect()
        }
        None => vec![SingleVariant::default(); places.len()],
    };
    let variants: BTreeMap<Place, SingleVariant> = places.into_iter().zip(results).collect();

    let follow = |models: &[Reported]| {
        let describe = |row: &Reported| describe(isa, study, genotypes, &variants, row.model);
        let mut follow_ups: Vec<FollowUp> = models.iter().map(describe).collect();
        if let Some(tests) = &tests
            && findings.job.space.order() > 1
        {
            let cells = models.iter().map(|row| study.cells(genotypes, row.model)).collect();
            test_interactions(tests, &findings, cells, &mut follow_ups);
        }
        follow_ups
    };
    let follow_ups: Vec<FollowUp> = findings.models.par_chunks(TOGETHER).flat_map_iter(follow).collect();
    for (model, follow_up) in findings.models.iter_mut().zip(follow_ups) {
        model.follow_up = follow_up;
    }
    with_clumps(isa, genotypes, findings)
}

/// Puts the models in clumps, and works out the details of the leading ones.
pub fn with_clumps(isa: Isa, genotypes: &LoadedGenotypes, mut findings: Findings) -> Findings {
    let clumps = clump::best_duplicates(isa, &findings.study, genotypes, &findings.models);
    for (model, index) in findings.models.iter_mut().zip(clumps) {
        model.follow_up.clump = index + 1;
    }
    Findings { leading: leading::choose(isa, genotypes, &findings), ..findings }
}

/// What is known of a model's variants, before any test of their interaction.
fn describe(
    isa: Isa,
    study: &Study,
    genotypes: &LoadedGenotypes,
    variants: &BTreeMap<Place, SingleVariant>,
    model: Model,
) -> FollowUp {
    let loci: Vec<Locus> = model.variants().iter().map(|&place| study.locus(place)).collect();
    FollowUp {
        variants: model.variants().iter().map(|place| variants[place]).collect(),
        r2: separation::largest_r2(isa, &study.calls(genotypes, model)),
        distance: separation::pairs(&loci).filter_map(|(&first, &second)| separation::distance(first, second)).min(),
        ..FollowUp::default()
    }
}

/// Tests each model's interaction, and tests again those that survive correction.
fn test_interactions(tests: &FactorTests, findings: &Findings, cells: Vec<Cells>, follow_ups: &mut [FollowUp]) {
    let p_values = tests.interactions(&cells);
    let mut survivors = Vec::new();
    let mut their_cells = Vec::new();
    for ((follow_up, cells), p) in follow_ups.iter_mut().zip(cells).zip(p_values) {
        follow_up.p_interaction = p;
        if findings.survives(p) {
            survivors.push(follow_up);
            their_cells.push(cells);
        }
    }
    let cautious = tests.cautious_interactions(&their_cells);
    let beyond_subsets = match findings.job.space.order() {
        2 => survivors.iter().map(|survivor| survivor.p_interaction).collect(),
        _ => tests.beyond_subsets(&their_cells),
    };
    for (index, survivor) in survivors.into_iter().enumerate() {
        survivor.p_cautious = cautious[index];
        survivor.p_beyond_subsets = beyond_subsets[index];
    }
}
