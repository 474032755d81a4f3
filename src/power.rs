//! Replicates of simulate-and-scan, from which a method's power is estimated.

mod detection;
mod trial;

pub use self::{
    detection::{Contender, Tally, interval, tally},
    trial::{Trial, replicate},
};
