//! The score test of a labelled model, which comes close to its exact statistic and needs no fit.
//!
//! Every sum here is taken in a fixed order, with no fused operation, so it has the same bits on any instruction set.

mod cell_design;
mod columns;
mod contrast;
mod covariates;
mod inflation;
mod pair;
mod poisson;
pub(crate) mod safety;
mod separation;
mod statistic;

pub use self::{
    contrast::{Contrast, Moments},
    inflation::Inflation,
    pair::PairScores,
    safety::{LEAST_SHARE, SAFE_DEVIATIONS},
    separation::SeparationScale,
    statistic::ScoreTest,
};
