//! The score test, and the non-centrality that rests on it, against the exact statistics.

use methods::{
    analysis::Analysis,
    job::Job,
    method::Method,
    score_test::ScoreTest,
    unified::{Mean, PermutedModels, StepTwoRegression, Unified},
};
use shared::{
    cells::{Cells, Labels},
    chunk::{Calls, Genotypes},
};
use simulate::fixture::{Cohort, Design};
use stats::{self, isa::Isa, outcome::TraitKind, regression::Precision};

fn job(cohort: &Cohort, method: &str, kind: TraitKind) -> (Job, Genotypes) {
    cohort.job(Method::named(method).unwrap(), kind, 2)
}

fn with_options(mut job: Job, adjust_main: bool, aft: bool) -> Job {
    job.options.unified.adjust_main = adjust_main;
    job.options.unified.regression = aft.then_some(StepTwoRegression::Aft);
    job
}

fn fitted(job: Job) -> (Box<Unified>, ScoreTest) {
    let job = job.with_null_fits(Isa::best()).unwrap();
    let Analysis::Unified(unified) = Analysis::new(Isa::best(), &job) else { panic!("the method is unified") };
    let test = unified.score_test(&job.outcome);
    (unified, test)
}

fn permuted_models(job: &Job, draw: u32) -> PermutedModels {
    let job = job.clone().with_null_fits(Isa::best()).unwrap();
    PermutedModels::new(Isa::best(), job.null_design().unwrap(), draw)
}

#[test]
fn a_table_worked_by_hand_has_pearsons_statistic_with_its_allowance_for_separation() {
    // The two groups of 50 have 30 and 20 cases, so Pearson's statistic is 4, and U / V is 5 / 12.5 in each.
    let mut cohort = Design { covariates: 0, ..Design::new(1, 100, 7) }.cohort();
    cohort.cases = (0..100).map(|sample| sample < 30 || (50..70).contains(&sample)).collect();
    cohort.codes[0] = (0..100).map(|sample| u8::from(sample < 50)).collect();
    let (job, genotypes) = job(&cohort, "ummdr", TraitKind::Binary);
    let (_, test) = fitted(job);
    let cells = Cells::new(100, &[genotypes.calls(0)]);
    let contrast = test.contrast(&cells, Labels(0b010)).unwrap();
    assert!((test.adjusted(&contrast) - 4.0).abs() < 1e-5);
    assert!((contrast.separation_gain - 4.0 * 0.4f64.powi(4)).abs() < 1e-5);
    assert!(test.contrast(&cells, Labels(0b011)).is_none());
}

#[test]
fn in_a_large_cohort_the_score_test_is_close_to_walds_even_beside_a_confounder() {
    let cohort = Design { confounding: 2.0, covariates: 4, resolution: 0.02, ..Design::new(2, 6000, 8) }.cohort();
    let analyses = [
        ("ummdr", TraitKind::Binary, false),
        ("ummdr", TraitKind::Quantitative, false),
        ("cox-ummdr", TraitKind::Survival, false),
        ("cox-ummdr", TraitKind::Survival, true),
    ];
    for (method, kind, aft) in analyses {
        for adjust_main in [false, true] {
            let (job, genotypes) = job(&cohort, method, kind);
            let (unified, test) = fitted(with_options(job, adjust_main, aft));
            // The confounder follows variant 1.
            for other in 2..8 {
                let variants = [genotypes.calls(1), genotypes.calls(other)];
                let (cells, labels) = unified.label(&variants);
                let terms = unified.terms(&variants, &cells, labels);
                let Some(exact) = unified.regression().test(&[terms], false, Precision::Full)[0] else { continue };
                let found = test.adjusted(&test.contrast(&cells, labels).unwrap());
                let difference = found.sqrt() - exact.statistic.sqrt();
                assert!(difference.abs() < 0.1, "{method} {kind:?} {aft} {adjust_main}: {found} {exact:?}");
            }
        }
    }
}

/// Taking the main effects and the covariates out in turn left the score test far too low, and made scans widen.
#[test]
fn beside_main_effects_the_score_test_is_close_to_walds_where_a_covariate_follows_both_variants_and_their_product() {
    // The trait follows the covariate less the product, which gives the pair a statistic near a top list's cutoff.
    let design = Design { covariates: 1, covariate_effect: 0.2, frequencies: 0.3..0.5, ..Design::new(3, 6000, 8) };
    let mut cohort = design.cohort();
    let (mean, spread) = stats::mean_and_spread(&cohort.covariates[0]);
    for sample in 0..6000 {
        let first = f64::from(cohort.codes[6][sample]);
        let second = f64::from(cohort.codes[7][sample]);
        let noise = (cohort.covariates[0][sample] - mean) / spread;
        cohort.covariates[0][sample] = noise + 2.0 * first * second;
    }
    for (method, kind) in
        [("ummdr", TraitKind::Binary), ("ummdr", TraitKind::Quantitative), ("cox-ummdr", TraitKind::Survival)]
    {
        let (job, genotypes) = job(&cohort, method, kind);
        let (unified, test) = fitted(with_options(job, true, false));
        let variants = [genotypes.calls(6), genotypes.calls(7)];
        let cells = Cells::new(6000, &variants);
        // Both variants are carried, or neither is.
        let labels = Labels(0b110_110_001);
        let terms = unified.terms(&variants, &cells, labels);
        let exact = unified.regression().test(&[terms], false, Precision::Full)[0].unwrap().statistic;
        let found = test.adjusted(&test.contrast(&cells, labels).unwrap());
        // Main effects move Cox's weights but not the loadings, an error that the pilot measures. A linear model's
        // weights never move, and these balanced odds' hardly do.
        let tolerance = if kind == TraitKind::Survival { 0.06 } else { 0.005 };
        assert!(
            (found.sqrt() - exact.sqrt()).abs() < tolerance * exact.sqrt().max(4.0),
            "{kind:?}: {found} and {exact}"
        );
    }
}

/// The mean and the spread of the statistics.
fn moments(statistics: Vec<Vec<Option<f64>>>) -> (f64, f64) {
    stats::mean_and_spread(&statistics.into_iter().flatten().flatten().collect::<Vec<_>>())
}

#[test]
fn score_tests_move_the_null_mean_by_less_than_the_permutations_own_error() {
    let mut estimated = 0;
    for (seed, samples) in [(1, 60), (2, 300), (3, 2000)] {
        let cohort = Design { missing: 0.02, frequencies: 0.02..0.5, ..Design::new(seed, samples, 40) }.cohort();
        for (method, kind) in [("cox-ummdr", TraitKind::Survival), ("ummdr", TraitKind::Binary)] {
            let (job, genotypes) = job(&cohort, method, kind);
            let models = permuted_models(&job, 0);
            let variants = |_| genotypes.0[0].variants().collect::<Vec<Calls>>();
            let (mean, _) = moments(models.statistics(0..100, Mean::Pooled, variants));
            let (fitted, spread) = moments(models.fitted(0..100, variants));
            assert!((mean - fitted).abs() < spread / 2000f64.sqrt(), "{method} on {samples}: {mean} and {fitted}");
            estimated += usize::from(mean != fitted);
        }
    }
    assert!(estimated >= 2, "the largest cohort needs few fits");
}

#[test]
fn only_a_cohort_with_many_events_has_a_sample_of_its_own_for_each_draw() {
    for (samples, is_sampled) in [(8192, false), (12_000, true)] {
        let (job, genotypes) = job(&Design::new(1, samples, 8).cohort(), "ummdr", TraitKind::Quantitative);
        let statistics = |draw| {
            let models = permuted_models(&job, draw);
            models.fitted(0..1, |_| genotypes.0[0].variants().collect())
        };
        assert_eq!(job.null_design().unwrap().is_sampled(), is_sampled);
        assert_eq!(statistics(0) != statistics(20), is_sampled);
    }
}
