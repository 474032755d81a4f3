//! The trait that is analysed.

use crate::{select, select_any, survival::Lifetimes};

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
    Binary {
        cases: Vec<bool>,
        /// A known part of each sample's log odds. It is empty where there is none.
        offsets: Vec<f64>,
    },
    /// Any offset has been subtracted.
    Quantitative(Vec<f64>),
    Survival(Lifetimes),
}

impl Outcome {
    /// A case-control trait with no offset.
    pub fn binary(cases: Vec<bool>) -> Self {
        Self::Binary { cases, offsets: Vec::new() }
    }

    pub fn kind(&self) -> TraitKind {
        match self {
            Self::Binary { .. } => TraitKind::Binary,
            Self::Quantitative(_) => TraitKind::Quantitative,
            Self::Survival(_) => TraitKind::Survival,
        }
    }

    pub fn samples(&self) -> usize {
        match self {
            Self::Binary { cases, .. } => cases.len(),
            Self::Quantitative(values) | Self::Survival(Lifetimes { times: values, .. }) => values.len(),
        }
    }

    /// Case status or event, by which folds are stratified.
    pub fn status(&self) -> Option<&[bool]> {
        match self {
            Self::Binary { cases: status, .. } | Self::Survival(Lifetimes { events: status, .. }) => Some(status),
            Self::Quantitative(_) => None,
        }
    }

    pub fn is_case(&self, sample: usize) -> bool {
        matches!(self, Self::Binary { cases, .. } if cases[sample])
    }

    /// The samples in the order that a job needs. Other traits than survival go by fold and class, which keeps the
    /// rows that the counting kernel reads together close in memory.
    pub fn job_order(&self, folds: &[u8]) -> Vec<u32> {
        let mut order: Vec<usize> = (0..self.samples()).collect();
        match self {
            Self::Survival(lifetimes) => {
                let by_stratum = |a: usize, b: usize| lifetimes.strata.get(a).cmp(&lifetimes.strata.get(b));
                order.sort_by(|&a, &b| by_stratum(a, b).then(lifetimes.latest_first(a, b)));
            }
            _ => order.sort_by_key(|&sample| (folds.get(sample), self.status().map(|status| status[sample]))),
        }
        order.into_iter().map(|sample| sample as u32).collect()
    }

    pub fn select(&self, samples: &[u32]) -> Self {
        match self {
            Self::Binary { cases, offsets } => {
                Self::Binary { cases: select(cases, samples), offsets: select_any(offsets, samples) }
            }
            Self::Quantitative(values) => Self::Quantitative(select(values, samples)),
            Self::Survival(lifetimes) => Self::Survival(lifetimes.select(samples)),
        }
    }

    /// The known part of each sample's linear predictor, if a regression has to add one.
    pub fn offsets(&self) -> &[f64] {
        match self {
            Self::Binary { offsets, .. } | Self::Survival(Lifetimes { offsets, .. }) => offsets,
            Self::Quantitative(_) => &[],
        }
    }

    /// Adds to the known part of each sample's linear predictor.
    pub fn add_offsets(&mut self, added: &[f64]) {
        match self {
            Self::Binary { offsets, .. } | Self::Survival(Lifetimes { offsets, .. }) => {
                offsets.resize(added.len(), 0.0);
                for (offset, added) in offsets.iter_mut().zip(added) {
                    *offset += added;
                }
            }
            Self::Quantitative(values) => {
                for (value, added) in values.iter_mut().zip(added) {
                    *value -= added;
                }
            }
        }
    }
}
