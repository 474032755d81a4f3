//! Kaplan-Meier curves.

use super::{kaplan_meier::KaplanMeier, lifetimes::Lifetimes};
use crate::bits;

/// One step of a curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub time: f64,
    /// The share that survives from this time on.
    pub surviving: f64,
}

/// The Kaplan-Meier estimate of a group of samples.
#[derive(Clone, Debug)]
pub struct Curve {
    /// From time 0 to the group's last time.
    pub steps: Vec<Step>,
    /// The members' times, latest first.
    times: Vec<f64>,
    /// Their entries, if they have any, latest first.
    entries: Vec<f64>,
}

impl Curve {
    /// It pools any strata.
    pub fn new(lifetimes: &Lifetimes, group: &[u64]) -> Self {
        let Lifetimes { times, events, .. } = lifetimes;
        let mut members: Vec<usize> = bits::members(group).collect();
        members.sort_by(|&a, &b| lifetimes.latest_first(a, b));
        let mut entries: Vec<f64> =
            members.iter().filter_map(|&sample| lifetimes.entries.get(sample).copied()).collect();
        entries.sort_by(|a, b| b.total_cmp(a));

        let mut steps = vec![Step { time: 0.0, surviving: 1.0 }];
        let mut estimate = KaplanMeier::START;
        for (later, &sample) in members.iter().enumerate().rev() {
            if events[sample] {
                let yet_to_enter = entries.partition_point(|&entry| entry >= times[sample]);
                estimate.record(1.0, (later + 1 - yet_to_enter) as f64);
            }
            if events[sample] || later == 0 {
                steps.pop_if(|step| step.time == times[sample] && step.time > 0.0);
                steps.push(Step { time: times[sample], surviving: estimate.surviving });
            }
        }
        Self { steps, times: members.iter().map(|&sample| times[sample]).collect(), entries }
    }

    /// The number of members who have entered by a time and have not left before it. The time may be a rounding error
    /// from one of theirs.
    pub fn at_risk(&self, time: f64) -> usize {
        let yet_to_enter = self.entries.partition_point(|&entry| entry > time * (1.0 + 1e-12));
        self.times.partition_point(|&last_seen| last_seen >= time * (1.0 - 1e-12)) - yet_to_enter
    }

    /// The share that survives until just before a time.
    pub fn before(&self, time: f64) -> f64 {
        self.steps[self.steps.partition_point(|step| step.time < time).max(1) - 1].surviving
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_curve_worked_by_hand() {
        // Of the five in the group, one dies at 1, one is censored then, two die at 6, and one is censored at 8.
        let lifetimes = Lifetimes::new(vec![9.0, 8.0, 6.0, 6.0, 1.0, 1.0], vec![true, false, true, true, false, true]);
        let curve = Curve::new(&lifetimes, &[0b111110]);
        assert_eq!([0.0, 1.0, 1.5, 8.0, 8.5].map(|time| curve.at_risk(time)), [5, 5, 3, 1, 0]);
        let expected = [(0.0, 1.0), (1.0, 0.8), (6.0, 0.8 / 3.0), (8.0, 0.8 / 3.0)];
        assert_eq!(curve.steps.len(), expected.len());
        for (step, (time, surviving)) in curve.steps.iter().zip(expected) {
            assert_eq!(step.time, time);
            assert!((step.surviving - surviving).abs() < 1e-15);
        }
    }

    #[test]
    fn a_curve_with_delayed_entry_worked_by_hand() {
        // One of two dies at 1, before the others have entered. One of three dies at 6, and one of two at 8.
        let lifetimes = Lifetimes {
            entries: vec![1.0, 2.0, 0.0, 0.0],
            ..Lifetimes::new(vec![9.0, 8.0, 6.0, 1.0], vec![false, true, true, true])
        };
        let curve = Curve::new(&lifetimes, &[0b1111]);
        assert_eq!([0.0, 1.5, 2.0, 7.0].map(|time| curve.at_risk(time)), [2, 2, 3, 2]);
        assert_eq!([1.0, 6.0, 8.0, 9.0].map(|time| curve.before(time)), [1.0, 0.5, 1.0 / 3.0, 1.0 / 6.0]);
    }
}
