//! The rules that a method can choose from.

use stats::{
    isa::Isa,
    outcome::TraitKind,
    regression::{PerfectFit, SurvivalModel},
};

use crate::null_fit::{NullFits, NullRegression, Phenotypes};

/// When a cell is high risk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleKind {
    /// Its ratio of cases to controls is at least the overall one.
    CaseRatio,
    /// Its Kaplan-Meier median is below that of the training samples.
    Median,
    /// These residuals sum to zero or more over it.
    Sum(Residuals),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Residuals {
    /// The trait less its mean over the training samples.
    Centred,
    /// Martingale residuals from the training samples' Nelson-Aalen hazard.
    NelsonAalen,
    /// Martingale residuals from a Cox model with no covariates, on all samples.
    Unadjusted,
    /// From the trait's regression on the covariates, on all samples.
    Adjusted,
    /// From the log-normal model of time on the covariates: standardised, centred and negated.
    LogNormal,
}

impl RuleKind {
    pub const fn suits(self, kind: TraitKind) -> bool {
        match self {
            Self::CaseRatio => matches!(kind, TraitKind::Binary),
            Self::Sum(Residuals::Centred) => !matches!(kind, TraitKind::Survival),
            Self::Median | Self::Sum(Residuals::NelsonAalen | Residuals::LogNormal | Residuals::Unadjusted) => {
                matches!(kind, TraitKind::Survival)
            }
            Self::Sum(Residuals::Adjusted) => true,
        }
    }

    /// The regression whose residuals the rule sums, where it has one. It is fitted once, on all samples.
    pub const fn regression(self) -> Option<NullRegression> {
        let with_covariates = NullRegression { has_covariates: true, survival_model: SurvivalModel::Cox };
        match self {
            Self::CaseRatio | Self::Median | Self::Sum(Residuals::Centred | Residuals::NelsonAalen) => None,
            Self::Sum(Residuals::Unadjusted) => Some(NullRegression { has_covariates: false, ..with_covariates }),
            Self::Sum(Residuals::Adjusted) => Some(with_covariates),
            Self::Sum(Residuals::LogNormal) => {
                Some(NullRegression { survival_model: SurvivalModel::LogNormal, ..with_covariates })
            }
        }
    }

    pub fn uses_covariates(self) -> bool {
        self.regression().is_some_and(|regression| regression.has_covariates)
    }

    /// Fits the rule's [`Self::regression`], where it has one.
    pub fn fit_null(self, isa: Isa, phenotypes: Phenotypes) -> Result<NullFits, PerfectFit> {
        match self.regression() {
            Some(regression) => Ok(NullFits { labelling: regression.fit(isa, phenotypes)?, ..NullFits::default() }),
            None => Ok(NullFits::default()),
        }
    }

    /// The residuals of the rule's [`Self::regression`], where it has one, signed so that more is higher risk.
    pub fn fitted_residuals(self, isa: Isa, phenotypes: Phenotypes, fits: &NullFits) -> Option<Vec<f64>> {
        let regression = self.regression()?;
        let residuals = regression.restore(isa, phenotypes, &fits.labelling).residuals();
        match regression.survival_model {
            SurvivalModel::Cox => Some(residuals),
            SurvivalModel::LogNormal => {
                let mean = stats::mean(&residuals);
                Some(residuals.iter().map(|residual| mean - residual).collect())
            }
        }
    }

    /// When a cell is high risk, in the words of a paper's methods.
    pub fn description(self, kind: TraitKind) -> &'static str {
        match self {
            Self::CaseRatio => "its ratio of cases to controls was at least the overall one",
            Self::Median => "its Kaplan-Meier median was below the overall one",
            Self::Sum(Residuals::Centred) => "its mean was at least the overall one",
            Self::Sum(Residuals::NelsonAalen) => "it had at least as many events as expected",
            Self::Sum(Residuals::Unadjusted) => {
                "its martingale residuals from a Cox model with no covariates summed to zero or more"
            }
            Self::Sum(Residuals::Adjusted) if kind == TraitKind::Survival => {
                "its martingale residuals from a Cox model of the covariates summed to zero or more"
            }
            Self::Sum(Residuals::Adjusted) => {
                "its residuals from a regression on the covariates summed to zero or more"
            }
            Self::Sum(Residuals::LogNormal) => {
                "its standardised residuals from a log-normal model showed earlier times than average"
            }
        }
    }
}
