//! The log, which goes to a screen and, once there is a run directory, to a file in it.

use std::{
    fmt::Debug,
    fs::File,
    io::Write,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use crate::{Error, ErrorKind, Observer};
use report::text::printable;
use serde_json::{Map, Value, json};
use tracing::{
    Dispatch, Event, Level, Subscriber,
    field::{Field, Visit},
};
use tracing_subscriber::{
    Layer,
    filter::filter_fn,
    fmt::{
        format::Writer,
        time::{FormatTime, SystemTime},
    },
    layer::Context,
    prelude::*,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// An event of the log.
pub struct Entry<'a> {
    pub level: Level,
    /// Its name in a JSON log.
    pub event: &'a str,
    pub message: &'a str,
    /// The whole line, in the log's format.
    pub line: &'a str,
}

/// Where a user watches a run.
pub trait Screen: Send + Sync {
    fn show_entry(&self, entry: &Entry);

    /// As [`Observer::show_progress`].
    fn show_progress(&self, share: f64, pace: &str) -> bool;

    fn clear_progress(&self);
}

/// The log's copy in the run directory.
enum Kept {
    /// What has been logged while there is no file.
    Backlog(String),
    InFile(File),
}

pub struct Log {
    format: LogFormat,
    screen: Box<dyn Screen>,
    kept: Mutex<Kept>,
}

impl Log {
    pub fn new(format: LogFormat, screen: impl Screen + 'static) -> Arc<Self> {
        Arc::new(Self { format, screen: Box::new(screen), kept: Mutex::new(Kept::Backlog(String::new())) })
    }

    /// What sends mdrscan's `tracing` events to this log.
    pub fn dispatch(self: &Arc<Self>) -> Dispatch {
        let own = filter_fn(|event| *event.level() <= Level::INFO && event.target().starts_with("mdrscan"));
        tracing_subscriber::registry().with(Lines(self.clone()).with_filter(own)).into()
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Closes the file. It shares the run directory's lock, which would otherwise last as long as any idle thread.
    pub fn close(&self) {
        *self.kept() = Kept::Backlog(String::new());
    }

    /// A log that cannot be written does not stop a run.
    fn write(&self, entry: &Entry) {
        let mut kept = self.kept();
        self.screen.show_entry(entry);
        match &mut *kept {
            Kept::Backlog(backlog) => backlog.push_str(entry.line),
            Kept::InFile(file) => _ = file.write_all(entry.line.as_bytes()),
        }
    }
}

impl Observer for Log {
    fn log_opened(&self, mut file: File) {
        let mut kept = self.kept();
        if let Kept::Backlog(backlog) = &*kept {
            file.write_all(backlog.as_bytes()).ok();
        }
        *kept = Kept::InFile(file);
    }

    fn show_progress(&self, share: f64, pace: &str) -> bool {
        self.screen.show_progress(share, pace)
    }

    fn scan_ended(&self) {
        self.screen.clear_progress();
    }
}

struct Fields(Map<String, Value>);

impl Fields {
    fn set(&mut self, field: &Field, value: Value) {
        self.0.insert(field.name().into(), value);
    }
}

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.set(field, json!(printable(value)));
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.set(field, json!(value));
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.set(field, json!(value));
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.set(field, json!(value));
    }
}

/// Writes each event as one line, whatever its text holds.
struct Lines(Arc<Log>);

impl<S: Subscriber> Layer<S> for Lines {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let level = *event.metadata().level();
        let mut time = String::new();
        SystemTime.format_time(&mut Writer::new(&mut time)).ok();
        let mut fields = Fields(Map::new());
        fields.0.insert("time".into(), json!(time));
        fields.0.insert("level".into(), json!(level.as_str().to_lowercase()));
        // An event that has a name of its own replaces this one.
        fields.0.insert("event".into(), json!(if level == Level::INFO { "note" } else { "warning" }));
        event.record(&mut fields);

        let text = |name| fields.0.get(name).and_then(Value::as_str).unwrap_or_default();
        let message = text("message");
        let line = match self.0.format {
            LogFormat::Json => format!("{}\n", json!(fields.0)),
            LogFormat::Text if level == Level::ERROR => format!("error: {message}\n"),
            LogFormat::Text => format!("{time} {level:>5} {message}\n"),
        };
        self.0.write(&Entry { level, event: text("event"), message, line: &line });
    }
}

pub fn exit_status(kind: ErrorKind) -> u8 {
    match kind {
        ErrorKind::Other => 1,
        ErrorKind::BadInput => 2,
        ErrorKind::Incomplete => 3,
    }
}

/// Returns the exit status.
pub fn log_error(error: &Error) -> u8 {
    let status = exit_status(error.kind());
    tracing::error!(event = "error", status, "{error}");
    status
}
