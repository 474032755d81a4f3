//! Reads a journal's files, and rebuilds a schedule from them.

use std::{
    fs::{self, File},
    io::{self, BufReader},
    path::{Path, PathBuf},
    sync::Arc,
};

use prost::Message;
use proto::wire::{JournalEntry, JournalHeader};
use shared::shard::ShardId;
use tracing::warn;

use super::{
    error::Error,
    frame::{self, Frames},
    names::{EXTENSION, FOLDER},
};
use crate::{
    part::Part,
    plan::{Plan, Sharding},
    schedule::Schedule,
};

/// One process's file.
#[derive(Debug)]
pub struct Segment {
    pub path: PathBuf,
    /// Its shardings have been moved out of it.
    header: JournalHeader,
    /// They can have a number for each variant, so the files that have the same ones share them.
    shardings: Arc<[Sharding]>,
}

impl Segment {
    fn has_allowances(&self) -> bool {
        self.shardings.iter().any(|sharding| sharding.allowances.is_some())
    }

    pub fn part(&self) -> Option<Part> {
        (self.header.parts > 0).then_some(Part { index: self.header.part, count: self.header.parts })
    }
}

/// The files whose shards are numbered alike, oldest first.
#[derive(Debug, Default)]
pub struct Journal(pub Vec<Segment>);

fn unusable(path: &Path, problem: impl ToString) -> Error {
    Error::Unusable { path: path.into(), problem: problem.to_string() }
}

/// The records of one file, in order.
struct Records<'a> {
    path: &'a Path,
    frames: Frames<BufReader<File>>,
}

impl<'a> Records<'a> {
    fn open(path: &'a Path) -> Result<Self, Error> {
        let file = File::open(path).map_err(|error| unusable(path, frame::Error::from(error)))?;
        Ok(Self { path, frames: Frames::new(BufReader::new(file)) })
    }

    fn next<T: Message + Default>(&mut self) -> Result<Option<T>, Error> {
        let Some(payload) = self.frames.next().map_err(|error| unusable(self.path, error))? else { return Ok(None) };
        let record = T::decode(&payload[..]).map_err(|_| unusable(self.path, "holds a record of another kind"))?;
        Ok(Some(record))
    }
}

/// The journal files in a folder. A folder that does not exist has none.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let listing = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = match listing {
        Ok(paths) => paths,
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        Err(error) => return Err(unusable(folder, frame::Error::from(error))),
    };
    paths.retain(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
    Ok(paths)
}

/// Takes in those of a file's results that the schedule still lacks.
fn replay(path: &Path, shardings: &[Sharding], schedule: &mut Schedule) -> Result<(), Error> {
    let mut records = Records::open(path)?;
    records.next::<JournalHeader>()?;
    while let Some(JournalEntry { job, number, result }) = records.next()? {
        let shard = ShardId { job, number };
        if schedule.is_fresh(shard) {
            let result = proto::work::decode_partial(result.unwrap_or_default(), &shardings[job as usize])
                .map_err(|error| unusable(path, format!("holds {error}")))?;
            schedule.restore(shard, result);
        }
    }
    Ok(())
}

impl Journal {
    /// Reads the headers in a run directory. `analysis` is the digest that they must have.
    pub fn open(directory: &Path, analysis: &str) -> Result<Self, Error> {
        let mut segments: Vec<Segment> = Vec::new();
        for path in files_in(&directory.join(FOLDER))? {
            let Some(mut header) = Records::open(&path)?.next::<JournalHeader>()? else { continue };
            if header.analysis != analysis {
                return Err(unusable(&path, "belongs to another analysis"));
            }
            let own: Arc<[Sharding]> = std::mem::take(&mut header.shardings).into();
            let shared = segments.iter().map(|earlier| &earlier.shardings).find(|&earlier| *earlier == own).cloned();
            segments.push(Segment { path, header, shardings: shared.unwrap_or(own) });
        }
        segments.sort_by(|a, b| (a.header.started_unix_millis, &a.path).cmp(&(b.header.started_unix_millis, &b.path)));
        // Where a run that release 0.2.0 began has been scanned again, its old files are superseded.
        if segments.iter().any(Segment::has_allowances) {
            segments.retain(Segment::has_allowances);
        }
        // Processes that start together with different running options cannot adopt each other's shardings.
        let shardings = segments.first().map(|first| first.shardings.clone());
        for stray in segments.extract_if(.., |segment| Some(&segment.shardings) != shardings.as_ref()) {
            warn!(
                "{} has other shards than the rest of the journal, and its work does not count",
                stray.path.display()
            );
        }
        Ok(Self(segments))
    }

    /// Whether its shards were scanned with the checked screen.
    pub fn has_allowances(&self) -> bool {
        self.0.iter().any(Segment::has_allowances)
    }

    /// The shardings that every later process must keep to.
    pub fn shardings(&self) -> Option<&[Sharding]> {
        self.0.first().map(|first| &first.shardings[..])
    }

    /// The number of permutations that the last process was asked for.
    pub fn permutations(&self) -> Option<u32> {
        self.0.last().map(|last| last.header.permutations)
    }

    /// The number of parts of the last job array.
    pub fn parts(&self) -> Option<u32> {
        self.0.iter().rev().find_map(Segment::part).map(|part| part.count)
    }

    /// The schedule of all the shards, or of one part's, with the journal's results taken in.
    pub fn resume(&self, shardings: &[Sharding], permutations: u32, part: Option<Part>) -> Result<Schedule, Error> {
        let plans = shardings.iter().map(|sharding| Plan::new(sharding.clone(), permutations)).collect();
        let mut schedule = Schedule::new(plans, part);
        for segment in &self.0 {
            // The other parts of the same job array hold none of this part's shards.
            let is_sibling =
                part.zip(segment.part()).is_some_and(|(this, other)| this.count == other.count && this != other);
            if !is_sibling {
                replay(&segment.path, shardings, &mut schedule)?;
            }
        }
        Ok(schedule)
    }
}
