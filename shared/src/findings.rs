//! A finished job's result: the reported models, with everything that is said about them.

use crate::{
    cells::Labels,
    follow_up::Alone,
    model::Model,
    regression::Estimate,
    stats::{confusion::Confusion, tails::PValue},
};

/// The largest corrected p-value that is called significant.
pub const LEVEL: f64 = 0.05;
/// With fewer, `p_fwer` cannot reach that.
const FEWEST_PERMUTATIONS: usize = 19;
/// A risk group with fewer samples is sparse.
const SPARSE: u32 = 10;
/// Variants with a higher r2, or within this many bases, may both only be tagging one other.
const LINKED: (f64, u64) = (0.2, 1_000_000);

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
    pub follow_up: FollowUp,
}

#[derive(Clone, Debug, Default)]
pub struct FollowUp {
    /// For each variant.
    pub alone: Vec<Alone>,
    pub p_interaction: Option<PValue>,
    /// Only where that survives correction: the same test made cautiously, and the test beyond fewer variants'
    /// interactions, which for a pair is the same again.
    pub p_cautious: Option<PValue>,
    pub p_beyond_subsets: Option<PValue>,
    /// The largest between two of its variants.
    pub r2: Option<f64>,
    /// The least between two of its variants, in bases.
    pub distance: Option<u64>,
    /// The index of the best model that it duplicates, which may be its own.
    pub clump: usize,
}

/// A reason to doubt a model, or to doubt that it is an interaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    MainEffects,
    LowerOrder,
    Fragile,
    Sparse,
    Linked,
    Separated,
    Outliers,
    Quality,
}

impl Flag {
    pub const ALL: [Self; 8] = [
        Self::MainEffects,
        Self::LowerOrder,
        Self::Fragile,
        Self::Sparse,
        Self::Linked,
        Self::Separated,
        Self::Outliers,
        Self::Quality,
    ];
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

    /// Whether verdicts rest on `p_fwer`. If not, they rest on `p_bonferroni`.
    pub fn rests_on_permutations(&self) -> bool {
        self.maxima.len() >= FEWEST_PERMUTATIONS
    }

    /// The p-value that a verdict rests on, where there is one.
    pub fn p_corrected(&self, model: &Reported) -> Option<f64> {
        if self.rests_on_permutations() { self.p_fwer(model) } else { self.p_bonferroni(model).map(PValue::value) }
    }

    pub fn is_significant(&self, model: &Reported) -> bool {
        self.p_corrected(model).is_some_and(|p| p <= LEVEL)
    }

    /// The scan picks a main effect's luckiest partner, so a test of interaction is corrected for the whole scan.
    pub fn survives(&self, p: Option<PValue>) -> bool {
        p.is_some_and(|p| p.times(self.models_scanned as f64).value() <= LEVEL)
    }

    pub fn has(&self, model: &Reported, flag: Flag) -> bool {
        let (own, regressed) = (&model.follow_up, model.evidence.regression());
        match flag {
            Flag::MainEffects => own.alone.len() > 1 && !self.survives(own.p_interaction),
            Flag::LowerOrder => self.survives(own.p_interaction) && !self.survives(own.p_beyond_subsets),
            Flag::Fragile => self.survives(own.p_interaction) && !self.survives(own.p_cautious),
            Flag::Sparse => model.high_risk_samples.min(model.samples - model.high_risk_samples) < SPARSE,
            Flag::Linked => own.r2 > Some(LINKED.0) || own.distance.is_some_and(|bases| bases <= LINKED.1),
            Flag::Separated => {
                let odds_ratio = model.evidence.validation().and_then(|own| own.table?.odds_ratio());
                regressed.is_some_and(|test| test.estimate.is_none()) || odds_ratio.is_some_and(f64::is_infinite)
            }
            Flag::Outliers => regressed.is_some_and(|test| test.outliers),
            Flag::Quality => own.alone.iter().any(|variant| variant.fails_quality),
        }
    }

    pub fn flags(&self, model: &Reported) -> impl Iterator<Item = Flag> {
        Flag::ALL.into_iter().filter(|&flag| self.has(model, flag))
    }

    /// Fewer of its variants do not explain it, and it is significant if that can be judged.
    pub fn is_interaction(&self, model: &Reported) -> bool {
        let FollowUp { p_interaction, p_cautious, p_beyond_subsets, .. } = model.follow_up;
        [p_interaction, p_cautious, p_beyond_subsets].into_iter().all(|p| self.survives(p))
            && self.p_corrected(model).is_none_or(|p| p <= LEVEL)
    }

    /// The first model of each clump, with its index and the clump's size.
    pub fn clumps(&self) -> Vec<(usize, usize)> {
        let mut clumps = std::collections::BTreeMap::new();
        self.models
            .iter()
            .enumerate()
            .for_each(|(index, row)| clumps.entry(row.follow_up.clump).or_insert((index, 0)).1 += 1);
        let mut clumps: Vec<_> = clumps.into_values().collect();
        clumps.sort_unstable();
        clumps
    }
}
