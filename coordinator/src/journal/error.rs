//! What can go wrong with a journal.

use std::{io, path::PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} {problem}; remove that file, and the same command scans its shards again", path.display())]
    Unusable { path: PathBuf, problem: String },
    #[error(
        "cannot write the journal in {}: {source}; what it holds is safe, and the same command resumes the run",
        path.display()
    )]
    Write { path: PathBuf, source: io::Error },
}
