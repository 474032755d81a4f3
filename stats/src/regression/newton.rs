//! Newton's method, with each lane stepping and stopping on its own.

use super::{
    batch::{Batch, ModelTerms},
    cox,
    design::{Regression, Response},
    glm,
    lanes::{LANES, Lanes},
    pass::{Contribution, Evaluation, Pass},
};
use crate::{bits, ldl::Ldl};

const MAX_PASSES: usize = 100;
/// The longest first step of any coefficient. Newton's own overshoots by far for a small group with early events.
const FIRST_RADIUS: f64 = 4.0;

/// How closely a fit is taken to its maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// To eight digits of the statistic.
    Full,
    /// To about three, which is ample for the mean of a null distribution, and saves a pass.
    Rough,
    /// Until the log-likelihood, with the gain that one more step promises, is right to about seven decimals.
    Likelihood,
}

impl Precision {
    /// Whether a step that would gain half of `decrement` in log-likelihood is the last.
    fn is_reached(self, decrement: f64, longest_step: f64) -> bool {
        decrement < 1e-13
            || match self {
                Self::Full => false,
                Self::Rough => decrement < 1e-4 || longest_step < 0.02 && decrement < 1.0,
                // The promise is out by about a sixth of the decrement for each unit of the step.
                Self::Likelihood => decrement * longest_step.min(1.0) < 1e-6,
            }
    }
}

#[derive(Clone, Debug)]
pub struct Fit {
    pub samples: usize,
    pub coefficients: Vec<f64>,
    pub loglik: f64,
    pub information: Ldl,
    pub converged: bool,
}

impl Fit {
    pub fn freedom(&self) -> usize {
        self.samples.saturating_sub(self.information.rank())
    }
}

/// One lane's search.
struct Search {
    fit: Fit,
    /// Newton's step from the best point so far.
    step: Vec<f64>,
    radius: f64,
    passes: usize,
}

impl Search {
    fn new(regression: &Regression, model: &ModelTerms, start: Vec<f64>) -> Self {
        let samples = bits::count_both(regression.isa, &model.included, &model.included) as usize;
        let step = vec![0.0; start.len()];
        // A linear model's first step is exact, however long.
        let radius = if matches!(regression.response, Response::Linear(_)) { f64::INFINITY } else { FIRST_RADIUS };
        let fit = Fit {
            samples,
            coefficients: start,
            loglik: f64::NEG_INFINITY,
            information: Ldl::default(),
            converged: false,
        };
        Self { fit, step, radius, passes: 0 }
    }

    fn goes_on(&self) -> bool {
        !self.fit.converged && self.passes < MAX_PASSES
    }

    fn longest(&self) -> f64 {
        self.step.iter().fold(0.0, |longest, step| step.abs().max(longest))
    }

    fn trial(&self) -> Vec<f64> {
        let scale = (self.radius / self.longest()).min(1.0);
        self.fit.coefficients.iter().zip(&self.step).map(|(at, step)| at + scale * step).collect()
    }

    fn advance(&mut self, evaluation: &Evaluation, lane: usize, tolerance: f64, precision: Precision) {
        self.passes += 1;
        let loglik = evaluation.loglik.0[lane];
        let no_worse = loglik >= self.fit.loglik - 1e-12 * (1.0 + self.fit.loglik.abs());
        if !no_worse {
            self.radius = self.radius.min(self.longest()) / 2.0;
            return;
        }
        self.fit.coefficients = self.trial();
        if self.longest() > self.radius {
            self.radius *= 2.0;
        }
        let score = evaluation.score(lane);
        self.fit.loglik = loglik;
        self.fit.information = evaluation.information(lane, tolerance);
        self.step = self.fit.information.solve(score.clone());
        let decrement = score.iter().zip(&self.step).map(|(score, step)| score * step).sum::<f64>();
        if precision.is_reached(decrement, self.longest()) {
            self.fit.loglik += decrement / 2.0;
            self.fit.coefficients = self.trial();
            self.fit.converged = true;
        }
    }
}

/// `starts` has each model's first coefficients. All need as many terms. When a model's fit ends, the next takes its
/// lane, so that a slow one holds up no other.
pub fn fit(regression: &Regression, models: &[&ModelTerms], starts: Vec<Vec<f64>>, precision: Precision) -> Vec<Fit> {
    let terms = starts.first().map_or(0, Vec::len);
    let mut searches: Vec<Search> =
        models.iter().zip(starts).map(|(model, start)| Search::new(regression, model, start)).collect();

    let mut waiting = 0..models.len();
    let mut in_lanes: Vec<usize> = Vec::new();
    let mut coefficients = vec![Lanes::ZERO; terms];
    let mut evaluator = Evaluator::new(regression);
    while !waiting.is_empty() {
        in_lanes.retain(|&model| searches[model].goes_on());
        in_lanes.extend(waiting.by_ref().take(LANES - in_lanes.len()));
        let batch = Batch::new(regression.samples, &in_lanes.iter().map(|&model| models[model]).collect::<Vec<_>>());
        let fewest_busy = if waiting.is_empty() { 1 } else { LANES };
        while in_lanes.iter().filter(|&&model| searches[model].goes_on()).count() >= fewest_busy {
            for (lane, &model) in in_lanes.iter().enumerate() {
                for (coefficient, trial) in coefficients.iter_mut().zip(searches[model].trial()) {
                    coefficient.0[lane] = trial;
                }
            }
            let evaluation = evaluator.evaluate(&batch, &coefficients, &mut []);
            for (lane, &model) in in_lanes.iter().enumerate() {
                if searches[model].goes_on() {
                    searches[model].advance(&evaluation, lane, regression.tolerance, precision);
                }
            }
        }
    }
    searches.into_iter().map(|search| search.fit).collect()
}

/// Evaluates batches' likelihoods, reusing its buffers.
pub struct Evaluator<'a> {
    regression: &'a Regression,
    scratch: cox::Scratch,
}

impl<'a> Evaluator<'a> {
    pub fn new(regression: &'a Regression) -> Self {
        Self { regression, scratch: cox::Scratch::default() }
    }

    /// Also fills `contributions`, which has a place for each sample in each lane that is wanted.
    pub fn evaluate(&mut self, batch: &Batch, at: &[Lanes], contributions: &mut [Vec<Contribution>]) -> Evaluation {
        let mut pass = Pass::new(self.regression, batch, at, contributions);
        match &self.regression.response {
            Response::Cox(events) => cox::evaluate(&mut pass, events, &mut self.scratch),
            Response::Logistic(cases) => glm::logistic(&mut pass, cases),
            Response::Linear(values) => glm::linear(&mut pass, values),
            Response::LogNormal(events) => glm::log_normal(&mut pass, events),
        }
        pass.evaluation
    }
}
