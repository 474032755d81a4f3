//! The memory that an analysis would take without a limit.

use coordinator::{plan::Plan, schedule::Schedule};
use methods::prepare::PreparedJob;
use shared::{chunk::CHUNK, index::Row, source::LoadedGenotypes};
use stats::bits;
use worker::memory::Needs;

use crate::{
    load::Loaded,
    memory::{self, MODEL_BYTES},
};

/// The program and its buffers.
const BASE_BYTES: usize = 20 << 20;
/// The number of variants that are searched for a missing call.
const SEARCHED_VARIANTS: usize = 4096;
/// The number of each job's permuted shards that are looked at.
const SEARCHED_SHARDS: usize = 100;

/// The needs that keep a run under `--memory` are the worst that were measured, and about this many times the usual.
const WORST_OVER_USUAL: usize = 2;

pub struct Bytes {
    pub run: usize,
    pub coordinator: usize,
    pub worker: usize,
}

/// The most chunks that a thread copies for a permutation.
fn permuted_chunks(jobs: &[PreparedJob], plans: &[Plan]) -> usize {
    let mut most = 0;
    for (prepared, plan) in jobs.iter().zip(plans) {
        for number in plan.rounds().skip(1).flat_map(|round| round.numbers).take(SEARCHED_SHARDS) {
            most = most.max(prepared.job.chunks_of(&plan.shard(number)).len());
        }
    }
    most
}

pub fn needed(
    loaded: &Loaded,
    genotypes: &LoadedGenotypes,
    schedule: &Schedule,
    threads: usize,
    is_part: bool,
) -> Bytes {
    let study = loaded.study();
    let samples = study.samples.len();
    let variant_bytes = 2 * size_of::<u64>() * bits::words(samples);
    let held = if is_part { loaded.rows_read(schedule.plans(), schedule.fresh()).len() } else { study.rows.len() };
    // The process now holds all that a run would have loaded, and with it any genotypes that a part would not.
    let after_loading = memory::taken().saturating_sub(variant_bytes * (study.rows.len() - held)).max(BASE_BYTES);
    let reported: usize = loaded.jobs.iter().map(|job| memory::reported(job).models).sum();
    let coordinator = after_loading + if is_part { 0 } else { reported * MODEL_BYTES / WORST_OVER_USUAL };

    // A worker holds the chunks of one job and of the next, and a transposed copy with a third plane for missing calls.
    let largest_job = loaded.jobs.iter().map(|job| job.study.rows.len()).max().unwrap_or(0);
    let cached = held.min(2 * largest_job);
    let lacks_a_call = |&row: &Row| (genotypes.calls(row).counts().iter().sum::<u32>() as usize) < samples;
    let has_missing_calls = study.rows.iter().take(SEARCHED_VARIANTS).any(lacks_a_call);
    let mut needs = Needs::of(&loaded.jobs[0].job);
    needs.shared /= WORST_OVER_USUAL;
    needs.thread /= WORST_OVER_USUAL;
    needs.plane = needs.plane / CHUNK * largest_job.min(CHUNK);
    let transposed = (2 + usize::from(has_missing_calls)) * needs.plane;
    // Loading and transposing each leave a thread with buffers of about a chunk's size.
    let permuted = permuted_chunks(&loaded.jobs, schedule.plans()) * (2 * needs.plane + transposed);
    let per_thread = needs.thread + 3 * needs.plane + permuted;
    let scanning = needs.shared + per_thread * threads + transposed * cached.div_ceil(CHUNK);
    let copies = variant_bytes * cached;
    Bytes {
        // The chunks of a single job are shared, and those of a chromosome are copied.
        run: coordinator + scanning + if loaded.whole.is_some() { copies } else { 0 },
        coordinator,
        worker: BASE_BYTES + scanning + copies,
    }
}
