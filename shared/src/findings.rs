//! A finished job's result: the reported models, with everything that is said about them.

use crate::{
    cells::Labels,
    model::Model,
    regression::Estimate,
    stats::{confusion::Confusion, tails::PValue},
};

/// The largest corrected p-value that is called significant.
pub const LEVEL: f64 = 0.05;

#[derive(Clone, Debug)]
pub struct Findings {
    /// Best first.
    pub models: Vec<Reported>,
    /// By fold, then in model order.
    pub winners: Vec<Winner>,
    pub models_scanned: u64,
    /// The pooled non-centrality, where it was estimated.
    pub ncp: Option<f64>,
    /// The best score under each permutation, ascending.
    pub maxima: Vec<f64>,
}

#[derive(Clone, Debug)]
pub struct Reported {
    pub model: Model,
    /// The whole-sample score, as it is compared.
    pub score: f64,
    /// Samples with a call at each of its variants.
    pub samples: u32,
    pub high_risk_samples: u32,
    /// From all samples.
    pub labels: Labels,
    pub evidence: Evidence,
    /// The p-value that allows for the labelling, where the method has one.
    pub p: Option<PValue>,
}

/// CCR and LR for the case-control methods. The other cross-validated methods have only the first, their score.
pub type Scores = [Option<f64>; 2];

#[derive(Clone, Copy, Debug)]
pub enum Evidence {
    Validated(Validation),
    Unified(Regressed),
}

#[derive(Clone, Copy, Debug)]
pub struct Validation {
    /// The number of folds won.
    pub cvc: u32,
    pub optimal: bool,
    pub whole: Scores,
    /// Medians over the folds won.
    pub test: Scores,
    /// For the case-control methods.
    pub table: Option<Confusion>,
}

#[derive(Clone, Copy, Debug)]
pub struct Regressed {
    pub statistic: f64,
    /// `None` where the high-risk group has no finite effect.
    pub estimate: Option<Estimate>,
    pub lr: f64,
    /// Whether the p-value rests on less than `lr`, because of the trait's extreme values.
    pub outliers: bool,
    pub ncp: Option<f64>,
}

impl Reported {
    /// Yang's p-value, which ignores that the labels came from the same data.
    pub fn p_unadjusted(&self) -> Option<PValue> {
        Some(PValue::chi_square(self.evidence.validation()?.table?.chisq()?, 1))
    }

    /// Lee and Lee's p-value.
    pub fn p_noncentral(&self) -> Option<PValue> {
        let test = self.evidence.regression()?;
        Some(PValue::noncentral(test.statistic, test.ncp?))
    }
}

impl Evidence {
    pub fn validation(self) -> Option<Validation> {
        if let Self::Validated(validation) = self { Some(validation) } else { None }
    }

    pub fn regression(self) -> Option<Regressed> {
        if let Self::Unified(regressed) = self { Some(regressed) } else { None }
    }
}

/// A model that no other beat in a fold.
#[derive(Clone, Debug)]
pub struct Winner {
    pub fold: usize,
    pub model: Model,
    pub train: Scores,
    pub test: Scores,
}

impl Findings {
    pub fn p_bonferroni(&self, model: &Reported) -> Option<PValue> {
        model.p.map(|p| p.times(self.models_scanned as f64))
    }

    /// The share of scans, the real one among them, whose best score reaches the model's.
    pub fn p_fwer(&self, model: &Reported) -> Option<f64> {
        let reached = self.maxima.len() - self.maxima.partition_point(|&best| best < model.score);
        (!self.maxima.is_empty()).then(|| (1 + reached) as f64 / (1 + self.maxima.len()) as f64)
    }

    /// A verdict rests on `p_fwer` where there are permutations, else `p_bonferroni`.
    pub fn is_significant(&self, model: &Reported) -> bool {
        self.p_fwer(model).or_else(|| self.p_bonferroni(model).map(PValue::value)).is_some_and(|p| p <= LEVEL)
    }
}
