//! Takes the run directory for one process.

use std::{
    io,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use proto::access::{self, Access};
use report::{
    Manifest,
    directory::{Claim, RunDirectory},
};
use tracing::info;

use crate::error::Error;

/// Where a run keeps its journal and writes its results.
#[derive(Clone, Debug, clap::Args)]
pub struct Output {
    /// The directory for the results
    #[arg(long, value_name = "DIRECTORY")]
    pub out: PathBuf,
    /// Start afresh if the output directory holds another analysis, or a complete run of this one
    #[arg(long)]
    pub overwrite: bool,
    /// Wait this long for another process to leave the output directory, as a requeued job may have to
    #[arg(long, value_name = "SECONDS")]
    pub wait: Option<u64>,
}

impl Output {
    /// A directory in which a run of the same analysis is resumed, and any other is left alone.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self { out: directory.into(), overwrite: false, wait: None }
    }

    /// Takes the directory, either for this process alone or beside the parts of a job array.
    pub(crate) fn claim(&self, manifest: &Manifest, is_shared: bool) -> Result<RunDirectory, Error> {
        let claim = if is_shared { Claim::Shared } else { Claim::Sole { overwrite: self.overwrite } };
        let started = Instant::now();
        loop {
            match RunDirectory::claim(&self.out, manifest, claim) {
                Err(in_use @ report::Error::InUse(_)) if let Some(seconds) = self.wait => {
                    if started.elapsed().as_secs() >= seconds {
                        return Err(Error::Incomplete(format!("{in_use}, still after {seconds} s")));
                    }
                    info!(event = "waiting", "waiting: {in_use}");
                    std::thread::sleep(
                        (started.elapsed() / 4).clamp(Duration::from_millis(200), Duration::from_secs(10)),
                    );
                }
                Err(report::Error::Occupied { directory, what }) if is_shared => {
                    return Err(report::Error::OccupiedForPart { directory, what }.into());
                }
                claimed => return Ok(claimed?),
            }
        }
    }
}

/// The access file of a finished job, while it is out of the way. Loading may take a while, and meanwhile the new job's
/// workers must not be told that it is over. If the new job is refused, the file comes back when this is dropped.
pub struct HiddenAccessFile<'a> {
    /// It is `None` where there is nothing to put back.
    directory: Option<&'a Path>,
}

impl<'a> HiddenAccessFile<'a> {
    /// Refuses a file that no coordinator wrote, which is never replaced, even with `--overwrite`.
    pub fn new(directory: &'a Path) -> Result<Self, Error> {
        let file = directory.join(access::FILE_NAME);
        if Access::read(&file).is_err_and(|error| error.kind() == io::ErrorKind::InvalidData) {
            let problem = "is not an access file that this release wrote; move it away, or choose another --out";
            return Err(Error::options(format!("{} {problem}", file.display())));
        }
        let is_finished = matches!(Access::read(&file), Ok(Some(Access::Finished)));
        let is_hidden = is_finished && std::fs::remove_file(file).is_ok();
        Ok(Self { directory: is_hidden.then_some(directory) })
    }

    /// Leaves the file away for good, as the new job has been accepted.
    pub fn discard(mut self) {
        self.directory = None;
    }
}

impl Drop for HiddenAccessFile<'_> {
    fn drop(&mut self) {
        if let Some(directory) = self.directory {
            // The refusal that is on its way to the caller matters more than a failure here.
            Access::Finished.write(directory).ok();
        }
    }
}
