//! What can go wrong with a directory of results.

use std::{io, path::PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} already holds {what}; choose another --out, or add --overwrite to replace it", directory.display())]
    Occupied { directory: PathBuf, what: String },
    #[error(
        "{} already holds {what}; choose another --out, or remove it first, as a part never overwrites",
        directory.display()
    )]
    OccupiedForPart { directory: PathBuf, what: String },
    #[error("this already exists: {}; choose another --out, or add --overwrite to replace it", .0.join(", "))]
    Exists(Vec<String>),
    #[error("{} was removed or given to another job while this one ran, so no results are written", .0.display())]
    Lost(PathBuf),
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
