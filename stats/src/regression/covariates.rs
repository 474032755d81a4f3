//! The fit of the trait on the covariates alone, from which every model's fit starts.

use super::{
    batch::{Batch, ModelTerms},
    design::{FittedValues, Regression, SurvivalModel},
    lanes::{LARGEST_PREDICTOR, Lanes},
    newton::{self, Evaluator, Fit, Precision},
    pass::Contribution,
};
use crate::{bits::Values, isa::Isa, outcome::Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the covariates predict the trait perfectly, which leaves nothing for genotypes to explain: \
     leave out any covariate that restates the trait"
)]
pub struct PerfectFit;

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
        Ok(unfitted.with_coefficients(fit.coefficients))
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
        unfitted.with_coefficients(coefficients.to_vec())
    }

    /// The coefficients of the fit on all samples. They are those of rescaled terms, and serve only [`Self::restore`].
    pub fn coefficients(&self) -> &[f64] {
        &self.start
    }

    fn with_coefficients(self, coefficients: Vec<f64>) -> Self {
        let contributions = self.contributions(&coefficients);
        let residuals: Vec<f64> = contributions.iter().map(|sample| sample.residual).collect();
        let weights: Vec<f64> = contributions.iter().map(|sample| sample.weight).collect();
        let fitted = FittedValues { residuals: Values::new(&residuals), weights: Values::new(&weights) };
        Self { start: coefficients, fitted: Some(fitted), ..self }
    }

    pub(super) fn fit_all_samples(&self) -> Fit {
        newton::fit(self, &[&self.all_samples()], vec![self.start.clone()], Precision::Full).remove(0)
    }

    pub(super) fn contributions(&self, coefficients: &[f64]) -> Vec<Contribution> {
        self.contributions_to(&[&self.all_samples()], &[coefficients]).remove(0)
    }

    /// What each sample contributes to each of up to eight models, at the given coefficients.
    pub(super) fn contributions_to(&self, models: &[&ModelTerms], coefficients: &[&[f64]]) -> Vec<Vec<Contribution>> {
        let mut contributions = vec![vec![Contribution::default(); self.samples]; models.len()];
        // A lane that has no model repeats the last one's coefficients.
        let in_lanes = |term: usize| Lanes(std::array::from_fn(|lane| coefficients[lane.min(models.len() - 1)][term]));
        let at: Vec<Lanes> = (0..coefficients[0].len()).map(in_lanes).collect();
        Evaluator::new(self).evaluate(&Batch::new(self.samples, models), &at, &mut contributions);
        contributions
    }

    /// The sums of the residuals and of the weights over some samples, at the fit on the covariates.
    pub fn score_and_weight(&self, samples: &[u64]) -> [f64; 2] {
        match &self.fitted {
            Some(fitted) => [fitted.residuals.sum(self.isa, samples), fitted.weights.sum(self.isa, samples)],
            None => [0.0; 2],
        }
    }

    /// Each sample's linear predictor at that fit.
    pub fn predictors(&self) -> Vec<f64> {
        let bounded = |sample: &Contribution| sample.predictor.clamp(-LARGEST_PREDICTOR, LARGEST_PREDICTOR);
        self.contributions(&self.start).iter().map(bounded).collect()
    }
}
