//! What is kept of each trait's findings when there are many, and the correction for their number.

use stats::tails::PValue;

use crate::{
    findings::{Findings, LEVEL},
    reported::Reported,
};

/// This many of each list's first rows are kept, besides those that it calls findings.
const ROWS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Interaction,
    /// Joint association with the trait.
    Association,
}

/// One of a trait's best models.
#[derive(Clone, Debug)]
pub struct Leader {
    pub claim: Claim,
    /// In its trait's own table.
    pub rank: usize,
    /// As in `rs1+rs2`.
    pub model: String,
    pub samples: u32,
    /// It is corrected for the models of its trait. An interaction has the largest of those that it has to pass.
    pub p_corrected: Option<f64>,
    /// Whether the trait's own verdict calls it an interaction, or significant with no doubt of the cohort's structure.
    is_called: bool,
}

impl Leader {
    /// A trait's leaders, with the interactions first.
    pub fn all_of(findings: &Findings) -> Vec<Self> {
        let leader = |claim, row: &Reported, p_corrected, is_called| Self {
            claim,
            rank: row.rank,
            model: findings.study.name_of(row.model),
            samples: row.samples,
            p_corrected,
            is_called,
        };
        let mut leaders = Vec::new();
        let list = findings.interaction_list().unwrap_or(findings);
        for row in &list.models {
            let tests = &row.follow_up;
            let is_called = list.is_interaction(row);
            if is_called || row.rank <= ROWS && list.job.method.is_interaction() {
                let all =
                    [tests.p_chosen, tests.p_cautious, tests.p_beyond_subsets, tests.audit.and_then(|audit| audit.p)];
                let largest = all.into_iter().filter_map(|p| list.corrected(p)).map(PValue::value).reduce(f64::max);
                leaders.push(leader(Claim::Interaction, row, largest, is_called));
            }
        }
        for row in findings.models.iter().filter(|_| !findings.job.method.is_interaction()) {
            let is_called = findings.is_significant(row) && findings.unadjusted_structure().is_none();
            if is_called || row.rank <= ROWS {
                leaders.push(leader(Claim::Association, row, findings.p_corrected(row), is_called));
            }
        }
        leaders
    }

    /// Bonferroni's correction for the number of traits too.
    pub fn p_across(&self, traits: usize) -> Option<f64> {
        Some((self.p_corrected? * traits as f64).min(1.0))
    }

    pub fn holds_across(&self, traits: usize) -> bool {
        self.is_called && self.p_across(traits).is_some_and(|p| p <= LEVEL)
    }
}
