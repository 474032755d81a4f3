//! Follows up every reported model, with tests that are the same under every method.

use std::collections::BTreeMap;

use methods::{
    factors::{FactorTests, RatioTest},
    interaction::{InteractionOptions, InteractionTester},
};
use rayon::prelude::*;
use shared::{
    cells::Cells,
    index::Place,
    quality,
    separation::{self, Locus},
    source::{LoadedGenotypes, Unreadable},
    stage::Stage,
    study::Study,
};
use stats::{isa::Isa, regression::LANES};

use crate::{
    audit, clump,
    findings::Findings,
    leading,
    network::Network,
    quality_control::{self, VariantTests},
    reported::{FollowUp, Reported, SingleVariant, places_in},
    structure::{Genome, Structure},
};

/// Enough that the fits can be sorted into batches with as many terms.
const TOGETHER: usize = 4 * LANES;

/// Follows up one job's findings, and the interaction list that goes with them. The `genome` is read only if something
/// is significant.
pub fn follow_up(
    isa: Isa,
    genotypes: &LoadedGenotypes,
    genome: &Genome,
    mut findings: Findings,
) -> Result<Findings, Unreadable> {
    test_models(isa, genotypes, &mut findings);
    if let Some(list) = &mut findings.interactions {
        test_models(isa, genotypes, list);
    }
    audit::audit_all(isa, genotypes, genome, &mut findings)?;
    if !findings.job.method.is_interaction() && findings.models.iter().any(|model| findings.is_significant(model)) {
        let _stage = Stage::begin("looking for ancestry and relatives");
        findings.structure = Structure::of(isa, &findings.study, genome.panel()?);
    }
    findings.interactions = findings.interactions.map(|list| Box::new(with_clumps(isa, genotypes, *list)));
    Ok(with_clumps(isa, genotypes, findings))
}

/// Where the covariates fit the trait perfectly, the tests have no values.
pub fn test_models(isa: Isa, genotypes: &LoadedGenotypes, findings: &mut Findings) {
    let study = &findings.study;
    let job = &findings.job;
    let stage = Stage::counting("testing the reported models", findings.models.len());
    let tests = FactorTests::new(isa, &study.outcome, &job.covariates).ok();
    let tester = InteractionTester::new(isa, &job.options.interaction, job.phenotypes()).ok();
    let places = places_in(&findings.models);
    let mut results = match &tests {
        Some(tests) => {
            let variant_tests = VariantTests::new(study, genotypes, tests);
            places.par_chunks(TOGETHER).flat_map_iter(|places| variant_tests.test(places)).collect()
        }
        None => vec![SingleVariant::default(); places.len()],
    };
    quality_control::allow_for_inbreeding(&mut results);
    let variants: BTreeMap<Place, SingleVariant> = places.into_iter().zip(results).collect();

    let follow = |models: &[Reported]| {
        let describe = |row: &Reported| describe(isa, study, genotypes, &variants, row);
        let mut follow_ups: Vec<FollowUp> = models.iter().map(describe).collect();
        if let Some((tests, tester)) = tests.as_ref().zip(tester.as_ref())
            && job.space.order() > 1
        {
            let cells: Vec<Cells> = models.iter().map(|row| study.cells(genotypes, row.model)).collect();
            test_interactions(tests, tester, models, &cells, &job.options.interaction, &mut follow_ups);
            test_survivors(tester, findings, cells, &mut follow_ups);
        }
        stage.advance(models.len());
        follow_ups
    };
    let follow_ups: Vec<FollowUp> = findings.models.par_chunks(TOGETHER).flat_map_iter(follow).collect();
    for (model, follow_up) in findings.models.iter_mut().zip(follow_ups) {
        model.follow_up = follow_up;
    }
}

/// Puts the models in clumps, and works out their network and the details of the leading ones.
pub fn with_clumps(isa: Isa, genotypes: &LoadedGenotypes, mut findings: Findings) -> Findings {
    let clumps = clump::best_duplicates(isa, &findings.study, genotypes, &findings.models);
    for (model, index) in findings.models.iter_mut().zip(clumps) {
        model.follow_up.clump = index + 1;
    }
    let network = Network::of(isa, genotypes, &findings);
    Findings { network, leading: leading::choose(isa, genotypes, &findings), ..findings }
}

/// What is known of a model's variants, before any test of their interaction.
fn describe(
    isa: Isa,
    study: &Study,
    genotypes: &LoadedGenotypes,
    variants: &BTreeMap<Place, SingleVariant>,
    row: &Reported,
) -> FollowUp {
    let places = row.model.variants();
    let loci: Vec<Locus> = places.iter().map(|&place| study.locus(place)).collect();
    let are_local = |(&first, &second): (&Place, &Place)| {
        let [first_calls, second_calls] = [first, second].map(|place| genotypes.calls(study.row(place)));
        let r2 = || quality::correlation(isa, first_calls, second_calls).powi(2);
        separation::are_local(study.locus(first), study.locus(second), row.samples as usize, r2)
    };
    FollowUp {
        variants: places.iter().map(|place| variants[place]).collect(),
        r2: separation::largest_r2(isa, &study.calls(genotypes, row.model)),
        distance: separation::pairs(&loci).filter_map(|(&first, &second)| separation::distance(first, second)).min(),
        is_local: separation::pairs(places).any(are_local),
        ..FollowUp::default()
    }
}

/// Gives each model its usual test of interaction, and the chosen one. A pair of the interaction list has been tested.
fn test_interactions(
    tests: &FactorTests,
    tester: &InteractionTester,
    models: &[Reported],
    cells: &[Cells],
    options: &InteractionOptions,
    follow_ups: &mut [FollowUp],
) {
    let is_list = models[0].evidence.interaction().is_some();
    let own = if is_list { models.iter().map(|pair| pair.p).collect() } else { tests.interactions(cells) };
    let chosen = if is_list || options.has_usual_test() {
        own.clone()
    } else {
        tester.test(cells).into_iter().map(|test| test.map(RatioTest::p)).collect()
    };
    for (index, follow_up) in follow_ups.iter_mut().enumerate() {
        follow_up.p_interaction = own[index];
        follow_up.p_chosen = chosen[index];
    }
}

/// Tests again the interactions that survive correction.
fn test_survivors(tester: &InteractionTester, findings: &Findings, cells: Vec<Cells>, follow_ups: &mut [FollowUp]) {
    let models = follow_ups.iter_mut().zip(cells);
    let (survivors, cells): (Vec<_>, Vec<_>) = models.filter(|(tests, _)| findings.survives(tests.p_chosen)).unzip();
    let cautious = tester.cautious(&cells);
    let beyond_subsets = match findings.job.space.order() {
        2 => survivors.iter().map(|survivor| survivor.p_chosen).collect(),
        _ => tester.factors().beyond_subsets(&cells),
    };
    for (index, survivor) in survivors.into_iter().enumerate() {
        survivor.p_cautious = cautious[index];
        survivor.p_beyond_subsets = beyond_subsets[index];
    }
}
