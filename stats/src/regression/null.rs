//! The covariate-only fit, sample by sample: the residuals that label cells, and the pieces of a score test.

use std::ops::Range;

use super::{
    design::{Regression, Response, Standardised},
    pass::Contribution,
};
use crate::{
    bits,
    survival::{Lifetimes, RiskSets, Timeline},
};

/// The step of a central difference. Its error goes with the square of this, and its rounding with 1e-16 over it.
const STEP: f64 = 1e-4;

/// The pieces of the score test of any group of samples, each a sum over the group.
///
/// With U, V and G the sums of `residuals`, `weights` and `loadings`, the score is U. Its variance is V less the share
/// of the intercept, and less |G|^2.
#[derive(Clone, Debug)]
pub struct NullModel {
    pub residuals: Vec<f64>,
    pub weights: Vec<f64>,
    /// One column for each covariate, and for each way in which a baseline hazard can bend. The terms are first made
    /// uncorrelated, with unit information.
    pub loadings: Vec<Vec<f64>>,
    pub likelihood: Likelihood,
    /// The rate at which the logarithm of the total weight grows when every sample's linear predictor does.
    pub weight_growth: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likelihood {
    Cox,
    LogRank,
    Logistic,
    /// The residuals have unit variance.
    Linear,
    LogNormal,
}

impl Likelihood {
    /// Whether each model estimates the residual variance anew.
    pub fn estimates_variance(self) -> bool {
        matches!(self, Self::Linear | Self::LogNormal)
    }
}

impl NullModel {
    /// The samples of whose weight the covariates take more than half, as they do where one has an extreme value, each
    /// with what they take. A cell of such a sample and a few others has a far smaller variance than its weight.
    pub fn influential_samples(&self) -> Vec<(usize, f64)> {
        let taken = |sample: usize| self.loadings.iter().map(|column| column[sample] * column[sample]).sum::<f64>();
        let all = (0..self.weights.len()).map(|sample| (sample, taken(sample)));
        all.filter(|&(sample, taken)| 2.0 * taken > self.weights[sample]).collect()
    }

    /// For the log-rank test on a set of samples.
    pub fn of_log_rank(lifetimes: &Lifetimes, members: &[u64]) -> Self {
        let timeline = Timeline::new(lifetimes);
        let risk_sets = RiskSets::new(&timeline, members.to_vec());
        let weights = risk_sets.log_rank_variances();
        let loadings = risk_sets.baseline_loadings(&vec![1.0; weights.len()], &weights);
        Self {
            residuals: risk_sets.residuals(),
            weights,
            loadings,
            likelihood: Likelihood::LogRank,
            weight_growth: 1.0,
        }
    }

    /// For a comparison of means, on the samples that `included` accepts.
    pub fn of_mean(values: &[f64], included: impl Fn(usize) -> bool) -> Self {
        let samples = 0..values.len();
        let kept: Vec<f64> = samples.clone().filter(|&sample| included(sample)).map(|sample| values[sample]).collect();
        let (mean, spread) = crate::mean_and_spread(&kept);
        let residual = |sample| if included(sample) && spread > 0.0 { (values[sample] - mean) / spread } else { 0.0 };
        Self {
            residuals: samples.clone().map(residual).collect(),
            weights: samples.map(|sample| f64::from(included(sample))).collect(),
            loadings: Vec::new(),
            likelihood: Likelihood::Linear,
            weight_growth: 0.0,
        }
    }
}

/// The variance of each sample's own score, as a share of its expected events. With a chance p of being the one at each
/// event, those are the sums of p (1 - p) and of p. They differ for a sample that is a large part of the last risk
/// sets, and Poisson's deviance of it alone then falls short by about that difference.
fn variance_shares(timeline: &Timeline, predictors: &[f64]) -> Vec<f64> {
    let risks: Vec<f64> = predictors.iter().map(|&predictor| libm::exp(predictor)).collect();
    // The sums, over the events so far, of one over the total risk and of its square.
    let mut hazards = vec![0.0];
    let mut squares = vec![0.0];
    for (group, total) in timeline.groups.iter().zip(timeline.risk_set_sums(|sample| risks[sample])) {
        let hazard = group.samples.len() as f64 / total;
        hazards.push(hazards[hazards.len() - 1] + hazard);
        squares.push(squares[squares.len() - 1] + hazard / total);
    }
    let share = |(span, risk): (&Range<u32>, &f64)| {
        let over_span = |sums: &[f64]| sums[span.end as usize] - sums[span.start as usize];
        let mean_chance = risk * over_span(&squares) / over_span(&hazards);
        // A sample that was at risk for no event has no chance at all.
        if mean_chance > 0.0 { (1.0 - mean_chance).max(0.0) } else { 1.0 }
    };
    timeline.spans.iter().zip(&risks).map(share).collect()
}

/// What is left of an event's weight in [`Regression::null_model_of_cells`]. Its sample was one of `at_risk`, and had
/// been at risk for `outlived` other events.
fn share_of_weight(weight: f64, at_risk: f64, outlived: f64) -> f64 {
    // The others at risk may lack a call. With 3% missing, three do so for under 1 in 1,000 pairs.
    const FEW_AT_RISK: f64 = 3.0;
    // An event with more weight has a deviance of under 4, and a cell of it alone decides nothing.
    const SURPRISING: f64 = 0.05;
    if at_risk <= FEW_AT_RISK && weight >= 2.0 {
        // An event with nobody else at risk adds nothing to the partial likelihood, so the last survivor counts as
        // censored: one event is taken from both the observed and the expected number.
        (weight - 1.0) / weight
    } else if weight < SURPRISING {
        // With k outlived events, a sample's own term gains -ln E - k ln(1 + 1 / k), where Poisson's gains -ln E - 1.
        libm::exp(outlived * libm::log1p(outlived.max(1.0).recip()) - 1.0)
    } else {
        1.0
    }
}

impl Regression {
    /// Martingale or response residuals; a quantitative trait's are in units of its standard deviation. For the
    /// log-normal model they are the standardised residuals of log time, censored or not.
    pub fn residuals(&self) -> Vec<f64> {
        let is_log_normal = matches!(self.response, Response::LogNormal(_));
        let residual = |sample: &Contribution| if is_log_normal { sample.predictor } else { sample.residual };
        self.contributions(&self.start).iter().map(residual).collect()
    }

    pub fn null_model(&self) -> NullModel {
        let fitted = self.contributions(&self.start);
        let mut residuals: Vec<f64> = fitted.iter().map(|sample| sample.residual).collect();
        let weights: Vec<f64> = fitted.iter().map(|sample| sample.weight).collect();
        let mut loadings = self.loadings();
        let likelihood = match &self.response {
            Response::Cox(events) => {
                let risks: Vec<f64> = self.predictors().into_iter().map(libm::exp).collect();
                let risk_sets = RiskSets::new(&events.timeline, bits::all(self.samples));
                loadings.extend(risk_sets.baseline_loadings(&risks, &weights));
                Likelihood::Cox
            }
            Response::Logistic(_) => Likelihood::Logistic,
            Response::Linear(_) => {
                residuals = Standardised::new(&residuals).values;
                Likelihood::Linear
            }
            Response::LogNormal(_) => Likelihood::LogNormal,
        };
        NullModel { residuals, weight_growth: self.weight_growth(), weights, loadings, likelihood }
    }

    /// The same, for Poisson's deviance of cells that may hold only one sample. Under Cox's model some weights are
    /// lowered, so that such a cell gets the deviance of the partial likelihood.
    pub fn null_model_of_cells(&self) -> NullModel {
        let mut null = self.null_model();
        let Response::Cox(events) = &self.response else { return null };
        let timeline = &events.timeline;
        let mut events_before = vec![0];
        for group in &timeline.groups {
            events_before.push(events_before[events_before.len() - 1] + group.samples.len());
        }
        let mut shares = variance_shares(timeline, &self.predictors());
        for (group, at_risk) in timeline.groups.iter().zip(timeline.risk_set_sums(|_| 1.0)) {
            for sample in group.samples.clone() {
                let span = &timeline.spans[sample];
                let outlived = events_before[span.end as usize] - events_before[span.start as usize] - 1;
                shares[sample] = shares[sample].min(share_of_weight(null.weights[sample], at_risk, outlived as f64));
            }
        }
        for column in null.loadings.iter_mut().chain([&mut null.weights]) {
            for (value, share) in column.iter_mut().zip(&shares) {
                *value *= share;
            }
        }
        null
    }

    fn weight_growth(&self) -> f64 {
        // A group's expected events grow with its hazard. The other models have an intercept, as their first term.
        if let Response::Cox(_) = self.response {
            return 1.0;
        }
        let total = |shift| self.shifted(0, shift).iter().map(|sample| sample.weight).sum::<f64>();
        libm::log(total(STEP) / total(-STEP)) / (2.0 * STEP)
    }

    /// The samples' contributions once one coefficient has been moved.
    fn shifted(&self, term: usize, shift: f64) -> Vec<Contribution> {
        let mut coefficients = self.start.clone();
        coefficients[term] += shift;
        self.contributions(&coefficients)
    }

    /// A sample's cross-information with a coefficient is the rate at which its residual falls as that grows.
    fn loadings(&self) -> Vec<Vec<f64>> {
        let slopes: Vec<Vec<f64>> = (0..self.shared_terms).map(|term| self.residual_slopes(term)).collect();
        let information = self.fit_all_samples().information;
        let intercepts = self.response.intercepts();
        let mut loadings = vec![Vec::with_capacity(self.samples); self.shared_terms - intercepts];
        for sample in 0..self.samples {
            let whitened = information.whiten(slopes.iter().map(|slopes| slopes[sample]).collect());
            for (column, &loading) in loadings.iter_mut().zip(&whitened[intercepts..]) {
                column.push(loading);
            }
        }
        loadings
    }

    /// The rate at which each residual falls as one coefficient grows, by a central difference.
    fn residual_slopes(&self, term: usize) -> Vec<f64> {
        let below = self.shifted(term, -STEP);
        let above = self.shifted(term, STEP);
        below.iter().zip(above).map(|(below, above)| (below.residual - above.residual) / (2.0 * STEP)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{isa::Isa, outcome::Outcome, regression::ModelTerms};

    #[test]
    fn a_cell_of_the_first_events_or_of_the_last_survivor_gets_the_partial_likelihoods_deviance() {
        let samples = 1000;
        let lifetimes = Lifetimes::new((1..=samples).rev().map(|time| time as f64).collect(), vec![true; samples]);
        let regression = Regression::new(Isa::best(), &Outcome::Survival(lifetimes), &[]).unwrap();
        let null = regression.null_model_of_cells();
        for sample in [0, samples - 2, samples - 1] {
            let terms = vec![ModelTerms::indicator(bits::set_of(samples, |other| other == sample))];
            let model = ModelTerms { included: bits::all(samples), terms };
            let exact = regression.test(&[model], true, crate::regression::Precision::Full)[0].unwrap().lr.unwrap();
            let observed = (null.residuals[sample] + null.weights[sample]).max(1e-300);
            let poisson = 2.0 * (observed * libm::log(observed / null.weights[sample]) - null.residuals[sample]);
            assert!((poisson / exact - 1.0).abs() < 0.07, "{sample}: {poisson} against {exact}");
        }
    }

    #[test]
    fn the_variance_of_a_late_survivor_is_that_worked_by_hand() {
        // The first sample has twice the others' risk, and outlasts their events. Its chances are 2 / 4 and 2 / 3.
        let lifetimes =
            Lifetimes { times: vec![3.0, 2.0, 1.0], events: vec![false, true, true], ..Lifetimes::default() };
        let shares = variance_shares(&Timeline::new(&lifetimes), &[2f64.ln(), 0.0, 0.0]);
        assert!((shares[0] - (1.0 / 4.0 + 2.0 / 9.0) / (1.0 / 2.0 + 2.0 / 3.0)).abs() < 1e-12);
        assert!((shares[2] - 3.0 / 4.0).abs() < 1e-12);
    }
}
