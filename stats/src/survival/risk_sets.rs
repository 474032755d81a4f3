//! The risk sets of a set of samples, and the hazards and residuals that follow from them.

use std::ops::Range;

use super::{
    groups::{EventTime, Prefix, event_groups},
    kaplan_meier::KaplanMeier,
};
use crate::bits;

/// The risk sets of a set of samples.
#[derive(Clone, Debug)]
pub struct RiskSets {
    samples: usize,
    members: Vec<u64>,
    events: Vec<u64>,
    steps: Vec<EventTime>,
}

impl RiskSets {
    pub fn new(times: &[f64], events: &[bool], members: Vec<u64>) -> Self {
        Self::of_groups(times.len(), &event_groups(times, events), members)
    }

    /// `groups` is what [`event_groups`] gives.
    pub fn of_groups(samples: usize, groups: &[Range<usize>], members: Vec<u64>) -> Self {
        let prefix = Prefix::new(&members);
        let mut steps = Vec::new();
        let mut events = vec![false; samples];
        for group in groups {
            events[group.clone()].fill(true);
            let step = prefix.at(group);
            if step.deaths > 0.0 {
                steps.push(step);
            }
        }
        Self { samples, events: bits::set_of(samples, |sample| events[sample]), members, steps }
    }

    /// For each member, the sum of `increments` over the times at which it is at risk. Non-members get 0. There is one
    /// increment for each time, latest first.
    fn accumulated(&self, increments: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; self.samples];
        let mut sum = 0.0;
        let mut steps = self.steps.iter().zip(increments).rev().peekable();
        for sample in (0..self.samples).rev() {
            while let Some((_, increment)) = steps.next_if(|(step, _)| sample < step.end as usize) {
                sum += increment;
            }
            values[sample] = if bits::contains(&self.members, sample) { sum } else { 0.0 };
        }
        values
    }

    /// Each member's cumulative hazard. Non-members get 0.
    pub fn expected(&self) -> Vec<f64> {
        self.accumulated(&self.steps.iter().map(EventTime::hazard).collect::<Vec<_>>())
    }

    /// Each member's part of the log-rank variance, which is its cumulative hazard with the correction for ties.
    pub fn log_rank_variances(&self) -> Vec<f64> {
        let variance = |step: &EventTime| step.hazard() * step.tie_correction();
        self.accumulated(&self.steps.iter().map(variance).collect::<Vec<_>>())
    }

    /// Each sample's cross-information with the slowest ways in which the baseline hazard can change over time, given
    /// its relative risk and its weight. A group whose share of the risk sets changes over time loses variance to them.
    ///
    /// They are cosines of the share of the events that has passed, and so are uncorrelated, with unit information.
    pub fn baseline_loadings(&self, risks: &[f64], weights: &[f64]) -> Vec<Vec<f64>> {
        // Three cosines hold 99.8% of the variance of a steady trend, and about 85% of that of a sudden step.
        const COSINES: u32 = 3;
        let mut hazards = Vec::new();
        let mut at_risk = 0.0;
        let mut members = bits::members(&self.members).peekable();
        for step in &self.steps {
            while let Some(sample) = members.next_if(|&sample| sample < step.end as usize) {
                at_risk += risks[sample];
            }
            hazards.push(step.deaths / at_risk);
        }
        let cumulative = self.accumulated(&hazards);
        let loadings = |frequency: u32| {
            let cosines = self.mean_cosines(frequency);
            let moments: Vec<f64> = hazards.iter().zip(cosines).map(|(hazard, cosine)| hazard * cosine).collect();
            let moments = self.accumulated(&moments);
            let loading = |sample: usize| weights[sample] * moments[sample] / cumulative[sample].max(f64::MIN_POSITIVE);
            (0..self.samples).map(loading).collect()
        };
        (1..=COSINES).map(loadings).collect()
    }

    /// For each time, the mean over its events of a cosine whose squares sum to 1 over all events.
    fn mean_cosines(&self, frequency: u32) -> Vec<f64> {
        let events: f64 = self.steps.iter().map(|step| step.deaths).sum();
        let per_event = std::f64::consts::PI * f64::from(frequency) / events;
        let mut means = Vec::new();
        let mut before = 0.0;
        for step in &self.steps {
            let integral = (libm::sin(per_event * (before + step.deaths)) - libm::sin(per_event * before)) / per_event;
            means.push((2.0 / events).sqrt() * integral / step.deaths);
            before += step.deaths;
        }
        means
    }

    /// Martingale residuals from the Nelson-Aalen hazard, which are also the log-rank scores. Non-members get 0.
    pub fn residuals(&self) -> Vec<f64> {
        let mut residuals = self.expected();
        for (sample, residual) in residuals.iter_mut().enumerate() {
            *residual = f64::from(self.is_members_event(sample)) - *residual;
        }
        residuals
    }

    fn is_members_event(&self, sample: usize) -> bool {
        bits::contains(&self.events, sample) && bits::contains(&self.members, sample)
    }

    /// The members' events before their Kaplan-Meier median, and whether there is a median. Without one, it is
    /// infinite.
    pub fn events_before_median(&self) -> (Vec<u64>, bool) {
        let median = self.median();
        let first = median.map_or(0, |step| step.end as usize);
        let early = bits::set_of(self.samples, |sample| sample >= first && self.is_members_event(sample));
        (early, median.is_some())
    }

    fn median(&self) -> Option<&EventTime> {
        let mut estimate = KaplanMeier::START;
        for step in self.steps.iter().rev() {
            estimate.record(step.deaths, step.at_risk);
            if estimate.has_reached_median() {
                return Some(step);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::survival::reaches_median;

    const TIMES: [f64; 6] = [9.0, 8.0, 6.0, 6.0, 1.0, 1.0];
    const EVENTS: [bool; 6] = [true, false, true, true, false, true];

    #[test]
    fn residuals_follow_the_nelson_aalen_hazard() {
        // The hazard is 1/6 at time 1, 2/4 at time 6 and 1 at time 9.
        let expected = [-2.0 / 3.0, -2.0 / 3.0, 1.0 / 3.0, 1.0 / 3.0, -1.0 / 6.0, 5.0 / 6.0];
        let residuals = RiskSets::new(&TIMES, &EVENTS, vec![0b111111]).residuals();
        assert!(residuals.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-15), "{residuals:?}");
    }

    #[test]
    fn a_cell_is_below_the_median_only_through_earlier_events() {
        // Survival is 5/6 after time 1 and 5/12 after time 6, so the median is 6.
        let (early, exists) = RiskSets::new(&TIMES, &EVENTS, vec![0b111111]).events_before_median();
        assert!(exists);
        assert_eq!(early, [0b100000]);
        assert!(reaches_median(&[0b100001], &[0b111111], &early));
        assert!(!reaches_median(&[0b110001], &[0b111111], &early));
        assert!(!RiskSets::new(&TIMES, &EVENTS, vec![0b110010]).events_before_median().1);
    }
}
