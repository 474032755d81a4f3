//! The worker's loop: each thread takes shards, gets the chunks that it lacks, scans, and hands in the results.

use std::{
    collections::HashMap,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use methods::job::Job;
use shared::{chunk::Chunk, partial::Partial, shard::Lease};
use stats::isa::Isa;
use tokio::{sync::Mutex, task::JoinSet};
use tracing::warn;

use crate::{
    cache::Cache,
    chunks::{CachedChunk, Chunks},
    memory::{Capacity, Needs, Shortfall},
    pool::Threads,
    scan::Scanner,
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("lost the coordinator: {0}")]
    Lost(String),
    #[error("the coordinator sent {0}")]
    Malformed(#[from] proto::Malformed),
    #[error(transparent)]
    Memory(#[from] Shortfall),
    #[error("cannot start the scanning threads: {0}")]
    Threads(#[from] std::io::Error),
    #[error("a scanning thread stopped; this is a bug in mdrscan")]
    Panicked,
}

/// Where work comes from: a coordinator in this process, or one across the network.
pub trait Coordinator: Send + Sync + 'static {
    type Channel: Channel;

    fn channel(&self) -> impl Future<Output = Result<Self::Channel, Error>> + Send;
    fn job(&self, job: u32) -> impl Future<Output = Result<Arc<Job>, Error>> + Send;
    fn chunk(&self, job: u32, number: u32) -> impl Future<Output = Result<Arc<Chunk>, Error>> + Send;
}

/// One thread's connection to the coordinator. Dropping it gives back the leases that it holds.
pub trait Channel: Send {
    /// Hands in a result for each of the last leases, and waits for more. It gets none once the run is done.
    fn next(&mut self, results: Vec<Partial>) -> impl Future<Output = Result<Vec<Lease>, Error>> + Send;
}

struct Worker<C> {
    coordinator: C,
    isa: Isa,
    threads: Threads,
    capacity: Capacity,
    /// A job is forgotten, chunks and all, once no thread is working on it.
    scanners: Mutex<HashMap<u32, Weak<Scanner>>>,
    cache: Mutex<Cache>,
    shards: AtomicU64,
}

/// Works on the given threads until the run is done, and returns the number of shards scanned. It takes at most
/// `most_bytes` of memory.
pub async fn work<C: Coordinator>(coordinator: C, isa: Isa, threads: Threads, most_bytes: usize) -> Result<u64, Error> {
    let all_threads = threads.count();
    // A run's jobs have the same samples, and so about the same needs.
    let capacity = Needs::of(&*coordinator.job(0).await?).within(most_bytes, all_threads)?;
    if capacity.threads < all_threads {
        warn!("--memory has room for only {} of the {all_threads} threads", capacity.threads);
    }
    let worker = Arc::new(Worker {
        coordinator,
        isa,
        threads: threads.at_most(capacity.threads)?,
        capacity,
        scanners: Mutex::default(),
        cache: Mutex::default(),
        shards: AtomicU64::default(),
    });
    let mut threads: JoinSet<_> = (0..capacity.threads).map(|_| worker.clone().pull()).collect();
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
        let job = self.coordinator.job(number).await?;
        let isa = self.isa;
        let scanner = Arc::new(self.threads.compute(move || Scanner::new(isa, job)).await.ok_or(Error::Panicked)?);
        scanners.insert(number, Arc::downgrade(&scanner));
        Ok(scanner)
    }

    async fn scan(&self, scanner: &Arc<Scanner>, mut lease: Lease) -> Result<Partial, Error> {
        let job = lease.id.job;
        let mut result = scanner.job().empty_result();
        for shard in lease.shard.pieces(&scanner.job().space, self.capacity.chunks / self.capacity.threads) {
            let entries = self.cache.lock().await.take(job, scanner.job().chunks_of(&shard), self.capacity.chunks);
            let mut chunks = Chunks::default();
            for (number, entry) in &entries {
                let fetch = async || self.coordinator.chunk(job, *number).await.map(CachedChunk::new).map(Arc::new);
                chunks.0.insert(*number, entry.get_or_try_init(fetch).await?.clone());
            }
            let piece = Lease { shard, ..lease.clone() };
            let scanner = scanner.clone();
            result.merge(self.threads.compute(move || scanner.work(piece, &chunks)).await.ok_or(Error::Panicked)?);
            lease.cutoffs.raise_by(&result);
        }
        Ok(result)
    }

    async fn pull(self: Arc<Self>) -> Result<(), Error> {
        let mut channel = self.coordinator.channel().await?;
        let mut leases = channel.next(Vec::new()).await?;
        // Holding the last scanner keeps its job's chunks from being forgotten between shards.
        let mut last_scanner = None;
        while !leases.is_empty() {
            let mut results = Vec::new();
            for index in 0..leases.len() {
                let lease = leases[index].clone();
                let scanner = last_scanner.insert(self.scanner(lease.id.job).await?);
                let result = self.scan(scanner, lease.clone()).await?;
                for later in &mut leases[index + 1..] {
                    if later.id.job == lease.id.job && later.id.widening() == lease.id.widening() {
                        later.cutoffs.raise_by(&result);
                    }
                }
                results.push(result);
                self.shards.fetch_add(1, Relaxed);
            }
            leases = channel.next(results).await?;
        }
        Ok(())
    }
}
