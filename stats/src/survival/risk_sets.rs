//! The risk sets of a set of samples, and the hazards and residuals that follow from them.

use super::{
    groups::{EventTime, Prefix},
    kaplan_meier::KaplanMeier,
    timeline::Timeline,
};
use crate::bits;

/// The risk sets of a set of samples.
#[derive(Clone, Debug)]
pub struct RiskSets<'a> {
    timeline: &'a Timeline,
    members: Vec<u64>,
    events: Vec<bool>,
    /// One for each of the timeline's groups.
    steps: Vec<EventTime>,
}

impl<'a> RiskSets<'a> {
    pub fn new(timeline: &'a Timeline, members: Vec<u64>) -> Self {
        let mut prefix = Prefix::new(&members);
        let steps = timeline.groups.iter().map(|group| prefix.next(group)).collect();
        let mut events = vec![false; timeline.samples()];
        for sample in timeline.events() {
            events[sample] = bits::contains(&members, sample);
        }
        Self { timeline, members, events, steps }
    }

    /// For each member, the sum of `increments` over the steps at which it is at risk. Non-members get 0.
    fn accumulated(&self, increments: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; self.timeline.samples()];
        let mut from_step = vec![0.0; increments.len() + 1];
        for stratum in &self.timeline.strata {
            for step in stratum.groups.clone().rev() {
                from_step[step] = from_step[step + 1] + increments[step];
            }
            for sample in stratum.samples.clone().filter(|&sample| bits::contains(&self.members, sample)) {
                let span = &self.timeline.spans[sample];
                values[sample] = from_step[span.start as usize] - from_step[span.end as usize];
            }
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
    /// They are cosines of the share of a stratum's events that has passed, and then contrasts between the strata.
    /// All are uncorrelated, with unit information.
    pub fn baseline_loadings(&self, risks: &[f64], weights: &[f64]) -> Vec<Vec<f64>> {
        // Three cosines hold 99.8% of the variance of a steady trend, and about 85% of that of a sudden step.
        const COSINES: u32 = 3;
        let at_risk = self
            .timeline
            .risk_set_sums(|sample| if bits::contains(&self.members, sample) { risks[sample] } else { 0.0 });
        let hazard = |(step, at_risk): (&EventTime, f64)| if step.deaths > 0.0 { step.deaths / at_risk } else { 0.0 };
        let hazards: Vec<f64> = self.steps.iter().zip(at_risk).map(hazard).collect();
        let cumulative = self.accumulated(&hazards);
        let loadings = |frequency: u32| {
            let cosines = self.mean_cosines(frequency);
            let moments: Vec<f64> = hazards.iter().zip(cosines).map(|(hazard, cosine)| hazard * cosine).collect();
            let moments = self.accumulated(&moments);
            let loading = |sample: usize| weights[sample] * moments[sample] / cumulative[sample].max(f64::MIN_POSITIVE);
            (0..weights.len()).map(loading).collect()
        };
        (1..=COSINES).map(loadings).chain(self.stratum_loadings(weights)).collect()
    }

    /// Helmert's contrasts, which set each stratum against those before it.
    fn stratum_loadings(&self, weights: &[f64]) -> Vec<Vec<f64>> {
        // Each costs as much as a covariate. Without them the screen finds that it needs wider allowances.
        const MOST_STRATA: usize = 64;
        let mut loadings = Vec::new();
        let mut earlier = 0.0;
        for stratum in self.timeline.strata.iter().filter(|_| self.timeline.strata.len() <= MOST_STRATA) {
            let own: f64 = weights[stratum.samples.clone()].iter().sum();
            if earlier > 0.0 && own > 0.0 {
                let unit = f64::sqrt(1.0 / earlier + 1.0 / own);
                let contrast = |sample: usize| if sample < stratum.samples.start { 1.0 / earlier } else { -1.0 / own };
                let mut column: Vec<f64> =
                    (0..stratum.samples.end).map(|sample| weights[sample] * contrast(sample) / unit).collect();
                column.resize(weights.len(), 0.0);
                loadings.push(column);
            }
            earlier += own;
        }
        loadings
    }

    /// For each step, the mean over its events of a cosine whose squares sum to 1 over all events.
    fn mean_cosines(&self, frequency: u32) -> Vec<f64> {
        let deaths = |steps: &[EventTime]| steps.iter().map(|step| step.deaths).sum::<f64>();
        let height = (2.0 / deaths(&self.steps).max(1.0)).sqrt();
        let mut means = Vec::new();
        for stratum in &self.timeline.strata {
            let steps = &self.steps[stratum.groups.clone()];
            let per_event = std::f64::consts::PI * f64::from(frequency) / deaths(steps).max(1.0);
            let mut before = 0.0;
            for step in steps {
                let integral =
                    (libm::sin(per_event * (before + step.deaths)) - libm::sin(per_event * before)) / per_event;
                means.push(height * integral / step.deaths.max(1.0));
                before += step.deaths;
            }
        }
        means
    }

    /// Martingale residuals from the Nelson-Aalen hazard, which are also the log-rank scores. Non-members get 0.
    pub fn residuals(&self) -> Vec<f64> {
        let mut residuals = self.expected();
        for (sample, residual) in residuals.iter_mut().enumerate() {
            *residual = f64::from(self.events[sample]) - *residual;
        }
        residuals
    }

    /// The members' events before their Kaplan-Meier median, and whether there is a median. Without one, it is
    /// infinite. The timeline must have one stratum.
    pub fn events_before_median(&self) -> (Vec<u64>, bool) {
        let median = self.median();
        let first = median.map_or(0, |step| step.end as usize);
        let early = bits::set_of(self.events.len(), |sample| sample >= first && self.events[sample]);
        (early, median.is_some())
    }

    fn median(&self) -> Option<&EventTime> {
        let mut estimate = KaplanMeier::START;
        for step in self.steps.iter().rev().filter(|step| step.deaths > 0.0) {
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
    use crate::survival::{Lifetimes, reaches_median};

    fn timeline() -> Timeline {
        Timeline::new(&Lifetimes::new(vec![9.0, 8.0, 6.0, 6.0, 1.0, 1.0], vec![true, false, true, true, false, true]))
    }

    #[test]
    fn residuals_follow_the_nelson_aalen_hazard() {
        // The hazard is 1/6 at time 1, 2/4 at time 6 and 1 at time 9.
        let expected = [-2.0 / 3.0, -2.0 / 3.0, 1.0 / 3.0, 1.0 / 3.0, -1.0 / 6.0, 5.0 / 6.0];
        let residuals = RiskSets::new(&timeline(), vec![0b111111]).residuals();
        assert!(residuals.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-15), "{residuals:?}");
    }

    #[test]
    fn a_cell_is_below_the_median_only_through_earlier_events() {
        // Survival is 5/6 after time 1 and 5/12 after time 6, so the median is 6.
        let (early, exists) = RiskSets::new(&timeline(), vec![0b111111]).events_before_median();
        assert!(exists);
        assert_eq!(early, [0b100000]);
        assert!(reaches_median(&[0b100001], &[0b111111], &early));
        assert!(!reaches_median(&[0b110001], &[0b111111], &early));
        assert!(!RiskSets::new(&timeline(), vec![0b110010]).events_before_median().1);
    }
}
