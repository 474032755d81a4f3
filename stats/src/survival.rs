//! Non-parametric survival statistics, for samples in a job's order: latest first, so each risk set is a prefix.

mod curve;

use std::ops::Range;

pub use self::curve::Curve;
use crate::bits;

/// A Kaplan-Meier estimate at or below this has reached the median.
const HALF: f64 = 0.5 + 1e-9;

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
struct Step {
    /// The first sample that is not at risk.
    end: u32,
    deaths: f64,
    at_risk: f64,
}

impl Step {
    /// The Nelson-Aalen increment.
    fn hazard(&self) -> f64 {
        self.deaths / self.at_risk
    }
}

/// The share of the log-rank variance at one time that tied events leave.
#[inline(always)]
fn tie_correction(at_risk: f64, deaths: f64) -> f64 {
    if deaths > 1.0 { (at_risk - deaths) / (at_risk - 1.0) } else { 1.0 }
}

/// The risk sets of a set of samples.
#[derive(Clone, Debug)]
pub struct RiskSets {
    samples: usize,
    members: Vec<u64>,
    events: Vec<u64>,
    steps: Vec<Step>,
}

/// Counts the members of a set that come before a sample.
struct Prefix<'a> {
    set: &'a [u64],
    before_word: Vec<u32>,
}

impl<'a> Prefix<'a> {
    fn new(set: &'a [u64]) -> Self {
        let before_word = set.iter().scan(0, |sum, word| Some(std::mem::replace(sum, *sum + word.count_ones())));
        Self { set, before_word: before_word.collect() }
    }

    /// The members up to and including `sample`.
    #[inline(always)]
    fn through(&self, sample: usize) -> u32 {
        self.before_word[sample / 64] + (self.set[sample / 64] << (63 - sample % 64)).count_ones()
    }

    #[inline(always)]
    fn at_risk_and_deaths(&self, group: &Range<usize>) -> (f64, f64) {
        let at_risk = self.through(group.end - 1);
        let tied = if group.len() > 1 { at_risk - self.through(group.start) } else { 0 };
        (f64::from(at_risk), f64::from(tied + u32::from(bits::contains(self.set, group.start))))
    }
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
            let (at_risk, deaths) = prefix.at_risk_and_deaths(group);
            if deaths > 0.0 {
                steps.push(Step { end: group.end as u32, deaths, at_risk });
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
        self.accumulated(&self.steps.iter().map(Step::hazard).collect::<Vec<_>>())
    }

    /// Each member's part of the log-rank variance, which is its cumulative hazard with the correction for ties.
    pub fn log_rank_variances(&self) -> Vec<f64> {
        let variance = |step: &Step| step.hazard() * tie_correction(step.at_risk, step.deaths);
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
        let observed = |s| f64::from(bits::contains(&self.events, s) && bits::contains(&self.members, s));
        self.expected().iter().enumerate().map(|(s, expected)| observed(s) - expected).collect()
    }

    /// The members' events before their Kaplan-Meier median, and whether there is a median. Without one, it is infinite.
    pub fn events_before_median(&self) -> (Vec<u64>, bool) {
        let mut surviving = 1.0;
        let median = self.steps.iter().rev().find(|step| {
            surviving *= 1.0 - step.hazard();
            surviving <= HALF
        });
        let first = median.map_or(0, |step| step.end as usize);
        let early = |s| s >= first && bits::contains(&self.events, s) && bits::contains(&self.members, s);
        (bits::set_of(self.samples, early), median.is_some())
    }
}

/// Whether the Kaplan-Meier estimate of `cell` within `members` falls to a half through the given events alone.
///
/// Taking tied events one at a time gives the same product, so ties need no care.
#[inline(always)]
pub fn reaches_median(cell: &[u64], members: &[u64], events: &[u64]) -> bool {
    // Within a word, the estimate is highest if the events come before all censoring, and lowest if they come after.
    // That settles most cells without visiting a sample.
    let (mut highest, mut lowest, mut before) = (1.0, 1.0, 0);
    // Sixteen words' counts multiply without overflow, and so share their divisions.
    for ((cell, members), events) in cell.chunks(16).zip(members.chunks(16)).zip(events.chunks(16)) {
        let [mut survivors, mut at_risk] = [[1.0; 2]; 2];
        for ((cell, members), &events) in cell.iter().zip(members).zip(events) {
            let size = (cell & members).count_ones();
            if events != 0 {
                let deaths = (cell & members & events).count_ones();
                for (k, own) in [before + size, before + deaths].map(|own| own.max(1)).into_iter().enumerate() {
                    (survivors[k], at_risk[k]) = (survivors[k] * f64::from(own - deaths), at_risk[k] * f64::from(own));
                }
            }
            before += size;
        }
        (highest, lowest) = (highest * (survivors[0] / at_risk[0]), lowest * (survivors[1] / at_risk[1]));
    }
    if lowest > HALF + 1e-10 || highest < HALF - 1e-10 {
        return highest < HALF;
    }
    kaplan_meier(cell, members, events) <= HALF
}

#[inline(always)]
fn kaplan_meier(cell: &[u64], members: &[u64], events: &[u64]) -> f64 {
    let (mut surviving, mut before) = (1.0, 0);
    for ((cell, members), events) in cell.iter().zip(members).zip(events) {
        let cell = cell & members;
        for bit in bits::ones(cell & events) {
            let others = f64::from(before + (cell & !(u64::MAX << bit)).count_ones());
            surviving *= others / (others + 1.0);
        }
        before += cell.count_ones();
    }
    surviving
}

/// The log-rank chi-square of `high` against the rest of `members`; 0 with one group or no variance.
#[inline(always)]
pub fn log_rank(groups: &[Range<usize>], members: &[u64], high: &[u64]) -> f64 {
    let high = bits::intersection(high, members);
    let (all, high) = (Prefix::new(members), Prefix::new(&high));
    let (mut excess, mut variance) = (0.0, 0.0);
    for group in groups {
        let (at_risk, deaths) = all.at_risk_and_deaths(group);
        let (high_at_risk, high_deaths) = high.at_risk_and_deaths(group);
        let share = high_at_risk / at_risk.max(1.0);
        let ties = tie_correction(at_risk, deaths);
        excess += high_deaths - deaths * share;
        variance += deaths * share * (1.0 - share) * ties;
    }
    if variance > 1e-12 { excess * excess / variance } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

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
        assert_eq!((early[0], exists), (0b100000, true));
        assert!(reaches_median(&[0b100001], &[0b111111], &early));
        assert!(!reaches_median(&[0b110001], &[0b111111], &early));
        assert!(!RiskSets::new(&TIMES, &EVENTS, vec![0b110010]).events_before_median().1);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_short_cut_agrees_with_the_estimate(sets in vec(any::<[u64; 3]>(), 1..6), first in 0usize..320) {
            let [cell, members, events] = [0, 1, 2].map(|k| sets.iter().map(|words| words[k]).collect::<Vec<_>>());
            let events = bits::set_of(64 * sets.len(), |sample| sample >= first && bits::contains(&events, sample));
            prop_assert_eq!(reaches_median(&cell, &members, &events), kaplan_meier(&cell, &members, &events) <= HALF);
        }
    }

    #[test]
    fn log_rank_matches_a_case_worked_by_hand() {
        // Observed less expected is 1/2 at time 1 and 1/2 at time 6; the variances are 1/4 and 1/4.
        let groups = event_groups(&TIMES, &EVENTS);
        assert!((log_rank(&groups, &[0b111111], &[0b111000]) - 2.0).abs() < 1e-14);
        assert_eq!(log_rank(&groups, &[0b111111], &[0b111111]), 0.0);
    }
}
