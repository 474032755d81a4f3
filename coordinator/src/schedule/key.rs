//! One number for each shard of a run, so that the shards of all its jobs fit in one set of ranges.

use std::ops::Range;

use shared::shard::ShardId;

use crate::plan::ShardRun;

/// The job is in the high half, so shards sort in order and no range joins two jobs.
pub type Key = u128;

pub fn key_of(shard: ShardId) -> Key {
    Key::from(shard.job) << 64 | Key::from(shard.number)
}

pub fn shard_of(key: Key) -> ShardId {
    ShardId { job: (key >> 64) as u32, number: key as u64 }
}

pub fn keys_of(ShardRun { job, numbers }: ShardRun) -> Range<Key> {
    key_of(ShardId { job, number: numbers.start })..key_of(ShardId { job, number: numbers.end })
}
