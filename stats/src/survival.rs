//! Risk sets and the statistics that rest on them, for samples in a job's order.

mod curve;
mod efron;
mod groups;
mod kaplan_meier;
mod lifetimes;
mod log_rank;
mod median;
mod risk_sets;
mod timeline;

pub use self::{
    curve::Curve, lifetimes::Lifetimes, log_rank::log_rank, median::reaches_median, risk_sets::RiskSets,
    timeline::Timeline,
};
pub(crate) use self::{efron::Efron, timeline::EventGroup};
