//! Times a few shards. The trial stands in for a coordinator, and the workers' own loop scans what it leases.

use std::{
    ops::Range,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use coordinator::plan::Plan;
use methods::{job::Job, prepare::PreparedJob};
use shared::{
    chunk::Chunk,
    partial::Partial,
    shard::{Lease, ShardId},
    source::LoadedGenotypes,
};
use stats::isa::Isa;
use worker::{
    pool::Threads,
    pull::{self, Channel, Coordinator},
};

use crate::{error::Error, threads};

/// No stage takes another shard after this long.
const STAGE_TIME: Duration = Duration::from_millis(600);
/// The first stages set the cutoffs, and the last gives the rate.
const TILE_STAGES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum ShardKind {
    Tile,
    Null,
    Permuted,
}

/// Shards of one kind that are timed together.
#[derive(Clone, Copy)]
struct Stage {
    kind: ShardKind,
    time: Duration,
    /// In models.
    work: f64,
}

/// The trial's schedule.
struct Stages {
    plan: Plan,
    merged: Partial,
    stages: Vec<Stage>,
    /// The index of the stage that is under way.
    current: usize,
    /// The shards of each kind that have yet to be leased.
    tiles: Box<dyn Iterator<Item = u64> + Send>,
    null: Range<u64>,
    permuted: Range<u64>,
    leased_at: Instant,
}

impl Stages {
    fn new(plan: &Plan, job: &Job) -> Self {
        let scan = plan.round_of(0).numbers;
        let null = plan.null_shards();
        let kinds = [ShardKind::Tile; TILE_STAGES].into_iter().chain([ShardKind::Null, ShardKind::Permuted]);
        Self {
            plan: plan.clone(),
            merged: job.empty_result(),
            stages: kinds.map(|kind| Stage { kind, time: Duration::ZERO, work: 0.0 }).collect(),
            current: 0,
            tiles: Box::new((0..null.start).chain(null.end..scan.end)),
            // These all take as long as each other, so one is enough.
            null: null.start..null.end.min(null.start + 1),
            permuted: scan.end..plan.shards(),
            leased_at: Instant::now(),
        }
    }

    fn take_in(&mut self, result: Partial) {
        self.stages[self.current].time += self.leased_at.elapsed();
        self.merged.merge(result);
    }

    fn lease(&mut self) -> Option<Lease> {
        loop {
            let stage = self.stages.get_mut(self.current)?;
            let next = match stage.kind {
                _ if stage.time >= STAGE_TIME => None,
                ShardKind::Tile => self.tiles.next(),
                ShardKind::Null => self.null.next(),
                ShardKind::Permuted => self.permuted.next(),
            };
            if let Some(number) = next {
                stage.work += self.plan.work(number..number + 1);
                self.leased_at = Instant::now();
                return Some(self.plan.lease(ShardId { job: 0, number }, &self.merged));
            }
            self.current += 1;
        }
    }
}

#[derive(Clone)]
struct Trial {
    prepared: PreparedJob,
    genotypes: LoadedGenotypes,
    stages: Arc<Mutex<Stages>>,
}

impl Coordinator for Trial {
    type Channel = Self;

    async fn channel(&self) -> Result<Self, pull::Error> {
        Ok(self.clone())
    }

    async fn job(&self, _job: u32) -> Result<Arc<Job>, pull::Error> {
        Ok(self.prepared.job.clone())
    }

    async fn chunk(&self, _job: u32, number: u32) -> Result<Arc<Chunk>, pull::Error> {
        Ok(self.genotypes.chunk(&self.prepared.chunk_rows(number).expect("the plan names only the job's chunks")))
    }
}

impl Channel for Trial {
    async fn next(&mut self, results: Vec<Partial>) -> Result<Vec<Lease>, pull::Error> {
        let mut stages = self.stages.lock().expect("the trial has one thread");
        for result in results {
            stages.take_in(result);
        }
        Ok(Vec::from_iter(stages.lease()))
    }
}

pub struct Tried<'a> {
    /// One thread's seconds for all the jobs.
    pub thread_seconds: f64,
    /// The largest job, on which the trial was made, and what was found.
    pub job: &'a PreparedJob,
    pub merged: Partial,
}

pub fn scan<'a>(
    isa: Isa,
    jobs: &'a [PreparedJob],
    plans: &[Plan],
    genotypes: LoadedGenotypes,
) -> Result<Tried<'a>, Error> {
    let (plan, prepared) = plans.iter().zip(jobs).max_by_key(|(plan, _)| plan.models).expect("a run has a job");
    let stages = Arc::new(Mutex::new(Stages::new(plan, &prepared.job)));
    let trial = Trial { prepared: prepared.clone(), genotypes, stages: stages.clone() };
    threads::network_runtime()?.block_on(pull::work(trial, isa, Threads::Current, usize::MAX))?;
    let ended = stages.lock().expect("the trial has ended");
    let thread_seconds = extrapolate(&ended.stages, plans, plan.null_shards().count());
    Ok(Tried { thread_seconds, job: prepared, merged: ended.merged.clone() })
}

fn extrapolate(stages: &[Stage], plans: &[Plan], null_shards: usize) -> f64 {
    let jobs = plans.len() as f64;
    let models: f64 = plans.iter().map(|plan| plan.models as f64).sum();
    let permuted_models = plans.iter().map(|plan| plan.work(0..plan.shards())).sum::<f64>() - models;
    let seconds_per_model = |stage: &Stage| stage.time.as_secs_f64() / stage.work;
    let last_tiles = stages.iter().rfind(|stage| stage.kind == ShardKind::Tile && stage.work > 0.0);
    let steady = last_tiles.map_or(0.0, seconds_per_model);

    let mut seconds = models * steady;
    let mut slow_start = 0.0;
    for stage in stages {
        match stage.kind {
            ShardKind::Tile => slow_start += stage.time.as_secs_f64() - stage.work * steady,
            ShardKind::Null => seconds += stage.time.as_secs_f64() * null_shards as f64 * jobs,
            ShardKind::Permuted if stage.work > 0.0 => seconds += permuted_models * seconds_per_model(stage),
            ShardKind::Permuted => {}
        }
    }
    // Every job starts as slowly as this one did.
    seconds + slow_start.max(0.0) * jobs
}
