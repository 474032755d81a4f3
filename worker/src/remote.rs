//! A worker process: finds the coordinator through the access file, and works for it over gRPC.

mod link;

use std::{
    io,
    path::{Path, PathBuf},
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use proto::{
    access::{Access, Ticket},
    wire,
};
use rayon::ThreadPool;
use tonic::Code;
use tracing::{info, warn};

pub use self::link::Link;
use crate::{
    hardware::Hardware,
    pool::Threads,
    pull::{self, Coordinator},
};

const POLL: Duration = Duration::from_millis(100);
/// How long a file that says "finished", or keys that are refused, may be left over from an earlier job that is
/// being replaced.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    AccessFile { path: PathBuf, source: io::Error },
    #[error(
        "{} does not give access to {detail}; use the access file that this job's coordinator wrote",
        path.display()
    )]
    Denied { path: PathBuf, detail: String },
    #[error("{0}")]
    Version(String),
    #[error("gave up after waiting {seconds} s for a coordinator: {detail}")]
    GaveUp { seconds: u64, detail: String },
    #[error("stopped by a signal; this worker's shards go to others")]
    Stopped,
    #[error(transparent)]
    Work(pull::Error),
}

/// Why an attempt to join came to nothing.
enum Miss {
    Absent(String),
    Denied(String),
    Version(String),
}

pub struct Worker<'a> {
    pub access: &'a Path,
    pub host: &'a str,
    /// How long to wait whenever there is no coordinator.
    pub patience: Duration,
    pub hardware: Hardware,
    pub pool: Arc<ThreadPool>,
    /// The bytes that scanning may take.
    pub room: usize,
}

impl Worker<'_> {
    /// Works until the run is done, or `stop` is.
    pub async fn work(&self, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let mut stop = pin!(stop);
        let mut saw_job = false;
        loop {
            let link = tokio::select! {
                link = self.find(saw_job) => link?,
                () = &mut stop => return Err(Error::Stopped),
            };
            let Some(link) = link else {
                info!(event = "worker_done", "the job is already finished");
                return Ok(());
            };
            saw_job = true;
            let threads = self.pool.current_num_threads();
            info!(event = "joined", threads, "joined a job, with {}", self.hardware.describe(threads));
            // The work outlives the farewell, so that the coordinator does not first see its streams break.
            let pool = Threads::Pool(self.pool.clone());
            let mut work = pin!(pull::work(link.clone(), self.hardware.clone(), pool, self.room));
            let outcome = tokio::select! {
                outcome = &mut work => outcome,
                () = &mut stop => {
                    link.leave().await;
                    return Err(Error::Stopped);
                }
            };
            match outcome {
                Ok(shards) => {
                    info!(event = "worker_done", shards, "the job is done; this worker scanned {shards} shards");
                    return Ok(());
                }
                Err(lost @ pull::Error::Lost(_)) => warn!(event = "coordinator_lost", "{lost}"),
                Err(error) => return Err(Error::Work(error)),
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// Reads the access file until it leads to a coordinator. `None` means that the job is finished.
    async fn find(&self, saw_job: bool) -> Result<Option<Link>, Error> {
        let path = self.access;
        let grace = GRACE.min(self.patience);
        let started = Instant::now();
        let mut denied_since = None;
        let mut last_logged = String::new();
        loop {
            let miss = match Access::read(path).map_err(|source| Error::AccessFile { path: path.into(), source })? {
                None => Miss::Absent(format!("{} does not exist", path.display())),
                Some(Access::Finished) if saw_job || started.elapsed() >= grace => return Ok(None),
                Some(Access::Finished) => Miss::Absent(format!("{} is from a finished job", path.display())),
                Some(Access::Running(ticket)) => match self.join(&ticket).await {
                    Ok(link) => return Ok(Some(link)),
                    Err(miss) => miss,
                },
            };
            match miss {
                Miss::Version(detail) => return Err(Error::Version(detail)),
                // A coordinator that is dying breaks connections too, and its successor writes new keys.
                Miss::Denied(detail) if !saw_job => {
                    // A clock that is behind takes longer to catch up.
                    let is_by_clock = detail.contains(link::NOT_ACCEPTED);
                    let limit = if is_by_clock { self.patience } else { grace };
                    if denied_since.get_or_insert_with(Instant::now).elapsed() >= limit {
                        return Err(Error::Denied { path: path.into(), detail });
                    } else if is_by_clock && detail != last_logged {
                        info!(event = "waiting", "waiting for {detail}");
                        last_logged = detail;
                    }
                }
                Miss::Absent(detail) | Miss::Denied(detail) => {
                    if started.elapsed() >= self.patience {
                        return Err(Error::GaveUp { seconds: self.patience.as_secs(), detail });
                    } else if detail != last_logged {
                        info!(event = "waiting", "waiting for a coordinator: {detail}");
                    }
                    denied_since = None;
                    last_logged = detail;
                }
            }
            // A worker that has waited long asks less often.
            tokio::time::sleep((started.elapsed() / 20).clamp(POLL, 10 * POLL)).await;
        }
    }

    /// Tries each address in turn.
    async fn join(&self, ticket: &Ticket) -> Result<Link, Miss> {
        let threads = self.pool.current_num_threads() as u32;
        let hello = wire::Hello { version: proto::VERSION.into(), host: self.host.into(), threads };
        let mut denied = None;
        let mut failures = Vec::new();
        for address in &ticket.addresses {
            let status = match Link::open(ticket, address, hello.clone()).await {
                Ok(link) => return Ok(link),
                Err(status) => status,
            };
            match status.code() {
                Code::FailedPrecondition => return Err(Miss::Version(status.message().into())),
                Code::Unauthenticated => denied = Some(format!("the coordinator at {address} ({})", status.message())),
                _ => failures.push(format!("{address}: {}", status.message())),
            }
        }
        Err(denied.map_or_else(|| Miss::Absent(failures.join("; ")), Miss::Denied))
    }
}
