//! The allowances that the pilot's models call for.

use methods::score_test::SAFE_DEVIATIONS;
use shared::margin::{Allowances, Grade, HEADROOM, PIVOT_ROOT};

use super::models::Tested;
use crate::screen::RoughScreen;

/// `exact_chi_squares` has a value for each of the tested models that was evaluated.
pub fn measure(screen: &RoughScreen, tested: &[Tested], exact_chi_squares: Vec<Option<f64>>) -> Allowances {
    let mut allowances = least_allowances(screen);
    for (model, exact) in tested.iter().zip(exact_chi_squares) {
        // A model whose score test says nothing is evaluated in a scan, and shows an excess only if it was here.
        let says_nothing = Grade::of(model.unadjusted) == Grade::HIGHEST;
        let reached = exact.unwrap_or(if says_nothing { 0.0 } else { f64::INFINITY }).min(model.unadjusted);
        allowances.rough = allowances.rough.max(HEADROOM * model.graded.grade.excess(reached));
        if let Some(exact) = exact {
            allowances.score = allowances.score.max(HEADROOM * model.score_grade.excess(exact));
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
