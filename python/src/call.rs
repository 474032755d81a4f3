//! Makes a call of the library on a thread of its own. Python's thread waits without the GIL, and wakes to show the log
//! and to look for Ctrl-C.

use std::{
    sync::{
        Arc,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread,
    time::{Duration, Instant},
};

use mdrscan::{
    Stop,
    program::log::{Entry, Log, LogFormat, Screen},
};
use pyo3::prelude::*;
use tracing::Level;

use crate::error::{Error, raised};

const POLL: Duration = Duration::from_millis(50);
/// How long an interrupted call is given to let go of its directory. One that is in a long fit ends by itself, later.
const PATIENCE: Duration = Duration::from_secs(2);
/// As much as the program's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// What a call has to say.
enum News {
    Logged { is_warning: bool, event: String, message: String },
    Progress { share: f64, pace: String },
    Ended,
}

struct Forwarder(Sender<News>);

impl Screen for Forwarder {
    fn show_entry(&self, entry: &Entry) {
        let is_warning = entry.level != Level::INFO;
        self.0.send(News::Logged { is_warning, event: entry.event.into(), message: entry.message.into() }).ok();
    }

    /// The log keeps its own lines on the progress.
    fn show_progress(&self, share: f64, pace: &str) -> bool {
        self.0.send(News::Progress { share, pace: pace.into() }).ok();
        false
    }

    fn clear_progress(&self) {}
}

/// Says that the call has ended, even if it panics.
struct Ending(Sender<News>);

impl Drop for Ending {
    fn drop(&mut self) {
        self.0.send(News::Ended).ok();
    }
}

/// Passes the news on until the call ends. The error is whatever Python raised meanwhile.
fn watch(watcher: &Bound<PyAny>, news: &mut Receiver<News>) -> PyResult<()> {
    let py = watcher.py();
    loop {
        let receiver = &mut *news;
        match py.detach(move || receiver.recv_timeout(POLL)) {
            Ok(News::Logged { is_warning, event, message }) => {
                watcher.call_method1("log", (is_warning, event, message))?;
            }
            Ok(News::Progress { share, pace }) => _ = watcher.call_method1("progress", (share, pace))?,
            Ok(News::Ended) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
            Err(RecvTimeoutError::Timeout) => {}
        }
        py.check_signals()?;
    }
}

fn await_end(news: Receiver<News>) {
    let started = Instant::now();
    while let Ok(item) = news.recv_timeout(PATIENCE.saturating_sub(started.elapsed())) {
        if matches!(item, News::Ended) {
            return;
        }
    }
}

pub fn make<T: Send + 'static>(
    watcher: &Bound<PyAny>,
    call: impl FnOnce(Arc<Log>) -> Result<T, mdrscan::Error> + Send + 'static,
) -> PyResult<T> {
    let (sender, mut news) = mpsc::channel();
    let stop = Stop::default();
    let switch = stop.clone();
    let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let _ending = Ending(sender.clone());
        let log = Log::new(LogFormat::Text, Forwarder(sender));
        let outcome = tracing::dispatcher::with_default(&log.dispatch(), || switch.allow(|| call(log.clone())));
        log.close();
        outcome
    })?;
    if let Err(interruption) = watch(watcher, &mut news) {
        stop.request();
        watcher.py().detach(|| await_end(news));
        return Err(interruption);
    }
    match thread.join() {
        Ok(Some(outcome)) => outcome.map_err(raised),
        _ => Err(Error::new_err("the call stopped; this is a bug in mdrscan")),
    }
}
