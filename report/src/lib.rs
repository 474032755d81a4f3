//! A result in; the run directory and the summary out.

pub mod applied;
pub mod compare;
pub mod directory;
pub mod figure;
pub mod file;
mod manifest;
pub mod page;
pub mod stored;
pub mod summary;
mod tables;
pub mod text;
mod verdict;

pub use manifest::{Counts, Identity, Manifest, Timings};
pub use tables::Columns;

use std::{io, path::PathBuf};

use shared::{findings::Findings, isa::Isa, job::Job, library::Holding, study::Study};

/// A finished analysis.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    pub study: &'a Study,
    pub job: &'a Job,
    pub findings: &'a Findings,
    /// Those of the reported models.
    pub genotypes: &'a Holding,
    pub isa: Isa,
    /// Where these are the combined findings of chromosomes that were analysed apart, their number.
    pub chromosomes: Option<usize>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} already holds {what}; choose another --out, or add --overwrite to replace it", directory.display())]
    Occupied { directory: PathBuf, what: String },
    #[error("{} is in use by another mdrscan process", .0.display())]
    InUse(PathBuf),
    #[error("the input {} would be overwritten by the results; choose another --out", .0.display())]
    InputInTheWay(PathBuf),
    #[error("{}: {problem}", directory.display())]
    NoRun { directory: PathBuf, problem: String },
    #[error("cannot use {} for output: {source}", path.display())]
    Unusable { path: PathBuf, source: io::Error },
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
}
