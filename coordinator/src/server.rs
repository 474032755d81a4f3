//! The gRPC service, behind mutual TLS.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use proto::{
    access::{self, Access},
    wire::{self, coordinator_server::CoordinatorServer},
};
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
    task::JoinHandle,
};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{
    Request, Response, Status, Streaming,
    transport::{self, server::TcpIncoming},
};
use tracing::{info, warn};

use crate::hub::Hub;

const PIECE_BYTES: usize = 1 << 20;
/// How long a finished job waits for its workers to hear of it.
const FAREWELL: Duration = Duration::from_secs(3);
/// A worker has a stream for each thread, and another while that thread fetches a chunk.
const STREAMS_PER_WORKER: u32 = 4096;

pub struct Server {
    directory: PathBuf,
    stop: oneshot::Sender<()>,
    task: JoinHandle<Result<(), transport::Error>>,
}

/// Where workers should try to connect. One on this host never needs the network, and one elsewhere is refused by its
/// own loopback at once.
fn addresses(bound: SocketAddr, advertised: Option<&str>) -> Vec<String> {
    let port = bound.port();
    let at = |ip: IpAddr| SocketAddr::new(ip, port).to_string();
    match advertised {
        Some(host) if let Ok(ip) = host.parse() => vec![at(ip)],
        Some(host) if host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok()) => vec![host.into()],
        Some(host) => vec![format!("{host}:{port}")],
        None if !bound.ip().is_unspecified() => vec![bound.to_string()],
        None => {
            let loopback =
                if bound.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { std::net::Ipv6Addr::LOCALHOST.into() };
            let named = format!("{}:{port}", gethostname::gethostname().to_string_lossy());
            let interfaces = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
            let routed = interfaces
                .filter(|own| !own.is_loopback() && !own.is_link_local() && (own.ip().is_ipv4() || bound.is_ipv6()));
            [at(loopback), named].into_iter().chain(routed.map(|own| at(own.ip()))).collect()
        }
    }
}

impl Server {
    /// Serves the job, and writes the access file into `directory`.
    pub fn start(hub: Arc<Hub>, listener: TcpListener, advertised: Option<&str>, directory: &Path) -> io::Result<Self> {
        let bound = listener.local_addr()?;
        let (tls, ticket) = access::issue(addresses(bound, advertised)).map_err(io::Error::other)?;
        let service = CoordinatorServer::new(Service(hub)).max_decoding_message_size(proto::LARGEST_MESSAGE);
        let router = transport::Server::builder()
            .tls_config(tls)
            .map_err(io::Error::other)?
            .http2_adaptive_window(Some(true))
            .http2_keepalive_interval(Some(proto::PING_INTERVAL))
            .http2_keepalive_timeout(Some(proto::PING_TIMEOUT))
            .max_concurrent_streams(STREAMS_PER_WORKER)
            .add_service(service);
        Access::Running(ticket).write(directory)?;
        info!(
            "listening on {bound}; start workers with: mdrscan worker --access {}",
            directory.join(access::FILE_NAME).display()
        );
        let (stop, stopped) = oneshot::channel();
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        let task =
            tokio::spawn(router.serve_with_incoming_shutdown(incoming, async { stopped.await.unwrap_or_default() }));
        Ok(Self { directory: directory.into(), stop, task })
    }

    /// Takes the keys out of the access file, so that a late worker learns that it is not needed, and closes the port.
    pub async fn finish(self) -> io::Result<()> {
        Access::Finished.write(&self.directory)?;
        drop(self.stop);
        // A worker that is frozen or cut off does not hold up the end.
        tokio::time::timeout(FAREWELL, self.task).await.ok();
        Ok(())
    }
}

struct Service(Arc<Hub>);

fn peer<T>(request: &Request<T>) -> String {
    request.remote_addr().map_or("an unknown address".into(), |address| address.to_string())
}

#[tonic::async_trait]
impl wire::coordinator_server::Coordinator for Service {
    type GetChunkStream = tokio_stream::Iter<std::vec::IntoIter<Result<wire::ChunkPiece, Status>>>;
    type WorkStream = ReceiverStream<Result<wire::Assignment, Status>>;

    async fn get_job(&self, request: Request<wire::JobRequest>) -> Result<Response<wire::Job>, Status> {
        let (peer, wire::JobRequest { version, host, threads }) = (peer(&request), request.into_inner());
        if version != proto::VERSION {
            let problem = format!(
                "the worker on {host} is mdrscan {version}, and the coordinator is {}; use one version",
                proto::VERSION
            );
            warn!("{problem}");
            return Err(Status::failed_precondition(problem));
        }
        info!("a worker joined from {host} ({peer}), with {threads} threads");
        Ok(Response::new(proto::job::encode(self.0.job())))
    }

    async fn get_chunk(&self, request: Request<wire::ChunkRequest>) -> Result<Response<Self::GetChunkStream>, Status> {
        let chunk =
            self.0.chunk(request.get_ref().number).ok_or_else(|| Status::not_found("the job has no such chunk"))?;
        let stream = proto::arrow::encode(&chunk).map_err(|error| Status::internal(error.to_string()))?;
        let pieces: Vec<_> =
            stream.chunks(PIECE_BYTES).map(|bytes| wire::ChunkPiece { bytes: bytes.to_vec() }).map(Ok).collect();
        Ok(Response::new(tokio_stream::iter(pieces)))
    }

    async fn work(&self, request: Request<Streaming<wire::Partial>>) -> Result<Response<Self::WorkStream>, Status> {
        let (hub, peer, (assignments, stream)) = (self.0.clone(), peer(&request), mpsc::channel(1));
        tokio::spawn(async move {
            if let Err(status) = serve_seat(&hub, request.into_inner(), &assignments).await {
                warn!("lost a thread of the worker at {peer} ({}); its shard goes to another", status.message());
                assignments.send(Err(status)).await.ok();
            }
        });
        Ok(Response::new(ReceiverStream::new(stream)))
    }
}

async fn serve_seat(
    hub: &Arc<Hub>,
    mut results: Streaming<wire::Partial>,
    assignments: &mpsc::Sender<Result<wire::Assignment, Status>>,
) -> Result<(), Status> {
    let gone = || Status::unavailable("it disconnected");
    let (mut seat, mut result) = (hub.seat(), None);
    while let Some(lease) = seat.exchange(result).await {
        assignments
            .send(Ok(wire::Assignment { lease: Some(proto::work::encode_lease(lease)) }))
            .await
            .map_err(|_| gone())?;
        let message = results.message().await.ok().flatten().ok_or_else(gone)?;
        result = Some(
            proto::work::decode_partial(message, hub.job())
                .map_err(|error| Status::invalid_argument(error.to_string()))?,
        );
    }
    assignments.send(Ok(wire::Assignment { lease: None })).await.ok();
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn workers_are_sent_to_an_address_that_they_can_use() {
        let of = |bound: &str, advertised| addresses(bound.parse().unwrap(), advertised);
        assert_eq!(of("127.0.0.2:70", None), ["127.0.0.2:70"]);
        assert_eq!(of("0.0.0.0:70", Some("head")), ["head:70"]);
        assert_eq!(of("0.0.0.0:70", Some("head:80")), ["head:80"]);
        assert_eq!(of("[::]:70", Some("::1")), ["[::1]:70"]);
        let everywhere = of("0.0.0.0:70", None);
        assert_eq!(everywhere[..2], ["127.0.0.1:70".into(), format!("{}:70", gethostname::gethostname().display())]);
    }
}
