//! How a run keeps under `--memory`.

use methods::{ancestry::PANEL_VARIANTS, prepare::PreparedJob};
use shared::{chunk::CHUNK, folds::MAX_FOLDS};
use worker::memory::{Needs, Shortfall};

/// This much is set aside for the journal, the network and the report.
const RESERVE: usize = 8 << 20;
/// A reported model and its variants take this much, not counting the variants' calls.
pub const MODEL_BYTES: usize = 1500;
/// The most models of one list that the report shows in detail.
const LEADING_MODELS: usize = 11;
/// The most that a coordinator spends on chunks that are on their way to workers.
const SENDING_BYTES: usize = 1 << 30;
/// A loading thread is allowed this much for its records. It is fixed, because what the files hold is not known before
/// they are read.
const LOADING_BYTES: usize = 32 << 20;

/// The threads that load may take a quarter of the ceiling.
pub fn loading_threads(ceiling: Option<usize>) -> usize {
    (ceiling.unwrap_or(usize::MAX) / (4 * LOADING_BYTES)).max(1)
}

/// A ceiling that is enough, as is every higher one, for a job that `needed` so much once it was loaded under
/// `ceiling`.
///
/// A higher ceiling lets more threads load, and the allocator may keep all that each of them took.
fn sufficient_ceiling(ceiling: usize, needed: usize) -> usize {
    let mut sufficient = needed;
    loop {
        // A ceiling further above than this has room of its own for the threads that it adds.
        let added_threads = loading_threads(Some(sufficient + LOADING_BYTES)) - loading_threads(Some(ceiling));
        let with_threads = needed + added_threads * LOADING_BYTES;
        if with_threads == sufficient {
            return sufficient;
        }
        sufficient = with_threads;
    }
}

/// The bytes that the process has taken, with the reserve.
pub fn taken() -> usize {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem) + RESERVE
}

/// The bytes that the process may still take.
pub fn available(ceiling: Option<usize>) -> usize {
    ceiling.map_or(usize::MAX, |ceiling| ceiling.saturating_sub(taken()))
}

/// The most that a job reports.
pub struct Reported {
    pub models: usize,
    pub variants: usize,
}

pub fn reported(PreparedJob { job, study, .. }: &PreparedJob) -> Reported {
    let models = (job.options.top + MAX_FOLDS * job.fold_count()).min(job.space.models() as usize);
    Reported { models, variants: (models * job.space.order()).min(study.rows.len()) }
}

/// The bytes that a job's reported models take, with their variants' calls.
fn reported_bytes(prepared: &PreparedJob, needs: Needs) -> usize {
    let reported = reported(prepared);
    // Each leading model keeps its two risk groups, which take as much as a variant.
    reported.models * MODEL_BYTES
        + reported.models.min(LEADING_MODELS) * 2 * needs.plane / CHUNK
        + reported.variants * 2 * needs.plane / CHUNK
}

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    available: usize,
    needs: Needs,
}

impl Budget {
    /// Refuses a ceiling that has no room for the scan, if it is to be made here, or for finishing it.
    pub fn new(ceiling: Option<usize>, jobs: &[PreparedJob], scans: bool) -> Result<Self, Shortfall> {
        let needs = Needs::of(&jobs[0].job);
        let Some(ceiling) = ceiling else { return Ok(Self { available: usize::MAX, needs }) };

        let reported: usize = jobs.iter().map(|prepared| reported_bytes(prepared, needs)).sum();
        let variants: usize = jobs.iter().map(|prepared| prepared.study.rows.len()).sum();
        let audit_panel = variants.min(PANEL_VARIANTS) * 2 * needs.plane / CHUNK;
        let finishing = reported + audit_panel + needs.shared + needs.thread;
        let scanning = if scans { needs.least() } else { 2 * Self::bytes_to_send_chunk(needs) };
        let taken = taken();
        let needed = taken + finishing.max(scanning);
        if needed > ceiling {
            return Err(Shortfall(sufficient_ceiling(ceiling, needed) - ceiling));
        }
        Ok(Self { available: ceiling - taken, needs })
    }

    /// A chunk is copied twice on its way into a message.
    fn bytes_to_send_chunk(needs: Needs) -> usize {
        3 * 2 * needs.plane + (2 << 20)
    }

    /// What is left once so many variants are held in memory, unless they are better kept on disk.
    pub fn after_holding(self, variants: usize, threads: usize) -> Option<Self> {
        let bytes = variants.div_ceil(CHUNK) * 2 * self.needs.plane;
        let rest = Self { available: self.available.checked_sub(bytes).filter(|&rest| rest >= bytes)?, ..self };
        // Holding the variants must not cost the scan any of its threads.
        let threads_within = |budget: Self| Some(budget.needs.within(budget.available, threads).ok()?.threads);
        (threads_within(rest) == threads_within(self)).then_some(rest)
    }

    /// The genotypes, or what the scan has left behind, may have half of what is available.
    pub fn finishing_threads(self) -> usize {
        self.available / 2 / self.needs.thread
    }

    pub fn available(self) -> usize {
        self.available
    }

    pub fn chunks_to_send(self) -> usize {
        ((self.available / 2).min(SENDING_BYTES) / Self::bytes_to_send_chunk(self.needs)).max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_advised_ceiling_and_every_higher_one_have_room_for_the_threads_that_they_add() {
        let ceiling = 1 << 20;
        for needed in (2..2000).step_by(7).map(|mebibytes| mebibytes << 20) {
            let advised = sufficient_ceiling(ceiling, needed);
            for raised in (0..300).map(|mebibytes| advised + (mebibytes << 20)) {
                let added_threads = loading_threads(Some(raised)) - loading_threads(Some(ceiling));
                assert!(needed + added_threads * LOADING_BYTES <= raised, "{needed} {raised}");
            }
        }
        assert_eq!(sufficient_ceiling(ceiling, 70 << 20), 70 << 20);
    }
}
