//! Tests of the real program.

mod against_r;
mod chromosomes;
mod cluster;
mod compare;
mod directory;
mod faults;
mod forms;
mod genotypes;
mod harness;
mod monitoring;
mod parts;
mod refusals;
mod results;
mod same_bytes;
mod selection;
mod stand_in;
mod synthetic;
