//! The likelihoods in which each sample stands alone: logistic, linear and log-normal.

use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*};

use super::{
    LOG_TIME,
    block::{BLOCK, Column, ZEROS},
    lanes::{LANES, LogSum},
    pass::Pass,
};
use crate::tails::{ln_normal_density, ln_normal_tail};

/// A sample's log-likelihood, its derivative by the predictor, and its second derivative negated.
struct Terms<S: Simd> {
    loglik: f64x8<S>,
    residual: f64x8<S>,
    weight: f64x8<S>,
}

/// What a likelihood's terms are worked out from.
#[derive(Clone, Copy, PartialEq)]
enum Argument {
    Predictor,
    /// The predictor's exponential, which is 0 where a lane leaves the sample out.
    Odds,
}

/// `terms` takes a sample's response, the lanes that include it, and the argument. Returns the log-likelihood.
#[inline(always)]
fn sum_over_samples<S: Simd, R: Copy>(
    simd: S,
    pass: &mut Pass,
    responses: &[R],
    argument: Argument,
    mut terms: impl FnMut(R, mask64x8<S>, f64x8<S>) -> Terms<S>,
) -> f64x8<S> {
    let zero = f64x8::splat(simd, 0.0);
    let mut total = zero;
    let [mut predictors, mut odds, mut residuals, mut weights] = [ZEROS; 4];
    for (block, responses) in responses.chunks(BLOCK).enumerate() {
        pass.visit(block);
        pass.predict(&mut predictors);
        if argument == Argument::Odds {
            pass.exponentiate(&predictors, &mut odds);
        }
        if responses.len() < BLOCK {
            residuals = ZEROS;
            weights = ZEROS;
        }
        let arguments = if argument == Argument::Odds { &odds } else { &predictors };
        for (index, &response) in responses.iter().enumerate() {
            let included = pass.included(simd, BLOCK * block + index);
            let Terms { loglik, residual, weight } = terms(response, included, arguments.at(simd, index));
            total += included.select(loglik, zero);
            residuals[index].store(included.select(residual, zero));
            weights[index].store(included.select(weight, zero));
        }
        pass.add(&residuals, &weights);
    }
    total
}

pub fn logistic(pass: &mut Pass, cases: &[bool]) {
    dispatch!(pass.isa.level(), simd => {
        let one = f64x8::splat(simd, 1.0);
        let mut chances = LogSum::new(simd);
        sum_over_samples(simd, pass, cases, Argument::Odds, #[inline(always)] |is_case, included, odds| {
            // Taking both chances from the odds, and neither as the rest of the other, keeps both tails accurate.
            let control = one / (odds + one);
            let case = odds * control;
            let is_case = mask64x8::splat(simd, is_case);
            chances.add(included.select(is_case.select(case, control), one));
            Terms { loglik: one * 0.0, residual: is_case.select(control, -case), weight: case * control }
        });
        pass.evaluation.loglik.store(chances.total(simd));
    });
}

/// The log-likelihood here is minus half the residual sum of squares.
pub fn linear(pass: &mut Pass, values: &[f64]) {
    dispatch!(pass.isa.level(), simd => {
        let loglik = sum_over_samples(simd, pass, values, Argument::Predictor, #[inline(always)] |value, _, predictor| {
            let residual = -predictor + value;
            Terms { loglik: residual * residual * -0.5, residual, weight: f64x8::splat(simd, 1.0) }
        });
        pass.evaluation.loglik.store(loglik);
    });
}

/// The predictor here is the standardised residual of log time.
pub fn log_normal(pass: &mut Pass, events: &[bool]) {
    dispatch!(pass.isa.level(), simd => {
        let zero = f64x8::splat(simd, 0.0);
        let one = f64x8::splat(simd, 1.0);
        let mut deaths = zero;
        let loglik = sum_over_samples(simd, pass, events, Argument::Predictor, #[inline(always)] |is_event, included, z| {
            if is_event {
                deaths += included.select(one, zero);
                return Terms { loglik: z * z * -0.5, residual: -z, weight: one };
            }
            let [tail, hazard] = tail_and_hazard(z.to_array());
            let hazard = f64x8::load_array(simd, hazard);
            Terms { loglik: f64x8::load_array(simd, tail), residual: -hazard, weight: hazard * (hazard - z) }
        });
        // Each event's density has a factor of 1 / scale.
        let precision = pass.coefficients[LOG_TIME].load(simd);
        let evaluation = &mut pass.evaluation;
        evaluation.loglik.store(loglik + deaths * f64x8::load_array(simd, precision.to_array().map(libm::log)));
        let score = &mut evaluation.score[LOG_TIME];
        score.store(score.load(simd) + deaths / precision);
        let information = &mut evaluation.information_row(LOG_TIME)[LOG_TIME];
        information.store(information.load(simd) + deaths / (precision * precision));
    });
}

/// The logarithm of the normal upper tail, and the normal hazard.
fn tail_and_hazard(z: [f64; LANES]) -> [[f64; LANES]; 2] {
    let tail = z.map(ln_normal_tail);
    [tail, std::array::from_fn(|lane| libm::exp(ln_normal_density(z[lane]) - tail[lane]))]
}
