//! The gRPC calls that workers make.

use std::{pin::Pin, sync::Arc};

use proto::wire;
use tokio::sync::{Semaphore, mpsc};
use tokio_stream::{Stream, wrappers::ReceiverStream};
use tonic::{Request, Response, Status, Streaming};
use tracing::{info, warn};

use crate::{
    dispatcher::{Channel, Dispatcher, Reach},
    schedule::WorkerId,
};

const PIECE_BYTES: usize = 1 << 20;

type Assignments = mpsc::Sender<Result<wire::Assignment, Status>>;

pub struct Service {
    has_sequel: bool,
    dispatcher: Arc<Dispatcher>,
    /// There is a permit for each chunk that may be on its way to a worker.
    chunk_permits: Arc<Semaphore>,
    job_permits: Arc<Semaphore>,
}

/// Each job that is on its way to a worker is a copy of the covariates, so workers that join together take turns.
const JOBS_AT_A_TIME: usize = 4;

type Pieces = Pin<Box<dyn Stream<Item = Result<wire::Piece, Status>> + Send>>;

/// The `permit` is held until the last piece has gone.
fn in_pieces(bytes: Vec<u8>, permit: impl Send + 'static) -> Response<Pieces> {
    let piece = move |start: usize| {
        let _held = &permit;
        let end = bytes.len().min(start + PIECE_BYTES);
        (start < end).then(|| Ok(wire::Piece { bytes: bytes[start..end].to_vec() }))
    };
    Response::new(Box::pin(tokio_stream::iter((0..).step_by(PIECE_BYTES).map_while(piece))))
}

fn unknown_worker() -> Status {
    Status::not_found("it has given this worker up, or has restarted")
}

impl Service {
    pub fn new(dispatcher: Arc<Dispatcher>, chunks_at_a_time: usize, has_sequel: bool) -> Self {
        Self {
            has_sequel,
            dispatcher,
            chunk_permits: Arc::new(Semaphore::new(chunks_at_a_time)),
            job_permits: Arc::new(Semaphore::new(JOBS_AT_A_TIME)),
        }
    }

    fn worker<T>(&self, request: &Request<T>) -> Result<WorkerId, Status> {
        let number = request.metadata().get(proto::WORKER_HEADER).and_then(|number| number.to_str().ok()?.parse().ok());
        number.filter(|&worker| self.dispatcher.knows(worker)).ok_or_else(unknown_worker)
    }
}

#[tonic::async_trait]
impl wire::coordinator_server::Coordinator for Service {
    type GetAnalysisStream = Pieces;
    type GetChunkStream = Pieces;
    type WorkStream = ReceiverStream<Result<wire::Assignment, Status>>;

    async fn get_job(&self, request: Request<wire::Hello>) -> Result<Response<wire::Welcome>, Status> {
        let peer = request.remote_addr().map_or("an unknown address".into(), |address| address.to_string());
        let wire::Hello { version, host, threads } = request.into_inner();
        let worker = format!("{host} ({peer})");
        if version != proto::VERSION {
            let problem = format!(
                "the worker on {host} is mdrscan {version}, and the coordinator is {}; use one version",
                proto::VERSION
            );
            warn!(event = "worker_refused", worker, "{problem}");
            return Err(Status::failed_precondition(problem));
        }
        info!(event = "worker_joined", worker, threads, "a worker joined from {worker}, with {threads} threads");
        Ok(Response::new(wire::Welcome {
            worker: self.dispatcher.join(worker),
            jobs: self.dispatcher.shardings().len() as u32,
        }))
    }

    async fn get_analysis(&self, request: Request<wire::AnalysisRequest>) -> Result<Response<Pieces>, Status> {
        self.worker(&request)?;
        let permit = self.job_permits.clone().acquire_owned().await;
        let job =
            self.dispatcher.job(request.get_ref().job).ok_or_else(|| Status::not_found("the run has no such job"))?;
        Ok(in_pieces(proto::job::to_bytes(job), permit))
    }

    async fn get_chunk(&self, request: Request<wire::ChunkRequest>) -> Result<Response<Pieces>, Status> {
        self.worker(&request)?;
        let wire::ChunkRequest { job, number } = *request.get_ref();
        let permit = self.chunk_permits.clone().acquire_owned().await;
        let chunk = self.dispatcher.chunk(job, number).ok_or_else(|| Status::not_found("the job has no such chunk"))?;
        let stream = proto::arrow::encode(&chunk).map_err(|error| Status::internal(error.to_string()))?;
        Ok(in_pieces(stream, permit))
    }

    async fn work(&self, request: Request<Streaming<wire::Results>>) -> Result<Response<Self::WorkStream>, Status> {
        let dispatcher = self.dispatcher.clone();
        let has_sequel = self.has_sequel;
        let (assignments, stream) = mpsc::channel(2);
        let mut channel = dispatcher.channel(self.worker(&request)?, Reach::Remote).ok_or_else(unknown_worker)?;
        tokio::spawn(async move {
            // A thread that is still on a spare copy of a shard hears of the end when it next asks.
            let outcome = tokio::select! {
                biased;
                is_complete = dispatcher.ended() => Ok(is_complete),
                () = assignments.closed() => Err(silent_worker()),
                status = serve(&dispatcher, &mut channel, request.into_inner(), &assignments) => Err(status),
            };
            let last = match outcome {
                Ok(true) if has_sequel => Err(Status::unavailable("it is going on to the next trait")),
                Ok(true) => Ok(wire::Assignment::default()),
                Ok(false) => Err(Status::aborted("the run has failed")),
                Err(status) => {
                    channel.lose(status.message());
                    Err(status)
                }
            };
            assignments.send(last).await.ok();
        });
        Ok(Response::new(ReceiverStream::new(stream)))
    }

    async fn leave(&self, request: Request<wire::Nothing>) -> Result<Response<wire::Nothing>, Status> {
        self.dispatcher.leave(self.worker(&request)?);
        Ok(Response::new(wire::Nothing {}))
    }
}

fn silent_worker() -> Status {
    Status::unavailable("it disconnected, or missed its heartbeats")
}

/// Trades leases for results. It returns only if the worker's thread is lost.
async fn serve(
    dispatcher: &Dispatcher,
    channel: &mut Channel,
    mut results: Streaming<wire::Results>,
    assignments: &Assignments,
) -> Status {
    let mut partials = Vec::new();
    loop {
        let leases = channel.exchange(partials).await;
        if leases.is_empty() {
            return std::future::pending().await;
        }
        let shardings: Vec<_> = leases.iter().map(|lease| &dispatcher.shardings()[lease.id.job as usize]).collect();
        let leases = leases.into_iter().map(proto::work::encode_lease).collect();
        assignments.send(Ok(wire::Assignment { leases })).await.ok();
        let Ok(Some(message)) = results.message().await else { return silent_worker() };
        partials = match proto::work::decode_results(message, &shardings) {
            Ok(partials) => partials,
            Err(error) => return Status::invalid_argument(format!("it sent {error}")),
        };
    }
}
