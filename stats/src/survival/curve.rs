//! Kaplan-Meier curves.

use super::kaplan_meier::KaplanMeier;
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
}

impl Curve {
    /// The samples must be in a job's order.
    pub fn new(times: &[f64], events: &[bool], group: &[u64]) -> Self {
        let members: Vec<usize> = bits::members(group).collect();
        let mut steps = vec![Step { time: 0.0, surviving: 1.0 }];
        let mut estimate = KaplanMeier::START;
        for (later, &sample) in members.iter().enumerate().rev() {
            if events[sample] {
                estimate.record(1.0, (later + 1) as f64);
            }
            if events[sample] || later == 0 {
                steps.pop_if(|step| step.time == times[sample] && step.time > 0.0);
                steps.push(Step { time: times[sample], surviving: estimate.surviving });
            }
        }
        Self { steps, times: members.iter().map(|&sample| times[sample]).collect() }
    }

    /// The number of members who are still at risk at a time, which may be a rounding error above one of theirs.
    pub fn at_risk(&self, time: f64) -> usize {
        self.times.partition_point(|&last_seen| last_seen >= time * (1.0 - 1e-12))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_curve_worked_by_hand() {
        // Of the five in the group, one dies at 1, one is censored then, two die at 6, and one is censored at 8.
        let curve = Curve::new(&[9.0, 8.0, 6.0, 6.0, 1.0, 1.0], &[true, false, true, true, false, true], &[0b111110]);
        assert_eq!([0.0, 1.0, 1.5, 8.0, 8.5].map(|time| curve.at_risk(time)), [5, 5, 3, 1, 0]);
        let expected = [(0.0, 1.0), (1.0, 0.8), (6.0, 0.8 / 3.0), (8.0, 0.8 / 3.0)];
        assert_eq!(curve.steps.len(), expected.len());
        for (step, (time, surviving)) in curve.steps.iter().zip(expected) {
            assert_eq!(step.time, time);
            assert!((step.surviving - surviving).abs() < 1e-15);
        }
    }
}
