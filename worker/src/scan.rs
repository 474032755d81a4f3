//! Works through one shard, on one thread.

mod floor;
mod on_cpu;
mod pair_nominees;
mod permuted;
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
    margin::Allowances,
    partial::{Cutoffs, Partial},
    shard::{Lease, Shard, Tile},
};
use stats::isa::Isa;

use self::{on_cpu::PlacedBatch, pair_nominees::PairNominees, tile::TileScan};
use crate::{
    chunks::Chunks,
    evaluator::{Evaluator, SharedCutoff},
    kernel::PairSource,
    null,
    screen::{Batch, PairScreen, Screen, Search},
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
        match &lease.shard {
            Shard::Scan(tile, views) => self.scan(self.task(&lease, tile, views.clone(), chunks)),
            Shard::Permuted(tile, permutations) => {
                let scanner = self.for_permutations.get_or_init(|| {
                    let job = Arc::new(self.job.for_permutations());
                    Box::new(Self::new(self.isa, job))
                });
                let mut result = self.job.empty_result();
                scanner.permuted(&lease, tile, permutations.clone(), chunks, &mut result);
                result
            }
            Shard::Null(permutations) => self.null(permutations.clone(), chunks),
        }
    }

    /// Whether the counts of this job's scan, with these allowances, also give the sums that its list needs.
    pub fn counts_for(&self, allowances: Allowances, list: &Self) -> bool {
        self.job.space == list.job.space && self.is_screened(allowances) && self.source_for(list).is_some()
    }

    /// Scans one tile for this job and for a list that it [counts for](Self::counts_for). Returns both results.
    pub fn work_with_list(&self, lease: &Lease, list: &Self, list_lease: &Lease, chunks: &Chunks) -> [Partial; 2] {
        let (pairs, source) = self.source_for(list).expect("this job counts for the list");
        let Shard::Scan(tile, views) = &lease.shard else { unreachable!("only a scan goes with a list") };
        let of_list = list.task(list_lease, tile, 0..1, chunks);
        let mut nominees =
            PairNominees::new(&of_list.scan, pairs, source, of_list.allowances, list.evaluator(&of_list));
        let own = self.scan_feeding(self.task(lease, tile, views.clone(), chunks), &mut |placed| {
            let batch = Batch { views: 0..1, ..placed.batch.clone() };
            nominees.take(&PlacedBatch { batch, ..*placed });
        });
        let scanned = own.scanned / views.len() as u64;
        [own, Partial { scanned, ..nominees.finish() }]
    }

    /// A list's screen, and how this job's counts give its sums.
    fn source_for<'a>(&'a self, list: &'a Self) -> Option<(&'a PairScreen, PairSource<'a>)> {
        let Screen::Pairs(pairs) = list.screen() else { return None };
        let source = match self.screen() {
            Screen::Table(table) => {
                let amounts = pairs.amounts_by_status(table.are_cases.as_ref()?)?;
                PairSource { weights: &table.weights, statuses: Some(amounts) }
            }
            Screen::Rough(rough) if rough.parts == 1 && rough.classes.amounts == pairs.rough.classes.amounts => {
                PairSource::own(&rough.weights)
            }
            Screen::Rough(_) | Screen::Pairs(_) => return None,
        };
        Some((pairs, source))
    }

    fn screen(&self) -> &Screen {
        self.screen.get_or_init(|| Screen::new(&self.job, &self.analysis))
    }

    fn task<'a>(&'a self, lease: &Lease, tile: &'a Tile, views: Range<usize>, chunks: &'a Chunks) -> Task<'a> {
        Task {
            scan: TileScan { isa: self.isa, job: &self.job, tile, views, chunks },
            cutoffs: lease.cutoffs.clone(),
            shared_cutoff: if lease.id.is_widened() { &self.widened_cutoff } else { &self.first_cutoff },
            allowances: lease.allowances,
        }
    }

    fn evaluator<'a>(&'a self, task: &Task<'a>) -> Evaluator<'a> {
        Evaluator::new(&self.job, &self.analysis, task.cutoffs.clone(), task.shared_cutoff)
    }

    fn is_screened(&self, allowances: Allowances) -> bool {
        !self.job.options.no_screen && (allowances.are_limited() || !self.job.method.has_checked_screen())
    }

    fn scan(&self, task: Task) -> Partial {
        self.scan_feeding(task, &mut |_| {})
    }

    /// A job that [counts for](Self::counts_for) a list hands each of its batches on to it, through `to_list`.
    fn scan_feeding(&self, task: Task, to_list: &mut dyn FnMut(&PlacedBatch)) -> Partial {
        let mut evaluator = self.evaluator(&task);
        let Task { scan, allowances, .. } = task;
        let models = match self.is_screened(allowances).then(|| self.screen()) {
            None => scan.exhaustive(&mut evaluator),
            Some(Screen::Table(table)) => {
                let mut search = Search::default();
                scan.for_each_batch(&table.weights, |placed| {
                    scan.by_table(table, &placed, &mut search, &mut evaluator);
                    to_list(&placed);
                })
            }
            Some(Screen::Rough(rough)) => scan.by_nomination(rough, allowances, &mut evaluator, to_list),
            Some(Screen::Pairs(pairs)) => {
                let weights = &pairs.rough.weights;
                let mut nominees = PairNominees::new(&scan, pairs, PairSource::own(weights), allowances, evaluator);
                let scanned = scan.for_each_batch(weights, |placed| nominees.take(&placed));
                return Partial { scanned, ..nominees.finish() };
            }
        };
        Partial { scanned: models * scan.views.len() as u64, ..evaluator.finish() }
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
