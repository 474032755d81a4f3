//! Cuts a job into shards. No list of the shards is ever held.
//!
//! The scan's shards come first, and then those of each group of permutations. A shard keeps its number however many
//! permutations are asked for.

mod round;
mod tiling;

use std::ops::Range;

use methods::job::Job;
pub use proto::wire::Sharding;
use proto::wire::TileSize;
use shared::{
    index::Place,
    margin::Allowances,
    partial::Partial,
    shard::{Lease, Shard, ShardId},
    space::ModelSpace,
};

pub use self::round::Round;
use self::tiling::Tiling;

/// A screened shard covers about this many models times samples: some tens of milliseconds for one thread.
const SHARD_WORK: u64 = 30_000_000_000;
/// Evaluating a model takes some hundreds of times as long as screening it.
const UNSCREENED_COST: u64 = 200;
/// A small job is still cut into about this many shards, and this many for each part, to share it out.
const FEWEST_SHARDS: u64 = 48;
const SHARDS_PER_PART: u64 = 8;
/// Fewer heads than this would not repay reading a chunk of tails, or permuting one. A chunk of very many
/// samples comes from memory, and needs twice as many.
const FEWEST_HEADS: u64 = 32;
const FEWEST_PERMUTED_HEADS: u64 = 4096;
/// A head's lists are built once for this many chunks of tails.
const TAIL_CHUNKS: u32 = 24;

/// What a cut depends on besides the job.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sharing {
    /// One pass over a tile serves all folds, so they stay together unless this parts them.
    pub folds_per_shard: Option<usize>,
    pub parts: Option<u32>,
}

/// The part of a cut that the job dictates.
fn outline(job: &Job) -> Sharding {
    Sharding {
        order: job.space.order() as u32,
        variants: job.space.variants(),
        head_slots: job.space.head_slots().end,
        first_tail: job.space.tail_slots().start,
        folds: job.fold_count() as u32,
        top: job.options.top as u32,
        null_permutations: job.pooled_permutations(),
        ..Sharding::default()
    }
}

pub fn sharding(job: &Job, sharing: Sharing, leaders: Vec<u32>) -> Sharding {
    let (models, heads) = (job.space.models() as u64, job.space.heads());
    let by_work = SHARD_WORK / job.samples() as u64 / if !job.options.no_screen { 1 } else { UNSCREENED_COST };
    let for_parts = SHARDS_PER_PART * u64::from(sharing.parts.unwrap_or(0));
    let fewest = (job.samples() as u64 / 2048).clamp(FEWEST_HEADS, 2 * FEWEST_HEADS);
    let scan = TileSize {
        models: by_work.min(models / FEWEST_SHARDS.max(for_parts)),
        fewest_heads: if !job.options.no_screen { (heads / for_parts.max(1)).clamp(1, fewest) } else { 1 },
        tail_chunks: TAIL_CHUNKS,
        head_chunks: 1,
    };
    let fewest_heads = if !job.options.no_screen { FEWEST_PERMUTED_HEADS } else { 1 };
    Sharding {
        leaders,
        folds_per_shard: sharing.folds_per_shard.unwrap_or(job.fold_count()).max(1) as u32,
        permutations_per_shard: (by_work / 16 / models).clamp(1, 10) as u32,
        null_permutations_per_shard: 20,
        scan: Some(scan),
        permuted: Some(TileSize { models: 4 * by_work, fewest_heads, head_chunks: 8, ..scan }),
        ..outline(job)
    }
}

/// Whether a stored cut is of this job.
pub fn fits(sharding: &Sharding, job: &Job) -> bool {
    let key = |sharding: &Sharding| {
        [
            sharding.order,
            sharding.variants,
            sharding.head_slots,
            sharding.first_tail,
            sharding.folds,
            sharding.top,
            sharding.null_permutations,
        ]
    };
    key(sharding) == key(&outline(job))
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub sharding: Sharding,
    pub models: u64,
    scan: Tiling,
    permuted: Tiling,
    /// The whole sample goes with the last fold.
    views: Vec<Range<usize>>,
    null_shards: u64,
    groups: u64,
}

impl Plan {
    pub fn new(sharding: Sharding, permutations: u32) -> Self {
        let space = ModelSpace::new(
            sharding.order as usize,
            Place::all(sharding.variants as usize).collect(),
            sharding.head_slots,
            sharding.first_tail,
        );
        let (space, folds, step) =
            (space.expect("a cut comes from a job"), sharding.folds as usize, sharding.folds_per_shard as usize);
        let view = |first| first..if first + step < folds { first + step } else { folds + 1 };
        let tiling = |size: Option<TileSize>, leaders| Tiling::new(&space, size.expect("a cut has its sizes"), leaders);
        Self {
            models: space.models() as u64,
            scan: tiling(sharding.scan, sharding.leaders.len() as u32),
            permuted: tiling(sharding.permuted, 0),
            views: (0..folds.max(1)).step_by(step).map(view).collect(),
            null_shards: sharding.null_permutations.div_ceil(sharding.null_permutations_per_shard).into(),
            groups: permutations.div_ceil(sharding.permutations_per_shard).into(),
            sharding,
        }
    }

    /// The checked screen's allowances, before any widening.
    pub fn allowances(&self) -> Allowances {
        self.sharding.allowances.map_or(Allowances::UNLIMITED, Allowances::from)
    }

    /// A shard with what `merged` and the floor rule out.
    pub fn lease(&self, id: ShardId, merged: &Partial) -> Lease {
        let shard = self.shard(id.planned_number());
        let mut cutoffs = merged.cutoffs(&shard);
        cutoffs.top = cutoffs.top.into_iter().chain(self.floor(id)).reduce(f64::max);
        Lease { id, shard, cutoffs, allowances: self.allowances().widened(id.widening()) }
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
        let size = self.sharding.permutations_per_shard;
        let permutations = group as u32 * size..(group as u32 + 1) * size;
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

    /// The number of the scan's own shards before a shard. The non-centrality's come second: they need no cutoffs, so
    /// they keep other threads busy while the first tile finds some.
    fn tiled_before(&self, number: u64) -> u64 {
        number - self.null_shards.min(number.saturating_sub(1))
    }

    pub fn shard(&self, number: u64) -> Shard {
        let run = |index: u64, step: u32| index as u32 * step..(index as u32 + 1) * step;
        if let Some(index) = number.checked_sub(self.scan_shards()) {
            let permutations = run(index / self.permuted.tiles, self.sharding.permutations_per_shard);
            Shard::Permuted(self.permuted.tile(index % self.permuted.tiles), permutations)
        } else if self.null_shards().contains(&number) {
            let permutations = run(number - 1, self.sharding.null_permutations_per_shard);
            Shard::Null(permutations.start..permutations.end.min(self.sharding.null_permutations))
        } else {
            let (index, parts) = (self.tiled_before(number), self.views.len() as u64);
            Shard::Scan(self.scan.tile(index / parts), self.views[(index % parts) as usize].clone())
        }
    }

    /// The work before a shard, in whole scans.
    pub fn scans_before(&self, number: u64) -> f64 {
        if let Some(index) = number.checked_sub(self.scan_shards()) {
            let groups = (index / self.permuted.tiles) as f64 + self.permuted.share_before(index % self.permuted.tiles);
            return 1.0 + groups * f64::from(self.sharding.permutations_per_shard);
        }
        let (index, parts) = (self.tiled_before(number), self.views.len() as u64);
        let [start, end] = [0, 1].map(|next| self.scan.share_before(index / parts + next));
        start + (end - start) * (index % parts) as f64 / parts as f64
    }

    /// The work of some shards, in models.
    pub fn work(&self, numbers: Range<u64>) -> f64 {
        self.models as f64 * (self.scans_before(numbers.end) - self.scans_before(numbers.start))
    }
}

#[cfg(test)]
pub mod tests {
    use methods::method::Method;
    use methods::unified::Noncentrality;
    use proptest::{prelude::*, test_runner::RngSeed};
    use simulate::fixture::Design;
    use stats::outcome::TraitKind;

    use super::*;

    pub fn job(space: ModelSpace) -> Job {
        Job { space, ..Design::new(1, 30, 7).cohort().job(Method::ALL[0], TraitKind::Binary, 2).0 }
    }

    /// Checks that, for each head and each view or permutation, the tiles' tails run once through all the head's tails.
    fn check(job: &Job, folds_per_shard: Option<usize>, leaders: usize) {
        let leaders = (0..job.space.leading_slots().end).take(leaders).collect();
        let sharding =
            Sharding { permutations_per_shard: 2, ..sharding(job, Sharing { folds_per_shard, parts: None }, leaders) };
        let (plan, space) = (Plan::new(sharding, 3), &job.space);
        let heads: Vec<_> = (0..space.heads()).map(|number| space.head(number)).collect();
        let mut reached: Vec<_> = heads
            .iter()
            .map(|head| [space.tails_of(head, 0..space.chunks()).next().map_or(space.variants(), |slot| slot.0); 10])
            .collect();
        for number in 0..plan.shards() {
            assert!(plan.work(number..number + 1) > 0.0);
            let chunks = job.chunks_of(&plan.shard(number));
            let (tile, turns) = match plan.shard(number) {
                Shard::Scan(tile, views) => (tile, views),
                Shard::Permuted(tile, range) => (tile, 6 + range.start as usize..6 + range.end as usize),
                Shard::Null(_) => panic!("the job has no panel"),
            };
            assert!(turns.clone().filter(|&view| view < 5).count() <= folds_per_shard.unwrap_or(5));
            for head in tile.heads.map(|head| head as usize) {
                assert!(heads[head].iter().all(|slot| chunks.contains(&slot.chunk())));
                let tails = || space.tails_of(&heads[head], tile.tail_chunks.clone());
                let Some((first, last)) = tails().next().zip(tails().next_back()) else { continue };
                for turn in turns.clone() {
                    assert_eq!(std::mem::replace(&mut reached[head][turn], last.0 + 1), first.0);
                }
            }
        }
        assert!(reached.as_flattened().iter().all(|&end| end == space.variants()));
        assert_eq!(plan.scans_before(plan.shards()), 5.0);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn shards_cover_each_model_and_view_once(share in 0.0..1.0, folds_per_shard in prop::option::of(1usize..7), leaders in 0usize..3) {
            for (order, most) in [(1, 40_000.0), (2, 60_000.0), (3, 600.0), (4, 40.0)] {
                check(&job(ModelSpace::all(order as u32 + (share * most) as u32, order)), folds_per_shard, 16 * leaders);
            }
        }

        #[test]
        fn shards_cover_the_pairs_between_lists_once(members in prop::collection::vec(1u8..4, 9..30_000)) {
            check(&job(ModelSpace::between(&members.iter().map(|m| [m & 1 == 1, m & 2 == 2]).collect::<Vec<_>>())), None, 32);
        }
    }

    #[test]
    fn null_permutations_are_covered_once() {
        let mut job = job(ModelSpace::all(7, 2));
        job.options.unified.noncentrality = Some(Noncentrality::Pooled);
        job.options.unified.null_permutations = Some(50);
        let plan = Plan::new(sharding(&job, Sharing::default(), Vec::new()), 0);
        let null: Vec<_> = (0..plan.shards())
            .map(|number| plan.shard(number))
            .filter(|shard| matches!(shard, Shard::Null(_)))
            .collect();
        assert_eq!(null, [0..20, 20..40, 40..50].map(Shard::Null));
    }

    /// A journal from an earlier release names its shards by these numbers.
    #[test]
    fn the_numbering_stays_as_it_was_released() {
        let size =
            |models, fewest_heads, head_chunks| Some(TileSize { models, fewest_heads, tail_chunks: 24, head_chunks });
        let sharding = Sharding {
            leaders: (0..32).collect(),
            folds_per_shard: 2,
            permutations_per_shard: 3,
            null_permutations: 50,
            null_permutations_per_shard: 20,
            scan: size(8_000_000, 32, 1),
            permuted: size(32_000_000, 4096, 8),
            ..outline(&job(ModelSpace::all(60_000, 2)))
        };
        let (plan, mut digest) = (Plan::new(sharding, 5), blake3::Hasher::new());
        for number in 0..plan.shards() {
            let bounds = match plan.shard(number) {
                Shard::Scan(tile, views) => (Some(tile), [views.start as u64, views.end as u64]),
                Shard::Permuted(tile, range) => (Some(tile), [range.start, range.end].map(u64::from)),
                Shard::Null(range) => (None, [range.start, range.end].map(u64::from)),
            };
            let tile = bounds.0.map(|tile| {
                [tile.heads.start, tile.heads.end, tile.tail_chunks.start.into(), tile.tail_chunks.end.into()]
            });
            tile.iter().flatten().chain(&bounds.1).for_each(|bound| _ = digest.update(&bound.to_le_bytes()));
        }
        assert_eq!((plan.shards(), &digest.finalize().to_hex()[..16]), (1023, "84389ef7a99dfcb2"));
    }
}
