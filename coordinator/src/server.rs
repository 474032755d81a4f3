//! The coordinator's port, behind mutual TLS.

mod service;

use std::{
    io,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    path::Path,
    sync::Arc,
    time::Duration,
};

use proto::{
    access::{self, Access, Keys, LeaseTime, Ticket},
    wire::coordinator_server::CoordinatorServer,
};
use tokio::{net::TcpListener, sync::oneshot, task::JoinHandle};
use tonic::transport::{self, server::TcpIncoming};
use tracing::info;

use self::service::Service;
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
}

pub struct Server {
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
    /// Serves the scan. Unless it was given keys, it makes some, and writes the access file into `directory`. It sends
    /// at most `chunks` at a time.
    pub fn start(dispatcher: Arc<Dispatcher>, network: Network, chunks: usize, directory: &Path) -> io::Result<Self> {
        let Network { listener, advertised, lease, keys } = network;
        let (bound, [interval, timeout]) = (listener.local_addr()?, lease.pings());
        let (own, ticket) = match keys {
            Some(keys) => (keys, None),
            None => {
                let [own, keys] = access::issue().map_err(io::Error::other)?;
                (own, Some(Ticket { addresses: addresses(bound, advertised.as_deref()), lease_seconds: lease, keys }))
            }
        };
        let service = CoordinatorServer::new(Service(dispatcher, Arc::new(tokio::sync::Semaphore::new(chunks))))
            .max_decoding_message_size(proto::LARGEST_MESSAGE);
        let router = transport::Server::builder()
            .tls_config(own.for_coordinator())
            .map_err(|error| io::Error::other(format!("the coordinator's keys are damaged: {error}")))?
            .http2_adaptive_window(Some(true))
            .http2_keepalive_interval(Some(interval))
            .http2_keepalive_timeout(Some(timeout))
            .max_concurrent_streams(STREAMS_PER_WORKER)
            .add_service(service);
        let advice = ticket.map(|ticket| {
            let advice = format!(
                "; start workers with: mdrscan worker --access {}",
                directory.join(access::FILE_NAME).display()
            );
            Access::Running(ticket).write(directory).map(|()| advice)
        });
        let advice = advice.transpose()?;
        info!(event = "listening", address = bound.to_string(), "listening on {bound}{}", advice.unwrap_or_default());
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
