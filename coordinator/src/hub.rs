//! The running job, as every scanning thread sees it, in this process or another.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use shared::{
    chunk::{Chunk, Genotypes},
    job::Job,
    partial::Partial,
    shard::Lease,
};
use tokio::sync::Notify;

use crate::{
    plan::Plan,
    schedule::{Next, Schedule},
};

#[derive(Debug)]
pub struct Hub {
    job: Arc<Job>,
    /// The study's chunks, and then the panel's.
    genotypes: Genotypes,
    schedule: Mutex<Schedule>,
    /// Signalled when a shard is given back, and when the last is done.
    changed: Notify,
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// Models scanned on all views.
    pub models: u64,
    pub shards_done: u64,
    pub shards: u64,
    /// Threads that hold a shard.
    pub threads: usize,
}

impl Hub {
    pub fn new(job: Arc<Job>, genotypes: Genotypes, plan: Plan) -> Arc<Self> {
        Arc::new(Self { schedule: Mutex::new(Schedule::new(&job, plan)), job, genotypes, changed: Notify::new() })
    }

    fn schedule(&self) -> MutexGuard<'_, Schedule> {
        self.schedule.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn job(&self) -> &Arc<Job> {
        &self.job
    }

    pub fn genotypes(&self) -> &Genotypes {
        &self.genotypes
    }

    pub fn chunk(&self, number: u32) -> Option<Arc<Chunk>> {
        self.genotypes.0.get(number as usize).cloned()
    }

    pub fn seat(self: &Arc<Self>) -> Seat {
        Seat { hub: self.clone(), held: None }
    }

    pub fn progress(&self) -> Progress {
        let views = self.job.fold_count() as u64 + 1;
        let schedule = self.schedule();
        Progress {
            models: schedule.merged().scanned / views,
            shards_done: schedule.shards_done(),
            shards: schedule.shards(),
            threads: schedule.shards_out(),
        }
    }

    /// Asks the schedule again after each change, until it has an answer.
    async fn wait_for<T>(&self, mut ask: impl FnMut(&mut Schedule) -> Option<T>) -> T {
        loop {
            // Made before asking, so that a change in between is not missed.
            let changed = self.changed.notified();
            if let Some(answer) = ask(&mut self.schedule()) {
                return answer;
            }
            changed.await;
        }
    }

    /// The merged result, once every shard is done.
    pub async fn result(&self) -> Partial {
        self.wait_for(|schedule| schedule.is_done().then(|| schedule.merged().clone())).await
    }
}

/// One scanning thread's place. Dropping it gives back the shard that it holds.
#[derive(Debug)]
pub struct Seat {
    hub: Arc<Hub>,
    held: Option<u64>,
}

impl Seat {
    /// Takes in the held shard's result, and waits for another shard. `None` means that the job is done.
    pub async fn exchange(&mut self, result: Option<Partial>) -> Option<Lease> {
        if let Some(result) = result
            && let Some(number) = self.held.take()
        {
            let mut schedule = self.hub.schedule();
            schedule.complete(number, &result);
            if schedule.is_done() {
                self.hub.changed.notify_waiters();
            }
        }
        self.give_back();
        let next = self.hub.wait_for(|schedule| Some(schedule.lease()).filter(|next| *next != Next::Wait)).await;
        let Next::Work(number, lease) = next else { return None };
        self.held = Some(number);
        Some(lease)
    }

    fn give_back(&mut self) {
        if let Some(number) = self.held.take() {
            self.hub.schedule().give_back(number);
            self.hub.changed.notify_waiters();
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.give_back();
    }
}
