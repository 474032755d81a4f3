//! The standard gRPC health service, on a port of its own.
//!
//! Kubernetes' gRPC probes cannot use TLS, so this port has none, and serves nothing else.

use tokio::net::TcpListener;
use tonic::transport::{Server, server::TcpIncoming};

/// Answers `SERVING` for as long as the process's network thread runs.
pub fn serve(listener: TcpListener) {
    let (_, service) = tonic_health::server::health_reporter();
    tokio::spawn(Server::builder().add_service(service).serve_with_incoming(TcpIncoming::from(listener)));
}
