//! The samples that share an event time, and how many of a set are at risk then.

use std::ops::Range;

use crate::bits;

/// For each time with events, latest first, the samples with an event then. The risk set ends where they do.
pub fn event_groups(times: &[f64], events: &[bool]) -> Vec<Range<usize>> {
    let mut groups: Vec<Range<usize>> = Vec::new();
    for sample in (0..times.len()).filter(|&sample| events[sample]) {
        match groups.last_mut() {
            Some(group) if times[group.start] == times[sample] => group.end = sample + 1,
            _ => groups.push(sample..sample + 1),
        }
    }
    groups
}

/// One time with events, among some of the samples.
#[derive(Clone, Copy, Debug)]
pub struct EventTime {
    /// The first sample that is not at risk.
    pub end: u32,
    pub deaths: f64,
    pub at_risk: f64,
}

impl EventTime {
    /// The Nelson-Aalen increment.
    pub fn hazard(&self) -> f64 {
        self.deaths / self.at_risk
    }

    /// The share of this time's log-rank variance that tied events leave.
    #[inline(always)]
    pub fn tie_correction(&self) -> f64 {
        if self.deaths > 1.0 { (self.at_risk - self.deaths) / (self.at_risk - 1.0) } else { 1.0 }
    }
}

/// Counts the members of a set that come before a sample.
pub struct Prefix<'a> {
    set: &'a [u64],
    before_word: Vec<u32>,
}

impl<'a> Prefix<'a> {
    pub fn new(set: &'a [u64]) -> Self {
        let mut before_word = Vec::with_capacity(set.len());
        let mut members = 0;
        for word in set {
            before_word.push(members);
            members += word.count_ones();
        }
        Self { set, before_word }
    }

    /// The members up to and including `sample`.
    #[inline(always)]
    fn through(&self, sample: usize) -> u32 {
        self.before_word[sample / 64] + (self.set[sample / 64] << (63 - sample % 64)).count_ones()
    }

    /// The members' part in one of the groups that [`event_groups`] gives.
    #[inline(always)]
    pub fn at(&self, group: &Range<usize>) -> EventTime {
        let at_risk = self.through(group.end - 1);
        let after_first = if group.len() > 1 { at_risk - self.through(group.start) } else { 0 };
        let deaths = after_first + u32::from(bits::contains(self.set, group.start));
        EventTime { end: group.end as u32, deaths: f64::from(deaths), at_risk: f64::from(at_risk) }
    }
}
