//! Who was followed, from when until when, and how that ended.

use crate::select_any;

/// A survival trait. The last three fields are empty where the study has no such thing.
///
/// In a job, the samples go by stratum, and then from the latest time to the earliest, the censored before the events
/// at each time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lifetimes {
    pub times: Vec<f64>,
    pub events: Vec<bool>,
    /// A sample is at risk only after its entry, which is before its time.
    pub entries: Vec<f64>,
    /// Each stratum has a baseline hazard of its own.
    pub strata: Vec<u32>,
    /// A known part of each sample's log hazard.
    pub offsets: Vec<f64>,
}

impl Lifetimes {
    /// Everyone is at risk from the start, under one baseline hazard.
    pub fn new(times: Vec<f64>, events: Vec<bool>) -> Self {
        Self { times, events, ..Self::default() }
    }

    pub fn select(&self, samples: &[u32]) -> Self {
        Self {
            times: select_any(&self.times, samples),
            events: select_any(&self.events, samples),
            entries: select_any(&self.entries, samples),
            strata: select_any(&self.strata, samples),
            offsets: select_any(&self.offsets, samples),
        }
    }

    /// The order of two samples that are in one stratum.
    pub(crate) fn latest_first(&self, a: usize, b: usize) -> std::cmp::Ordering {
        self.times[b].total_cmp(&self.times[a]).then(self.events[a].cmp(&self.events[b]))
    }
}
