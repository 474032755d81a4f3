//! Turns a study into a job, cuts it into shards, leases them, merges what comes back, and finishes the result.

mod components;
pub mod finish;
pub mod hub;
mod lead;
mod marginal;
pub mod plan;
pub mod prepare;
mod schedule;
pub mod server;
