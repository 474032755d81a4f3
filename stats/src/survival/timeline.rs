//! The times with events, and who is at risk at each.

use std::ops::Range;

use super::lifetimes::Lifetimes;

/// The samples of one stratum that have an event at one time.
///
/// Their risk set is the samples from the start of the stratum to the last of them, less the *departures* of this group
/// and of the stratum's groups before it. Going back in time, a sample departs once its entry is reached.
#[derive(Clone, Debug)]
pub struct EventGroup {
    pub samples: Range<usize>,
    pub stratum_start: usize,
    /// Whether it is the latest of its stratum.
    pub is_first: bool,
    pub departures: Vec<u32>,
}

#[derive(Clone, Debug)]
pub struct Stratum {
    pub samples: Range<usize>,
    pub groups: Range<usize>,
}

/// The event groups of samples that are in a job's order.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// By stratum, and then latest first.
    pub groups: Vec<EventGroup>,
    pub strata: Vec<Stratum>,
    /// For each sample, the groups in whose risk sets it is.
    pub spans: Vec<Range<u32>>,
}

impl Timeline {
    pub fn new(lifetimes: &Lifetimes) -> Self {
        let samples = lifetimes.times.len();
        let mut timeline = Self::default();
        let mut start = 0;
        for end in 1..=samples {
            if end == samples || lifetimes.strata.get(end) != lifetimes.strata.get(start) {
                timeline.add_stratum(lifetimes, start..end);
                start = end;
            }
        }
        timeline
    }

    fn add_stratum(&mut self, lifetimes: &Lifetimes, samples: Range<usize>) {
        let times = &lifetimes.times;
        let mut groups: Vec<EventGroup> = Vec::new();
        for sample in samples.clone().filter(|&sample| lifetimes.events[sample]) {
            match groups.last_mut() {
                Some(group) if times[group.samples.start] == times[sample] => group.samples.end = sample + 1,
                _ => groups.push(EventGroup {
                    samples: sample..sample + 1,
                    stratum_start: samples.start,
                    is_first: groups.is_empty(),
                    departures: Vec::new(),
                }),
            }
        }
        let earlier = self.groups.len();
        let mut first = 0;
        for sample in samples.clone() {
            first += usize::from(groups.get(first).is_some_and(|group| group.samples.end <= sample));
            let end = match lifetimes.entries.get(sample) {
                Some(&entry) => groups.partition_point(|group| times[group.samples.start] > entry),
                None => groups.len(),
            };
            if let Some(group) = groups.get_mut(end) {
                group.departures.push(sample as u32);
            }
            self.spans.push((earlier + first) as u32..(earlier + end) as u32);
        }
        self.groups.extend(groups);
        self.strata.push(Stratum { samples, groups: earlier..self.groups.len() });
    }

    pub fn samples(&self) -> usize {
        self.spans.len()
    }

    pub fn events(&self) -> impl Iterator<Item = usize> {
        self.groups.iter().flat_map(|group| group.samples.clone())
    }

    /// For each group, the sum of a value over its risk set.
    pub fn risk_set_sums(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut sums = Vec::with_capacity(self.groups.len());
        for stratum in &self.strata {
            let mut sum = 0.0;
            let mut entered = stratum.samples.start;
            for group in &self.groups[stratum.groups.clone()] {
                for sample in entered..group.samples.end {
                    sum += value(sample);
                }
                for &sample in &group.departures {
                    sum -= value(sample as usize);
                }
                entered = group.samples.end;
                sums.push(sum);
            }
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_is_at_risk_after_its_entry_and_only_in_its_stratum() {
        let timeline = Timeline::new(&Lifetimes {
            entries: vec![6.0, 0.0, 1.0, 0.0, 0.0, 0.5],
            strata: vec![0, 0, 0, 0, 1, 1],
            ..Lifetimes::new(vec![9.0, 8.0, 6.0, 1.0, 7.0, 1.0], vec![true, false, true, true, false, true])
        });
        // Each sample is one bit of a sum.
        assert_eq!(timeline.risk_set_sums(|sample| f64::from(1 << sample)), [1.0, 6.0, 10.0, 48.0]);
        assert_eq!(timeline.spans, [0..1, 1..3, 1..2, 2..3, 3..4, 3..4]);
    }
}
