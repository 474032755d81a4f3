//! Newton's method, with each lane stepping and stopping on its own.

use super::{
    Regression, Response,
    batch::{Batch, ModelTerms},
    cox, glm,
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
        (self.fit.loglik, self.fit.information) = (loglik, evaluation.information(lane, tolerance));
        self.step = self.fit.information.solve(score.clone());
        let decrement = score.iter().zip(&self.step).map(|(score, step)| score * step).sum::<f64>();
        if precision.is_reached(decrement, self.longest()) {
            self.fit.loglik += decrement / 2.0;
            self.fit.coefficients = self.trial();
            self.fit.converged = true;
        }
    }
}

/// `starts` has each subject's first coefficients. All need as many terms. When a subject's fit ends, the next takes its
/// lane, so that a slow one holds up no other.
pub fn fit(regression: &Regression, subjects: &[&ModelTerms], starts: Vec<Vec<f64>>, precision: Precision) -> Vec<Fit> {
    let terms = starts.first().map_or(0, Vec::len);
    let radius = if matches!(regression.response, Response::Linear(_)) { f64::INFINITY } else { FIRST_RADIUS };
    let search = |(coefficients, subject): (Vec<f64>, &&ModelTerms)| {
        let (samples, information) =
            (bits::count_both(regression.isa, &subject.included, &subject.included), Ldl::default());
        let fit =
            Fit { samples: samples as usize, coefficients, loglik: f64::NEG_INFINITY, information, converged: false };
        Search { fit, step: vec![0.0; terms], radius, passes: 0 }
    };
    let mut searches: Vec<Search> = starts.into_iter().zip(subjects).map(search).collect();

    let (mut waiting, mut lanes, mut at) = (0..subjects.len(), Vec::new(), vec![Lanes::default(); terms]);
    let mut evaluator = Evaluator::new(regression);
    while !waiting.is_empty() {
        lanes.retain(|&own: &usize| searches[own].goes_on());
        lanes.extend(waiting.by_ref().take(LANES - lanes.len()));
        let batch = Batch::new(regression.samples, &lanes.iter().map(|&own| subjects[own]).collect::<Vec<_>>());
        let fewest = if waiting.is_empty() { 1 } else { LANES };
        while lanes.iter().filter(|&&own| searches[own].goes_on()).count() >= fewest {
            for (lane, &own) in lanes.iter().enumerate() {
                at.iter_mut().zip(searches[own].trial()).for_each(|(at, trial)| at.0[lane] = trial);
            }
            let evaluation = evaluator.evaluate(&batch, &at, &mut []);
            for (lane, &own) in lanes.iter().enumerate() {
                if searches[own].goes_on() {
                    searches[own].advance(&evaluation, lane, regression.tolerance, precision);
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

    /// Also fills `contributions`, which is either empty or has a place for each sample.
    pub fn evaluate(&mut self, batch: &Batch, at: &[Lanes], contributions: &mut [Contribution]) -> Evaluation {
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
