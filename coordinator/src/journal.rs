//! The journal: every finished shard's result, on disk.
//!
//! It is a folder, in which each process writes one new file and touches no other. That needs no lock, however many
//! coordinators and parts share the folder. A reader takes all the files, and counts each shard once.

mod frame;
mod writer;

use std::{
    fs::{self, File},
    io::{self, BufReader},
    path::{Path, PathBuf},
};

use prost::Message;
use proto::wire::{JournalEntry, JournalHeader};
use shared::shard::ShardId;
use tracing::warn;
pub use writer::Writer;

use self::frame::Frames;
use crate::{
    part::Part,
    plan::{Plan, Sharding},
    schedule::Schedule,
};

pub const FOLDER: &str = "journal";
pub const EXTENSION: &str = "journal";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} {problem}; remove that file, and the same command scans its shards again", path.display())]
    Unusable { path: PathBuf, problem: String },
    #[error("cannot write the journal in {}: {source}; what it holds is safe, and the same command resumes the run", path.display())]
    Write { path: PathBuf, source: io::Error },
}

/// One process's file.
#[derive(Debug)]
pub struct Segment {
    pub path: PathBuf,
    pub header: JournalHeader,
}

impl Segment {
    fn has_allowances(&self) -> bool {
        self.header.shardings.iter().any(|sharding| sharding.allowances.is_some())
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

fn frames(path: &Path) -> Result<Frames<BufReader<File>>, Error> {
    Ok(Frames::new(BufReader::new(File::open(path).map_err(|error| unusable(path, frame::Error::from(error)))?)))
}

fn next<T: Message + Default>(frames: &mut Frames<BufReader<File>>, path: &Path) -> Result<Option<T>, Error> {
    let payload = frames.next().map_err(|error| unusable(path, error))?;
    payload
        .map(|payload| T::decode(&payload[..]).map_err(|_| unusable(path, "holds a record of another kind")))
        .transpose()
}

impl Journal {
    /// Reads the headers in a run directory. `analysis` is the digest that they must have.
    pub fn open(directory: &Path, analysis: &str) -> Result<Self, Error> {
        let folder = directory.join(FOLDER);
        let paths = match fs::read_dir(&folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            paths => paths.map_err(|error| unusable(&folder, frame::Error::from(error)))?,
        };
        let mut segments = Vec::new();
        for path in paths.into_iter().filter(|path| path.extension().is_some_and(|own| own == EXTENSION)) {
            match next::<JournalHeader>(&mut frames(&path)?, &path)? {
                Some(header) if header.analysis != analysis => {
                    return Err(unusable(&path, "belongs to another analysis"));
                }
                header => segments.extend(header.map(|header| Segment { path, header })),
            }
        }
        segments.sort_by(|a, b| (a.header.started_unix_millis, &a.path).cmp(&(b.header.started_unix_millis, &b.path)));
        // Where a run that release 0.2.0 began has been scanned again, its old files are superseded.
        if segments.iter().any(Segment::has_allowances) {
            segments.retain(Segment::has_allowances);
        }
        // Processes that start together with different running options cannot adopt each other's shardings.
        let shardings = segments.first().map(|first| first.header.shardings.clone());
        for stray in segments.extract_if(.., |own| Some(&own.header.shardings) != shardings.as_ref()) {
            warn!(
                "{} was cut into other shards than the rest of the journal, and its work does not count",
                stray.path.display()
            );
        }
        Ok(Self(segments))
    }

    /// Whether its shards were scanned with the checked screen.
    pub fn has_allowances(&self) -> bool {
        self.0.iter().any(Segment::has_allowances)
    }

    /// The cuts that every later process must keep to.
    pub fn shardings(&self) -> Option<&[Sharding]> {
        self.0.first().map(|first| &first.header.shardings[..])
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
        let mut schedule =
            Schedule::new(shardings.iter().map(|sharding| Plan::new(sharding.clone(), permutations)).collect(), part);
        let is_sibling = |other: &Segment| {
            part.zip(other.part()).is_some_and(|(own, other)| own.count == other.count && own != other)
        };
        for Segment { path, .. } in self.0.iter().filter(|segment| !is_sibling(segment)) {
            let mut frames = frames(path)?;
            next::<JournalHeader>(&mut frames, path)?;
            while let Some(JournalEntry { job, number, result }) = next(&mut frames, path)? {
                if schedule.is_fresh(ShardId { job, number }) {
                    let result = proto::work::decode_partial(result.unwrap_or_default(), &shardings[job as usize]);
                    schedule.restore(
                        ShardId { job, number },
                        result.map_err(|error| unusable(path, format!("holds {error}")))?,
                    );
                }
            }
        }
        Ok(schedule)
    }
}
