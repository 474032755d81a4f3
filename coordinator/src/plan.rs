//! Splits a job into shards. No list of the shards is ever held.
//!
//! The scan's shards come first, and then those of each group of permutations. A shard keeps its number however many
//! permutations are asked for.

mod round;
mod sizing;
#[cfg(test)]
pub mod tests;
mod tiling;

use std::ops::Range;

pub use proto::wire::Sharding;
use proto::wire::TileSize;
use shared::{
    index::Place,
    margin::Allowances,
    partial::Partial,
    shard::{Lease, Shard, ShardId},
    space::ModelSpace,
};

use self::tiling::Tiling;
pub use self::{
    round::Round,
    sizing::{Sharing, fits, sharding},
};

/// Consecutive shards of one job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShardRun {
    pub job: u32,
    pub numbers: Range<u64>,
}

/// The permutations of one group, where each group has `size` of them.
fn permutations_of(group: u64, size: u32) -> Range<u32> {
    group as u32 * size..(group as u32 + 1) * size
}

/// The views of each of a tile's shards. The whole sample goes with the last fold.
fn split_views(folds: usize, folds_per_shard: usize) -> Vec<Range<usize>> {
    let from = |first| {
        let end = first + folds_per_shard;
        if end < folds { first..end } else { first..folds + 1 }
    };
    (0..folds.max(1)).step_by(folds_per_shard).map(from).collect()
}

/// What each shard's number stands for, in one job.
#[derive(Clone, Debug)]
pub struct Plan {
    pub sharding: Sharding,
    pub models: u64,
    scan: Tiling,
    permuted: Tiling,
    views: Vec<Range<usize>>,
    null_shards: u64,
    /// The number of groups of permutations.
    groups: u64,
}

impl Plan {
    /// An interaction list makes none of the `permutations`, as they say nothing about interaction.
    pub fn new(sharding: Sharding, permutations: u32) -> Self {
        let permutations = if sharding.ranks_interactions { 0 } else { permutations };
        let space = ModelSpace::new(
            sharding.order as usize,
            Place::all(sharding.variants as usize).collect(),
            sharding.head_slots,
            sharding.first_tail,
        )
        .expect("a sharding comes from a job");
        let tiling =
            |size: Option<TileSize>, leaders| Tiling::new(&space, size.expect("a sharding has its sizes"), leaders);
        Self {
            models: space.models() as u64,
            scan: tiling(sharding.scan, sharding.leaders.len() as u32),
            permuted: tiling(sharding.permuted, 0),
            views: split_views(sharding.folds as usize, sharding.folds_per_shard as usize),
            null_shards: sharding.null_permutations.div_ceil(sharding.null_permutations_per_shard).into(),
            groups: permutations.div_ceil(sharding.permutations_per_shard).into(),
            sharding,
        }
    }

    /// The checked screen's allowances, before any widening.
    pub fn allowances(&self) -> Allowances {
        self.sharding.allowances.map_or(Allowances::UNLIMITED, Allowances::from)
    }

    /// A shard, with the cutoffs that `merged` and the floor give it.
    pub fn lease(&self, id: ShardId, merged: &Partial) -> Lease {
        let shard = self.shard(id.planned_number());
        let mut cutoffs = merged.cutoffs(&shard);
        cutoffs.top = cutoffs.top.into_iter().chain(self.floor(id)).chain(self.sharding.least_score).reduce(f64::max);
        Lease { id, shard, cutoffs, allowances: self.allowances().widened(id.widening()), is_companion: false }
    }

    /// Whether each shard of the scan is best scanned together with the list's of the same tile.
    pub fn counts_for(&self, list: &Self) -> bool {
        let [own, of_list] = [&self.sharding, &list.sharding];
        own.counts_for_list
            && of_list.ranks_interactions
            && self.tiled_before(self.scan_shards()) == list.scan_shards()
            && own.leaders == of_list.leaders
    }

    /// The number that a shard's tile has in a list that this plan [counts for](Self::counts_for).
    pub fn number_in_list(&self, number: u64) -> Option<u64> {
        (number < self.scan_shards() && !self.null_shards().contains(&number)).then(|| self.tiled_before(number))
    }

    /// The least cutoff that a shard is given. Only the scan's first pass has one.
    pub fn floor(&self, id: ShardId) -> Option<f64> {
        self.sharding.floor.filter(|_| !id.is_widened() && id.number < self.scan_shards())
    }

    /// The scan, and then each group of permutations.
    pub fn rounds(&self) -> impl Iterator<Item = Round> {
        let groups = (0..self.groups).map(|group| self.round_of(self.scan_shards() + group * self.permuted.tiles));
        std::iter::once(self.round_of(0)).chain(groups)
    }

    pub fn round_of(&self, number: u64) -> Round {
        let Some(index) = number.checked_sub(self.scan_shards()) else {
            return Round { numbers: 0..self.scan_shards(), permutations: None };
        };
        let group = index / self.permuted.tiles;
        let first = self.scan_shards() + group * self.permuted.tiles;
        let permutations = permutations_of(group, self.sharding.permutations_per_shard);
        Round { numbers: first..first + self.permuted.tiles, permutations: Some(permutations) }
    }

    fn scan_shards(&self) -> u64 {
        self.scan.tiles * self.views.len() as u64 + self.null_shards
    }

    /// The numbers of the shards that make the permutations behind the pooled non-centrality.
    pub fn null_shards(&self) -> Range<u64> {
        1..1 + self.null_shards
    }

    pub fn shards(&self) -> u64 {
        self.scan_shards() + self.groups * self.permuted.tiles
    }

    /// The number of the scan's shards before a shard, leaving out the non-centrality's. Those come second: they need
    /// no cutoffs, so they keep other threads busy while the first tile finds some.
    fn tiled_before(&self, number: u64) -> u64 {
        number - self.null_shards.min(number.saturating_sub(1))
    }

    pub fn shard(&self, number: u64) -> Shard {
        if let Some(index) = number.checked_sub(self.scan_shards()) {
            let permutations = permutations_of(index / self.permuted.tiles, self.sharding.permutations_per_shard);
            Shard::Permuted(self.permuted.tile(index % self.permuted.tiles), permutations)
        } else if self.null_shards().contains(&number) {
            let permutations = permutations_of(number - 1, self.sharding.null_permutations_per_shard);
            Shard::Null(permutations.start..permutations.end.min(self.sharding.null_permutations))
        } else {
            let index = self.tiled_before(number);
            let shards_per_tile = self.views.len() as u64;
            Shard::Scan(self.scan.tile(index / shards_per_tile), self.views[(index % shards_per_tile) as usize].clone())
        }
    }

    /// The work before a shard, in whole scans.
    pub fn scans_before(&self, number: u64) -> f64 {
        if let Some(index) = number.checked_sub(self.scan_shards()) {
            let groups = (index / self.permuted.tiles) as f64 + self.permuted.share_before(index % self.permuted.tiles);
            return 1.0 + groups * f64::from(self.sharding.permutations_per_shard);
        }
        let index = self.tiled_before(number);
        let shards_per_tile = self.views.len() as u64;
        let start = self.scan.share_before(index / shards_per_tile);
        let end = self.scan.share_before(index / shards_per_tile + 1);
        start + (end - start) * (index % shards_per_tile) as f64 / shards_per_tile as f64
    }

    /// The work of some shards, in models.
    pub fn work(&self, numbers: Range<u64>) -> f64 {
        self.models as f64 * (self.scans_before(numbers.end) - self.scans_before(numbers.start))
    }
}
