//! Risk sets and the statistics that rest on them, for samples in a job's order: latest first, so each risk set is a
//! prefix.

mod curve;
mod efron;
mod groups;
mod kaplan_meier;
mod log_rank;
mod median;
mod risk_sets;

pub use self::{curve::Curve, groups::event_groups, log_rank::log_rank, median::reaches_median, risk_sets::RiskSets};
pub(crate) use self::{efron::Efron, kaplan_meier::survival_before};
