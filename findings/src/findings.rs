//! A finished analysis, and the judgements that take the whole scan into account.

use std::sync::Arc;

use methods::{cross_validated::Winner, job::Job};
use shared::{margin::Margin, study::Study};
use stats::tails::PValue;

use crate::{
    audited::AuditStep,
    detail::Detail,
    flag::Flag,
    network::Network,
    quantiles::Quantiles,
    reported::{FollowUp, Reported, SingleVariant},
    structure::Structure,
};

/// The largest corrected p-value that is called significant.
pub const LEVEL: f64 = 0.05;
/// With fewer, `p_fwer` cannot reach that.
const FEWEST_PERMUTATIONS: usize = 19;
/// A risk group with fewer samples is sparse.
const SPARSE: u32 = 10;
/// Variants with a higher r2, or within this many bases, may both only be tagging one other.
const LINKED_R2: f64 = 0.2;
const LINKED_BASES: u64 = 1_000_000;

/// What a scan found.
#[derive(Clone, Debug)]
pub struct Findings {
    /// The samples and variants that were analysed.
    pub study: Arc<Study>,
    /// The method and its options. Where chromosomes were analysed apart, it is the first one's job.
    pub job: Arc<Job>,
    /// The reported models, best first.
    pub models: Vec<Reported>,
    /// The models that deserve a closer look, best first.
    pub leading: Vec<LeadingModel>,
    /// Each fold's winners, by fold and then in model order.
    pub winners: Vec<Winner>,
    pub models_scanned: u64,
    /// The pooled non-centrality, where it was estimated.
    pub ncp: Option<f64>,
    /// The best score under each permutation, ascending.
    pub maxima: Vec<f64>,
    /// How safely the checked screen screened the scan. Over several chromosomes, it is the thinnest margin.
    pub margin: Option<Margin>,
    /// Where chromosomes were analysed apart, each one's own findings.
    pub chromosomes: Vec<Findings>,
    /// The same pairs ranked by interaction, where that list was made beside this one.
    pub interactions: Option<Box<Findings>>,
    /// What the genotypes show of ancestry and relatives. It is looked into only where something is significant.
    pub structure: Option<Structure>,
    pub network: Network,
    /// Only an interaction list has them.
    pub quantiles: Option<Quantiles>,
}

/// The best model of a clump.
#[derive(Clone, Debug)]
pub struct LeadingModel {
    pub reported: Reported,
    /// The number of reported models that it stands for.
    pub clump_size: usize,
    pub detail: Detail,
}

/// The p-value by which a model is called significant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    Bonferroni,
    Permutations,
}

impl Criterion {
    /// Its column in `models.tsv`.
    pub fn column(self) -> &'static str {
        match self {
            Self::Bonferroni => "p_bonferroni",
            Self::Permutations => "p_fwer",
        }
    }
}

impl Findings {
    /// The interaction list, whether it is these findings or was made beside them.
    pub fn interaction_list(&self) -> Option<&Self> {
        if self.job.method.is_interaction() { Some(self) } else { self.interactions.as_deref() }
    }

    /// Bonferroni's correction for all the models that were scanned.
    pub fn corrected(&self, p: Option<PValue>) -> Option<PValue> {
        Some(p?.times(self.models_scanned as f64))
    }

    pub fn p_bonferroni(&self, model: &Reported) -> Option<PValue> {
        self.corrected(model.p)
    }

    /// The share of scans, the real one among them, whose best score reaches the model's.
    pub fn p_fwer(&self, model: &Reported) -> Option<f64> {
        let reached = self.maxima.len() - self.maxima.partition_point(|&best| best < model.score);
        (!self.maxima.is_empty()).then(|| (1 + reached) as f64 / (1 + self.maxima.len()) as f64)
    }

    /// It is `None` for a method that has no p-value, unless there were permutations.
    pub fn criterion(&self) -> Option<Criterion> {
        if self.maxima.len() >= FEWEST_PERMUTATIONS {
            Some(Criterion::Permutations)
        } else {
            self.job.method.has_p().then_some(Criterion::Bonferroni)
        }
    }

    /// The p-value that a verdict rests on, where there is one.
    pub fn p_corrected(&self, model: &Reported) -> Option<f64> {
        match self.criterion()? {
            Criterion::Permutations => self.p_fwer(model),
            Criterion::Bonferroni => self.p_bonferroni(model).map(PValue::value),
        }
    }

    /// What a model must pass to be significant. Under Bonferroni's correction that is a value of -log10 p, and with
    /// permutations it is a score.
    pub fn significance_threshold(&self) -> Option<f64> {
        match self.criterion()? {
            Criterion::Bonferroni => Some((self.models_scanned as f64 / LEVEL).log10()),
            Criterion::Permutations => {
                let reached = (LEVEL * (self.maxima.len() + 1) as f64 + 1e-9) as usize;
                Some(self.maxima[self.maxima.len() - reached]).filter(|&score| score > f64::MIN)
            }
        }
    }

    pub fn is_significant(&self, model: &Reported) -> bool {
        self.p_corrected(model).is_some_and(|p| p <= LEVEL)
    }

    /// The scan picks a main effect's luckiest partner, so a test of interaction is corrected for the whole scan.
    pub(crate) fn survives(&self, p: Option<PValue>) -> bool {
        self.corrected(p).is_some_and(|p| p.value() <= LEVEL)
    }

    pub fn has(&self, model: &Reported, flag: Flag) -> bool {
        let tests = &model.follow_up;
        match flag {
            Flag::MainEffects => tests.variants.len() > 1 && !self.survives(tests.p_chosen),
            Flag::LowerOrder => self.survives(tests.p_chosen) && !self.survives(tests.p_beyond_subsets),
            Flag::Fragile => self.survives(tests.p_chosen) && !self.survives(tests.p_cautious),
            Flag::Sparse if self.job.method.is_interaction() => false,
            Flag::Sparse => model.high_risk_samples.min(model.samples - model.high_risk_samples) < SPARSE,
            Flag::Linked => tests.r2 > Some(LINKED_R2) || tests.distance.is_some_and(|bases| bases <= LINKED_BASES),
            Flag::Separated => model.evidence.is_separated(),
            Flag::Outliers => model.evidence.unified().is_some_and(|evidence| evidence.outliers),
            Flag::Quality => tests.variants.iter().any(SingleVariant::fails_quality_control),
            Flag::Local => tests.is_local && (self.job.method.is_interaction() || self.survives(tests.p_chosen)),
            Flag::Confounded => self.rejected_by(model).is_some(),
        }
    }

    pub fn flags(&self, model: &Reported) -> impl Iterator<Item = Flag> {
        Flag::ALL.into_iter().filter(|&flag| self.has(model, flag))
    }

    /// Whether everything but the audit would call a model an interaction. One of more than two variants comes from no
    /// interaction list, and must also be significant where that can be judged.
    pub(crate) fn needs_audit(&self, model: &Reported) -> bool {
        let FollowUp { p_chosen, p_cautious, p_beyond_subsets, is_local, .. } = model.follow_up;
        let is_pair = model.model.variants().len() == 2;
        [p_chosen, p_cautious, p_beyond_subsets].into_iter().all(|p| self.survives(p))
            && !is_local
            && (is_pair || self.p_corrected(model).is_none_or(|p| p <= LEVEL))
    }

    /// The step of the audit after which a model no longer survives correction, if there is one.
    pub fn rejected_by(&self, model: &Reported) -> Option<AuditStep> {
        let audit = model.follow_up.audit.filter(|_| self.needs_audit(model))?;
        if !self.survives(audit.p_beside_ancestry) {
            Some(AuditStep::Ancestry)
        } else if !self.survives(audit.p) {
            Some(AuditStep::Partners)
        } else {
            None
        }
    }

    /// Whether a model is called an interaction.
    pub fn is_interaction(&self, model: &Reported) -> bool {
        self.needs_audit(model) && model.follow_up.audit.is_some_and(|audit| self.survives(audit.p))
    }

    /// The ancestry or the relatives that could explain the significant models, where there are any. Permutations
    /// within strata are the user's own allowance for those.
    pub fn unadjusted_structure(&self) -> Option<Structure> {
        let is_stratified = self.criterion() == Some(Criterion::Permutations) && self.job.options.strata.is_some();
        self.structure.filter(|structure| !is_stratified && (structure.has_ancestry() || structure.has_relatives()))
    }
}
