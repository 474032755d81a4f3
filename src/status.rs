//! How far a run has got, from its directory alone.

use std::{
    path::Path,
    time::{Duration, SystemTime},
};

use coordinator::schedule::Workload;
use report::{
    Manifest,
    text::{count, ranges},
};

use crate::{
    error::Error,
    stored_journal::{StoredJournal, StoredScreen},
};

/// How far a run has got.
#[derive(Debug)]
pub struct Status {
    /// The run's `run.json`.
    pub manifest: Manifest,
    /// The number of permutations that the last process was asked for.
    pub permutations: u32,
    /// Whether the tables are there, with all those permutations.
    pub is_complete: bool,
    /// Whether every shard has been scanned once. A thin margin may call for some to be scanned again.
    pub can_merge: bool,
    /// The shards in the journal.
    pub done: Workload,
    /// All the shards, once there is a journal to say how many they are.
    pub total: Workload,
    /// For a job array, its parts.
    pub parts: Option<PartsLeft>,
    /// The time since anything was written to the journal.
    pub idle: Option<Duration>,
    has_journal: bool,
    screen: StoredScreen,
}

/// The parts of a job array.
#[derive(Clone, Debug)]
pub struct PartsLeft {
    /// The number of parts.
    pub count: u32,
    /// Those that have shards left, from 1.
    pub unfinished: Vec<u32>,
}

impl Status {
    /// Reads a run directory.
    pub fn read(directory: &Path) -> Result<Self, Error> {
        let manifest = Manifest::read(directory)?;
        if manifest.chromosome.is_some() {
            let problem = format!("{} is one chromosome of a run; give the directory above it", directory.display());
            return Err(Error::options(problem));
        }
        let StoredJournal { journal, screen } = StoredJournal::open(directory, &manifest, None)?;
        let has_journal = journal.shardings().is_some();
        let permutations = journal.permutations().unwrap_or(manifest.permutations);
        let schedule = journal.resume(journal.shardings().unwrap_or_default(), permutations, None)?;
        let last_written = journal.0.iter().filter_map(|segment| segment.path.metadata().ok()?.modified().ok()).max();
        Ok(Self {
            is_complete: directory.join(manifest.main_table()).exists() && manifest.permutations == permutations,
            can_merge: has_journal && schedule.has_only_repeats_left(),
            done: schedule.done,
            total: schedule.total,
            parts: journal.parts().map(|count| PartsLeft { count, unfinished: schedule.missing_parts(count) }),
            idle: last_written.map(|time| SystemTime::now().duration_since(time).unwrap_or_default()),
            manifest,
            permutations,
            has_journal,
            screen,
        })
    }

    /// Whether every shard is in the journal.
    pub fn is_scanned(&self) -> bool {
        self.has_journal && self.done.shards == self.total.shards
    }

    /// The share of the work that is done.
    pub fn share(&self) -> f64 {
        if self.is_complete || self.is_scanned() { 1.0 } else { self.done.work / self.total.work.max(1.0) }
    }

    /// What is left to do, in words.
    pub fn shortfall(&self) -> String {
        let progress = format!(
            "{} of {} shards ({:.1}% of the work) are done",
            count(self.done.shards),
            count(self.total.shards),
            100.0 * self.share()
        );
        if self.screen == StoredScreen::OldAndDiscarded {
            "release 0.2.0 began it, with a screen that could lose models, and the same command scans it again".into()
        } else if !self.has_journal {
            "no shard is done yet".into()
        } else if self.is_scanned() {
            "every shard is done, and `mdrscan merge` writes the tables".into()
        } else if self.can_merge {
            format!(
                "{progress}; the screen's margin was thin, so the rest are being scanned again, which `mdrscan merge` \
                 also does"
            )
        } else if let Some(PartsLeft { count, unfinished }) = &self.parts {
            format!("{progress}; of the {count} parts, these are missing or unfinished: {}", ranges(unfinished))
        } else {
            format!("{progress}; if the run has stopped, the same command resumes it")
        }
    }
}
