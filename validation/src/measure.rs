//! Runs the studies. Each study fixes its seeds, so that its table is the same every time.

pub mod audit;
pub mod calibration;
mod contenders;
mod detection;
pub mod family_wise;
pub mod lee;
mod rates;
pub mod type_one;
pub mod yang;
