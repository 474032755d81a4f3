//! The coordinator's port, behind mutual TLS.

mod addresses;
mod service;

use std::{io, path::PathBuf, sync::Arc, time::Duration};

use proto::{
    access::{self, Access, Keys, LeaseTime, Ticket},
    wire::coordinator_server::CoordinatorServer,
};
use tokio::{net::TcpListener, sync::oneshot, task::JoinHandle};
use tonic::transport::{self, server::TcpIncoming};
use tracing::info;

use self::{addresses::addresses, service::Service};
use crate::dispatcher::Dispatcher;

/// How long a finished job waits for its workers to hear of it.
const FAREWELL: Duration = Duration::from_secs(3);
/// A worker has a stream for each thread, and another while that thread fetches a chunk.
const STREAMS_PER_WORKER: u32 = 4096;

pub struct Network {
    pub listener: TcpListener,
    pub advertised: Option<String>,
    pub lease: LeaseTime,
    /// Keys that were made in advance, whose workers already have their access file.
    pub keys: Option<Keys>,
    /// Where the access file goes otherwise.
    pub folder: PathBuf,
    /// Whether another scan follows, for which the workers are to stay.
    pub has_sequel: bool,
}

pub struct Server {
    stop: oneshot::Sender<()>,
    task: JoinHandle<Result<(), transport::Error>>,
}

/// The coordinator's keys and, if they were made just now, the ticket that admits its workers.
struct Credentials {
    keys: Keys,
    ticket: Option<Ticket>,
}

impl Credentials {
    fn issue(addresses: Vec<String>, lease: LeaseTime) -> io::Result<Self> {
        let [coordinator_keys, worker_keys] = access::issue().map_err(io::Error::other)?;
        let ticket = Ticket { addresses, lease_seconds: lease, keys: worker_keys };
        Ok(Self { keys: coordinator_keys, ticket: Some(ticket) })
    }
}

impl Server {
    /// Serves the scan. Unless it was given keys, it makes some, and writes the access file. It sends
    /// at most `chunks` at a time.
    pub fn start(dispatcher: Arc<Dispatcher>, network: Network, chunks: usize) -> io::Result<Self> {
        let Network { listener, advertised, lease, keys, folder, has_sequel } = network;
        let bound = listener.local_addr()?;
        let [interval, timeout] = lease.pings();
        let credentials = match keys {
            Some(keys) => Credentials { keys, ticket: None },
            None => Credentials::issue(addresses(bound, advertised.as_deref()), lease)?,
        };
        let service = CoordinatorServer::new(Service::new(dispatcher, chunks, has_sequel))
            .max_decoding_message_size(proto::LARGEST_MESSAGE);
        let router = transport::Server::builder()
            .tls_config(credentials.keys.for_coordinator())
            .map_err(|error| io::Error::other(format!("the coordinator's keys are damaged: {error}")))?
            .http2_adaptive_window(Some(true))
            .http2_keepalive_interval(Some(interval))
            .http2_keepalive_timeout(Some(timeout))
            .max_concurrent_streams(STREAMS_PER_WORKER)
            .add_service(service);
        let mut advice = String::new();
        if let Some(ticket) = credentials.ticket {
            Access::Running(ticket).write(&folder)?;
            let access_file = folder.join(access::FILE_NAME);
            advice = format!("; start workers with: mdrscan worker --access {}", access_file.display());
        }
        info!(event = "listening", address = bound.to_string(), "listening on {bound}{advice}");
        let (stop, stopped) = oneshot::channel();
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        let task =
            tokio::spawn(router.serve_with_incoming_shutdown(incoming, async { stopped.await.unwrap_or_default() }));
        Ok(Self { stop, task })
    }

    /// Closes the port, once the workers have heard of the end.
    pub async fn finish(self) {
        drop(self.stop);
        // A worker that is frozen or cut off does not hold up the end.
        tokio::time::timeout(FAREWELL, self.task).await.ok();
    }
}
