//! Cuts a job into shards. The cut depends on the job alone, and no list of the shards is ever held.

use std::ops::Range;

use shared::{
    chunk::CHUNK,
    job::Job,
    shard::{Shard, Tile},
};

/// A screened shard covers about this many models times samples: some tens of milliseconds for one thread.
const SHARD_WORK: u64 = 30_000_000_000;
/// Evaluating a model takes some hundreds of times as long as screening it.
const UNSCREENED_COST: u64 = 200;
/// A small job is still cut into about this many shards, to share it out.
const FEWEST_SHARDS: u64 = 48;
/// Fewer heads than this would not repay reading a chunk of tails.
const FEWEST_HEADS: u64 = 32;
/// A head's lists are built once for this many chunks of tails.
const TAIL_CHUNKS: u32 = 24;
const PERMUTATIONS_PER_SHARD: u32 = 20;

/// The tiles whose heads end in one chunk.
#[derive(Clone, Debug)]
struct Band {
    first_shard: u64,
    heads: Range<u64>,
    heads_per_tile: u64,
    tail_chunks: Range<u32>,
}

#[derive(Clone, Debug)]
pub struct Plan {
    bands: Vec<Band>,
    views: Vec<Range<usize>>,
    scan_shards: u64,
    null_permutations: u32,
}

impl Band {
    fn tail_groups(&self) -> u64 {
        self.tail_chunks.len().div_ceil(TAIL_CHUNKS as usize) as u64
    }

    fn tiles(&self) -> u64 {
        (self.heads.end - self.heads.start).div_ceil(self.heads_per_tile) * self.tail_groups()
    }

    fn tile(&self, index: u64, views: Range<usize>) -> Tile {
        let (groups, chunks) = (self.tail_groups(), self.tail_chunks.len() as u64);
        let first_head = self.heads.start + index / groups * self.heads_per_tile;
        let boundary = |group: u64| self.tail_chunks.start + (chunks * group / groups) as u32;
        Tile {
            heads: first_head..self.heads.end.min(first_head + self.heads_per_tile),
            tail_chunks: boundary(index % groups)..boundary(index % groups + 1),
            views,
        }
    }
}

impl Plan {
    /// One pass over a tile serves all folds, so they stay together unless `folds_per_shard` parts them. The whole
    /// sample goes with the last fold.
    pub fn new(job: &Job, folds_per_shard: Option<usize>) -> Self {
        let (space, folds) = (&job.space, job.fold_count());
        let step = folds_per_shard.unwrap_or(folds).max(1);
        let views: Vec<_> = (0..folds.max(1))
            .step_by(step)
            .map(|first| first..if first + step < folds { first + step } else { folds + 1 })
            .collect();

        let by_work = SHARD_WORK / job.samples() as u64 / if job.screen { 1 } else { UNSCREENED_COST };
        let models_per_tile = by_work.min(space.models() as u64 / FEWEST_SHARDS);
        let (mut bands, mut scan_shards, mut first_head) = (Vec::new(), 0, 0);
        for chunk in 0..job.study_chunks() {
            let heads = first_head..space.heads_below((chunk + 1) * CHUNK as u32);
            first_head = heads.end;
            let tail_chunks = chunk.max(space.tail_slots().start / CHUNK as u32)..job.study_chunks();
            let tails = (space.variants() - chunk * CHUNK as u32).min(TAIL_CHUNKS * CHUNK as u32);
            let fewest = if job.screen { FEWEST_HEADS } else { 1 };
            let heads_per_tile = (models_per_tile / u64::from(tails)).max(fewest);
            let band = Band { first_shard: scan_shards, heads, heads_per_tile, tail_chunks };
            if band.tiles() > 0 {
                scan_shards += band.tiles() * views.len() as u64;
                bands.push(band);
            }
        }
        Self { bands, views, scan_shards, null_permutations: job.panel.map_or(0, |_| job.null_permutations) }
    }

    pub fn shards(&self) -> u64 {
        self.scan_shards + u64::from(self.null_permutations.div_ceil(PERMUTATIONS_PER_SHARD))
    }

    /// The permutations come second. They need no cutoffs, so they keep other threads busy while the first tile
    /// finds some.
    pub fn shard(&self, number: u64) -> Shard {
        let null_shards = self.shards() - self.scan_shards;
        if (1..=null_shards).contains(&number) {
            let first = (number - 1) as u32 * PERMUTATIONS_PER_SHARD;
            return Shard::Null(first..self.null_permutations.min(first + PERMUTATIONS_PER_SHARD));
        }
        let number = number.saturating_sub(null_shards);
        let band = &self.bands[self.bands.partition_point(|band| band.first_shard <= number) - 1];
        let (index, parts) = (number - band.first_shard, self.views.len() as u64);
        Shard::Scan(band.tile(index / parts, self.views[(index % parts) as usize].clone()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use shared::{
        job::Panel,
        method::{Method, TraitKind},
        space::ModelSpace,
    };
    use simulate::fixture::Design;

    use super::*;

    fn job(space: ModelSpace) -> Job {
        Job { space, ..Design::new(1, 30, 7).cohort().job(Method::ALL[0], TraitKind::Binary, 2).0 }
    }

    /// Checks that, for each head and view, the tiles' tails run once through all the tails that the head has.
    fn check(job: &Job, folds_per_shard: Option<usize>) {
        let (plan, space) = (Plan::new(job, folds_per_shard), &job.space);
        let heads: Vec<_> = (0..space.heads_below(space.variants())).map(|number| space.head(number)).collect();
        let mut reached: Vec<_> =
            heads.iter().map(|head| [space.tails_of(head, space.tail_slots()).start; 6]).collect();
        for number in 0..plan.shards() {
            let Shard::Scan(tile) = plan.shard(number) else { panic!("the job has no permutations") };
            assert!(tile.views.clone().filter(|&view| view < 5).count() <= folds_per_shard.unwrap_or(5));
            let slots =
                tile.tail_chunks.start * CHUNK as u32..space.variants().min(tile.tail_chunks.end * CHUNK as u32);
            for (head, view) in tile.heads.flat_map(|head| tile.views.clone().map(move |view| (head as usize, view))) {
                let tails = space.tails_of(&heads[head], slots.clone());
                if !tails.is_empty() {
                    assert_eq!(std::mem::replace(&mut reached[head][view], tails.end), tails.start);
                }
            }
        }
        assert!(reached.as_flattened().iter().all(|&end| end == space.variants()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn shards_cover_each_model_and_view_once(share in 0.0..1.0, folds_per_shard in prop::option::of(1usize..7)) {
            for (order, most) in [(1, 40_000.0), (2, 30_000.0), (3, 600.0), (4, 40.0)] {
                check(&job(ModelSpace::all(order as u32 + (share * most) as u32, order)), folds_per_shard);
            }
        }

        #[test]
        fn shards_cover_the_pairs_between_lists_once(members in prop::collection::vec(1u8..4, 2..3000)) {
            check(&job(ModelSpace::between(&members.iter().map(|m| [m & 1 == 1, m & 2 == 2]).collect::<Vec<_>>())), None);
        }
    }

    #[test]
    fn permutations_are_covered_once() {
        let plan = Plan::new(
            &Job { null_permutations: 50, panel: Some(Panel::default()), ..job(ModelSpace::all(7, 2)) },
            None,
        );
        let null: Vec<_> = (0..plan.shards())
            .map(|number| plan.shard(number))
            .filter(|shard| matches!(shard, Shard::Null(_)))
            .collect();
        assert_eq!(null, [0..20, 20..40, 40..50].map(Shard::Null));
    }
}
