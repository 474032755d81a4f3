//! What SIGINT and SIGTERM do.

use std::io;

use crate::Error;
use tokio::{
    runtime::Runtime,
    signal::unix::{SignalKind, signal},
};

use crate::program::log;

/// A thread that listens for signals, for as long as this is kept.
pub struct Signals(Runtime);

impl Signals {
    pub fn new() -> io::Result<Self> {
        Ok(Self(tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_io().build()?))
    }

    /// Completes at either signal. From now on they do not end the process by themselves.
    pub fn stop(&self) -> io::Result<impl Future<Output = ()> + use<>> {
        let _context = self.0.enter();
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        Ok(async move {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        })
    }

    /// Ends the process at either signal. That is safe at any moment, since every file appears whole or not at all, and
    /// the journal allows for a torn end.
    pub fn exit_at_stop(&self) -> io::Result<()> {
        let stop = self.stop()?;
        self.0.spawn(async {
            stop.await;
            let error =
                Error::Incomplete("stopped by a signal; a scan resumes when it is given the same command".into());
            std::process::exit(log::log_error(&error).into());
        });
        Ok(())
    }
}
