//! A shard in, a partial result out: the counting kernel, the screens on top of it, and the loop that pulls shards.

pub mod allowance;
mod cache;
mod judge;
mod kernel;
mod null;
pub mod pool;
pub mod pull;
pub mod remote;
pub mod scan;
mod screen;
