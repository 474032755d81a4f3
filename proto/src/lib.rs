//! The gRPC contract, its conversions to and from the shared types, and the access file that guards it.

pub mod access;
pub mod arrow;
pub mod health;
pub mod job;
pub mod work;

/// The code generated from `mdrscan.proto` and `journal.proto`.
pub mod wire {
    tonic::include_proto!("mdrscan.v1");
}

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The largest message. A shard's result under a large `--top` passes gRPC's default of 4 MiB.
pub const LARGEST_MESSAGE: usize = i32::MAX as usize;

/// The header that carries a worker's number.
pub const WORKER_HEADER: &str = "worker";

/// A message that breaks the contract.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a malformed message: {0}")]
pub struct Malformed(pub String);

fn require(holds: bool, what: &str) -> Result<(), Malformed> {
    present(holds.then_some(()), what)
}

fn present<T>(value: Option<T>, what: &str) -> Result<T, Malformed> {
    value.ok_or_else(|| Malformed(format!("bad {what}")))
}
