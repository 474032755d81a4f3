//! The worker's loop: each thread takes shards, gets the chunks that it lacks, scans, and hands in the results.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use methods::job::Job;
use shared::{chunk::Chunk, partial::Partial, shard::Lease};
use tokio::{sync::Mutex, task::JoinSet};
use tracing::warn;

use crate::{
    cache::Cache,
    chunks::{CachedChunk, Chunks},
    hardware::Hardware,
    memory::{Capacity, Needs, Shortfall},
    pool::Threads,
    scan::Scanner,
};

/// About the most chunks that a tile of pairs reads. With room for fewer, it would be scanned in pieces.
const CHUNKS_OF_TILE: usize = 32;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("lost the coordinator: {0}")]
    Lost(String),
    #[error("the coordinator sent {0}")]
    Malformed(#[from] proto::Malformed),
    #[error(transparent)]
    Memory(#[from] Shortfall),
    #[error(transparent)]
    Gpu(#[from] gpu::Error),
    #[error("cannot start the scanning threads: {0}")]
    Threads(#[from] std::io::Error),
    #[error("a scanning thread stopped; this is a bug in mdrscan")]
    Panicked,
}

/// Where work comes from: a coordinator in this process, or one across the network.
pub trait Coordinator: Send + Sync + 'static {
    type Channel: Channel;
    /// Whether each exchange waits for a network.
    const IS_REMOTE: bool = false;

    fn channel(&self) -> impl Future<Output = Result<Self::Channel, Error>> + Send;
    fn job(&self, job: u32) -> impl Future<Output = Result<Arc<Job>, Error>> + Send;
    fn chunk(&self, job: u32, number: u32) -> impl Future<Output = Result<Arc<Chunk>, Error>> + Send;

    /// Says that this worker is stopping, and that its shards are not to blame.
    fn leave(&self) -> impl Future<Output = ()> + Send {
        async {}
    }
}

/// A connection to the coordinator, which keeps one thread busy. Dropping it gives back the leases that it holds.
pub trait Channel: Send {
    /// Hands in a result for each of the last leases, and waits for more. It gets none once the run is done.
    fn next(&mut self, results: Vec<Partial>) -> impl Future<Output = Result<Vec<Lease>, Error>> + Send;
}

struct Worker<C> {
    coordinator: C,
    hardware: Hardware,
    threads: Threads,
    /// The chunks that are kept, and the most of them that one channel may read at a time.
    cached_chunks: usize,
    chunks_per_channel: usize,
    /// A job is forgotten, chunks and all, once no thread is working on it.
    scanners: Mutex<HashMap<u32, Weak<Scanner>>>,
    cache: Mutex<Cache>,
    shards: AtomicU64,
}

/// Works on the given threads until the run is done, and returns the number of shards scanned. It takes at most
/// `most_bytes` of memory.
pub async fn work<C: Coordinator>(
    coordinator: C,
    hardware: Hardware,
    threads: Threads,
    most_bytes: usize,
) -> Result<u64, Error> {
    // A run's jobs have the same samples, and so about the same needs.
    let job = coordinator.job(0).await?;
    let capacity = capacity_for(&job, &hardware, threads.count(), most_bytes);
    let capacity = leave_if_unable(&coordinator, capacity).await?;
    let threads = threads.at_most(capacity.threads)?;
    let first = new_scanner(&threads, &hardware, job).await?;
    let on_gpu = first.clone();
    let most_chunks = threads.compute(move || Ok(on_gpu.most_chunks_on_gpu()?)).await.ok_or(Error::Panicked)?;
    let capacity = capacity.with_chunks_at_most(leave_if_unable(&coordinator, most_chunks).await?);
    // With one more channel than threads, a thread has a shard to scan while its own channel waits for the network.
    let has_spare = C::IS_REMOTE && capacity.chunks / (capacity.threads + 1) >= CHUNKS_OF_TILE;
    let channels = capacity.threads + usize::from(has_spare);
    let worker = Arc::new(Worker {
        coordinator,
        hardware,
        threads: threads.at_most(capacity.threads)?,
        cached_chunks: capacity.chunks,
        chunks_per_channel: capacity.chunks / channels,
        scanners: Mutex::new(HashMap::from([(0, Arc::downgrade(&first))])),
        cache: Mutex::default(),
        shards: AtomicU64::default(),
    });
    let mut pulls: JoinSet<_> = (0..channels).map(|_| worker.clone().pull(first.clone())).collect();
    drop(first);
    // Once one channel hears that the run is done, whatever the others are scanning is a spare copy.
    pulls.join_next().await.and_then(Result::ok).ok_or(Error::Panicked)??;
    Ok(worker.shards.load(Relaxed))
}

/// The threads and the chunks that the host's memory has room for.
fn capacity_for(job: &Job, hardware: &Hardware, threads: usize, most_bytes: usize) -> Result<Capacity, Error> {
    hardware.check(job)?;
    let capacity = Needs::of(job).within(most_bytes, threads)?;
    if capacity.threads < threads {
        warn!("--memory has room for only {} of the {threads} threads", capacity.threads);
    }
    Ok(capacity)
}

async fn new_scanner(threads: &Threads, hardware: &Hardware, job: Arc<Job>) -> Result<Arc<Scanner>, Error> {
    let hardware = hardware.clone();
    threads.compute(move || Arc::new(Scanner::new(hardware, job))).await.ok_or(Error::Panicked)
}

/// Where this worker's own memory or GPU is at fault, the coordinator must hear so before it sees a channel break.
async fn leave_if_unable<T>(coordinator: &impl Coordinator, outcome: Result<T, Error>) -> Result<T, Error> {
    if matches!(outcome, Err(Error::Memory(_) | Error::Gpu(_))) {
        coordinator.leave().await;
    }
    outcome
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
        let scanner = new_scanner(&self.threads, &self.hardware, job).await?;
        scanners.insert(number, Arc::downgrade(&scanner));
        Ok(scanner)
    }

    /// Fetches together those of a shard's chunks that are not in the cache.
    async fn chunks(self: &Arc<Self>, job: u32, numbers: BTreeSet<u32>) -> Result<Chunks, Error> {
        let mut chunks = Chunks::default();
        let mut fetches = JoinSet::new();
        for (number, entry) in self.cache.lock().await.take(job, numbers, self.cached_chunks) {
            if let Some(chunk) = entry.get() {
                chunks.0.insert(number, chunk.clone());
                continue;
            }
            let worker = self.clone();
            fetches.spawn(async move {
                let fetch = async || worker.coordinator.chunk(job, number).await.map(CachedChunk::new).map(Arc::new);
                Ok::<_, Error>((number, entry.get_or_try_init(fetch).await?.clone()))
            });
        }
        while let Some(fetched) = fetches.join_next().await {
            chunks.0.extend([fetched.map_err(|_| Error::Panicked)??]);
        }
        Ok(chunks)
    }

    /// Starts to fetch the chunks of all of a job's leases, if they fit this channel's share of the cache, so that no
    /// later shard waits for the network. A fetch that fails is made again by the shard that needs it.
    fn fetch_ahead(self: &Arc<Self>, job: &Job, leases: &[Lease], fetches: &mut JoinSet<()>) {
        let number = leases[0].id.job;
        let own = leases.iter().filter(|lease| lease.id.job == number);
        let chunks: BTreeSet<u32> = own.flat_map(|lease| job.chunks_of(&lease.shard)).collect();
        if chunks.len() <= self.chunks_per_channel {
            let worker = self.clone();
            fetches.spawn(async move { drop(worker.chunks(number, chunks).await) });
        }
    }

    /// Scans a shard in pieces that fit the memory. It is one job's, or also that of a list that the job counts for.
    async fn scan(self: &Arc<Self>, scanners: &[Arc<Scanner>], leases: &[Lease]) -> Result<Vec<Partial>, Error> {
        let job = scanners[0].job();
        let mut leases = leases.to_vec();
        let mut results: Vec<Partial> = scanners.iter().map(|scanner| scanner.job().empty_result()).collect();
        for shard in leases[0].shard.pieces(&job.space, self.chunks_per_channel) {
            let chunks = self.chunks(leases[0].id.job, job.chunks_of(&shard)).await?;
            let piece = Lease { shard, ..leases[0].clone() };
            let scanner = scanners[0].clone();
            let list = scanners.get(1).cloned().zip(leases.get(1).cloned());
            let work = move || match list {
                None => scanner.work(piece, &chunks).map(|found| vec![found]),
                Some((list, list_lease)) => scanner.work_with_list(&piece, &list, &list_lease, &chunks).map(Vec::from),
            };
            for (index, found) in self.threads.compute(work).await.ok_or(Error::Panicked)??.into_iter().enumerate() {
                results[index].merge(found);
                leases[index].cutoffs.raise_by(&results[index]);
            }
        }
        Ok(results)
    }

    /// The scanner of the first lease and, if one count can serve the second too, of that.
    async fn scanners_for(&self, leases: &[Lease]) -> Result<Vec<Arc<Scanner>>, Error> {
        let first = self.scanner(leases[0].id.job).await?;
        let [own, of_list, ..] = leases else { return Ok(vec![first]) };
        if !of_list.goes_with(own) {
            return Ok(vec![first]);
        }
        let both = [first, self.scanner(of_list.id.job).await?];
        let allowances = own.allowances;
        let sort_out =
            move || if both[0].counts_for(allowances, &both[1]) { both.to_vec() } else { both[..1].to_vec() };
        self.threads.compute(sort_out).await.ok_or(Error::Panicked)
    }

    async fn pull(self: Arc<Self>, first: Arc<Scanner>) -> Result<(), Error> {
        let mut channel = self.coordinator.channel().await?;
        let mut leases = channel.next(Vec::new()).await?;
        // Holding the last two shards' scanners keeps their chunks from being forgotten, even where a job and its list
        // take turns.
        let mut recent = [Vec::new(), vec![first]];
        while !leases.is_empty() {
            let mut results = Vec::new();
            let mut fetches = JoinSet::new();
            while results.len() < leases.len() {
                let left = &mut leases[results.len()..];
                recent[1] = self.scanners_for(left).await?;
                recent.swap(0, 1);
                let scanners = &recent[0];
                if results.is_empty() && left.len() > scanners.len() {
                    self.fetch_ahead(scanners[0].job(), left, &mut fetches);
                }
                let (scanned, later) = left.split_at_mut(scanners.len());
                let found = self.scan(scanners, scanned).await;
                for (lease, result) in scanned.iter().zip(leave_if_unable(&self.coordinator, found).await?) {
                    raise_cutoffs(later, lease, &result);
                    results.push(result);
                    self.shards.fetch_add(1, Relaxed);
                }
            }
            leases = channel.next(results).await?;
        }
        Ok(())
    }
}

/// Gives the later leases of the same pass what a result rules out.
fn raise_cutoffs(later: &mut [Lease], scanned: &Lease, result: &Partial) {
    for lease in later {
        if lease.id.job == scanned.id.job && lease.id.widening() == scanned.id.widening() {
            lease.cutoffs.raise_by(result);
        }
    }
}
