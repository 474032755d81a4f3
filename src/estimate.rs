//! A dry run: the size of an analysis, and the memory and the time that it needs.

mod memory;
mod trial;

use coordinator::{part::Part, plan::Plan, schedule::Schedule};
use formats::Input;
use shared::options;
use tracing::info;

use crate::{error::Error, load::Loaded, planning, resources::Resources, specification::Specification, threads::Pools};

/// What an analysis, or one part of it, needs.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// The number of models in the whole analysis.
    pub models: u64,
    /// The number of shards.
    pub shards: u64,
    /// The memory for a scan on one machine.
    pub run_bytes: usize,
    /// The memory for a coordinator.
    pub coordinator_bytes: usize,
    /// The most memory for each of its workers.
    pub worker_bytes: usize,
    /// The time on one thread of this machine, besides loading.
    pub thread_seconds: f64,
    /// The number of threads that this machine would use.
    pub threads: usize,
}

impl Estimate {
    /// The time on all this machine's threads, besides loading.
    pub fn seconds(&self) -> f64 {
        self.thread_seconds / self.threads as f64
    }
}

/// Reads the input and scans a few shards, to estimate what the whole analysis needs, or one part. It writes nothing.
pub fn estimate(
    input: &Input,
    specification: &Specification,
    resources: &Resources,
    part: Option<Part>,
) -> Result<Estimate, Error> {
    options::excludes(("--dry-run", true), ("--memory", resources.memory.is_some()))?;
    if let Some(part) = part {
        part.check()?;
    }
    let pools = Pools::start(resources)?;
    let isa = pools.isa;
    let mut loaded = pools.helping.install(|| Loaded::new(isa, input, specification, part.is_none()))?;
    let shardings = pools.helping.install(|| planning::shardings(isa, &loaded.jobs, &*loaded.genotypes, part))?;
    loaded.jobs = planning::arrange(loaded.jobs, &mut *loaded.genotypes, &shardings);
    let permutations = loaded.options().permutations();
    let schedule =
        Schedule::new(shardings.into_iter().map(|sharding| Plan::new(sharding, permutations)).collect(), part);
    let study = loaded.study();
    let genotypes = pools.helping.install(|| loaded.genotypes.hold(study.samples.len(), &study.rows))?;

    let plans = schedule.plans();
    let all_work: f64 = plans.iter().map(|plan| plan.work(0..plan.shards())).sum();
    let threads = pools.scanning.current_num_threads();
    let bytes = memory::needed(&loaded, &genotypes, &schedule, threads, part.is_some());
    // The interaction lists go at a pace of their own, and so get a trial of their own.
    let own_jobs = loaded.own_jobs().len();
    let mut all_seconds = 0.0;
    for jobs in [0..own_jobs, own_jobs..plans.len()].into_iter().filter(|jobs| !jobs.is_empty()) {
        all_seconds += trial::thread_seconds(isa, &loaded.jobs[jobs.clone()], &plans[jobs], genotypes.clone())?;
    }
    let estimate = Estimate {
        models: loaded.models(),
        shards: schedule.total.shards,
        run_bytes: bytes.run,
        coordinator_bytes: bytes.coordinator,
        worker_bytes: bytes.worker,
        thread_seconds: all_seconds * schedule.total.work / all_work,
        threads,
    };
    info!(
        event = "estimate",
        models = estimate.models,
        shards = estimate.shards,
        run_bytes = estimate.run_bytes,
        coordinator_bytes = estimate.coordinator_bytes,
        worker_bytes = estimate.worker_bytes,
        thread_seconds = estimate.thread_seconds,
        seconds = estimate.seconds(),
        "this is a dry run, and writes nothing"
    );
    Ok(estimate)
}
