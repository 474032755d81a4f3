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
    sync::{Mutex, oneshot},
    task::JoinSet,
};
use tracing::warn;

use crate::{
    allowance::{Allowance, Needs, Shortfall},
    cache::Cache,
    scan::{Chunks, Held, Scanner},
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("lost the coordinator: {0}")]
    Lost(String),
    #[error("the coordinator sent {0}")]
    Malformed(#[from] proto::Malformed),
    #[error(transparent)]
    Analysis(#[from] PerfectFit),
    #[error(transparent)]
    Memory(#[from] Shortfall),
    #[error("cannot start the scanning threads: {0}")]
    Threads(#[from] std::io::Error),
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
    allowance: Allowance,
    /// A job is forgotten, chunks and all, once no thread is working on it.
    scanners: Mutex<HashMap<u32, Weak<Scanner>>>,
    cache: Mutex<Cache>,
    shards: AtomicU64,
}

/// Works on the pool's threads until the run is done, and returns the number of shards scanned. It takes at most `room`
/// bytes.
pub async fn work<C: Coordinator>(coordinator: C, isa: Isa, pool: Arc<ThreadPool>, room: usize) -> Result<u64, Error> {
    // A run's jobs have the same samples, and so about the same needs.
    let (needs, all) = (Needs::of(&*coordinator.job(0).await?), pool.current_num_threads());
    let allowance = needs.within(room, all)?;
    if allowance.threads < all {
        warn!("--memory has room for only {} of the {all} threads", allowance.threads);
    }
    let (pool, (scanners, cache, shards)) = (crate::pool::at_most(&pool, allowance.threads)?, Default::default());
    let worker = Arc::new(Worker { coordinator, isa, pool, allowance, scanners, cache, shards });
    let mut threads: JoinSet<_> = (0..allowance.threads).map(|_| worker.clone().pull()).collect();
    // Once one thread hears that the run is done, whatever the others are scanning is a spare copy.
    threads.join_next().await.and_then(Result::ok).ok_or(Error::Panicked)??;
    Ok(worker.shards.load(Relaxed))
}

impl<C: Coordinator> Worker<C> {
    async fn scanner(&self, number: u32) -> Result<Arc<Scanner>, Error> {
        let mut scanners = self.scanners.lock().await;
        if let Some(scanner) = scanners.get(&number).and_then(Weak::upgrade) {
            return Ok(scanner);
        }
        scanners.retain(|_, scanner| scanner.strong_count() > 0);
        self.cache.lock().await.keep_jobs(|job| scanners.contains_key(&job));
        let (job, isa) = (self.coordinator.job(number).await?, self.isa);
        let scanner = Arc::new(on_pool(&self.pool, move || Scanner::new(isa, job)).await??);
        scanners.insert(number, Arc::downgrade(&scanner));
        Ok(scanner)
    }

    async fn scan(&self, scanner: &Arc<Scanner>, Lease { id, shard, cutoffs }: Lease) -> Result<Partial, Error> {
        let (allowance, mut result) = (self.allowance, None::<Partial>);
        for shard in shard.pieces(scanner.job(), allowance.chunks / allowance.threads) {
            let slots = self.cache.lock().await.take(id.job, shard.chunks(scanner.job()), allowance.chunks);
            let mut chunks = Chunks::new();
            for (number, slot) in &slots {
                let fetch = async || self.coordinator.chunk(id.job, *number).await.map(|own| Arc::new(Held::new(own)));
                chunks.insert(*number, slot.get_or_try_init(fetch).await?.clone());
            }
            let (scanner, lease) = (scanner.clone(), Lease { id, shard, cutoffs: cutoffs.clone() });
            let piece = on_pool(&self.pool, move || scanner.work(lease, &chunks)).await?;
            match &mut result {
                Some(result) => drop(result.merge(piece)),
                None => result = Some(piece),
            }
        }
        Ok(result.expect("a shard has a piece"))
    }

    async fn pull(self: Arc<Self>) -> Result<(), Error> {
        let (mut seat, mut result, mut last) = (self.coordinator.seat().await?, None, None);
        while let Some(lease) = seat.next(result.take()).await? {
            let scanner = last.insert(self.scanner(lease.id.job).await?);
            result = Some(self.scan(scanner, lease).await?);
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
