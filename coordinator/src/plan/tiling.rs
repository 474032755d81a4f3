//! Cuts a model space into tiles. Journals hold tiles by their numbers, so the cut for given sizes must never change.
//!
//! The chunks are put in groups, and each group of heads against each group of tails is a block. Blocks are numbered
//! in Z order, so that any run of tiles needs few chunks for its size.

use std::ops::Range;

use proto::wire::TileSize;
use shared::{chunk::CHUNK, shard::Tile, space::ModelSpace};

/// Heads that all take their tails from the same chunks.
#[derive(Clone, Debug)]
struct Band {
    first_tile: u64,
    /// The work of the bands before it, and of each of its heads, in passes of a head over a chunk.
    work_before: f64,
    work_per_head: f64,
    heads: Range<u64>,
    heads_per_tile: u64,
    tail_chunks: Range<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Tiling {
    bands: Vec<Band>,
    pub tiles: u64,
    work: f64,
}

/// Interleaves the bits of two numbers.
fn z_order(a: u32, b: u32) -> u64 {
    (0..32).map(|bit| u64::from(a >> bit & 1 | (b >> bit & 1) << 1) << (2 * bit)).sum()
}

impl Tiling {
    /// The models whose heads lie in the first `leaders` slots come first.
    pub fn new(space: &ModelSpace, size: TileSize, leaders: u32) -> Self {
        let chunks = space.variants().div_ceil(CHUNK as u32);
        let groups = chunks.div_ceil(size.tail_chunks);
        let boundary = |group: u32| (u64::from(chunks) * u64::from(group) / u64::from(groups)) as u32;
        let group = |group: u32| boundary(group)..boundary(group + 1);
        // At order 1 the one head is empty, and lies below every slot.
        let below = |slot: u32| if slot == 0 { 0 } else { space.heads_below(slot) };
        let heads = |chunks: Range<u32>| {
            below(chunks.start * CHUNK as u32).max(below(leaders))..below(chunks.end * CHUNK as u32)
        };

        let mut tiling = Self::default();
        let mut add = |heads: Range<u64>, tails: Range<u32>, shared_chunks: usize| {
            let tail_chunks = tails.start.max(space.tail_slots().start / CHUNK as u32)..tails.end;
            if heads.is_empty() || tail_chunks.is_empty() {
                return;
            }
            let tails = space.variants().min(tail_chunks.end * CHUNK as u32) - tail_chunks.start * CHUNK as u32;
            let count = heads.end - heads.start;
            let heads_per_tile =
                count.div_ceil(count.div_ceil((size.models / u64::from(tails)).max(size.fewest_heads)));
            let work_per_head = (tail_chunks.len() as f64 - (shared_chunks as f64 - 1.0) / 2.0).max(1.0);
            tiling.bands.push(Band {
                first_tile: tiling.tiles,
                work_before: tiling.work,
                work_per_head,
                heads,
                heads_per_tile,
                tail_chunks,
            });
            tiling.tiles += count.div_ceil(heads_per_tile);
            tiling.work += count as f64 * work_per_head;
        };
        (0..groups).for_each(|tails| add(0..below(leaders), group(tails), 1));
        let with_heads = (0..groups).filter(|&own| !heads(group(own)).is_empty());
        let mut blocks: Vec<(u32, u32)> =
            with_heads.flat_map(|own| (own..groups).map(move |tails| (own, tails))).collect();
        blocks.sort_by_cached_key(|&(own, tails)| z_order(own, tails));
        for (own, tails) in blocks {
            if own < tails {
                add(heads(group(own)), group(tails), 1);
                continue;
            }
            let end = group(own).end;
            for first in group(own).step_by(size.head_chunks as usize) {
                let shared = first..end.min(first + size.head_chunks);
                add(heads(shared.clone()), first..end, shared.len());
            }
        }
        tiling
    }

    /// A tile's band, and its first head.
    fn locate(&self, number: u64) -> (&Band, u64) {
        let band = &self.bands[self.bands.partition_point(|band| band.first_tile <= number) - 1];
        (band, band.heads.start + (number - band.first_tile) * band.heads_per_tile)
    }

    pub fn tile(&self, number: u64) -> Tile {
        let (band, first) = self.locate(number);
        Tile { heads: first..band.heads.end.min(first + band.heads_per_tile), tail_chunks: band.tail_chunks.clone() }
    }

    /// The share of the work that lies before a tile.
    pub fn share_before(&self, number: u64) -> f64 {
        if number >= self.tiles {
            return 1.0;
        }
        let (band, first) = self.locate(number);
        (band.work_before + (first - band.heads.start) as f64 * band.work_per_head) / self.work
    }
}
