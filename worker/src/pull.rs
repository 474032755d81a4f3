//! The worker's loop: each thread takes a shard, gets the chunks it lacks, scans, and hands in the result.

use std::sync::Arc;

use rayon::ThreadPool;
use shared::{chunk::Chunk, isa::Isa, job::Job, partial::Partial, regression::PerfectFit, shard::Lease};
use tokio::{
    sync::{OnceCell, oneshot},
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
    fn chunk(&self, number: u32) -> impl Future<Output = Result<Arc<Chunk>, Error>> + Send;
}

/// One thread's place at the coordinator. It holds one lease at a time, and dropping it gives that back.
pub trait Seat: Send {
    /// Hands in the last lease's result, if there was one, and waits for the next. `None` means the job is done.
    fn next(&mut self, result: Option<Partial>) -> impl Future<Output = Result<Option<Lease>, Error>> + Send;
}

struct Worker<C> {
    coordinator: C,
    pool: Arc<ThreadPool>,
    scanner: Scanner,
    /// Each chunk is fetched at most once, and then serves all threads.
    cache: Vec<OnceCell<Arc<Held>>>,
}

/// Works on the pool's threads until the job is done, and returns the number of shards scanned.
pub async fn work<C: Coordinator>(
    coordinator: C,
    job: Arc<Job>,
    isa: Isa,
    pool: Arc<ThreadPool>,
) -> Result<u64, Error> {
    let cache = (0..job.panel_chunks().end).map(|_| OnceCell::new()).collect();
    let scanner = on_pool(&pool, move || Scanner::new(isa, job)).await??;
    let worker = Arc::new(Worker { coordinator, pool, scanner, cache });
    let mut threads: JoinSet<_> = (0..worker.pool.current_num_threads()).map(|_| pull(worker.clone())).collect();
    let mut shards = 0;
    while let Some(finished) = threads.join_next().await {
        shards += finished.map_err(|_| Error::Panicked)??;
    }
    Ok(shards)
}

async fn pull<C: Coordinator>(worker: Arc<Worker<C>>) -> Result<u64, Error> {
    let (mut seat, mut result, mut shards) = (worker.coordinator.seat().await?, None, 0);
    while let Some(lease) = seat.next(result.take()).await? {
        let mut chunks = Chunks::new();
        for number in lease.shard.chunks(worker.scanner.job()) {
            let fetch = async || worker.coordinator.chunk(number).await.map(|chunk| Arc::new(Held::new(chunk)));
            chunks.insert(number, worker.cache[number as usize].get_or_try_init(fetch).await?.clone());
        }
        let shared = worker.clone();
        result = Some(on_pool(&worker.pool, move || shared.scanner.work(lease, &chunks)).await?);
        shards += 1;
    }
    Ok(shards)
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
