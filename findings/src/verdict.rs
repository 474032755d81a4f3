//! The counts behind a verdict.

use std::collections::BTreeSet;

use crate::{findings::Findings, flag::Flag, reported::Reported};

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
    /// The number of models with a firm interaction that fewer of their variants could explain.
    pub of_lower_order: usize,
    /// The number of models that are significant or are interactions.
    pub notable: usize,
    /// Each flag that any of those has, with the number that have it.
    pub flagged: Vec<(Flag, usize)>,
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
        let flagged =
            Flag::ALL.map(|flag| (flag, count(&|model| is_notable(model) && findings.has(model, flag)).models));
        let significant = count(&|model| findings.is_significant(model));
        Self {
            significant,
            may_be_more: significant.models >= findings.job.options.top
                && findings.models_scanned > significant.models as u64,
            interactions: count(&|model| findings.is_interaction(model)),
            of_lower_order: count(&is_of_lower_order).models,
            notable: count(&is_notable).models,
            flagged: flagged.into_iter().filter(|&(_, models)| models > 0).collect(),
        }
    }
}
