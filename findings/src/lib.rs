//! Every number that is ever shown. A scan's merged result holds only models and their scores, and this crate works
//! out the rest, in stages:
//!
//! 1. [`finish()`] gives each reported model its method's own statistics.
//! 2. [`follow_up()`] adds the tests that are the same under every method, audits the interactions, and finds the
//!    clumps and the leading models' details.
//! 3. [`combine()`] joins the findings of chromosomes that were analysed apart.
//!
//! [`model_columns`] lists the columns of `models.tsv` and `interactions.tsv`, and [`Replication`] tests models in
//! another cohort.

pub mod across_traits;
mod audit;
mod audited;
mod clump;
mod columns;
mod combine;
mod detail;
pub mod duplicates;
mod findings;
mod finish;
mod flag;
mod follow_up;
mod gene_set;
mod leading;
pub mod linkage;
mod network;
mod quality_control;
mod quantiles;
mod replication;
mod reported;
mod risk_groups;
mod structure;
mod verdict;

pub use self::{
    audited::{Audit, AuditStep},
    columns::{fold_columns, model_columns},
    combine::combine,
    detail::{CellEffects, CellSummary, Detail, Effect, EffectMeasure, Interval, SurvivalDetail},
    findings::{Criterion, Findings, LEVEL, LeadingModel},
    finish::{finish, rows_needed},
    flag::Flag,
    follow_up::{follow_up, test_models, with_clumps},
    gene_set::GeneSet,
    network::{Link, Network},
    quantiles::{Inflation, QuantilePoint, Quantiles, sample_pairs},
    replication::{AppliedModel, MatchedModel, Replication, StoredModel, Unmatched},
    reported::{FollowUp, Reported, SingleVariant},
    structure::{Genome, Structure},
    verdict::{Count, Verdict},
};
