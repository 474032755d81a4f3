//! The ways a command can fail, and the exit status of each.

use std::io;

use tokio::signal::unix::{SignalKind, signal};

use crate::logging;

const OTHER: u8 = 1;
const BAD_INPUT: u8 = 2;
const INCOMPLETE: u8 = 3;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Input(#[from] formats::Error),
    #[error(transparent)]
    Study(#[from] coordinator::prepare::Error),
    #[error(transparent)]
    Directory(#[from] report::Error),
    #[error(transparent)]
    Simulation(#[from] simulate::Error),
    #[error(transparent)]
    Compare(#[from] report::compare::Error),
    #[error(transparent)]
    Worker(#[from] worker::remote::Error),
    #[error(transparent)]
    Scan(#[from] worker::pull::Error),
    #[error(transparent)]
    System(io::Error),
    #[error("stopped by a signal; the same command runs the job again")]
    Interrupted,
}

impl Failure {
    /// Logs the failure, and returns its exit status.
    pub fn report(&self) -> u8 {
        use worker::remote::Error as Worker;
        logging::line(&format!("error: {self}"));
        match self {
            Self::Directory(report::Error::Write { .. })
            | Self::Worker(Worker::Work(_))
            | Self::Scan(_)
            | Self::System(_) => OTHER,
            Self::Worker(Worker::GaveUp { .. }) | Self::Interrupted => INCOMPLETE,
            Self::Usage(_)
            | Self::Input(_)
            | Self::Study(_)
            | Self::Directory(_)
            | Self::Simulation(_)
            | Self::Compare(_)
            | Self::Worker(_) => BAD_INPUT,
        }
    }
}

/// Every file appears whole or not at all, so the process can end at any moment.
pub fn exit_on_signals() -> io::Result<()> {
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let mut signals = signal(kind)?;
        tokio::spawn(async move {
            if signals.recv().await.is_some() {
                std::process::exit(Failure::Interrupted.report().into());
            }
        });
    }
    Ok(())
}
