//! The trait that is analysed.

use crate::select;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraitKind {
    Binary,
    Quantitative,
    Survival,
}

impl TraitKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Binary => "case-control",
            Self::Quantitative => "quantitative",
            Self::Survival => "survival",
        }
    }
}

/// The trait, one value for each sample in the job's order.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// Whether each sample is a case.
    Binary(Vec<bool>),
    Quantitative(Vec<f64>),
    /// In a job, the samples run from the latest time to the earliest, the censored before the events at each time.
    /// Every risk set is then a prefix.
    Survival {
        times: Vec<f64>,
        events: Vec<bool>,
    },
}

impl Outcome {
    pub fn kind(&self) -> TraitKind {
        match self {
            Self::Binary(_) => TraitKind::Binary,
            Self::Quantitative(_) => TraitKind::Quantitative,
            Self::Survival { .. } => TraitKind::Survival,
        }
    }

    pub fn samples(&self) -> usize {
        match self {
            Self::Binary(cases) => cases.len(),
            Self::Quantitative(values) | Self::Survival { times: values, .. } => values.len(),
        }
    }

    /// Case status or event, by which folds are stratified.
    pub fn status(&self) -> Option<&[bool]> {
        match self {
            Self::Binary(status) | Self::Survival { events: status, .. } => Some(status),
            Self::Quantitative(_) => None,
        }
    }

    pub fn is_case(&self, sample: usize) -> bool {
        matches!(self, Self::Binary(cases) if cases[sample])
    }

    /// The samples in the order that a job needs. Other traits than survival go by fold and class, which keeps the
    /// rows that the counting kernel reads together close in memory.
    pub fn job_order(&self, folds: &[u8]) -> Vec<u32> {
        let mut order: Vec<usize> = (0..self.samples()).collect();
        match self {
            Self::Survival { times, events } => {
                order.sort_by(|&a, &b| times[b].total_cmp(&times[a]).then(events[a].cmp(&events[b])));
            }
            _ => order.sort_by_key(|&sample| (folds.get(sample), self.status().map(|status| status[sample]))),
        }
        order.into_iter().map(|sample| sample as u32).collect()
    }

    pub fn select(&self, samples: &[u32]) -> Self {
        match self {
            Self::Binary(cases) => Self::Binary(select(cases, samples)),
            Self::Quantitative(values) => Self::Quantitative(select(values, samples)),
            Self::Survival { times, events } => {
                Self::Survival { times: select(times, samples), events: select(events, samples) }
            }
        }
    }
}
