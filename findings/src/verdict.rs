//! The counts behind a verdict.

use std::collections::BTreeSet;

use stats::outcome::Outcome;

use crate::{audited::AuditStep, findings::Findings, flag::Flag, reported::Reported};

/// A number of reported models, and of the clumps that they are in.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    pub models: usize,
    pub clumps: usize,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub significant: Count,
    /// Whether the significant models fill the list, so that there may be more.
    pub may_be_more: bool,
    pub interactions: Count,
    /// The numbers of models whose test of interaction survives correction, and which were then removed by each step.
    pub fragile: usize,
    pub local: usize,
    pub by_ancestry: usize,
    pub by_partners: usize,
    /// The number of interactions that the audit could not try against partners.
    pub without_partners: usize,
    /// The skewness of a quantitative trait, where its normal scores would suit a scan better.
    pub skewness: Option<f64>,
    /// The number of models with a firm interaction that fewer of their variants could explain.
    pub of_lower_order: usize,
    /// The number of models that are significant or are interactions.
    pub notable: usize,
    /// Each flag that any of those has, with the number that have it.
    pub flagged: Vec<(Flag, usize)>,
}

fn high_skewness(outcome: &Outcome) -> Option<f64> {
    // Beyond this, a distribution is by convention called highly skewed.
    const HIGH: f64 = 1.0;
    let Outcome::Quantitative(values) = outcome else { return None };
    Some(stats::skewness(values)).filter(|skewness| skewness.abs() > HIGH)
}

impl Verdict {
    pub fn of(findings: &Findings) -> Self {
        let count = |is_counted: &dyn Fn(&Reported) -> bool| {
            let models: Vec<&Reported> = findings.models.iter().filter(|model| is_counted(model)).collect();
            let clumps: BTreeSet<usize> = models.iter().map(|model| model.follow_up.clump).collect();
            Count { models: models.len(), clumps: clumps.len() }
        };
        let is_notable = |model: &Reported| findings.is_significant(model) || findings.is_interaction(model);
        let is_of_lower_order =
            |model: &Reported| findings.has(model, Flag::LowerOrder) && !findings.has(model, Flag::Fragile);
        let is_only_local =
            |model: &Reported| model.follow_up.is_local && findings.survives(model.follow_up.p_cautious);
        let lacks_partners = |model: &Reported| model.follow_up.audit.is_some_and(|audit| !audit.has_partners);
        let flagged =
            Flag::ALL.map(|flag| (flag, count(&|model| is_notable(model) && findings.has(model, flag)).models));
        let significant = count(&|model| findings.is_significant(model));
        Self {
            significant,
            may_be_more: significant.models >= findings.job.options.top
                && findings.models_scanned > significant.models as u64,
            interactions: count(&|model| findings.is_interaction(model)),
            fragile: count(&|model| findings.has(model, Flag::Fragile)).models,
            local: count(&is_only_local).models,
            by_ancestry: count(&|model| findings.rejected_by(model) == Some(AuditStep::Ancestry)).models,
            by_partners: count(&|model| findings.rejected_by(model) == Some(AuditStep::Partners)).models,
            without_partners: count(&|model| findings.is_interaction(model) && lacks_partners(model)).models,
            skewness: high_skewness(&findings.job.outcome).filter(|_| !findings.job.options.adjustment.normal_scores),
            of_lower_order: count(&is_of_lower_order).models,
            notable: count(&is_notable).models,
            flagged: flagged.into_iter().filter(|&(_, models)| models > 0).collect(),
        }
    }
}
