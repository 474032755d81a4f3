//! A result in; the run directory and the summary out.

pub mod compare;
mod directory;
pub mod figure;
pub mod file;
mod manifest;
pub mod summary;
mod tables;
pub mod text;

pub use directory::{Error, RunDirectory};
pub use manifest::{Counts, Identity, Manifest, Timings};
pub use tables::Columns;

use shared::{findings::Findings, job::Job, study::Study};

/// A finished analysis.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    pub study: &'a Study,
    pub job: &'a Job,
    pub findings: &'a Findings,
}
