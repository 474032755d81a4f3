//! Shows the log on standard error, with a progress bar if someone is watching.

use std::{
    io::{self, IsTerminal, Write},
    sync::{Mutex, MutexGuard, PoisonError},
};

use indicatif::{ProgressBar, ProgressStyle};

use super::log::{Entry, LogFormat, Screen};

const STEPS: u64 = 1000;

pub struct Terminal {
    is_watched: bool,
    bar: Mutex<Option<ProgressBar>>,
}

impl Terminal {
    pub fn new(format: LogFormat) -> Self {
        Self { is_watched: format == LogFormat::Text && io::stderr().is_terminal(), bar: Mutex::default() }
    }

    fn bar(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.bar.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Screen for Terminal {
    fn show_entry(&self, entry: &Entry) {
        let show = || io::stderr().write_all(entry.line.as_bytes()).ok();
        match &*self.bar() {
            Some(bar) => bar.suspend(show),
            None => show(),
        };
    }

    fn show_progress(&self, share: f64, pace: &str) -> bool {
        if !self.is_watched {
            return false;
        }
        let mut bar = self.bar();
        let bar = bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{bar:20} {wide_msg}").expect("the template is valid");
            ProgressBar::new(STEPS).with_style(style)
        });
        bar.set_position((STEPS as f64 * share) as u64);
        bar.set_message(format!("{:.1}%, {pace}", 100.0 * share));
        true
    }

    fn clear_progress(&self) {
        if let Some(bar) = self.bar().take() {
            bar.finish_and_clear();
        }
    }
}
