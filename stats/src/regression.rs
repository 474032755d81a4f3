//! Regressions of the trait on the covariates and on each model's own terms, fitted eight models at a time.
//!
//! Each model has a vector lane to itself, and no operation is fused or summed across lanes. A fit therefore has the
//! same bits on every instruction set and beside any other models.

mod batch;
mod block;
mod cox;
mod glm;
mod lanes;
mod newton;
mod null;
mod pass;
mod start;

use std::ops::Range;

pub use batch::ModelTerms;
pub use lanes::LANES;
pub use newton::Precision;
pub use null::{Likelihood, NullModel};

use self::{block::BLOCK, lanes::LARGEST_PREDICTOR, newton::Fit, pass::Contribution};
use crate::{
    bits::{self, Values},
    isa::Isa,
    outcome::Outcome,
    tails::{self, PValue},
};

/// An effect or standard error beyond these is on its way to infinity.
const LARGEST_EFFECT: f64 = 15.0;
const LARGEST_SE: f64 = 50.0;

#[derive(Clone, Debug)]
enum Response {
    Cox(cox::Events),
    Logistic(Vec<bool>),
    /// Standardised values.
    Linear(Vec<f64>),
    /// The events. The standardised log times are shared term [`LOG_TIME`], whose coefficient is 1 / scale; in that
    /// form the likelihood is concave.
    LogNormal(Vec<bool>),
}

const LOG_TIME: usize = 1;

/// How a survival time is regressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SurvivalModel {
    Cox,
    /// The log-normal accelerated failure time model. Times must be positive.
    LogNormal,
}

/// A regression's trait and covariates, with its fit on all samples.
#[derive(Clone, Debug)]
pub struct Regression {
    isa: Isa,
    samples: usize,
    response: Response,
    /// The size of one standardised unit of the trait.
    unit: f64,
    /// The terms that all models share, block by block: the intercept where there is one, then the covariates.
    shared: Vec<block::Shared>,
    shared_terms: usize,
    /// Information at or below this is rounding error.
    tolerance: f64,
    /// The shared terms' coefficients on all samples, where every fit starts.
    start: Vec<f64>,
    /// The residuals and the weights there.
    sums: Option<[Values; 2]>,
}

/// The test of a model's last term.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Test {
    /// Wald's statistic, or the likelihood ratio where the term has no finite effect.
    pub statistic: f64,
    /// `None` where the term has no finite effect.
    pub estimate: Option<Estimate>,
    /// Present when asked for, and whenever it is the statistic.
    pub lr: Option<f64>,
    /// For a linear regression, the residual degrees of freedom.
    freedom: Option<usize>,
}

impl Test {
    /// The p-value of a term that was chosen in advance, as R's `summary` gives it.
    pub fn p(&self) -> f64 {
        match self.freedom {
            Some(freedom) => tails::student(self.statistic, freedom as f64),
            None => PValue::chi_square(self.statistic, 1).value(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub effect: f64,
    pub se: f64,
}

impl Estimate {
    /// The effect, and the ends of Wald's 95% interval.
    pub fn with_interval(self) -> [f64; 3] {
        [0.0, -tails::Z_95, tails::Z_95].map(|z| self.effect + z * self.se)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the covariates predict the trait perfectly, which leaves nothing for genotypes to explain: leave out any covariate that restates the trait"
)]
pub struct PerfectFit;

fn standardised(values: &[f64]) -> (Vec<f64>, f64) {
    let (mean, spread) = crate::mean_and_spread(values);
    let unit = if spread > 0.0 { spread } else { 1.0 };
    (values.iter().map(|value| (value - mean) / unit).collect(), unit)
}

/// Centres a covariate and gives it a range of 1, so that no tolerance or step depends on its unit.
fn rescaled(values: &[f64]) -> Vec<f64> {
    let (low, high) = values.iter().fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
    let within: Vec<f64> = values.iter().map(|x| if high > low { (x - low) / (high - low) } else { 0.0 }).collect();
    let mean = crate::mean(&within);
    within.iter().map(|x| x - mean).collect()
}

/// Which covariates add to an intercept and the covariates before them.
pub fn independent(isa: Isa, covariates: &[Vec<f64>]) -> Vec<bool> {
    let Some(samples) = covariates.first().map(Vec::len) else { return Vec::new() };
    let fit = Regression::geometry(isa, samples, covariates).fit_all_samples();
    fit.information.pivots()[1..].iter().map(|&pivot| pivot > 0.0).collect()
}

impl Regression {
    /// Fits the regression that suits the trait: Cox, logistic or linear.
    pub fn new(isa: Isa, outcome: &Outcome, covariates: &[Vec<f64>]) -> Result<Self, PerfectFit> {
        Self::fit(isa, outcome, covariates, SurvivalModel::Cox)
    }

    /// As [`Self::new`], with a choice of the model for a survival time. Other traits ignore that choice.
    pub fn fit(
        isa: Isa,
        outcome: &Outcome,
        covariates: &[Vec<f64>],
        survival_model: SurvivalModel,
    ) -> Result<Self, PerfectFit> {
        let unfitted = Self::of_outcome(isa, outcome, covariates, survival_model);
        let fit = unfitted.fit_all_samples();
        let nothing_left = unfitted.shared_terms > 0 && fit.loglik.abs() < 1e-9 * unfitted.samples as f64;
        if !fit.converged || nothing_left {
            return Err(PerfectFit);
        }
        Ok(unfitted.at(fit.coefficients))
    }

    /// The regression that [`Self::fit`] gave for the same arguments, rebuilt from its [`Self::coefficients`].
    pub fn restore(
        isa: Isa,
        outcome: &Outcome,
        covariates: &[Vec<f64>],
        survival_model: SurvivalModel,
        coefficients: &[f64],
    ) -> Self {
        let unfitted = Self::of_outcome(isa, outcome, covariates, survival_model);
        assert_eq!(coefficients.len(), unfitted.shared_terms, "the coefficients are those of another regression");
        unfitted.at(coefficients.to_vec())
    }

    /// The coefficients of the fit on all samples. They are those of rescaled terms, and serve only [`Self::restore`].
    pub fn coefficients(&self) -> &[f64] {
        &self.start
    }

    fn of_outcome(isa: Isa, outcome: &Outcome, covariates: &[Vec<f64>], survival_model: SurvivalModel) -> Self {
        let samples = outcome.samples();
        let intercept = vec![1.0; samples];
        let unfitted = |response, leading_terms| Self::unfitted(isa, samples, response, leading_terms, covariates);
        match (outcome, survival_model) {
            (Outcome::Binary(cases), _) => unfitted(Response::Logistic(cases.clone()), vec![intercept]),
            (Outcome::Quantitative(values), _) => {
                let (values, unit) = standardised(values);
                Self { unit, ..unfitted(Response::Linear(values), vec![intercept]) }
            }
            (Outcome::Survival { times, events }, SurvivalModel::Cox) => {
                unfitted(Response::Cox(cox::Events::new(times, events)), Vec::new())
            }
            (Outcome::Survival { times, events }, SurvivalModel::LogNormal) => {
                let log_times: Vec<f64> = times.iter().map(|&time| libm::log(time)).collect();
                let (log_times, unit) = standardised(&log_times);
                let mut regression = unfitted(Response::LogNormal(events.clone()), vec![intercept, log_times]);
                regression.start[LOG_TIME] = 1.0;
                Self { unit, ..regression }
            }
        }
    }

    /// A least-squares problem with nothing to explain. Its information is the terms' cross products, so its pivots
    /// show which terms are determined by others.
    fn geometry(isa: Isa, samples: usize, covariates: &[Vec<f64>]) -> Self {
        Self::unfitted(isa, samples, Response::Linear(vec![0.0; samples]), vec![vec![1.0; samples]], covariates)
    }

    fn unfitted(
        isa: Isa,
        samples: usize,
        response: Response,
        mut columns: Vec<Vec<f64>>,
        covariates: &[Vec<f64>],
    ) -> Self {
        columns.extend(covariates.iter().map(|column| rescaled(column)));
        let informative = match &response {
            Response::Cox(events) => events.groups.iter().map(Range::len).sum(),
            _ => samples,
        };
        let mut shared = Vec::new();
        for first in (0..samples).step_by(BLOCK) {
            for column in &columns {
                shared.push(std::array::from_fn(|index| column.get(first + index).copied().unwrap_or(0.0)));
            }
        }
        Self {
            isa,
            samples,
            response,
            unit: 1.0,
            shared,
            shared_terms: columns.len(),
            tolerance: 1e-11 * informative as f64,
            start: vec![0.0; columns.len()],
            sums: None,
        }
    }

    fn at(self, coefficients: Vec<f64>) -> Self {
        let fitted = self.contributions(&coefficients);
        let values = |of: fn(&Contribution) -> f64| Values::new(&fitted.iter().map(of).collect::<Vec<_>>());
        Self { start: coefficients, sums: Some([values(|c| c.residual), values(|c| c.weight)]), ..self }
    }

    fn all_samples(&self) -> ModelTerms {
        ModelTerms { included: bits::all(self.samples), terms: vec![] }
    }

    fn fit_all_samples(&self) -> Fit {
        newton::fit(self, &[&self.all_samples()], vec![self.start.clone()], Precision::Full).remove(0)
    }

    /// Tests each subject's last term. One that is constant or determined by the other terms has no test.
    pub fn test(&self, subjects: &[ModelTerms], with_lr: bool, precision: Precision) -> Vec<Option<Test>> {
        let fits = self.fit_each(&subjects.iter().collect::<Vec<_>>(), precision);
        let estimates: Vec<_> = fits.iter().map(|fit| self.estimate(fit)).collect();
        let pick = |keep: &dyn Fn(usize) -> bool| {
            (0..subjects.len()).filter(|&k| keep(k)).map(|k| &subjects[k]).collect::<Vec<_>>()
        };
        let unestimated: Vec<_> = pick(&|k| estimates[k].is_none());
        let mut determined = self.last_is_determined(&unestimated).into_iter();
        let is_testable =
            |k: usize| (estimates[k].is_some() || determined.next() == Some(false)) && !self.is_exact(&fits[k]);
        let testable: Vec<bool> = (0..subjects.len()).map(is_testable).collect();
        let needs_lr = |k: usize| testable[k] && (with_lr || estimates[k].is_none());
        let without_last = |subject: &ModelTerms| ModelTerms {
            included: subject.included.clone(),
            terms: subject.terms[..subject.terms.len() - 1].to_vec(),
        };
        let reduced: Vec<ModelTerms> = pick(&needs_lr).into_iter().map(without_last).collect();
        let mut reduced = self.fit_each(&reduced.iter().collect::<Vec<_>>(), precision).into_iter();
        (0..subjects.len())
            .map(|k| {
                let lr = if needs_lr(k) { reduced.next().map(|reduced| self.lr(&fits[k], &reduced)) } else { None };
                let wald = estimates[k].map(|Estimate { effect, se }| (effect / se) * (effect / se));
                let freedom = matches!(self.response, Response::Linear(_)).then(|| fits[k].freedom());
                Some(Test { statistic: wald.or(lr).filter(|_| testable[k])?, estimate: estimates[k], lr, freedom })
            })
            .collect()
    }

    /// Twice the most log-likelihood that each subject's terms can reach, up to a constant that depends only on its
    /// samples. Each comes with a start for its own terms, after one for the intercept. All need as many terms.
    pub fn deviances_gained(&self, subjects: &[(ModelTerms, Vec<f64>)]) -> Vec<f64> {
        let start = |(_, own): &(ModelTerms, Vec<f64>)| {
            let mut start = [&self.start, &own[1..]].concat();
            start
                .iter_mut()
                .take(usize::from(!matches!(self.response, Response::Cox(_))))
                .for_each(|intercept| *intercept += own[0]);
            start
        };
        let (starts, subjects): (_, Vec<_>) = subjects.iter().map(|own| (start(own), &own.0)).unzip();
        let fits = newton::fit(self, &subjects, starts, Precision::Likelihood);
        let gained = |fit: Fit| match self.response {
            Response::Linear(_) => -(fit.samples as f64) * libm::log(self.residual_squares(&fit)),
            _ => 2.0 * fit.loglik,
        };
        fits.into_iter().map(gained).collect()
    }

    /// The sums of the residuals and of the weights over some samples, at the fit on the covariates.
    pub fn score_and_weight(&self, samples: &[u64]) -> [f64; 2] {
        self.sums.as_ref().map_or([0.0; 2], |sums| sums.each_ref().map(|values| values.sum(self.isa, samples)))
    }

    /// Each sample's linear predictor at that fit.
    pub fn predictors(&self) -> Vec<f64> {
        let bounded = |own: &Contribution| own.predictor.clamp(-LARGEST_PREDICTOR, LARGEST_PREDICTOR);
        self.contributions(&self.start).iter().map(bounded).collect()
    }

    fn fit_each(&self, subjects: &[&ModelTerms], precision: Precision) -> Vec<Fit> {
        newton::fit(self, subjects, subjects.iter().map(|subject| self.start_for(subject)).collect(), precision)
    }

    fn last_is_determined(&self, subjects: &[&ModelTerms]) -> Vec<bool> {
        if subjects.is_empty() {
            return Vec::new();
        }
        let first = match self.response {
            Response::Cox(_) => 0,
            Response::Logistic(_) | Response::Linear(_) => 1,
            Response::LogNormal(_) => LOG_TIME + 1,
        };
        let column = |term| {
            self.shared.iter().skip(term).step_by(self.shared_terms).flatten().copied().take(self.samples).collect()
        };
        let covariates: Vec<Vec<f64>> = (first..self.shared_terms).map(column).collect();
        let fits = Self::geometry(self.isa, self.samples, &covariates).fit_each(subjects, Precision::Full);
        fits.iter().map(|fit| fit.information.pivots().last() == Some(&0.0)).collect()
    }

    /// Whether so few samples are left that the terms fit them exactly, and no variance remains to test against.
    fn is_exact(&self, fit: &Fit) -> bool {
        match self.response {
            Response::Cox(_) | Response::Logistic(_) => false,
            Response::Linear(_) => fit.freedom() == 0,
            Response::LogNormal(_) => fit.coefficients[LOG_TIME] > 1e3 * self.start[LOG_TIME],
        }
    }

    /// A linear fit's residual sum of squares, kept off zero so that a perfect fit has a finite statistic.
    fn residual_squares(&self, fit: &Fit) -> f64 {
        (-2.0 * fit.loglik).max(1e-12 * self.samples as f64)
    }

    /// The last term's effect in the trait's units, where it is finite.
    fn estimate(&self, fit: &Fit) -> Option<Estimate> {
        let (&coefficient, &pivot) = (fit.coefficients.last()?, fit.information.pivots().last()?);
        if pivot == 0.0 {
            return None;
        }
        let (effect, variance) = match self.response {
            Response::Cox(_) | Response::Logistic(_) => (coefficient, 1.0 / pivot),
            Response::Linear(_) => {
                let freedom = Some(fit.freedom()).filter(|&freedom| freedom > 0)?;
                let variance = self.residual_squares(fit) / freedom as f64 / pivot;
                return Some(Estimate { effect: coefficient * self.unit, se: variance.sqrt() * self.unit });
            }
            Response::LogNormal(_) => {
                // The delta method, for the effect on log time.
                let precision = fit.coefficients[LOG_TIME];
                let mut gradient = vec![0.0; fit.coefficients.len()];
                gradient[LOG_TIME] = coefficient / (precision * precision);
                gradient[fit.coefficients.len() - 1] = -1.0 / precision;
                (-coefficient / precision, fit.information.norm(gradient))
            }
        };
        let (effect, se) = (effect * self.unit, variance.sqrt() * self.unit);
        (effect.abs() <= LARGEST_EFFECT && se <= LARGEST_SE).then_some(Estimate { effect, se })
    }

    fn lr(&self, full: &Fit, reduced: &Fit) -> f64 {
        let lr = match self.response {
            Response::Linear(_) => {
                full.samples as f64 * libm::log(self.residual_squares(reduced) / self.residual_squares(full))
            }
            _ => 2.0 * (full.loglik - reduced.loglik),
        };
        lr.max(0.0)
    }
}
