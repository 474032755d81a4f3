//! The log, which goes to standard error and, once there is a run directory, to its `run.log`.

use std::{
    fs::File,
    io::{self, Write},
    sync::{Mutex, MutexGuard, PoisonError},
};

use indicatif::ProgressBar;
use tracing::Level;
use tracing_subscriber::{filter::filter_fn, prelude::*};

struct Sink {
    /// What was logged before there was a file.
    backlog: Option<String>,
    file: Option<File>,
    bar: Option<ProgressBar>,
}

static SINK: Mutex<Sink> = Mutex::new(Sink { backlog: Some(String::new()), file: None, bar: None });

fn sink() -> MutexGuard<'static, Sink> {
    SINK.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Logs one line, whatever the text holds. A log that cannot be written does not stop a run.
pub fn line(text: &str) {
    let line = report::text::printable(text.trim_end()) + "\n";
    let mut sink = sink();
    let show = || io::stderr().write_all(line.as_bytes()).ok();
    sink.bar.as_ref().map_or_else(show, |bar| bar.suspend(show));
    sink.backlog.iter_mut().for_each(|backlog| backlog.push_str(&line));
    sink.file.as_mut().map(|file| file.write_all(line.as_bytes()));
}

/// The formatter writes each event in one call.
struct Event;

impl Write for Event {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        line(&String::from_utf8_lossy(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn start() {
    let own = filter_fn(|event| *event.level() <= Level::INFO && event.target().starts_with("mdrscan"));
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_target(false).with_writer(|| Event).with_filter(own))
        .init();
}

/// Copies the log, from its start, to a file.
pub fn copy_to(mut file: File) {
    let mut sink = sink();
    file.write_all(sink.backlog.take().unwrap_or_default().as_bytes()).ok();
    sink.file = Some(file);
}

/// Keeps log lines from tearing a progress bar.
pub fn make_way_for(bar: Option<ProgressBar>) {
    sink().bar = bar;
}
