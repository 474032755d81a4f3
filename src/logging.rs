//! The log, which goes to standard error and, once there is a run directory, to a file in it.

use std::{
    fmt::Debug,
    fs::File,
    io::{self, Write},
    sync::{Mutex, MutexGuard, PoisonError},
};

use indicatif::ProgressBar;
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
        let (level, mut time) = (*event.metadata().level(), String::new());
        SystemTime.format_time(&mut Writer::new(&mut time)).ok();
        let unnamed = if level == Level::INFO { "note" } else { "warning" };
        let first = [("time", time.clone()), ("level", level.as_str().to_lowercase()), ("event", unnamed.into())];
        let mut fields = Fields(first.into_iter().map(|(name, value)| (name.into(), json!(value))).collect());
        event.record(&mut fields);

        let (mut sink, message) = (sink(), fields.0.get("message").and_then(Value::as_str).unwrap_or_default());
        let line = match sink.format {
            LogFormat::Json => format!("{}\n", json!(fields.0)),
            LogFormat::Text if level == Level::ERROR => format!("error: {message}\n"),
            LogFormat::Text => format!("{time} {level:>5} {message}\n"),
        };
        let show = || io::stderr().write_all(line.as_bytes()).ok();
        sink.bar.as_ref().map_or_else(show, |bar| bar.suspend(show));
        sink.backlog.iter_mut().for_each(|backlog| backlog.push_str(&line));
        sink.file.as_mut().map(|file| file.write_all(line.as_bytes()));
    }
}

pub fn start(format: LogFormat) {
    sink().format = format;
    let own = filter_fn(|event| *event.level() <= Level::INFO && event.target().starts_with("mdrscan"));
    tracing_subscriber::registry().with(Lines.with_filter(own)).init();
}

pub fn is_text() -> bool {
    sink().format == LogFormat::Text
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
