//! Tests of the real program.

mod against_r;
mod cluster;
mod compare;
mod directory;
mod forms;
mod harness;
mod refusals;
mod results;
mod same_bytes;
mod synthetic;
