//! Units of work.

use std::{collections::BTreeSet, fmt, ops::Range};

use crate::{
    cutoffs::Cutoffs,
    margin::{Allowances, Widening},
    space::ModelSpace,
};

/// A run has one job, or one for each chromosome. Each numbers its own shards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ShardId {
    pub job: u32,
    /// A shard that is scanned again with wider allowances has the same number, with its [`Widening`] in the top byte.
    pub number: u64,
}

impl ShardId {
    const WIDENING_SHIFT: u32 = 56;

    pub fn widening(self) -> Widening {
        Widening::from_byte((self.number >> Self::WIDENING_SHIFT) as u8)
    }

    pub fn is_widened(self) -> bool {
        self.widening() != Widening::default()
    }

    /// Its number in the job's plan, which knows nothing of widening.
    pub fn planned_number(self) -> u64 {
        self.number % (1 << Self::WIDENING_SHIFT)
    }

    pub fn widened(self, widening: Widening) -> Self {
        Self { number: self.planned_number() | u64::from(widening.to_byte()) << Self::WIDENING_SHIFT, ..self }
    }
}

impl fmt::Display for ShardId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.job, self.planned_number())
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
    /// The chunks that the work reads. `panel_chunks` are those of the variants set aside for the non-centrality.
    pub fn chunks(&self, space: &ModelSpace, panel_chunks: Range<u32>) -> BTreeSet<u32> {
        match self {
            Self::Null(_) => panel_chunks.collect(),
            Self::Scan(tile, _) | Self::Permuted(tile, _) => tile.chunks(space),
        }
    }

    /// The same work, in pieces that each read at most `most` chunks, or as many as a model has variants.
    pub fn pieces(&self, space: &ModelSpace, most: usize) -> Vec<Self> {
        let tiles = |tile: &Tile| tile.pieces(space, most).into_iter();
        match self {
            Self::Null(_) => vec![self.clone()],
            Self::Scan(tile, views) => tiles(tile).map(|tile| Self::Scan(tile, views.clone())).collect(),
            Self::Permuted(tile, range) => tiles(tile).map(|tile| Self::Permuted(tile, range.clone())).collect(),
        }
    }
}

impl Tile {
    fn chunks(&self, space: &ModelSpace) -> BTreeSet<u32> {
        let first = space.head(self.heads.start);
        let last = space.head(self.heads.end - 1);
        let mut chunks: BTreeSet<u32> = self.tail_chunks.clone().collect();
        // Heads are ordered by their last slots. Once one of those varies, the slots before it may be any lower ones.
        let pinned = usize::from(space.is_pinned());
        chunks.extend(first[..pinned].iter().map(|slot| slot.chunk()));
        for k in (pinned..first.len()).rev() {
            let varies = first[k] != last[k];
            let lowest = if varies && k > pinned { 0 } else { first[k].chunk() };
            chunks.extend(lowest..=last[k].chunk());
            if varies {
                break;
            }
        }
        chunks
    }

    fn pieces(&self, space: &ModelSpace, most: usize) -> Vec<Self> {
        let Self { heads, tail_chunks: tails } = self;
        let chunks = self.chunks(space).len();
        if chunks <= most.max(space.order()) {
            return vec![self.clone()];
        }
        let halves = if 2 * tails.len() > chunks || heads.end - heads.start == 1 {
            let middle = tails.start.midpoint(tails.end);
            [tails.start..middle, middle..tails.end].map(|tail_chunks| Self { tail_chunks, ..self.clone() })
        } else {
            let middle = heads.start.midpoint(heads.end);
            [heads.start..middle, middle..heads.end].map(|heads| Self { heads, ..self.clone() })
        };
        halves.iter().flat_map(|half| half.pieces(space, most)).collect()
    }
}

/// A shard as handed to a worker, with what the finished shards already rule out.
#[derive(Clone, Debug, PartialEq)]
pub struct Lease {
    pub id: ShardId,
    pub shard: Shard,
    pub cutoffs: Cutoffs,
    /// A screen that is a proved bound has no use for them.
    pub allowances: Allowances,
    /// Whether it is of the interaction list that the job of the lease before it counts for. Equal tiles do not show
    /// that, as two chromosomes may have the same ones.
    pub is_companion: bool,
}

impl Lease {
    /// Whether this list's shard can take its sums from the count for the lease before it.
    pub fn goes_with(&self, before: &Self) -> bool {
        let (Shard::Scan(tile, _), Shard::Scan(tile_before, _)) = (&self.shard, &before.shard) else { return false };
        self.is_companion && tile == tile_before && self.allowances.are_limited()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::chunk::CHUNK;

    #[test]
    fn another_chromosomes_equal_tile_shares_no_count() {
        let lease = |job, is_companion| Lease {
            id: ShardId { job, number: 0 },
            shard: Shard::Scan(Tile { heads: 0..9, tail_chunks: 0..1 }, 0..1),
            cutoffs: Cutoffs::default(),
            allowances: Allowances { rough: 0.1, score: 0.1 },
            is_companion,
        };
        assert!(lease(3, true).goes_with(&lease(1, false)));
        assert!(!lease(2, false).goes_with(&lease(1, false)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn pieces_cover_a_tile_once_and_name_the_few_chunks_that_they_read(
            order in 1usize..=4, share in 0.0..1.0, heads in 1u64..3000, first in 0u32..12, most in 1usize..9,
        ) {
            let space = ModelSpace::all(12 * CHUNK as u32, order);
            let all = space.heads();
            let start = (share * all as f64) as u64;
            let tile = Tile { heads: start..all.min(start + heads), tail_chunks: first..12 };
            let cells = |tile: &Tile| -> Vec<_> {
                tile.heads.clone().flat_map(|head| tile.tail_chunks.clone().map(move |chunk| (head, chunk))).collect()
            };
            let mut covered = Vec::new();
            for piece in tile.pieces(&space, most) {
                let chunks = piece.chunks(&space);
                let mut slots = piece.heads.clone().flat_map(|number| space.head(number));
                prop_assert!(chunks.len() <= most.max(order) && slots.all(|slot| chunks.contains(&slot.chunk())));
                covered.extend(cells(&piece));
            }
            covered.sort_unstable();
            prop_assert!(covered == cells(&tile));
        }
    }
}
