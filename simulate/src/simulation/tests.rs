//! Simulated cohorts have the properties that were asked for. Each bound is four standard errors.

use methods::method::Method;
use shared::{
    cells::Cells,
    chunk::{Calls, Genotypes},
    random::{Purpose, stream},
};
use stats::{
    bits,
    isa::Isa,
    regression::{Estimate, ModelTerms, Precision, Regression},
};

use super::*;
use crate::{catalogue, cohort::Cohort, people::People};

#[track_caller]
fn assert_share(hits: f64, total: f64, chance: f64) {
    let error = (chance * (1.0 - chance) / total).sqrt();
    assert!((hits / total - chance).abs() <= 4.0 * error, "{hits} of {total} is too far from a share of {chance}");
}

/// The number of samples in a set.
fn size(set: &[u64]) -> f64 {
    bits::count_both(Isa::best(), set, set).into()
}

fn planted_cells(cohort: &Cohort, genotypes: &Genotypes) -> Cells {
    let calls: Vec<Calls> = cohort.planted[0].places.iter().map(|&place| genotypes.calls(place as u32)).collect();
    Cells::new(cohort.simulation.samples, &calls)
}

#[test]
fn cases_and_controls_follow_the_penetrances_and_have_the_heritability() {
    let [_, multiplicative, _] = catalogue::Marginal::ALL;
    let marginal = multiplicative.model(2, 0.3, 0.05, 0.1).unwrap();
    for model in [catalogue::velez(1).unwrap(), catalogue::velez(40).unwrap(), catalogue::three_locus(0.5), marginal] {
        // With the population's share of cases, the cohort is a sample of the population.
        let mut simulation = Simulation::new(model.clone(), TraitKind::Binary, 200_000, 9);
        simulation.traits.case_share = model.prevalence();
        let cohort = simulation.cohort().unwrap();
        let cases = bits::set_of(200_000, |sample| cohort.people.cases[sample]);
        let mut observed = model.clone();
        for (cell, members) in planted_cells(&cohort, &cohort.genotypes()).iter().enumerate() {
            let hits = size(&bits::intersection(members, &cases));
            assert_share(size(members), 200_000.0, model.shares()[cell]);
            assert_share(hits, size(members), model.table[cell]);
            observed.table[cell] = hits / size(members);
        }
        let error = 2.0 * (2.0 * model.heritability() / 200_000.0).sqrt();
        assert!((observed.heritability() - model.heritability()).abs() < 4.0 * error, "{observed:?}");
    }
}

#[test]
fn cases_follow_the_penetrances_when_they_are_oversampled() {
    let model = catalogue::velez(6).unwrap();
    let simulation = Simulation::new(model.clone(), TraitKind::Binary, 100_000, 2);
    let cohort = simulation.cohort().unwrap();
    let cases = bits::set_of(100_000, |sample| cohort.people.cases[sample]);
    assert_eq!(size(&cases), 50_000.0);
    for (cell, members) in planted_cells(&cohort, &cohort.genotypes()).iter().enumerate() {
        let among_cases = model.shares()[cell] * model.table[cell] / model.prevalence();
        assert_share(size(&bits::intersection(members, &cases)), 50_000.0, among_cases);
    }
}

#[test]
fn the_background_has_its_frequencies_missing_calls_and_linkage() {
    let mut simulation = Simulation::new(catalogue::velez(1).unwrap(), TraitKind::Survival, 30_001, 402);
    simulation.background =
        Background { frequencies: [0.1, 0.4], missing: 0.05, block: 4, linkage: 0.8, chromosomes: 3 };
    let cohort = simulation.cohort().unwrap();
    let genotypes = cohort.genotypes();
    let mut frequencies = Vec::new();
    for place in 0..402 {
        let is_planted = cohort.planted[0].places.iter().any(|planted| planted / 4 == place / 4);
        let frequency = if is_planted {
            0.2
        } else {
            simulation.background.draw_frequency(&mut stream(1, Purpose::Population, 1 + place as u32 / 4))
        };
        let counts = genotypes.calls(place as u32).counts().map(f64::from);
        let called = counts.iter().sum::<f64>();
        assert_share(called, 30_001.0, 0.95);
        assert_share(counts[1] + 2.0 * counts[2], 2.0 * called, frequency);
        assert_share(counts[1], called, 2.0 * frequency * (1.0 - frequency));
        frequencies.push(frequency);
    }
    let blocks_in_lower_half = frequencies.iter().step_by(4).filter(|&&frequency| frequency < 0.25).count();
    assert_share(blocks_in_lower_half as f64, 101.0, 0.5);
    assert!(frequencies.iter().all(|frequency| (0.1..0.4).contains(frequency)));
    for place in 0..401 {
        let r = shared::quality::correlation(Isa::best(), genotypes.calls(place), genotypes.calls(place + 1));
        let ends_block = place % 4 == 3;
        let expected = if ends_block { 0.0 } else { 0.8 };
        assert!((r - expected).abs() < 0.025, "the correlation after variant {place} is {r}");
        if !ends_block {
            let variant = cohort.variant(place as usize);
            let next = cohort.variant(place as usize + 1);
            assert_eq!(variant.chromosome, next.chromosome);
            assert!(variant.position < next.position);
        }
    }
    assert_eq!([0, 135, 136, 401].map(|place| cohort.variant(place).chromosome), ["1", "1", "2", "3"]);
}

#[test]
fn each_trait_has_its_effects() {
    for kind in [TraitKind::Survival, TraitKind::Quantitative, TraitKind::Binary] {
        // Penetrances of 0 and 1 show who is at high risk. A case-control trait has no such state.
        let table = if kind == TraitKind::Binary { vec![0.5; 3] } else { vec![0.0, 1.0, 0.0] };
        let mut simulation = Simulation::new(Penetrance::new("test", 0.3, table).unwrap(), kind, 40_000, 5);
        simulation.traits =
            TraitDesign { gamma: 0.6, delta: -0.4, covariates: vec!["sex".into()], ..TraitDesign::default() };
        let cohort = simulation.cohort().unwrap();
        let method = Method::default_for(kind, true);
        let (study, genotypes) = cohort.people.study(method, kind, cohort.variants().collect(), &cohort.genotypes());
        let calls = |place: usize| genotypes.calls(place as u32);
        let planted = &cohort.planted[0];
        let high_risk = ModelTerms::indicator(calls(planted.places[0]).with_code(1).collect());
        let sex = ModelTerms::indicator(bits::set_of(40_000, |sample| study.covariates[0][sample] == 1.0));
        let main_effect = calls(planted.main_effect.unwrap()).planes().map(<[u64]>::to_vec);
        let mut terms = vec![high_risk, sex, main_effect];
        let regression = Regression::new(Isa::best(), &study.outcome, &[]).unwrap();
        let alpha = if kind == TraitKind::Binary { 0.0 } else { 0.8 };
        for expected in [alpha, 0.6, -0.4] {
            // A regression tests its last term, so each term takes a turn there.
            terms.rotate_left(1);
            let subject = ModelTerms { included: bits::all(40_000), terms: terms.clone() };
            let Estimate { effect, se } =
                regression.test(&[subject], false, Precision::Full)[0].unwrap().estimate.unwrap();
            assert!((effect - expected).abs() < 4.0 * se && se < 0.03, "{kind:?}: {effect}, and not {expected}");
        }
    }
}

#[test]
fn survival_has_its_baseline_and_its_censoring() {
    for censoring in [0.0, 0.1, 0.3, 0.95] {
        let mut simulation = Simulation::new(catalogue::null(), TraitKind::Survival, 50_000, 1);
        simulation.traits.censoring = censoring;
        let People { times, events, .. } = simulation.cohort().unwrap().people;
        assert_share(events.iter().filter(|&&event| !event).count() as f64, 50_000.0, censoring);
        if censoring == 0.0 {
            for time in [0.5f64, 0.8, 1.1] {
                let survivors = times.iter().filter(|&&observed| observed > time).count();
                assert_share(survivors as f64, 50_000.0, (-2.0 * time.powi(5)).exp());
            }
        }
    }
}

#[test]
fn high_risk_is_drawn_with_the_penetrance() {
    let model = catalogue::velez(26).unwrap();
    let mut simulation = Simulation::new(model.clone(), TraitKind::Quantitative, 100_000, 2);
    simulation.traits.alpha = 20.0;
    let cohort = simulation.cohort().unwrap();
    let high = bits::set_of(100_000, |sample| cohort.people.quantities[sample] > 10.0);
    for (members, &penetrance) in planted_cells(&cohort, &cohort.genotypes()).iter().zip(&model.table) {
        assert_share(size(&bits::intersection(members, &high)), size(members), penetrance);
    }
}

#[test]
fn planted_places_follow_the_seed_and_not_the_draw() {
    let simulation = Simulation::new(catalogue::velez(1).unwrap(), TraitKind::Binary, 10, 8);
    let places =
        |seed, draw| Simulation { seed, draw, ..simulation.clone() }.cohort().unwrap().planted[0].places.clone();
    let all_places: Vec<usize> = (0..2000).flat_map(|seed| places(seed, 1)).collect();
    for place in 0..8 {
        let times_planted = all_places.iter().filter(|&&planted| planted == place).count();
        assert_share(times_planted as f64, 2000.0, 0.25);
    }
    for seed in 0..20 {
        assert_eq!(places(seed, 1), places(seed, 2));
    }
}

/// The allele counts of each variant, for a cohort that has no missing calls.
fn allele_counts(simulation: &Simulation) -> Vec<Vec<f64>> {
    let genotypes = simulation.cohort().unwrap().genotypes();
    let counts_of = |place| {
        let [low, high] = genotypes.calls(place).planes();
        let count = |sample| f64::from(bits::contains(low, sample)) + 2.0 * f64::from(bits::contains(high, sample));
        (0..simulation.samples).map(count).collect()
    };
    (0..simulation.variants as u32).map(counts_of).collect()
}

#[test]
fn siblings_share_half_of_their_variation_and_populations_drift_by_their_fst() {
    let mut simulation = Simulation::new(catalogue::null(), TraitKind::Quantitative, 2000, 1000);
    simulation.background.frequencies = [0.5, 0.5];
    simulation.structure.family_size = 2;
    let covariance = |counts: &Vec<f64>| {
        stats::mean(&counts.chunks(2).map(|pair| (pair[0] - 1.0) * (pair[1] - 1.0)).collect::<Vec<_>>())
    };
    let covariances: Vec<f64> = allele_counts(&simulation).iter().map(covariance).collect();
    assert!((stats::mean(&covariances) - 0.25).abs() < 0.003);

    simulation.structure = Structure { populations: 2, fst: 0.05, ..Structure::default() };
    let drift = |counts: &Vec<f64>| (counts.iter().step_by(2).sum::<f64>() / 2000.0 - 0.5).powi(2) / 0.25;
    let drifts: Vec<f64> = allele_counts(&simulation).iter().map(drift).collect();
    assert!((stats::mean(&drifts) - 0.05).abs() < 0.008);
}
