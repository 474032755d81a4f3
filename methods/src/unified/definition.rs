//! What one unified method chooses: the rule of step 1, and the terms of step 2.

use stats::{
    isa::Isa,
    regression::{PerfectFit, SurvivalModel},
};

use super::options::UnifiedOptions;
use crate::{
    null_fit::{NullFits, NullRegression, Phenotypes},
    rule::RuleKind,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition {
    pub rule: RuleKind,
    /// Whether the regression of step 2 has the covariates.
    pub tests_with_covariates: bool,
}

impl Definition {
    /// The regression of step 2, before a model's terms are added to it.
    pub fn null_regression(self, options: &UnifiedOptions) -> NullRegression {
        NullRegression { has_covariates: self.tests_with_covariates, survival_model: options.survival_model() }
    }

    /// Whether that is the regression in which an interaction is tested.
    pub(crate) fn has_usual_regression(self, options: &UnifiedOptions, has_covariates: bool) -> bool {
        (self.tests_with_covariates || !has_covariates) && options.survival_model() == SurvivalModel::Cox
    }

    pub(crate) fn fit_null(
        self,
        isa: Isa,
        options: &UnifiedOptions,
        phenotypes: Phenotypes,
    ) -> Result<NullFits, PerfectFit> {
        let testing = self.null_regression(options).fit(isa, phenotypes)?;
        Ok(NullFits { testing, ..self.rule.fit_null(isa, phenotypes)? })
    }

    /// In the words of a paper's methods.
    pub fn score_description(self) -> &'static str {
        if self.tests_with_covariates {
            "the Wald statistic of the high-risk group in a regression"
        } else {
            "the Wald statistic of the high-risk group as the only term of a regression"
        }
    }
}
