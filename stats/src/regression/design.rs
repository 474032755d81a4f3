//! A regression's response and the terms that all models share, scaled and laid out for fitting.

use super::{
    batch::ModelTerms,
    block::{BLOCK, Shared, in_blocks},
    events::Events,
};
use crate::{
    bits::{self, Values},
    isa::Isa,
    outcome::Outcome,
};

#[derive(Clone, Debug)]
pub enum Response {
    Cox(Events),
    Logistic(Vec<bool>),
    /// Standardised values.
    Linear(Vec<f64>),
    /// The events. The standardised log times are shared term [`LOG_TIME`], whose coefficient is 1 / scale; in that
    /// form the likelihood is concave.
    LogNormal(Vec<bool>),
}

impl Response {
    /// The number of intercepts, which lead the terms. Cox's model has none, since its baseline hazard stands for one.
    pub fn intercepts(&self) -> usize {
        usize::from(!matches!(self, Self::Cox(_)))
    }
}

/// The shared term that holds the log-normal model's log times.
pub const LOG_TIME: usize = 1;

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
    pub(super) isa: Isa,
    pub(super) samples: usize,
    pub(super) response: Response,
    /// The size of one standardised unit of the trait.
    pub(super) unit: f64,
    /// The terms that all models share, block by block: the intercept where there is one, then the covariates.
    pub(super) shared: Vec<Shared>,
    pub(super) shared_terms: usize,
    /// The known part of the linear predictor, block by block. It is empty where there is none.
    pub(super) offsets: Vec<Shared>,
    /// This many of each model's first terms are also multiplied by each covariate.
    pub(super) crossed_terms: usize,
    /// Information at or below this is rounding error.
    pub(super) tolerance: f64,
    /// The shared terms' coefficients on all samples, where every fit starts.
    pub(super) start: Vec<f64>,
    /// The residuals and the weights there, once that fit has been made.
    pub(super) fitted: Option<FittedValues>,
}

/// Each sample's residual and weight at the fit on the covariates.
#[derive(Clone, Debug)]
pub struct FittedValues {
    pub residuals: Values,
    pub weights: Values,
}

/// Values with a mean of 0 and, unless they are all equal, a spread of 1.
pub struct Standardised {
    pub values: Vec<f64>,
    /// What a difference of 1 is in the original values.
    pub unit: f64,
}

impl Standardised {
    pub fn new(values: &[f64]) -> Self {
        let (mean, spread) = crate::mean_and_spread(values);
        let unit = if spread > 0.0 { spread } else { 1.0 };
        Self { values: values.iter().map(|value| (value - mean) / unit).collect(), unit }
    }
}

/// Centres a covariate and gives it a range of 1, so that no tolerance or step depends on its unit.
fn rescaled(values: &[f64]) -> Vec<f64> {
    let low = values.iter().copied().fold(f64::MAX, f64::min);
    let high = values.iter().copied().fold(f64::MIN, f64::max);
    let within: Vec<f64> = values.iter().map(|x| if high > low { (x - low) / (high - low) } else { 0.0 }).collect();
    let mean = crate::mean(&within);
    within.iter().map(|x| x - mean).collect()
}

impl Regression {
    pub(super) fn of_outcome(
        isa: Isa,
        outcome: &Outcome,
        covariates: &[Vec<f64>],
        survival_model: SurvivalModel,
    ) -> Self {
        let samples = outcome.samples();
        let intercept = vec![1.0; samples];
        let unfitted = |response, leading_terms| Self {
            offsets: in_blocks(outcome.offsets()),
            ..Self::unfitted(isa, samples, response, leading_terms, covariates)
        };
        match (outcome, survival_model) {
            (Outcome::Binary { cases, .. }, _) => unfitted(Response::Logistic(cases.clone()), vec![intercept]),
            (Outcome::Quantitative(values), _) => {
                let Standardised { values, unit } = Standardised::new(values);
                Self { unit, ..unfitted(Response::Linear(values), vec![intercept]) }
            }
            (Outcome::Survival(lifetimes), SurvivalModel::Cox) => {
                unfitted(Response::Cox(Events::new(lifetimes)), Vec::new())
            }
            (Outcome::Survival(lifetimes), SurvivalModel::LogNormal) => {
                let log_times: Vec<f64> = lifetimes.times.iter().map(|&time| libm::log(time)).collect();
                let Standardised { values: log_times, unit } = Standardised::new(&log_times);
                let mut regression =
                    unfitted(Response::LogNormal(lifetimes.events.clone()), vec![intercept, log_times]);
                regression.start[LOG_TIME] = 1.0;
                Self { unit, ..regression }
            }
        }
    }

    /// A least-squares problem with nothing to explain. Its information is the terms' cross products, so its pivots
    /// show which terms are determined by others.
    pub(super) fn geometry(isa: Isa, samples: usize, covariates: &[Vec<f64>]) -> Self {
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
            Response::Cox(events) => events.timeline.events().count(),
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
            offsets: Vec::new(),
            crossed_terms: 0,
            tolerance: 1e-11 * informative as f64,
            start: vec![0.0; columns.len()],
            fitted: None,
        }
    }

    /// The same regression, in which each model also has the product of each covariate with each of its first `terms`.
    /// Every model must then have that many.
    pub fn crossed_with(self, terms: usize) -> Self {
        Self { crossed_terms: terms, ..self }
    }

    /// The number of those products. Their coefficients come after the shared terms', and before the model's own.
    pub(super) fn products(&self) -> usize {
        self.crossed_terms * (self.shared_terms - self.first_covariate())
    }

    /// The number of shared terms that come before the covariates.
    pub(super) fn first_covariate(&self) -> usize {
        match self.response {
            Response::Cox(_) | Response::Logistic(_) | Response::Linear(_) => self.response.intercepts(),
            Response::LogNormal(_) => LOG_TIME + 1,
        }
    }

    pub(super) fn all_samples(&self) -> ModelTerms {
        ModelTerms { included: bits::all(self.samples), terms: vec![] }
    }

    /// The covariates as they were rescaled, without the shared terms that come before them.
    pub(super) fn covariates(&self) -> Vec<Vec<f64>> {
        let column = |term| {
            let blocks = self.shared.iter().skip(term).step_by(self.shared_terms);
            blocks.flatten().copied().take(self.samples).collect()
        };
        (self.first_covariate()..self.shared_terms).map(column).collect()
    }
}
