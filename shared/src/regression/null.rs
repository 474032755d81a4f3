//! The covariate-only fit, sample by sample: the residuals that label cells, and the pieces of a score test.

use super::{
    Regression, Response,
    batch::Contribution,
    lanes::{LANES, Lanes},
    newton::Evaluator,
};
use crate::stats::tails::ln_normal_tail;

/// The pieces of the score test of any group of samples, each a sum over the group.
///
/// With U, E and G the sums of `residuals`, `weights` and `loadings`, the score is U. Its variance is E less the
/// shares of the intercept or baseline hazard, and less |G|^2 for the covariates.
#[derive(Clone, Debug)]
pub struct NullModel {
    pub residuals: Vec<f64>,
    pub weights: Vec<f64>,
    /// One column for each covariate term, after making the terms uncorrelated with unit information.
    pub loadings: Vec<Vec<f64>>,
    pub kind: NullKind,
}

/// How a likelihood departs from its quadratic approximation. A *deviance* is twice the most log-likelihood that a
/// sample can gain.
#[derive(Clone, Debug)]
pub enum NullKind {
    /// Each residual is 0 or 1 less its weight, and the deviance of a group without events is twice its weight.
    Cox,
    /// The statistic is the score test itself.
    LogRank,
    Logistic {
        deviances: Vec<f64>,
    },
    /// The residuals have unit variance, and each model estimates the variance anew.
    Linear,
    LogNormal {
        deviances: Vec<f64>,
    },
}

impl NullModel {
    /// For a comparison of means, on the samples that `included` accepts.
    pub fn of_mean(values: &[f64], included: impl Fn(usize) -> bool) -> Self {
        let kept: Vec<f64> =
            (0..values.len()).filter(|&sample| included(sample)).map(|sample| values[sample]).collect();
        let (mean, spread) = crate::stats::mean_and_spread(&kept);
        let residual = |s: usize| if included(s) && spread > 0.0 { (values[s] - mean) / spread } else { 0.0 };
        let residuals = (0..values.len()).map(residual).collect();
        let weights = (0..values.len()).map(|sample| f64::from(included(sample))).collect();
        Self { residuals, weights, loadings: Vec::new(), kind: NullKind::Linear }
    }
}

impl Regression {
    fn contributions(&self, coefficients: &[f64]) -> Vec<Contribution> {
        let at: Vec<Lanes> = coefficients.iter().map(|&coefficient| Lanes([coefficient; LANES])).collect();
        let mut contributions = vec![Contribution::default(); self.samples];
        Evaluator::new(self, &self.all_samples()).evaluate(&at, &mut contributions);
        contributions
    }

    /// Martingale or response residuals; a quantitative trait's are in units of its standard deviation. For the
    /// log-normal model they are the standardised residuals of log time, censored or not.
    pub fn residuals(&self) -> Vec<f64> {
        let log_normal = matches!(self.response, Response::LogNormal(_));
        self.contributions(&self.start).iter().map(|c| if log_normal { c.predictor } else { c.residual }).collect()
    }

    pub fn null_model(&self) -> NullModel {
        let fitted = self.contributions(&self.start);
        let mut residuals: Vec<f64> = fitted.iter().map(|c| c.residual).collect();
        let kind = match &self.response {
            Response::Cox(_) => NullKind::Cox,
            Response::Logistic(cases) => {
                let against = |(c, &case): (&Contribution, &bool)| if case { -c.predictor } else { c.predictor };
                let deviance = |odds: f64| 2.0 * (odds.max(0.0) + libm::log1p(libm::exp(-odds.abs())));
                NullKind::Logistic { deviances: fitted.iter().zip(cases).map(against).map(deviance).collect() }
            }
            Response::Linear(_) => {
                residuals = super::standardised(&residuals).0;
                NullKind::Linear
            }
            Response::LogNormal(events) => {
                let deviance = |(c, &event): (&Contribution, &bool)| {
                    if event { c.predictor * c.predictor } else { -2.0 * ln_normal_tail(c.predictor) }
                };
                NullKind::LogNormal { deviances: fitted.iter().zip(events).map(deviance).collect() }
            }
        };
        NullModel { residuals, weights: fitted.iter().map(|c| c.weight).collect(), loadings: self.loadings(), kind }
    }

    /// A sample's cross-information with a coefficient is the rate at which its residual falls as that grows.
    fn loadings(&self) -> Vec<Vec<f64>> {
        const STEP: f64 = 1e-4;
        let slopes: Vec<Vec<f64>> = (0..self.shared_terms)
            .map(|term| {
                let [below, above] = [-STEP, STEP].map(|shift| {
                    let mut coefficients = self.start.clone();
                    coefficients[term] += shift;
                    self.contributions(&coefficients)
                });
                below.iter().zip(above).map(|(below, above)| (below.residual - above.residual) / (2.0 * STEP)).collect()
            })
            .collect();
        let information = self.fit_all_samples().information;
        let by_sample: Vec<Vec<f64>> =
            (0..self.samples).map(|s| information.whiten(slopes.iter().map(|slopes| slopes[s]).collect())).collect();
        let intercepts = usize::from(!matches!(self.response, Response::Cox(_)));
        (intercepts..self.shared_terms).map(|term| by_sample.iter().map(|sample| sample[term]).collect()).collect()
    }
}
