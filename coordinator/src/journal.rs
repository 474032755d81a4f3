//! The journal: every finished shard's result, on disk.
//!
//! It is a folder, in which each process writes one new file and touches no other. That needs no lock, however many
//! coordinators and parts share the folder. A reader takes all the files, and counts each shard once.

mod error;
mod frame;
mod names;
mod reader;
mod writer;

pub use self::{
    error::Error,
    names::{EXTENSION, FOLDER},
    reader::{Journal, Segment},
    writer::Writer,
};
