//! The allowances that the pilot's models call for.

use std::collections::BTreeSet;

use methods::{interaction::CELLS, score_test::SAFE_DEVIATIONS};
use shared::margin::{Allowances, Grade, HEADROOM, PIVOT_ROOT};

use crate::{score_tests::ScoreTests, screen::RoughScreen};

/// The number of models that are evaluated exactly for each of four reasons: a high score test, a large excess at
/// either step, or none.
const EVALUATED: usize = 48;

/// What each step of the screen made of a model.
#[derive(Clone, Copy, Debug)]
pub struct Grades {
    rough: Grade,
    unadjusted: f64,
    pub adjusted: Grade,
    /// The lower of its two score tests' grades.
    score: Grade,
}

impl Grades {
    pub fn new(rough: Grade, tests: &impl ScoreTests) -> Self {
        let unadjusted = tests.unadjusted();
        let adjusted = tests.adjusted_grade();
        Self { rough, unadjusted, adjusted, score: adjusted.min(tests.unadjusted_grade(unadjusted)) }
    }
}

/// The indexes of the models that are worth an exact evaluation.
fn evaluated(models: &[Grades]) -> Vec<usize> {
    let highest = |key: fn(&Grades) -> f64| {
        let mut indexes: Vec<usize> = (0..models.len()).collect();
        indexes.sort_by(|&a, &b| key(&models[b]).total_cmp(&key(&models[a])));
        indexes.into_iter().take(EVALUATED)
    };
    let mut evaluated: BTreeSet<usize> = highest(|model| model.adjusted.chi_square()).collect();
    evaluated.extend(highest(|model| model.rough.excess(model.unadjusted)));
    evaluated.extend(highest(|model| model.score.excess(model.adjusted.chi_square())));
    evaluated.extend((0..models.len()).step_by(models.len().div_ceil(EVALUATED).max(1)));
    evaluated.into_iter().collect()
}

/// `evaluate` gives the exact chi-squares of the models at some indexes.
pub fn measure(screen: &RoughScreen, models: &[Grades], evaluate: impl FnOnce(&[usize]) -> Vec<f64>) -> Allowances {
    let indexes = evaluated(models);
    let mut exact_chi_squares = vec![None; models.len()];
    for (&index, chi_square) in indexes.iter().zip(evaluate(&indexes)) {
        exact_chi_squares[index] = Some(chi_square);
    }
    let mut allowances = least_allowances(screen);
    for (model, exact) in models.iter().zip(exact_chi_squares) {
        // A model whose score test says nothing is evaluated in a scan, and shows an excess only if it was here.
        let says_nothing = Grade::of(model.unadjusted) == Grade::HIGHEST;
        let reached = exact.unwrap_or(if says_nothing { 0.0 } else { f64::INFINITY }).min(model.unadjusted);
        allowances.rough = allowances.rough.max(HEADROOM * model.rough.excess(reached));
        if let Some(exact) = exact {
            allowances.score = allowances.score.max(HEADROOM * model.score.excess(exact));
        }
    }
    allowances
}

/// What rounding and chance need, even where the pilot sees no excess.
fn least_allowances(screen: &RoughScreen) -> Allowances {
    let whole_sample = &screen.tests[screen.tests.len() - 1];
    let information = whole_sample.information();
    let by_rounding = SAFE_DEVIATIONS * screen.rounding_deviation / PIVOT_ROOT;
    // Leaving out samples, or refitting the covariates, moves a root by a share of about this.
    let by_refitting = information.sqrt().recip();
    // An interaction rests on single cells, and each has only its share of the information. The cells' sums say all
    // that there is in a linear model, or where there is nothing to refit.
    let null = whole_sample.null();
    let rests_on_cells =
        whole_sample.is_of_interactions() && !null.loadings.is_empty() && !null.likelihood.estimates_variance();
    let by_refitting = if rests_on_cells { by_refitting * (CELLS as f64).sqrt() } else { by_refitting };
    let by_correlation = whole_sample.chance_correlation();
    // The score test allows for the covariates, but not for how their share changes without the samples that lack a
    // call. That is of the second order. A share s raises a root by 1 / sqrt(1 - s) - 1, of which s / 2 is of the
    // first.
    let share = 1.0 - (1.0 + by_correlation).powi(-2);
    let beyond_first_order = by_correlation - share / 2.0;
    Allowances {
        rough: libm::hypot(by_rounding, by_refitting.max(by_correlation)),
        score: by_refitting.max(HEADROOM * beyond_first_order),
    }
}
