//! Chooses the sizes of a job's shards.

use methods::job::{Job, PERMUTATIONS_TOGETHER};
use proto::wire::{Sharding, TileSize};
use shared::chunk::CHUNK;

/// A screened shard covers about this many models times samples: some tens of milliseconds for one thread.
const SHARD_WORK: u64 = 30_000_000_000;
/// A job that would have more shards than this has larger ones, up to some seconds each. A coordinator takes in a few
/// thousand a second, and only so large a job has use for thousands of threads.
const MANY_SHARDS: u64 = 50_000;
const MOST_GROWTH: u64 = 64;
/// Evaluating a model takes some hundreds of times as long as screening it.
const UNSCREENED_COST: u64 = 200;
/// A small job is still split into about this many shards, and this many for each part, so that it can be shared out.
const FEWEST_SHARDS: u64 = 48;
const SHARDS_PER_PART: u64 = 8;
/// Fewer heads than this would not repay reading a chunk of tails, or permuting one. A chunk of very many samples
/// comes from memory, and needs twice as many.
const FEWEST_HEADS: u64 = 32;
const FEWEST_PERMUTED_HEADS: u64 = 4096;
/// A head's lists are built once for this many chunks of tails.
const TAIL_CHUNKS: u32 = 24;

/// What a sharding depends on besides the job.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sharing {
    /// One pass over a tile serves all folds, so they stay together unless this splits them across shards.
    pub folds_per_shard: Option<usize>,
    pub parts: Option<u32>,
}

/// The fields of a sharding that the job dictates.
pub(super) fn outline(job: &Job) -> Sharding {
    Sharding {
        order: job.space.order() as u32,
        variants: job.space.variants(),
        head_slots: job.space.head_slots().end,
        first_tail: job.space.tail_slots().start,
        folds: job.fold_count() as u32,
        top: job.options.top as u32,
        null_permutations: job.pooled_permutations(),
        ranks_interactions: job.method.is_interaction(),
        least_score: job.least_score(),
        ..Sharding::default()
    }
}

/// A GPU counts heads in blocks of 32 or 64, and part of a block may take as long as all of it. In a large job nearly
/// every tile has all its chunks of tails, and so gets this many heads or just under.
fn in_whole_blocks(heads: u64) -> u64 {
    heads.next_multiple_of(if heads <= 32 { 32 } else { 64 })
}

pub fn sharding(job: &Job, sharing: Sharing, leaders: Vec<u32>) -> Sharding {
    let is_screened = !job.options.no_screen;
    let models = job.space.models() as u64;
    let samples = job.samples() as u64;
    let cost = if is_screened { 1 } else { UNSCREENED_COST };
    let usual_models = SHARD_WORK / samples / cost;
    let models_per_shard = (models / MANY_SHARDS).clamp(usual_models, MOST_GROWTH * usual_models);
    let shards_for_parts = SHARDS_PER_PART * u64::from(sharing.parts.unwrap_or(0));
    let heads_to_repay = (samples / 2048).clamp(FEWEST_HEADS, 2 * FEWEST_HEADS);
    let heads_for_parts = job.space.heads() / shards_for_parts.max(1);
    let scan_models = models_per_shard.min(models / FEWEST_SHARDS.max(shards_for_parts));
    let heads = in_whole_blocks(heads_to_repay.max(scan_models / (u64::from(TAIL_CHUNKS) * CHUNK as u64)));
    let scan = TileSize {
        models: scan_models,
        fewest_heads: if is_screened { heads_for_parts.clamp(1, heads) } else { 1 },
        tail_chunks: TAIL_CHUNKS,
        head_chunks: 1,
    };
    let permuted = TileSize {
        models: 4 * models_per_shard,
        fewest_heads: if is_screened { FEWEST_PERMUTED_HEADS } else { 1 },
        tail_chunks: TAIL_CHUNKS,
        head_chunks: 8,
    };
    let together = if is_screened && job.counts_cases() { PERMUTATIONS_TOGETHER } else { 1 };
    Sharding {
        leaders,
        counts_for_list: job.counts_for_list(),
        folds_per_shard: sharing.folds_per_shard.unwrap_or(job.fold_count()).max(1) as u32,
        permutations_per_shard: ((models_per_shard / 16 / models).clamp(1, 10) as u32).next_multiple_of(together),
        null_permutations_per_shard: 20,
        scan: Some(scan),
        permuted: Some(permuted),
        ..outline(job)
    }
}

/// Whether a stored sharding is of this job.
pub fn fits(sharding: &Sharding, job: &Job) -> bool {
    let expected = outline(job);
    sharding.order == expected.order
        && sharding.variants == expected.variants
        && sharding.head_slots == expected.head_slots
        && sharding.first_tail == expected.first_tail
        && sharding.folds == expected.folds
        && sharding.ranks_interactions == expected.ranks_interactions
        && sharding.top == expected.top
        && sharding.null_permutations == expected.null_permutations
}
