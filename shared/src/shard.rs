//! Units of work.

use std::{collections::BTreeSet, fmt, ops::Range};

use crate::{chunk::CHUNK, job::Job, partial::Cutoffs};

/// A run has one job, or one for each chromosome. Each numbers its own shards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ShardId {
    pub job: u32,
    pub number: u64,
}

impl fmt::Display for ShardId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.job, self.number)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shard {
    /// Scored on a range of views.
    Scan(Tile, Range<usize>),
    /// Permutations for the pooled non-centrality.
    Null(Range<u32>),
    /// Scored on the whole sample under each of a range of permutations, for the best score of each.
    Permuted(Tile, Range<u32>),
}

/// The models with a head in one range and a tail in a range of chunks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tile {
    pub heads: Range<u64>,
    pub tail_chunks: Range<u32>,
}

impl Shard {
    /// The chunks that the work reads.
    pub fn chunks(&self, job: &Job) -> BTreeSet<u32> {
        match self {
            Self::Null(_) => job.panel_chunks().collect(),
            Self::Scan(tile, _) | Self::Permuted(tile, _) => {
                // Heads are ordered by their last slots. Their other slots may be any before that.
                let chunk = |number| job.space.head(number).last().map(|slot| slot / CHUNK as u32);
                let first = chunk(tile.heads.start).filter(|_| job.space.order() == 2).unwrap_or(0);
                let of_heads = chunk(tile.heads.end - 1).map_or(0..0, |last| first..last + 1);
                of_heads.chain(tile.tail_chunks.clone()).collect()
            }
        }
    }
}

/// A shard as handed to a worker, with what the finished shards already rule out.
#[derive(Clone, Debug, PartialEq)]
pub struct Lease {
    pub id: ShardId,
    pub shard: Shard,
    pub cutoffs: Cutoffs,
}
