//! The directory of a run of many traits. Each trait has a whole run directory in it.

mod record;
mod results;

pub use self::{
    record::{TraitRecord, TraitsRecord},
    results::{TraitResult, TraitResults},
};
