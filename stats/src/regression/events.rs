//! The events of a survival trait, laid out by blocks for Cox's partial likelihood.

use std::ops::Range;

use super::block::{BLOCK, Shared};
use crate::survival;

/// The samples' events, from the latest time to the earliest.
#[derive(Clone, Debug)]
pub struct Events {
    /// The samples with an event at each time.
    pub groups: Vec<Range<usize>>,
    /// For each sample of each block, 1 for an event and otherwise 0.
    pub flags: Vec<Shared>,
    /// For each sample of each block, the place of its cumulative hazard among those that an evaluation works out.
    pub hazard_places: Vec<[u32; BLOCK]>,
}

impl Events {
    pub fn new(times: &[f64], events: &[bool]) -> Self {
        let groups = survival::event_groups(times, events);
        let padded = times.len().next_multiple_of(BLOCK);
        let mut flags = vec![0.0; padded];
        let mut places = Vec::new();
        let mut next_place = 0;
        for group in &groups {
            flags[group.clone()].fill(1.0);
            places.resize(group.start, next_place);
            next_place += u32::from(group.len() > 1);
            places.resize(group.end, next_place);
            next_place += 1;
        }
        places.resize(padded, next_place);
        Self { groups, flags: flags.as_chunks().0.to_vec(), hazard_places: places.as_chunks().0.to_vec() }
    }
}
