//! Works through one shard, on one thread.

mod floor;
mod on_cpu;
mod pair_nominees;
mod pilot;
mod tile;

use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};

use methods::{analysis::Analysis, job::Job, unified::PermutedModels};
pub(crate) use on_cpu::heads_together;
pub use pilot::{PilotResult, pilot_places, run_pilot};
use shared::{
    index::Slot,
    margin::{Allowances, NomineeGroup, Ranking},
    partial::{Cutoffs, Partial},
    random,
    shard::{Lease, Shard, Tile},
};
use stats::isa::Isa;

use self::tile::TileScan;
use crate::{
    chunks::Chunks,
    evaluator::{Evaluator, SharedCutoff},
    null,
    screen::Screen,
};

#[derive(Debug)]
pub struct Scanner {
    isa: Isa,
    job: Arc<Job>,
    analysis: Analysis,
    /// The first pass may have a floor, which a widened one must not inherit.
    first_cutoff: SharedCutoff,
    widened_cutoff: SharedCutoff,
    // Each of the rest is made when a shard first needs it.
    screen: OnceLock<Screen>,
    permuted_models: OnceLock<PermutedModels>,
    for_permutations: OnceLock<Box<Self>>,
}

/// A tile, and how it is to be scanned.
struct Task<'a> {
    scan: TileScan<'a>,
    cutoffs: Cutoffs,
    shared_cutoff: &'a SharedCutoff,
    allowances: Allowances,
}

impl Scanner {
    pub fn new(isa: Isa, job: Arc<Job>) -> Self {
        Self {
            analysis: Analysis::new(isa, &job),
            isa,
            job,
            first_cutoff: SharedCutoff::default(),
            widened_cutoff: SharedCutoff::default(),
            screen: OnceLock::new(),
            permuted_models: OnceLock::new(),
            for_permutations: OnceLock::new(),
        }
    }

    pub fn job(&self) -> &Job {
        &self.job
    }

    pub fn work(&self, lease: Lease, chunks: &Chunks) -> Partial {
        let Lease { id, shard, cutoffs, allowances } = lease;
        match shard {
            Shard::Scan(tile, views) => {
                let scan = TileScan { isa: self.isa, job: &self.job, tile: &tile, views, chunks };
                let shared_cutoff = if id.is_widened() { &self.widened_cutoff } else { &self.first_cutoff };
                self.scan(Task { scan, cutoffs, shared_cutoff, allowances })
            }
            Shard::Permuted(tile, permutations) => self.permuted(&tile, permutations, &cutoffs, allowances, chunks),
            Shard::Null(permutations) => self.null(permutations, chunks),
        }
    }

    fn scan(&self, task: Task) -> Partial {
        let Task { scan, cutoffs, shared_cutoff, allowances } = task;
        let mut evaluator = Evaluator::new(&self.job, &self.analysis, cutoffs, shared_cutoff);
        let views = scan.views.len() as u64;
        let is_screened =
            !self.job.options.no_screen && (allowances.are_limited() || !self.job.method.has_checked_screen());
        let models =
            if is_screened { self.screened(scan, allowances, &mut evaluator) } else { scan.exhaustive(&mut evaluator) };
        Partial { scanned: models * views, ..evaluator.finish() }
    }

    /// Returns the number of models.
    fn screened(&self, scan: TileScan, allowances: Allowances, evaluator: &mut Evaluator) -> u64 {
        let screen = self.screen.get_or_init(|| Screen::new(&self.job, &self.analysis));
        match screen {
            Screen::Table(table) => scan.by_table(table, evaluator),
            Screen::Rough(rough) => scan.by_nomination(rough, allowances, evaluator),
            Screen::Pairs(pairs) => scan.by_interaction(pairs, allowances, evaluator),
        }
    }

    /// A tile's best score under each permutation, unless it is below that permutation's cutoff. Moving the genotypes,
    /// and not the trait, leaves every fit on the covariates and every screen as it is.
    fn permuted(
        &self,
        tile: &Tile,
        permutations: Range<u32>,
        cutoffs: &Cutoffs,
        allowances: Allowances,
        chunks: &Chunks,
    ) -> Partial {
        let scanner = self.for_permutations.get_or_init(|| {
            let job = Arc::new(self.job.for_permutations());
            Box::new(Self::new(self.isa, job))
        });
        let job = &scanner.job;
        let mut result = self.job.empty_result();
        for permutation in permutations {
            let chunks =
                chunks.permuted(&random::permutation(job.options.seed, permutation, job.samples(), &job.strata));
            let found = scanner.scan(Task {
                scan: TileScan { isa: self.isa, job, tile, views: 0..1, chunks: &chunks },
                cutoffs: Cutoffs { top: cutoffs.maxima.get(&permutation).copied(), ..Cutoffs::default() },
                shared_cutoff: &SharedCutoff::default(),
                allowances,
            });
            if let Some(best) = found.top.iter().next() {
                result.maxima.insert(permutation, best.score);
            }
            for (group, excess) in found.excesses.iter() {
                result.excesses.insert(NomineeGroup { ranking: Ranking::Permutation(permutation), ..group }, excess);
            }
        }
        result
    }

    fn null(&self, permutations: Range<u32>, chunks: &Chunks) -> Partial {
        let job = &self.job;
        let Some(panel) = job.panel else { return job.empty_result() };
        let Some(design) = job.null_design() else { return job.empty_result() };
        let prepare = || PermutedModels::new(self.isa, design, permutations.start);
        let calls = |index: u32| chunks.calls(Slot::at(job.panel_chunks().start, index as usize));
        let models = if design.is_sampled() { &prepare() } else { self.permuted_models.get_or_init(prepare) };
        let null = null::sum(job, panel, models, permutations, calls);
        Partial { null, ..job.empty_result() }
    }
}
