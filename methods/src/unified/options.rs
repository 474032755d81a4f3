//! The options of the unified methods.

use serde::{Deserialize, Serialize};
use shared::options::{self, Given, OptionError};
use stats::regression::SurvivalModel;

const POOLED_PERMUTATIONS: u32 = 1000;
const PER_MODEL_PERMUTATIONS: u32 = 200;
const MARGINAL_P: f64 = 0.05;

/// The options that only the unified methods take.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Unified methods")]
pub struct UnifiedOptions {
    /// Adjust for main effects, by adding each variant's allele count to the regression
    #[arg(long)]
    pub adjust_main: bool,
    /// For survival, whether to test the high-risk group in a Cox model (the default) or in a log-normal accelerated
    /// failure time model
    #[arg(long)]
    pub regression: Option<StepTwoRegression>,
    /// Whether to estimate one non-centrality for all models (the default), or one for each reported model
    #[arg(long)]
    pub noncentrality: Option<Noncentrality>,
    /// The number of permutations from which the non-centrality is estimated. The default is 1000, or 200 for each
    /// model
    #[arg(long, value_name = "N")]
    pub null_permutations: Option<u32>,
    /// Take the variants that have a main effect out of the scan, and adjust for this many of their principal
    /// components
    #[arg(long, value_name = "K")]
    pub marginal_pcs: Option<usize>,
    /// The largest p-value at which a variant counts as having a main effect. The default is 0.05
    #[arg(long, value_name = "P")]
    pub marginal_p: Option<f64>,
}

/// The model in which a survival method tests the high-risk group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StepTwoRegression {
    Cox,
    Aft,
}

/// Which models share an estimate of the non-centrality.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Noncentrality {
    Pooled,
    PerModel,
}

impl UnifiedOptions {
    pub(crate) fn given(&self) -> Vec<Given> {
        vec![
            ("--adjust-main", self.adjust_main),
            ("--regression", self.regression.is_some()),
            ("--noncentrality", self.noncentrality.is_some()),
            ("--null-permutations", self.null_permutations.is_some()),
            ("--marginal-pcs", self.marginal_pcs.is_some()),
        ]
    }

    pub(crate) fn check(&self) -> Result<(), OptionError> {
        options::in_range("--null-permutations", self.null_permutations, 1..=1_000_000)?;
        options::in_range("--marginal-pcs", self.marginal_pcs, 1..=50)?;
        options::in_range("--marginal-p", self.marginal_p, 0.0..=1.0)?;
        options::needs(("--marginal-p", self.marginal_p.is_some()), ("--marginal-pcs", self.marginal_pcs.is_some()))
    }

    pub(crate) fn with_defaults(self) -> Self {
        let noncentrality = self.noncentrality.unwrap_or(Noncentrality::Pooled);
        let permutations = match noncentrality {
            Noncentrality::Pooled => POOLED_PERMUTATIONS,
            Noncentrality::PerModel => PER_MODEL_PERMUTATIONS,
        };
        Self {
            // A stored run names its regression only where that is not Cox's.
            regression: self.regression.filter(|&regression| regression != StepTwoRegression::Cox),
            noncentrality: Some(noncentrality),
            null_permutations: self.null_permutations.or(Some(permutations)),
            marginal_p: self.marginal_pcs.map(|_| self.marginal_p.unwrap_or(MARGINAL_P)),
            ..self
        }
    }

    pub fn survival_model(&self) -> SurvivalModel {
        match self.regression {
            Some(StepTwoRegression::Aft) => SurvivalModel::LogNormal,
            Some(StepTwoRegression::Cox) | None => SurvivalModel::Cox,
        }
    }

    /// The number of permutations behind one kind of non-centrality. It is 0 unless that kind is estimated.
    pub fn permutations_for(&self, kind: Noncentrality) -> u32 {
        if self.noncentrality == Some(kind) { self.null_permutations.unwrap_or(0) } else { 0 }
    }
}
