//! Splits a model space into tiles. Journals hold tiles by their numbers, so the tiling for given sizes must never
//! change.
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

impl Band {
    fn first_head_of(&self, tile: u64) -> u64 {
        self.heads.start + (tile - self.first_tile) * self.heads_per_tile
    }
}

/// A group of heads against a group of tails, each by its number.
struct Block {
    head_group: u32,
    tail_group: u32,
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

/// Splits the chunks evenly into groups of at most `size.tail_chunks`.
fn chunk_groups(space: &ModelSpace, size: TileSize) -> Vec<Range<u32>> {
    let chunks = space.variants().div_ceil(CHUNK as u32);
    let count = chunks.div_ceil(size.tail_chunks);
    let boundary = |group: u32| (u64::from(chunks) * u64::from(group) / u64::from(count)) as u32;
    (0..count).map(|group| boundary(group)..boundary(group + 1)).collect()
}

/// The blocks of the groups that have heads, in Z order. No model has its tail in an earlier group than its head.
fn blocks(head_groups: impl Iterator<Item = u32>, groups: u32) -> Vec<Block> {
    let mut blocks = Vec::new();
    for head_group in head_groups {
        blocks.extend((head_group..groups).map(|tail_group| Block { head_group, tail_group }));
    }
    blocks.sort_by_cached_key(|block| z_order(block.head_group, block.tail_group));
    blocks
}

/// At order 1 the one head is empty, and lies below every slot but the first.
fn heads_below(space: &ModelSpace, slot: u32) -> u64 {
    if slot == 0 { 0 } else { space.heads_below(slot) }
}

impl Tiling {
    /// The models whose heads lie in the first `leaders` slots come first.
    pub fn new(space: &ModelSpace, size: TileSize, leaders: u32) -> Self {
        let groups = chunk_groups(space, size);
        let leading_heads = heads_below(space, leaders);
        let heads_in = |chunks: &Range<u32>| {
            let first = heads_below(space, chunks.start * CHUNK as u32).max(leading_heads);
            first..heads_below(space, chunks.end * CHUNK as u32)
        };

        let mut tiling = Self::default();
        for tail_chunks in &groups {
            tiling.add_band(space, size, 0..leading_heads, tail_chunks.clone(), 1);
        }
        let head_groups = (0..groups.len() as u32).filter(|&group| !heads_in(&groups[group as usize]).is_empty());
        for block in blocks(head_groups, groups.len() as u32) {
            let head_chunks = &groups[block.head_group as usize];
            let tail_chunks = &groups[block.tail_group as usize];
            if block.head_group < block.tail_group {
                tiling.add_band(space, size, heads_in(head_chunks), tail_chunks.clone(), 1);
                continue;
            }
            // Here heads and tails share chunks, and later heads have fewer tails, so the block is a staircase.
            for first in head_chunks.clone().step_by(size.head_chunks as usize) {
                let shared = first..head_chunks.end.min(first + size.head_chunks);
                tiling.add_band(space, size, heads_in(&shared), first..tail_chunks.end, shared.len());
            }
        }
        tiling
    }

    /// Appends a band, unless it has no models. Its heads lie in the first `shared_chunks` of `chunks`, or before them.
    fn add_band(
        &mut self,
        space: &ModelSpace,
        size: TileSize,
        heads: Range<u64>,
        chunks: Range<u32>,
        shared_chunks: usize,
    ) {
        let tail_chunks = chunks.start.max(space.tail_slots().start / CHUNK as u32)..chunks.end;
        if heads.is_empty() || tail_chunks.is_empty() {
            return;
        }
        let tail_count = space.variants().min(tail_chunks.end * CHUNK as u32) - tail_chunks.start * CHUNK as u32;
        let head_count = heads.end - heads.start;
        let most_heads = (size.models / u64::from(tail_count)).max(size.fewest_heads);
        let heads_per_tile = head_count.div_ceil(head_count.div_ceil(most_heads));
        let work_per_head = (tail_chunks.len() as f64 - (shared_chunks as f64 - 1.0) / 2.0).max(1.0);
        self.bands.push(Band {
            first_tile: self.tiles,
            work_before: self.work,
            work_per_head,
            heads,
            heads_per_tile,
            tail_chunks,
        });
        self.tiles += head_count.div_ceil(heads_per_tile);
        self.work += head_count as f64 * work_per_head;
    }

    fn band_of(&self, tile: u64) -> &Band {
        &self.bands[self.bands.partition_point(|band| band.first_tile <= tile) - 1]
    }

    pub fn tile(&self, number: u64) -> Tile {
        let band = self.band_of(number);
        let first = band.first_head_of(number);
        Tile { heads: first..band.heads.end.min(first + band.heads_per_tile), tail_chunks: band.tail_chunks.clone() }
    }

    /// The share of the work that lies before a tile.
    pub fn share_before(&self, number: u64) -> f64 {
        if number >= self.tiles {
            return 1.0;
        }
        let band = self.band_of(number);
        let first = band.first_head_of(number);
        (band.work_before + (first - band.heads.start) as f64 * band.work_per_head) / self.work
    }
}
