//! Replicates of simulate-and-scan in one process: how often a method finds what was planted, and how often its
//! p-values reject where nothing was.

pub mod calibration;
pub mod detection;
pub mod output;
mod trial;
