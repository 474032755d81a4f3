//! Units of work.

use std::{collections::BTreeSet, ops::Range};

use crate::{chunk::CHUNK, job::Job, partial::Cutoffs};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shard {
    Scan(Tile),
    /// Permutations for the pooled non-centrality.
    Null(Range<u32>),
}

/// The models with a head in one range and a tail in a range of chunks, scored on a range of views.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tile {
    pub heads: Range<u64>,
    pub tail_chunks: Range<u32>,
    pub views: Range<usize>,
}

impl Shard {
    /// The chunks that the work reads.
    pub fn chunks(&self, job: &Job) -> BTreeSet<u32> {
        match self {
            Self::Null(_) => job.panel_chunks().collect(),
            Self::Scan(tile) => {
                let slots = tile.heads.clone().flat_map(|number| job.space.head(number));
                slots.map(|slot| slot / CHUNK as u32).chain(tile.tail_chunks.clone()).collect()
            }
        }
    }
}

/// A shard as handed to a worker, with what the finished shards already rule out.
#[derive(Clone, Debug, PartialEq)]
pub struct Lease {
    pub shard: Shard,
    pub cutoffs: Cutoffs,
}
