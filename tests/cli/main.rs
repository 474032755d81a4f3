//! Tests of the real program, and of the library beside it.

mod against_r;
mod apply;
mod chromosomes;
mod cluster;
mod compare;
mod directory;
mod faults;
mod follow_up;
mod forms;
mod genotypes;
mod harness;
mod library;
mod memory;
mod monitoring;
mod parts;
mod permutations;
mod refusals;
mod report;
mod results;
mod same_bytes;
mod screening;
mod selection;
mod stand_in;
mod stored;
mod synthetic;
