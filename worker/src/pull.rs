//! The worker's loop: each thread takes a shard, gets the chunks it lacks, scans, and hands in the result.

use std::{
    collections::HashMap,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use rayon::ThreadPool;
use shared::{chunk::Chunk, isa::Isa, job::Job, partial::Partial, regression::PerfectFit, shard::Lease};
use tokio::{
    sync::{Mutex, OnceCell, oneshot},
    task::JoinSet,
};

use crate::scan::{Chunks, Held, Scanner};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("lost the coordinator: {0}")]
    Lost(String),
    #[error("the coordinator sent {0}")]
    Malformed(#[from] proto::Malformed),
    #[error(transparent)]
    Analysis(#[from] PerfectFit),
    #[error("a scanning thread stopped; this is a bug in mdrscan")]
    Panicked,
}

/// Where work comes from: a coordinator in this process, or one across the network.
pub trait Coordinator: Send + Sync + 'static {
    type Seat: Seat;

    fn seat(&self) -> impl Future<Output = Result<Self::Seat, Error>> + Send;
    fn job(&self, job: u32) -> impl Future<Output = Result<Arc<Job>, Error>> + Send;
    fn chunk(&self, job: u32, number: u32) -> impl Future<Output = Result<Arc<Chunk>, Error>> + Send;
}

/// One thread's place at the coordinator. It holds one lease at a time, and dropping it gives that back.
pub trait Seat: Send {
    /// Hands in the last lease's result, if there was one, and waits for the next. `None` means the run is done.
    fn next(&mut self, result: Option<Partial>) -> impl Future<Output = Result<Option<Lease>, Error>> + Send;
}

struct Worker<C> {
    coordinator: C,
    isa: Isa,
    pool: Arc<ThreadPool>,
    /// A job is forgotten, chunks and all, once no thread is working on it.
    benches: Mutex<HashMap<u32, Weak<Bench>>>,
    shards: AtomicU64,
}

/// What the threads that work on one job share.
struct Bench {
    scanner: Scanner,
    /// Each chunk is fetched at most once.
    cache: Vec<OnceCell<Arc<Held>>>,
}

/// Works on the pool's threads until the run is done, and returns the number of shards scanned.
pub async fn work<C: Coordinator>(coordinator: C, isa: Isa, pool: Arc<ThreadPool>) -> Result<u64, Error> {
    let worker = Arc::new(Worker { coordinator, isa, pool, benches: Mutex::default(), shards: AtomicU64::new(0) });
    let mut threads: JoinSet<_> = (0..worker.pool.current_num_threads()).map(|_| worker.clone().pull()).collect();
    // Once one thread hears that the run is done, whatever the others are scanning is a spare copy.
    threads.join_next().await.and_then(Result::ok).ok_or(Error::Panicked)??;
    Ok(worker.shards.load(Relaxed))
}

impl<C: Coordinator> Worker<C> {
    async fn bench(&self, number: u32) -> Result<Arc<Bench>, Error> {
        let mut benches = self.benches.lock().await;
        if let Some(bench) = benches.get(&number).and_then(Weak::upgrade) {
            return Ok(bench);
        }
        let (job, isa) = (self.coordinator.job(number).await?, self.isa);
        let cache = (0..job.panel_chunks().end).map(|_| OnceCell::new()).collect();
        let bench = Arc::new(Bench { scanner: on_pool(&self.pool, move || Scanner::new(isa, job)).await??, cache });
        benches.insert(number, Arc::downgrade(&bench));
        Ok(bench)
    }

    async fn pull(self: Arc<Self>) -> Result<(), Error> {
        let (mut seat, mut result, mut last) = (self.coordinator.seat().await?, None, None);
        while let Some(lease) = seat.next(result.take()).await? {
            let (job, mut chunks) = (lease.id.job, Chunks::new());
            let bench = last.insert(self.bench(job).await?).clone();
            for number in lease.shard.chunks(bench.scanner.job()) {
                let fetch = async || self.coordinator.chunk(job, number).await.map(|chunk| Arc::new(Held::new(chunk)));
                chunks.insert(number, bench.cache[number as usize].get_or_try_init(fetch).await?.clone());
            }
            result = Some(on_pool(&self.pool, move || bench.scanner.work(lease, &chunks)).await?);
            self.shards.fetch_add(1, Relaxed);
        }
        Ok(())
    }
}

/// Runs a computation on the pool, leaving the network's thread free.
pub async fn on_pool<T: Send + 'static>(
    pool: &ThreadPool,
    compute: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    let (sender, receiver) = oneshot::channel();
    // Nobody waits for the value once the coordinator is lost.
    pool.spawn(move || drop(sender.send(compute())));
    receiver.await.map_err(|_| Error::Panicked)
}
