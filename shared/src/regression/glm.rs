//! The likelihoods in which each sample stands alone: logistic, linear and log-normal.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::{
    LOG_TIME,
    batch::{Contribution, Pass, Scratch},
    lanes::{LANES, LogSum},
    terms::{PerTerm, Square},
};
use crate::stats::tails::{ln_normal_density, ln_normal_tail};

/// A sample's log-likelihood, its derivative by the predictor, and its second derivative negated.
struct Terms<S: Simd> {
    loglik: f64x8<S>,
    residual: f64x8<S>,
    weight: f64x8<S>,
}

#[inline(always)]
fn sum_over_samples<S: Simd, T: PerTerm<S>>(
    pass: &mut Pass<S, T>,
    samples: usize,
    contributions: &mut [Contribution],
    mut terms: impl FnMut(usize, mask64x8<S>, f64x8<S>) -> Terms<S>,
) {
    let zero = pass.splat(0.0);
    for sample in 0..samples {
        let included = pass.visit(sample);
        let predictor = pass.predictor();
        let Terms { loglik, residual, weight } = terms(sample, included, predictor);
        pass.loglik += included.select(loglik, zero);
        pass.add(included.select(residual, zero), included.select(weight, zero));
        if let Some(contribution) = contributions.get_mut(sample) {
            *contribution = Contribution { predictor: predictor[0], residual: residual[0], weight: weight[0] };
        }
    }
}

#[inline(always)]
pub fn logistic<S: Simd, T: PerTerm<S>>(
    pass: &mut Pass<S, T>,
    cases: &[bool],
    scratch: &mut Scratch,
    contributions: &mut [Contribution],
) {
    let (simd, zero, one, mut chances) = (pass.simd, pass.splat(0.0), pass.splat(1.0), LogSum::new(pass.simd));
    pass.risks(cases.len(), &mut scratch.risks);
    sum_over_samples(
        pass,
        cases.len(),
        contributions,
        #[inline(always)]
        |sample, _, _| {
            // Taking both chances from the odds, and neither as the rest of the other, keeps both tails accurate.
            let odds = scratch.risks[sample].load(simd);
            let control = one / (odds + one);
            let (case, is_case) = (odds * control, mask64x8::splat(simd, cases[sample]));
            chances.add(odds.simd_gt(zero).select(is_case.select(case, control), one));
            Terms { loglik: zero, residual: is_case.select(control, -case), weight: case * control }
        },
    );
    pass.loglik += chances.total(pass.simd);
}

/// The log-likelihood here is minus half the residual sum of squares.
#[inline(always)]
pub fn linear<S: Simd, T: PerTerm<S>>(pass: &mut Pass<S, T>, values: &[f64], contributions: &mut [Contribution]) {
    let one = pass.splat(1.0);
    sum_over_samples(
        pass,
        values.len(),
        contributions,
        #[inline(always)]
        |sample, _, predictor| {
            let residual = -predictor + values[sample];
            Terms { loglik: residual * residual * -0.5, residual, weight: one }
        },
    );
}

/// The predictor here is the standardised residual of log time.
#[inline(always)]
pub fn log_normal<S: Simd, T: PerTerm<S>>(pass: &mut Pass<S, T>, events: &[bool], contributions: &mut [Contribution]) {
    let (simd, zero, one) = (pass.simd, pass.splat(0.0), pass.splat(1.0));
    let mut deaths = zero;
    sum_over_samples(
        pass,
        events.len(),
        contributions,
        #[inline(always)]
        |sample, included, z| {
            if events[sample] {
                deaths += included.select(one, zero);
                return Terms { loglik: z * z * -0.5, residual: -z, weight: one };
            }
            let [tail, hazard] = tail_and_hazard(z.to_array());
            let hazard = f64x8::load_array(simd, hazard);
            Terms { loglik: f64x8::load_array(simd, tail), residual: -hazard, weight: hazard * (hazard - z) }
        },
    );
    // Each event's density has a factor of 1 / scale.
    let precision = pass.coefficients.as_ref()[LOG_TIME];
    pass.loglik += deaths * f64x8::load_array(simd, precision.to_array().map(libm::log));
    pass.score.as_mut()[LOG_TIME] += deaths / precision;
    *pass.information.entry(LOG_TIME, LOG_TIME) += deaths / (precision * precision);
}

/// The logarithm of the normal upper tail, and the normal hazard.
fn tail_and_hazard(z: [f64; LANES]) -> [[f64; LANES]; 2] {
    let tail = z.map(ln_normal_tail);
    [tail, std::array::from_fn(|lane| libm::exp(ln_normal_density(z[lane]) - tail[lane]))]
}
