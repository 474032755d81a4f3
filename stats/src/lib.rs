//! Statistics on plain arrays: regressions, risk sets, tail probabilities and principal components.
//!
//! Nothing here knows of variants, models or jobs. Every result has the same bits on every instruction set.

pub mod bits;
pub mod components;
pub mod confusion;
mod descriptive;
pub mod isa;
mod lanczos;
pub mod ldl;
pub mod outcome;
pub mod proportional;
pub mod regression;
pub mod ridge;
pub mod saddlepoint;
pub mod signs;
pub mod survival;
pub mod tails;

pub use descriptive::{
    chi_square_exceeded_by, mean, mean_and_spread, median, normal_scores, rounded, select, skewness,
};

/// As [`select`], for values that a study may lack altogether.
pub fn select_any<T: Clone>(values: &[T], samples: &[u32]) -> Vec<T> {
    if values.is_empty() { Vec::new() } else { select(values, samples) }
}
