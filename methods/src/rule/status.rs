//! Case status as sets of samples.

use stats::{bits, confusion::Counts, isa::Isa};

/// The cases and the controls.
#[derive(Clone, Debug)]
pub struct CaseStatus {
    pub cases: Vec<u64>,
    pub controls: Vec<u64>,
}

impl CaseStatus {
    pub fn new(cases: &[bool]) -> Self {
        let of = |class| bits::set_of(cases.len(), |sample| cases[sample] == class);
        Self { cases: of(true), controls: of(false) }
    }

    pub fn within(&self, samples: &[u64]) -> Self {
        Self { cases: bits::intersection(&self.cases, samples), controls: bits::intersection(&self.controls, samples) }
    }

    pub fn count(&self, isa: Isa, samples: &[u64]) -> Counts {
        let count = |class| bits::count_both(isa, class, samples);
        Counts { cases: count(&self.cases), controls: count(&self.controls) }
    }
}
