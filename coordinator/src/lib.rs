//! Splits a job into shards, leases them to workers, and journals and merges what comes back. It does no statistics.

pub mod dispatcher;
pub mod journal;
pub mod part;
pub mod plan;
pub mod schedule;
pub mod server;
