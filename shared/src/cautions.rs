//! Warnings that bear on a result. Each goes into the log, and is kept for the summary and the report.

use tracing::warn;

/// A caution names no path and no sample, as a report may be passed on and is the same wherever it is written.
#[derive(Clone, Debug, Default)]
pub struct Cautions(Vec<String>);

impl Cautions {
    /// `caution` is a sentence without its capital and its full stop.
    pub fn raise(&mut self, caution: String) {
        warn!("{caution}");
        self.0.push(caution);
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}
