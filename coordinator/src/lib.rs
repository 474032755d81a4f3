//! Turns a study into a job, cuts it into shards, leases them, journals and merges what comes back, and finishes the result.

pub mod clump;
pub mod combine;
mod components;
pub mod finish;
pub mod follow_up;
pub mod hub;
pub mod journal;
pub mod lead;
mod marginal;
pub mod part;
pub mod plan;
pub mod prepare;
pub mod schedule;
pub mod server;
