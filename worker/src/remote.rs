//! A worker process: finds the coordinator through the access file, and works for it over gRPC.

use std::{
    error::Error as _,
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use proto::{
    access::{Access, Ticket},
    wire::{self, coordinator_client::CoordinatorClient},
};
use rayon::ThreadPool;
use shared::{chunk::Chunk, isa::Isa, job::Job, partial::Partial, shard::Lease};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Code, Status, Streaming, transport::Channel};
use tracing::{info, warn};

use crate::pull::{self, Coordinator, Seat};

const POLL: Duration = Duration::from_millis(100);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a file that says "finished", or keys that are refused, may be left over from an earlier job that is
/// being replaced.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    AccessFile { path: PathBuf, source: io::Error },
    #[error("{} does not give access to {detail}; use the access file that this job's coordinator wrote", path.display())]
    Denied { path: PathBuf, detail: String },
    #[error("{0}")]
    Version(String),
    #[error("gave up after waiting {seconds} s for a coordinator: {detail}")]
    GaveUp { seconds: u64, detail: String },
    #[error(transparent)]
    Work(pull::Error),
}

/// Why an attempt to join came to nothing.
enum Miss {
    Absent(String),
    Denied(String),
    Version(String),
}

/// Works until the job is done. Waits for up to `patience` whenever there is no coordinator.
pub async fn work(path: &Path, host: &str, patience: Duration, isa: Isa, pool: Arc<ThreadPool>) -> Result<(), Error> {
    let request = wire::JobRequest {
        version: proto::VERSION.into(),
        host: host.into(),
        threads: pool.current_num_threads() as u32,
    };
    let (started, mut waiting_since, mut denied_since, mut said) =
        (Instant::now(), Instant::now(), None, String::new());
    let mut saw_job = false;
    loop {
        let miss = match Access::read(path).map_err(|source| Error::AccessFile { path: path.into(), source })? {
            None => Miss::Absent(format!("{} does not exist", path.display())),
            Some(Access::Finished) if saw_job || started.elapsed() >= GRACE.min(patience) => {
                info!("the job is already finished");
                return Ok(());
            }
            Some(Access::Finished) => Miss::Absent(format!("{} is from a finished job", path.display())),
            Some(Access::Running(ticket)) => match join(&ticket, &request).await {
                Err(miss) => miss,
                Ok((client, job)) => {
                    saw_job = true;
                    let job = Arc::new(proto::job::decode(job).map_err(|error| Error::Work(error.into()))?);
                    info!(
                        "joined a {} job on {} samples, with {} threads and {} vectors",
                        job.method.name,
                        job.samples(),
                        request.threads,
                        isa.name()
                    );
                    match pull::work(Remote { client, job: job.clone() }, job, isa, pool.clone()).await {
                        Ok(shards) => {
                            info!("the job is done; this worker scanned {shards} shards");
                            return Ok(());
                        }
                        Err(lost @ pull::Error::Lost(_)) => {
                            warn!("{lost}");
                            waiting_since = Instant::now();
                            Miss::Absent(lost.to_string())
                        }
                        Err(error) => return Err(Error::Work(error)),
                    }
                }
            },
        };
        match miss {
            Miss::Version(detail) => return Err(Error::Version(detail)),
            Miss::Denied(detail) if denied_since.get_or_insert_with(Instant::now).elapsed() >= GRACE.min(patience) => {
                return Err(Error::Denied { path: path.into(), detail });
            }
            Miss::Denied(_) => {}
            Miss::Absent(detail) if waiting_since.elapsed() >= patience => {
                return Err(Error::GaveUp { seconds: patience.as_secs(), detail });
            }
            Miss::Absent(detail) => {
                denied_since = None;
                if detail != said {
                    info!("waiting for a coordinator: {detail}");
                    said = detail;
                }
            }
        }
        // A worker that has waited long asks less often.
        tokio::time::sleep((waiting_since.elapsed() / 20).clamp(POLL, 10 * POLL)).await;
    }
}

/// Tries each address in turn.
async fn join(ticket: &Ticket, request: &wire::JobRequest) -> Result<(CoordinatorClient<Channel>, wire::Job), Miss> {
    let (mut denied, mut failures) = (None, Vec::new());
    for address in &ticket.addresses {
        let status = match ask(ticket, address, request.clone()).await {
            Ok(joined) => return Ok(joined),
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

async fn ask(
    ticket: &Ticket,
    address: &str,
    request: wire::JobRequest,
) -> Result<(CoordinatorClient<Channel>, wire::Job), Status> {
    let endpoint = Channel::from_shared(format!("https://{address}"))
        .map_err(|error| Status::unavailable(error.to_string()))?
        .tls_config(ticket.tls().timeout(CONNECT_TIMEOUT))
        .map_err(|error| Status::unauthenticated(format!("the file's keys are damaged: {}", root_cause(&error))))?
        .connect_timeout(CONNECT_TIMEOUT)
        .http2_adaptive_window(true)
        .http2_keep_alive_interval(proto::PING_INTERVAL)
        .keep_alive_timeout(proto::PING_TIMEOUT);
    let channel = endpoint.connect().await.map_err(|error| connection_failure(&error))?;
    let mut client = CoordinatorClient::new(channel).max_decoding_message_size(proto::LARGEST_MESSAGE);
    // In TLS 1.3 a client learns that its certificate was refused only when the connection then breaks.
    let refused = |status: Status| {
        if status.source().is_some() { Status::unauthenticated("it refused this worker's certificate") } else { status }
    };
    let job = client.get_job(request).await.map_err(refused)?;
    Ok((client, job.into_inner()))
}

fn causes<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    causes(error).last().map(ToString::to_string).unwrap_or_default()
}

/// rustls reports a coordinator's certificate that the file does not vouch for as invalid data.
fn connection_failure(error: &(dyn std::error::Error + 'static)) -> Status {
    let refused = causes(error)
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|io| io.kind() == io::ErrorKind::InvalidData);
    Status::new(if refused { Code::Unauthenticated } else { Code::Unavailable }, root_cause(error))
}

fn lost(status: Status) -> pull::Error {
    pull::Error::Lost(status.source().map_or_else(|| status.message().to_owned(), root_cause))
}

struct Remote {
    client: CoordinatorClient<Channel>,
    job: Arc<Job>,
}

struct RemoteSeat {
    job: Arc<Job>,
    results: mpsc::Sender<wire::Partial>,
    assignments: Streaming<wire::Assignment>,
}

impl Coordinator for Remote {
    type Seat = RemoteSeat;

    async fn seat(&self) -> Result<RemoteSeat, pull::Error> {
        let (results, stream) = mpsc::channel(1);
        let assignments = self.client.clone().work(ReceiverStream::new(stream)).await.map_err(lost)?.into_inner();
        Ok(RemoteSeat { job: self.job.clone(), results, assignments })
    }

    async fn chunk(&self, number: u32) -> Result<Arc<Chunk>, pull::Error> {
        let mut pieces = self.client.clone().get_chunk(wire::ChunkRequest { number }).await.map_err(lost)?.into_inner();
        let mut stream = Vec::new();
        while let Some(piece) = pieces.message().await.map_err(lost)? {
            stream.extend(piece.bytes);
        }
        Ok(Arc::new(proto::arrow::decode(&stream, self.job.samples())?))
    }
}

impl Seat for RemoteSeat {
    async fn next(&mut self, result: Option<Partial>) -> Result<Option<Lease>, pull::Error> {
        if let Some(result) = result {
            // If the stream has closed, reading from it says why.
            self.results.send(proto::work::encode_partial(&result)).await.ok();
        }
        let assignment = self.assignments.message().await.map_err(lost)?;
        let lease = assignment.ok_or_else(|| pull::Error::Lost("it closed the connection".into()))?.lease;
        Ok(lease.map(|lease| proto::work::decode_lease(lease, &self.job)).transpose()?)
    }
}
