//! The likelihoods in which each sample stands alone: logistic, linear and log-normal.

use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*};

use super::{
    block::{BLOCK, Column, ZEROS},
    design::LOG_TIME,
    lanes::{LANES, LogSum},
    pass::Pass,
};
use crate::tails::{ln_normal_density, ln_normal_tail};

/// A sample's log-likelihood, its derivative by the predictor, and its second derivative negated.
struct SampleLikelihood<S: Simd> {
    loglik: f64x8<S>,
    residual: f64x8<S>,
    weight: f64x8<S>,
}

/// What a sample's likelihood is worked out from.
#[derive(Clone, Copy, PartialEq)]
enum Argument {
    Predictor,
    /// The predictor's exponential, which is 0 where a lane leaves the sample out.
    Odds,
}

/// `likelihood` takes a sample's response, the lanes that include it, and the argument. Returns the log-likelihood.
#[inline(always)]
fn sum_over_samples<S: Simd, R: Copy>(
    simd: S,
    pass: &mut Pass,
    responses: &[R],
    argument: Argument,
    mut likelihood: impl FnMut(R, mask64x8<S>, f64x8<S>) -> SampleLikelihood<S>,
) -> f64x8<S> {
    let zero = f64x8::splat(simd, 0.0);
    let mut total = zero;
    let mut predictors = ZEROS;
    let mut odds = ZEROS;
    let mut residuals = ZEROS;
    let mut weights = ZEROS;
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
            let SampleLikelihood { loglik, residual, weight } =
                likelihood(response, included, arguments.at(simd, index));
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
            let residual = is_case.select(control, -case);
            SampleLikelihood { loglik: one * 0.0, residual, weight: case * control }
        });
        pass.evaluation.loglik.store(chances.total(simd));
    });
}

/// The log-likelihood here is minus half the residual sum of squares.
pub fn linear(pass: &mut Pass, values: &[f64]) {
    dispatch!(pass.isa.level(), simd => {
        let loglik = sum_over_samples(simd, pass, values, Argument::Predictor, #[inline(always)] |value, _, predictor| {
            let residual = -predictor + value;
            SampleLikelihood { loglik: residual * residual * -0.5, residual, weight: f64x8::splat(simd, 1.0) }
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
        let argument = Argument::Predictor;
        let loglik = sum_over_samples(simd, pass, events, argument, #[inline(always)] |is_event, included, z| {
            if is_event {
                deaths += included.select(one, zero);
                return SampleLikelihood { loglik: z * z * -0.5, residual: -z, weight: one };
            }
            let tail = NormalTail::beyond(z.to_array());
            let hazard = f64x8::load_array(simd, tail.hazard);
            let loglik = f64x8::load_array(simd, tail.ln_probability);
            SampleLikelihood { loglik, residual: -hazard, weight: hazard * (hazard - z) }
        });
        // Each event's density has a factor of 1 / scale.
        let inverse_scale = pass.coefficients[LOG_TIME].load(simd);
        let evaluation = &mut pass.evaluation;
        evaluation.loglik.store(loglik + deaths * f64x8::load_array(simd, inverse_scale.to_array().map(libm::log)));
        let score = &mut evaluation.score[LOG_TIME];
        score.store(score.load(simd) + deaths / inverse_scale);
        let information = &mut evaluation.information_row(LOG_TIME)[LOG_TIME];
        information.store(information.load(simd) + deaths / (inverse_scale * inverse_scale));
    });
}

/// The normal upper tail in each lane.
struct NormalTail {
    ln_probability: [f64; LANES],
    hazard: [f64; LANES],
}

impl NormalTail {
    fn beyond(z: [f64; LANES]) -> Self {
        let ln_probability = z.map(ln_normal_tail);
        let hazard = std::array::from_fn(|lane| libm::exp(ln_normal_density(z[lane]) - ln_probability[lane]));
        Self { ln_probability, hazard }
    }
}
