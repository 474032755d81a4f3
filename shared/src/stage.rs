//! Logs how a stage of the work is getting on, if it lasts. These are also the moments at which a call can be stopped.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use tracing::info;

use crate::caller;

/// How often progress is logged.
pub const LINE_EVERY: Duration = Duration::from_secs(5);

/// A stage that is under way until this is dropped.
pub struct Stage {
    done: Arc<AtomicUsize>,
    /// Dropping it ends the thread that logs.
    _running: mpsc::Sender<()>,
}

impl Stage {
    /// A stage whose length is not known. `doing` reads as in "reading the samples".
    pub fn begin(doing: &'static str) -> Self {
        Self::watched(doing, None)
    }

    pub fn counting(doing: &'static str, total: usize) -> Self {
        Self::watched(doing, Some(total))
    }

    pub fn advance(&self, steps: usize) {
        caller::stop_if_requested();
        self.done.fetch_add(steps, Ordering::Relaxed);
    }

    fn watched(stage: &'static str, total: Option<usize>) -> Self {
        caller::stop_if_requested();
        let inherit = caller::inheritance();
        let done = Arc::new(AtomicUsize::new(0));
        let (running, ended) = mpsc::channel();
        let counter = done.clone();
        let watch = move || {
            inherit();
            let started = Instant::now();
            while ended.recv_timeout(LINE_EVERY) == Err(RecvTimeoutError::Timeout) {
                let done = counter.load(Ordering::Relaxed);
                let seconds = started.elapsed().as_secs();
                info!(event = "working", stage, done, total, seconds, "{stage}: {}", how_far(done, total, seconds));
            }
        };
        // Where the system has no thread to spare, the work goes on in silence.
        thread::Builder::new().spawn(watch).ok();
        Self { done, _running: running }
    }
}

fn how_far(done: usize, total: Option<usize>, seconds: u64) -> String {
    match total {
        Some(total) => format!("{done} of {total} after {seconds} s"),
        None if done > 0 => format!("{done} after {seconds} s"),
        None => format!("{seconds} s so far"),
    }
}
