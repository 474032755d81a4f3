//! The progress bar, and the log, which goes to standard error and, once there is a run directory, to a file in it.

use std::{
    fmt::Debug,
    fs::File,
    io::{self, IsTerminal, Write},
    sync::{Mutex, MutexGuard, PoisonError},
};

use indicatif::{ProgressBar, ProgressStyle};
use mdrscan::{Error, ErrorKind, Observer};
use report::text::printable;
use serde_json::{Map, Value, json};
use tracing::{
    Event, Level, Subscriber,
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

struct Sink {
    format: LogFormat,
    /// What was logged before there was a file.
    backlog: Option<String>,
    file: Option<File>,
    bar: Option<ProgressBar>,
}

impl Sink {
    fn write(&mut self, line: &str) {
        let show = || io::stderr().write_all(line.as_bytes()).ok();
        match &self.bar {
            Some(bar) => bar.suspend(show),
            None => show(),
        };
        if let Some(backlog) = &mut self.backlog {
            backlog.push_str(line);
        }
        if let Some(file) = &mut self.file {
            file.write_all(line.as_bytes()).ok();
        }
    }
}

static SINK: Mutex<Sink> =
    Mutex::new(Sink { format: LogFormat::Text, backlog: Some(String::new()), file: None, bar: None });

fn sink() -> MutexGuard<'static, Sink> {
    SINK.lock().unwrap_or_else(PoisonError::into_inner)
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

/// Writes each event as one line, whatever its text holds. A log that cannot be written does not stop a run.
struct Lines;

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

        let message = fields.0.get("message").and_then(Value::as_str).unwrap_or_default();
        let mut sink = sink();
        let line = match sink.format {
            LogFormat::Json => format!("{}\n", json!(fields.0)),
            LogFormat::Text if level == Level::ERROR => format!("error: {message}\n"),
            LogFormat::Text => format!("{time} {level:>5} {message}\n"),
        };
        sink.write(&line);
    }
}

pub fn start(format: LogFormat) {
    sink().format = format;
    let own = filter_fn(|event| *event.level() <= Level::INFO && event.target().starts_with("mdrscan"));
    tracing_subscriber::registry().with(Lines.with_filter(own)).init();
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

/// Copies the log into the run directory, and shows a progress bar if someone is watching.
pub struct Terminal;

impl Observer for Terminal {
    fn log_opened(&self, mut file: File) {
        let mut sink = sink();
        file.write_all(sink.backlog.take().unwrap_or_default().as_bytes()).ok();
        sink.file = Some(file);
    }

    fn show_progress(&self, share: f64, pace: &str) -> bool {
        const STEPS: u64 = 1000;
        let mut sink = sink();
        if sink.format != LogFormat::Text || !io::stderr().is_terminal() {
            return false;
        }
        let bar = sink.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{bar:20} {wide_msg}").expect("the template is valid");
            ProgressBar::new(STEPS).with_style(style)
        });
        bar.set_position((STEPS as f64 * share) as u64);
        bar.set_message(format!("{:.1}%, {pace}", 100.0 * share));
        true
    }

    fn scan_ended(&self) {
        if let Some(bar) = sink().bar.take() {
            bar.finish_and_clear();
        }
    }
}
