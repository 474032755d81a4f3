//! How many samples and variants an analysis has, and how many it left out.

use serde::{Deserialize, Serialize};
use shared::study::Study;
use stats::outcome::{Outcome, TraitKind};

use crate::text::counted;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    samples: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    cases: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    events: Option<usize>,
    variants: usize,
    excluded_samples: usize,
    excluded_variants: usize,
}

impl Counts {
    pub fn kind(&self) -> TraitKind {
        if self.cases.is_some() {
            TraitKind::Binary
        } else if self.events.is_some() {
            TraitKind::Survival
        } else {
            TraitKind::Quantitative
        }
    }

    /// As in `800 samples (400 cases and 400 controls)`.
    pub fn samples(&self) -> String {
        let samples = counted(self.samples, "sample");
        if let Some(cases) = self.cases {
            format!("{samples} ({} and {})", counted(cases, "case"), counted(self.samples - cases, "control"))
        } else if let Some(events) = self.events {
            format!("{samples} ({})", counted(events, "event"))
        } else {
            samples
        }
    }

    pub fn of(study: &Study) -> Self {
        let affected = study.outcome.status().map(|status| status.iter().filter(|&&status| status).count());
        let is_binary = matches!(*study.outcome, Outcome::Binary { .. });
        Self {
            samples: study.samples.len(),
            cases: affected.filter(|_| is_binary),
            events: affected.filter(|_| !is_binary),
            variants: study.variant_count(),
            excluded_samples: study.excluded_samples.len(),
            excluded_variants: study.excluded_variants.len(),
        }
    }
}
