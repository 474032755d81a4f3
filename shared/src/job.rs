//! Everything but the genotypes that decides a result.

use crate::{
    chunk::CHUNK,
    method::{Method, TraitKind},
    separation::Separation,
    space::ModelSpace,
    study::Study,
};

pub const MAX_FOLDS: usize = 20;
pub const DEFAULT_FOLDS: usize = 5;
pub const DEFAULT_TOP: usize = 1000;
pub const DEFAULT_SEED: u64 = 1;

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

/// The values at the given indexes.
pub fn select<T: Clone>(values: &[T], indexes: &[u32]) -> Vec<T> {
    indexes.iter().map(|&index| values[index as usize].clone()).collect()
}

/// Variants set aside for the permutations behind the pooled non-centrality. Their chunks follow the study's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Panel {
    pub variants: u32,
    /// A drawn model's first variant comes from below this slot, and its others from `first_tail` on.
    pub head_slots: u32,
    pub first_tail: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub method: Method,
    pub space: ModelSpace,
    pub outcome: Outcome,
    /// One column for each term.
    pub covariates: Vec<Vec<f64>>,
    /// Each sample's fold, from 0. Empty where only the whole sample is scored.
    pub folds: Vec<u8>,
    /// The groups that permutations keep to. Empty where there is one.
    pub strata: Vec<u32>,
    pub separation: Separation,
    pub top: usize,
    pub seed: u64,
    pub adjust_main: bool,
    /// Whether step 2 of a unified survival method is a log-normal AFT model, in place of Cox's.
    pub aft: bool,
    /// Permutations for the non-centrality.
    pub null_permutations: u32,
    /// Absent when the non-centrality is estimated for each reported model, or not at all.
    pub panel: Option<Panel>,
    /// Whether workers may skip models that cannot reach the result.
    pub screen: bool,
}

impl Job {
    /// A job on a study with the default options, before any panel is drawn.
    pub fn new(study: &Study, method: Method, order: usize) -> Self {
        let every = || ModelSpace::all(study.variants.len() as u32, order);
        Self {
            method,
            space: study.lists.as_deref().map_or_else(every, ModelSpace::between),
            outcome: study.outcome.clone(),
            covariates: study.covariate_values(),
            folds: study.folds.clone(),
            strata: study.strata.clone(),
            separation: Separation::default(),
            top: DEFAULT_TOP,
            seed: DEFAULT_SEED,
            adjust_main: false,
            aft: false,
            null_permutations: 0,
            panel: None,
            screen: true,
        }
    }

    /// The scan of one permutation, which needs only the best score on the whole sample.
    pub fn for_permutations(&self) -> Self {
        Self { folds: Vec::new(), top: 1, ..self.clone() }
    }

    pub fn samples(&self) -> usize {
        self.outcome.samples()
    }

    /// A *view* is a set of training samples: view `f` leaves out fold `f`, and view `fold_count` is the whole sample.
    pub fn fold_count(&self) -> usize {
        self.folds.iter().max().map_or(0, |&last| usize::from(last) + 1)
    }

    pub fn study_chunks(&self) -> u32 {
        self.space.variants().div_ceil(CHUNK as u32)
    }

    pub fn panel_chunks(&self) -> std::ops::Range<u32> {
        let first = self.study_chunks();
        first..first + self.panel.map_or(0, |panel| panel.variants.div_ceil(CHUNK as u32))
    }
}
