//! The running scan, as every scanning thread sees it, in this process or another.

mod channel;

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak, mpsc},
    time::Instant,
};

use methods::{job::Job, prepare::PreparedJob};
use shared::{
    chunk::Chunk,
    partial::Partial,
    shard::{Shard, ShardId},
    source::{ChunkSource, Unreadable},
    top::Scored,
};
use tokio::sync::{Notify, watch};
use tracing::info;

pub use self::channel::Channel;
use crate::{
    journal::{self, Writer},
    plan::Sharding,
    schedule::{Scanned, Schedule, WorkerId, Workload},
};

/// Why a scan cannot go on.
#[derive(Debug)]
pub enum Halt {
    Journal(journal::Error),
    /// Too many workers were lost while they held this shard.
    Deadly(ShardId, Shard),
    Genotypes(Unreadable),
}

#[derive(Debug)]
struct State {
    schedule: Schedule,
    /// Each worker's name.
    workers: HashMap<WorkerId, String>,
    /// Those that were told to stop, which their shards are not to blame for.
    left: HashSet<WorkerId>,
    /// The scanning threads, in all the workers.
    channels: u64,
    halt: Option<Halt>,
}

#[derive(Debug)]
pub struct Dispatcher {
    jobs: Vec<PreparedJob>,
    shardings: Vec<Sharding>,
    genotypes: Box<dyn ChunkSource>,
    started: Instant,
    state: Mutex<State>,
    journal: Option<mpsc::Sender<(ShardId, Partial, Workload)>>,
    /// Signalled when a shard is given back.
    returned: Notify,
    /// Whether the scan has ended, and if so whether it is complete.
    ended: watch::Sender<Option<bool>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub done: Workload,
    pub total: Workload,
    pub workers: usize,
    /// The best model so far, with its job.
    pub best: Option<(Scored, usize)>,
}

impl Dispatcher {
    /// `genotypes` has every variant that the schedule's remaining shards read. Without a journal, a shard is done as
    /// soon as it is merged.
    pub fn start(
        jobs: Vec<PreparedJob>,
        genotypes: Box<dyn ChunkSource>,
        schedule: Schedule,
        journal: Option<Writer>,
    ) -> Arc<Self> {
        let (sender, results) = mpsc::channel();
        let shardings = schedule.shardings();
        let state = State { schedule, workers: HashMap::new(), left: HashSet::new(), channels: 0, halt: None };
        let dispatcher = Arc::new(Self {
            jobs,
            shardings,
            genotypes,
            started: Instant::now(),
            state: Mutex::new(state),
            journal: journal.is_some().then_some(sender),
            returned: Notify::new(),
            ended: watch::Sender::new(None),
        });
        match journal {
            Some(writer) => Self::keep_journal(Arc::downgrade(&dispatcher), writer, results),
            None => dispatcher.acknowledge(Workload::default()),
        }
        dispatcher
    }

    /// Writes the results on a thread of its own, which ends when the dispatcher is dropped.
    fn keep_journal(dispatcher: Weak<Self>, writer: Writer, results: mpsc::Receiver<(ShardId, Partial, Workload)>) {
        std::thread::spawn(move || {
            let acknowledge = |synced| {
                if let Some(dispatcher) = dispatcher.upgrade() {
                    dispatcher.acknowledge(synced);
                }
            };
            if let Err(error) = writer.write(&results, acknowledge)
                && let Some(dispatcher) = dispatcher.upgrade()
            {
                dispatcher.halt(&mut dispatcher.state(), Halt::Journal(error));
            }
        });
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes that some shards are safe in the journal.
    fn acknowledge(&self, synced: Workload) {
        self.count_as_done(&mut self.state().schedule, synced);
    }

    fn count_as_done(&self, schedule: &mut Schedule, workload: Workload) {
        schedule.done += workload;
        if schedule.is_done() {
            self.ended.send_modify(|ended| _ = ended.get_or_insert(true));
        }
    }

    fn halt(&self, state: &mut State, halt: Halt) {
        state.halt.get_or_insert(halt);
        self.ended.send_modify(|ended| _ = ended.get_or_insert(false));
    }

    pub fn job(&self, job: u32) -> Option<&Arc<Job>> {
        self.jobs.get(job as usize).map(|prepared| &prepared.job)
    }

    pub fn shardings(&self) -> &[Sharding] {
        &self.shardings
    }

    /// `None` if there is no such chunk, or if it cannot be read, which halts the scan.
    pub fn chunk(&self, job: u32, number: u32) -> Option<Arc<Chunk>> {
        let chunk = self.genotypes.fetch(&self.jobs.get(job as usize)?.chunk_rows(number)?);
        chunk.map_err(|error| self.halt(&mut self.state(), Halt::Genotypes(error))).ok()
    }

    pub fn join(&self, name: String) -> WorkerId {
        let worker = rand::random();
        self.state().workers.insert(worker, name);
        worker
    }

    pub fn knows(&self, worker: WorkerId) -> bool {
        self.state().workers.contains_key(&worker)
    }

    /// Notes that a worker is stopping because it was told to.
    pub fn leave(&self, worker: WorkerId) {
        let mut state = self.state();
        if let Some(name) = state.workers.remove(&worker) {
            state.left.insert(worker);
            info!(event = "worker_left", worker = name, "the worker {name} was told to stop, and left");
        }
    }

    /// A place for one of a worker's threads. `None` unless the worker has joined and is still here.
    pub fn channel(self: &Arc<Self>, worker: WorkerId) -> Option<Channel> {
        let name = self.state().workers.get(&worker)?.clone();
        Some(Channel::new(self.clone(), worker, name))
    }

    pub fn progress(&self) -> Progress {
        let State { schedule, workers, .. } = &*self.state();
        let best =
            schedule.merged().iter().zip(0..).filter_map(|(merged, job)| Some((merged.top.iter().next()?, job))).min();
        Progress { done: schedule.done, total: schedule.total, workers: workers.len(), best }
    }

    /// Waits for the scan to end, and says whether it is complete.
    pub async fn ended(&self) -> bool {
        self.ended.subscribe().wait_for(Option::is_some).await.is_ok_and(|ended| *ended == Some(true))
    }

    /// Each job's merged result, once every shard is in the journal.
    pub async fn result(&self) -> Result<Scanned, Halt> {
        self.ended().await;
        let mut state = self.state();
        state.halt.take().map_or_else(|| Ok(state.schedule.scanned()), Err)
    }
}
