//! The vocabulary that the other crates share: genotypes, the study, the index space of its models, the shards into
//! which that is divided, and the partial results that merge. Nothing here knows of any method, or of any file.

pub mod caller;
pub mod cautions;
pub mod cells;
pub mod chunk;
pub mod column;
mod cutoffs;
pub mod folds;
pub mod genes;
pub mod index;
pub mod margin;
pub mod model;
pub mod options;
pub mod pareto;
pub mod partial;
pub mod quality;
pub mod random;
pub mod separation;
pub mod shard;
pub mod source;
pub mod space;
pub mod stage;
pub mod study;
pub mod top;
