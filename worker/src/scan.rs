//! Works through one shard, on one thread.

mod counter;
mod floor;
mod on_cpu;
mod on_gpu;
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

use self::{counter::Counter, on_gpu::GpuScan, pair_nominees::PairNominees, tile::TileScan};
use crate::{
    chunks::Chunks,
    evaluator::{Evaluator, SharedCutoff},
    hardware::Hardware,
    kernel::PairSource,
    nominees::Nominees,
    null,
    screen::{PairScreen, Screen, SharedSums},
};

#[derive(Debug)]
pub struct Scanner {
    hardware: Hardware,
    job: Arc<Job>,
    analysis: Analysis,
    /// The first pass may have a floor, which a widened one must not inherit.
    first_cutoff: SharedCutoff,
    widened_cutoff: SharedCutoff,
    // Each of the rest is made when a shard first needs it.
    screen: OnceLock<Screen>,
    layout: OnceLock<Result<gpu::Layout, gpu::Error>>,
    sums_for_list: OnceLock<Option<SharedSums>>,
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
    pub fn new(hardware: Hardware, job: Arc<Job>) -> Self {
        Self {
            analysis: Analysis::new(hardware.isa, &job),
            hardware,
            job,
            first_cutoff: SharedCutoff::default(),
            widened_cutoff: SharedCutoff::default(),
            screen: OnceLock::new(),
            layout: OnceLock::new(),
            sums_for_list: OnceLock::new(),
            permuted_models: OnceLock::new(),
            for_permutations: OnceLock::new(),
        }
    }

    pub fn job(&self) -> &Job {
        &self.job
    }

    pub fn work(&self, lease: Lease, chunks: &Chunks) -> Result<Partial, gpu::Error> {
        match &lease.shard {
            Shard::Scan(tile, views) => self.scan(self.task(&lease, tile, views.clone(), chunks), None),
            Shard::Permuted(tile, permutations) => {
                let scanner = self.for_permutations.get_or_init(|| {
                    let job = Arc::new(self.job.for_permutations());
                    Box::new(Self::new(self.hardware.clone(), job))
                });
                scanner.permuted(&lease, tile, permutations.clone(), chunks, self.job.empty_result())
            }
            Shard::Null(permutations) => Ok(self.null(permutations.clone(), chunks)),
        }
    }

    /// Whether the counts of this job's scan, with these allowances, also give the sums that its list needs.
    pub fn counts_for(&self, allowances: Allowances, list: &Self) -> bool {
        self.is_screened(allowances) && self.source_for(list).is_some()
    }

    /// Scans one tile for this job and for a list that it [counts for](Self::counts_for). Returns both results.
    pub fn work_with_list(
        &self,
        lease: &Lease,
        list: &Self,
        list_lease: &Lease,
        chunks: &Chunks,
    ) -> Result<[Partial; 2], gpu::Error> {
        let (pairs, source) = self.source_for(list).expect("this job counts for the list");
        let Shard::Scan(tile, views) = &lease.shard else { unreachable!("only a scan goes with a list") };
        let of_list = list.task(list_lease, tile, 0..1, chunks);
        let mut nominees =
            PairNominees::new(&of_list.scan, pairs, source, of_list.allowances, list.evaluator(&of_list));
        let own = self.scan(self.task(lease, tile, views.clone(), chunks), Some(&mut nominees))?;
        let scanned = own.scanned / views.len() as u64;
        Ok([own, Partial { scanned, ..nominees.finish() }])
    }

    /// The screen of this job's list, and how this job's counts give its sums.
    fn source_for<'a>(&'a self, list: &'a Self) -> Option<(&'a PairScreen, PairSource<'a>)> {
        let Screen::Pairs(pairs) = list.screen() else { return None };
        let relate = || self.screen().sums_for(pairs).filter(|_| self.job.space == list.job.space);
        let statuses = match (*self.sums_for_list.get_or_init(relate))? {
            SharedSums::Same => None,
            SharedSums::ByStatus(amounts) => Some(amounts),
        };
        Some((pairs, PairSource { weights: self.screen().weights(), statuses }))
    }

    fn screen(&self) -> &Screen {
        self.screen.get_or_init(|| Screen::new(&self.job, &self.analysis))
    }

    /// The order of the samples on the GPU, if there is one.
    fn layout(&self) -> Result<Option<&gpu::Layout>, gpu::Error> {
        let Some(gpu) = &self.hardware.gpu else { return Ok(None) };
        let weights = self.screen().weights();
        let order = self.job.space.order();
        let lay_out =
            || gpu::Layout::new(gpu, order, &weights.classes(), self.job.fold_count(), weights.can_be_packed());
        self.layout.get_or_init(lay_out).as_ref().map(Some).map_err(Clone::clone)
    }

    /// The number of this job's chunks that the GPU has room for. Without a GPU there is no limit.
    pub(crate) fn most_chunks_on_gpu(&self) -> Result<usize, gpu::Error> {
        Ok(self.layout()?.map_or(usize::MAX, gpu::Layout::most_chunks))
    }

    fn task<'a>(&'a self, lease: &Lease, tile: &'a Tile, views: Range<usize>, chunks: &'a Chunks) -> Task<'a> {
        Task {
            scan: TileScan { isa: self.hardware.isa, job: &self.job, tile, views, chunks },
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

    /// A job that [counts for](Self::counts_for) a list also feeds that list's nominees.
    fn scan(&self, task: Task, list: Option<&mut PairNominees>) -> Result<Partial, gpu::Error> {
        let mut evaluator = self.evaluator(&task);
        let Task { scan, allowances, .. } = task;
        let covering = |models: u64, found: Partial| Partial { scanned: models * scan.views.len() as u64, ..found };
        if !self.is_screened(allowances) {
            let models = scan.exhaustive(&mut evaluator);
            return Ok(covering(models, evaluator.finish()));
        }
        let counter: &dyn Counter = match self.layout()? {
            Some(layout) => &GpuScan::new(&scan, layout),
            None => &scan,
        };
        match self.screen() {
            Screen::Table(table) => {
                let models = counter.by_table(table, &mut evaluator, list)?;
                Ok(covering(models, evaluator.finish()))
            }
            Screen::Rough(rough) => {
                let mut nominees = Nominees::new(scan.isa, scan.job, rough, scan.chunks, allowances);
                if nominees.scout_if_worthwhile(&mut evaluator) {
                    counter.nominate(rough, &mut nominees, &mut evaluator, None)?;
                    nominees.end_scouting(&mut evaluator);
                }
                let models = counter.nominate(rough, &mut nominees, &mut evaluator, list)?;
                nominees.evaluate(&mut evaluator);
                Ok(covering(models, evaluator.finish()))
            }
            Screen::Pairs(pairs) => {
                let source = PairSource::own(&pairs.rough.weights);
                let mut nominees = PairNominees::new(&scan, pairs, source, allowances, evaluator);
                let models = counter.for_list(&mut nominees)?;
                Ok(covering(models, nominees.finish()))
            }
        }
    }

    fn null(&self, permutations: Range<u32>, chunks: &Chunks) -> Partial {
        let job = &self.job;
        let Some(panel) = job.panel else { return job.empty_result() };
        let Some(design) = job.null_design() else { return job.empty_result() };
        let prepare = || PermutedModels::new(self.hardware.isa, design, permutations.start);
        let calls = |index: u32| chunks.calls(Slot::at(job.panel_chunks().start, index as usize));
        let models = if design.is_sampled() { &prepare() } else { self.permuted_models.get_or_init(prepare) };
        let null = null::sum(job, panel, models, permutations, calls);
        Partial { null, ..job.empty_result() }
    }
}
