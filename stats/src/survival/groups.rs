//! How many of a set of samples die at each time with events, and how many are at risk then.

use super::timeline::EventGroup;
use crate::bits;

/// One time with events, among some of the samples.
#[derive(Clone, Copy, Debug)]
pub struct EventTime {
    /// The first sample whose time is earlier.
    pub end: u32,
    pub deaths: f64,
    pub at_risk: f64,
}

impl EventTime {
    /// The Nelson-Aalen increment.
    pub fn hazard(&self) -> f64 {
        self.deaths / self.at_risk.max(1.0)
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
    /// The members up to the last group who are not at risk: those of other strata, and those who have departed.
    absent: u32,
}

impl<'a> Prefix<'a> {
    pub fn new(set: &'a [u64]) -> Self {
        let mut before_word = Vec::with_capacity(set.len());
        let mut members = 0;
        for word in set {
            before_word.push(members);
            members += word.count_ones();
        }
        Self { set, before_word, absent: 0 }
    }

    /// The members up to and including `sample`.
    #[inline(always)]
    fn through(&self, sample: usize) -> u32 {
        self.before_word[sample / 64] + (self.set[sample / 64] << (63 - sample % 64)).count_ones()
    }

    /// The members' part in a group. Each of a timeline's groups must be given in turn.
    #[inline(always)]
    pub fn next(&mut self, group: &EventGroup) -> EventTime {
        if group.is_first && group.stratum_start > 0 {
            self.absent = self.through(group.stratum_start - 1);
        }
        for &sample in &group.departures {
            self.absent += u32::from(bits::contains(self.set, sample as usize));
        }
        let samples = &group.samples;
        let through_last = self.through(samples.end - 1);
        let after_first = if samples.len() > 1 { through_last - self.through(samples.start) } else { 0 };
        let deaths = after_first + u32::from(bits::contains(self.set, samples.start));
        EventTime { end: samples.end as u32, deaths: f64::from(deaths), at_risk: f64::from(through_last - self.absent) }
    }
}
