//! The events of a survival trait, laid out by blocks for Cox's partial likelihood.

use super::block::{BLOCK, Shared, in_blocks};
use crate::survival::{Lifetimes, Timeline};

#[derive(Clone, Debug)]
pub struct Events {
    pub timeline: Timeline,
    /// For each sample of each block, 1 for an event and otherwise 0.
    pub flags: Vec<Shared>,
    /// For each block, a bit for each sample that starts a stratum.
    pub restarts: Vec<u32>,
    /// For each sample of each block, the place of its cumulative hazard among those that an evaluation works out.
    pub hazard_places: Vec<[u32; BLOCK]>,
    /// The same, for the cumulative hazard at its entry. It is empty where there are no entries.
    pub entry_places: Vec<[u32; BLOCK]>,
}

impl Events {
    pub fn new(lifetimes: &Lifetimes) -> Self {
        let timeline = Timeline::new(lifetimes);
        // A group has a place for those who outlive it, and then one for its own samples if they are several. The last
        // place holds 0.
        let mut group_places = Vec::new();
        let mut last_place = 0;
        for group in &timeline.groups {
            group_places.push(last_place);
            last_place += 1 + u32::from(group.samples.len() > 1);
        }
        let mut restarts = vec![0; timeline.samples().div_ceil(BLOCK)];
        let mut hazard_places = Vec::new();
        let mut entry_places = Vec::new();
        for stratum in &timeline.strata {
            restarts[stratum.samples.start / BLOCK] |= 1 << (stratum.samples.start % BLOCK);
            let place_of = |group: u32| {
                if group as usize == stratum.groups.end { last_place } else { group_places[group as usize] }
            };
            for sample in stratum.samples.clone() {
                let span = &timeline.spans[sample];
                let is_tied = lifetimes.events[sample] && timeline.groups[span.start as usize].samples.len() > 1;
                hazard_places.push(place_of(span.start) + u32::from(is_tied));
                entry_places.extend(lifetimes.entries.get(sample).map(|_| place_of(span.end)));
            }
        }
        let flags: Vec<f64> = lifetimes.events.iter().map(|&is_event| f64::from(is_event)).collect();
        Self {
            timeline,
            flags: in_blocks(&flags),
            restarts,
            hazard_places: in_blocks(&hazard_places),
            entry_places: in_blocks(&entry_places),
        }
    }
}
