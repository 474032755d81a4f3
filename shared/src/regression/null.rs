//! The covariate-only fit, sample by sample: the residuals that label cells, and the pieces of a score test.

use std::ops::Range;

use super::{
    Regression, Response,
    batch::{Batch, Contribution, Subject},
    lanes::{LANES, Lanes},
    newton::Evaluator,
};
use crate::stats::{survival::RiskSets, tails::ln_normal_tail};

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
    Hazard {
        /// The mean over events of the inverse effective size of the risk set, which is the share of a typical
        /// group's variance that the baseline hazard takes.
        dominance: f64,
        /// The variance over events of the risk set's mean log hazard ratio.
        trend: f64,
        /// For the log-rank test, the least share of a sample's weight that ties leave as variance.
        log_rank_ties: Option<f64>,
    },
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
    /// For the log-rank test on a set of samples.
    pub fn of_log_rank(times: &[f64], events: &[bool], members: &[u64]) -> Self {
        let risk_sets = RiskSets::new(times, events, members.to_vec());
        let kind =
            NullKind::Hazard { dominance: risk_sets.dominance(), trend: 0.0, log_rank_ties: Some(risk_sets.ties()) };
        Self { residuals: risk_sets.residuals(), weights: risk_sets.expected(), loadings: Vec::new(), kind }
    }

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

fn in_all_lanes(coefficients: &[f64]) -> Vec<Lanes> {
    coefficients.iter().map(|&coefficient| Lanes([coefficient; LANES])).collect()
}

/// What the covariates make of the risk set at one time with events.
struct RiskSet {
    events: f64,
    hazard: f64,
    /// The mean log hazard ratio, weighted by risk.
    mean: f64,
    /// The inverse of its effective size.
    dominance: f64,
}

fn risk_sets(groups: &[Range<usize>], fitted: &[Contribution]) -> Vec<RiskSet> {
    let (mut risks, mut squares, mut moment, mut next) = (0.0, 0.0, 0.0, 0);
    let risk_set = |group: &Range<usize>| {
        for Contribution { predictor, .. } in &fitted[std::mem::replace(&mut next, group.end)..group.end] {
            let risk = libm::exp(*predictor);
            (risks, squares, moment) = (risks + risk, squares + risk * risk, moment + risk * predictor);
        }
        let events = group.len() as f64;
        RiskSet { events, hazard: events / risks, mean: moment / risks, dominance: squares / (risks * risks) }
    };
    groups.iter().map(risk_set).collect()
}

/// Strong covariates sort the samples in time, so a group that is correlated with them also loses variance to the
/// baseline hazard. That shows as a loading on the trend in the risk sets' mean, which is added where it is large.
fn cox_kind(groups: &[Range<usize>], fitted: &[Contribution], loadings: &mut Vec<Vec<f64>>) -> NullKind {
    const LARGE_TREND: f64 = 0.3;
    let risk_sets = risk_sets(groups, fitted);
    let events: f64 = risk_sets.iter().map(|set| set.events).sum();
    let average =
        |value: &dyn Fn(&RiskSet) -> f64| risk_sets.iter().map(|set| set.events * value(set)).sum::<f64>() / events;
    let centre = average(&|set| set.mean);
    let trend = average(&|set| (set.mean - centre) * (set.mean - centre));
    if trend > LARGE_TREND {
        let (mut column, mut hazard, mut moment) = (vec![0.0; fitted.len()], 0.0, 0.0);
        for (index, set) in risk_sets.iter().enumerate().rev() {
            (hazard, moment) = (hazard + set.hazard, moment + set.hazard * (set.mean - centre));
            for sample in index.checked_sub(1).map_or(0, |later| groups[later].end)..groups[index].end {
                column[sample] = fitted[sample].weight * moment / hazard / (trend * events).sqrt();
            }
        }
        loadings.push(column);
    }
    NullKind::Hazard { dominance: average(&|set| set.dominance), trend, log_rank_ties: None }
}

impl Regression {
    /// For each set of samples, the score statistic of the shared terms there at their fit on all samples, and the
    /// largest share of a remaining term's information that is lost. They show what leaving out the others does.
    pub fn drifts(&self, sets: Vec<Vec<u64>>) -> Vec<(f64, f64)> {
        let fit = self.fit_all_samples();
        let variance = if let Response::Linear(_) = self.response {
            self.residual_squares(&fit) / self.samples as f64
        } else {
            1.0
        };
        let subjects: Vec<_> = sets.into_iter().map(|included| Subject { included, terms: Vec::new() }).collect();
        let (mut drifts, mut evaluator) = (Vec::new(), Evaluator::new(self));
        for subjects in subjects.chunks(LANES) {
            let batch = Batch::new(self.samples, &subjects.iter().collect::<Vec<_>>());
            let evaluation = evaluator.evaluate(&batch, &in_all_lanes(&self.start), &mut []);
            let drift = |lane| {
                let information = evaluation.information(lane, self.tolerance);
                let pivots = information.pivots().iter().zip(fit.information.pivots()).filter(|(own, _)| **own > 1e-6);
                (
                    information.norm(evaluation.score(lane)) / variance,
                    pivots.map(|(own, all)| 1.0 - own / all).fold(0.0, f64::max),
                )
            };
            drifts.extend((0..subjects.len()).map(drift));
        }
        drifts
    }

    pub(super) fn contributions(&self, coefficients: &[f64]) -> Vec<Contribution> {
        let mut contributions = vec![Contribution::default(); self.samples];
        let batch = Batch::new(self.samples, &[&self.all_samples()]);
        Evaluator::new(self).evaluate(&batch, &in_all_lanes(coefficients), &mut contributions);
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
        let mut loadings = self.loadings();
        let kind = match &self.response {
            Response::Cox(groups) => cox_kind(groups, &fitted, &mut loadings),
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
        NullModel { residuals, weights: fitted.iter().map(|c| c.weight).collect(), loadings, kind }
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
