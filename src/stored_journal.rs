//! Decides how much of a run directory's journal still counts.
//!
//! For the methods that now have the checked screen, release 0.2.0 had one that could lose models. A run that it
//! finished stays as it is. The shards of one that it did not finish are scanned again.

use std::path::Path;

use coordinator::journal::{self, Journal};
use methods::method::Method;
use report::{Manifest, names::MODELS};
use tracing::warn;

/// How the shards in a journal were screened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StoredScreen {
    /// By a proved bound or by the checked screen, or not at all yet.
    #[default]
    Sound,
    /// Release 0.2.0 finished the run, and the journal is kept.
    OldAndFinished,
    /// Release 0.2.0 began the run, and the journal is left out.
    OldAndDiscarded,
}

impl StoredScreen {
    pub fn warn(self) {
        match self {
            Self::Sound => {}
            Self::OldAndFinished => warn!(
                "release 0.2.0 finished this run, with a screen that could lose models; its tables stay as they are, \
                 and `mdrscan run` with --overwrite scans it again"
            ),
            Self::OldAndDiscarded => {
                warn!(
                    "release 0.2.0 began this run, with a screen that could lose models, so its shards are scanned \
                     again"
                );
            }
        }
    }
}

#[derive(Default)]
pub struct StoredJournal {
    pub journal: Journal,
    pub screen: StoredScreen,
}

impl StoredJournal {
    /// `permutations` is the number that is now asked for, or `None` for as many as the last process was asked for.
    pub fn open(run: &Path, manifest: &Manifest, permutations: Option<u32>) -> Result<Self, journal::Error> {
        let journal = Journal::open(run, &manifest.identity.digest())?;
        let needs_allowances = Method::named(&manifest.method).is_some_and(Method::has_checked_screen);
        let Some(shardings) = journal.shardings().filter(|_| needs_allowances && !journal.has_allowances()) else {
            return Ok(Self { journal, screen: StoredScreen::Sound });
        };
        let permutations = permutations.or(journal.permutations()).unwrap_or(0);
        let has_tables =
            run.join(MODELS).exists() && Manifest::read(run).is_ok_and(|stored| stored.permutations == permutations);
        if has_tables && journal.resume(shardings, permutations, None)?.is_done() {
            return Ok(Self { journal, screen: StoredScreen::OldAndFinished });
        }
        Ok(Self { journal: Journal::default(), screen: StoredScreen::OldAndDiscarded })
    }
}
