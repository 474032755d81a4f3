//! The exact evaluation of a model under a job's method. Screens only decide which models come here.

mod outliers;
mod rule;
mod score;
mod unified;
mod validated;

pub use rule::Rule;
pub use score::{Classes, Score, Value};
pub use unified::Unified;
pub use validated::Validated;

use crate::{isa::Isa, job::Job, regression::PerfectFit};

/// A job's rule and score, with everything that involves no genotype worked out once.
#[derive(Debug)]
pub enum Analysis {
    Validated(Validated),
    Unified(Box<Unified>),
}

impl Analysis {
    pub fn new(isa: Isa, job: &Job) -> Result<Self, PerfectFit> {
        if job.method.is_unified() {
            Unified::new(isa, job).map(Box::new).map(Self::Unified)
        } else {
            Validated::new(isa, job).map(Self::Validated)
        }
    }

    pub fn rule(&self, view: usize) -> &Rule {
        match self {
            Self::Validated(validated) => &validated.rules()[view],
            Self::Unified(unified) => &unified.rule,
        }
    }
}
