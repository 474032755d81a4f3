//! Renders findings as tables, a summary and a report, and keeps the run directory. It computes no statistic.

pub mod applied;
pub mod compare;
pub mod directory;
mod error;
pub mod figure;
pub mod file;
mod manifest;
pub mod names;
pub mod page;
pub mod stored;
mod study_tables;
pub mod summary;
pub mod table;
pub mod text;
pub mod traits;
mod verdict;

pub use error::Error;
pub use manifest::{Counts, Identity, Manifest, Timings, UNSTATED_FOR_DOSAGES};
