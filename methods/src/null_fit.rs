//! The regressions of the trait on the covariates alone. They are fitted once, and the job carries their coefficients.

use stats::{
    isa::Isa,
    outcome::Outcome,
    regression::{PerfectFit, Regression, SurvivalModel},
};

/// What a null regression is fitted to.
#[derive(Clone, Copy, Debug)]
pub struct Phenotypes<'a> {
    pub outcome: &'a Outcome,
    /// One column for each term.
    pub covariates: &'a [Vec<f64>],
}

/// Which null regression a method needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NullRegression {
    pub has_covariates: bool,
    pub survival_model: SurvivalModel,
}

/// The coefficients of a job's null regressions. They are empty where its method has no such regression.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NullFits {
    /// Of the regression whose residuals label the cells.
    pub labelling: Vec<f64>,
    /// Of the regression in which a unified method tests the high-risk group.
    pub testing: Vec<f64>,
}

impl NullRegression {
    fn covariates(self, phenotypes: Phenotypes<'_>) -> &[Vec<f64>] {
        if self.has_covariates { phenotypes.covariates } else { &[] }
    }

    /// Returns the coefficients.
    pub fn fit(self, isa: Isa, phenotypes: Phenotypes) -> Result<Vec<f64>, PerfectFit> {
        let regression = Regression::fit(isa, phenotypes.outcome, self.covariates(phenotypes), self.survival_model)?;
        Ok(regression.coefficients().to_vec())
    }

    pub fn restore(self, isa: Isa, phenotypes: Phenotypes, coefficients: &[f64]) -> Regression {
        Regression::restore(isa, phenotypes.outcome, self.covariates(phenotypes), self.survival_model, coefficients)
    }
}
