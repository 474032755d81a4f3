//! Non-parametric survival statistics, for samples in a job's order: latest first, so each risk set is a prefix.

use std::ops::Range;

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
    /// The Nelson-Aalen increment d / n.
    hazard: f64,
    at_risk: f64,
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
        let (prefix, mut steps) = (Prefix::new(&members), Vec::new());
        for group in event_groups(times, events) {
            let (at_risk, deaths) = prefix.at_risk_and_deaths(&group);
            if deaths > 0.0 {
                steps.push(Step { end: group.end as u32, hazard: deaths / at_risk, at_risk });
            }
        }
        Self { samples: times.len(), events: bits::set_of(events.len(), |sample| events[sample]), members, steps }
    }

    /// Each member's cumulative hazard. Non-members get 0.
    pub fn expected(&self) -> Vec<f64> {
        let (mut values, mut sum) = (vec![0.0; self.samples], 0.0);
        let mut steps = self.steps.iter().rev().peekable();
        for sample in (0..self.samples).rev() {
            while let Some(step) = steps.next_if(|step| sample < step.end as usize) {
                sum += step.hazard;
            }
            values[sample] = if bits::contains(&self.members, sample) { sum } else { 0.0 };
        }
        values
    }

    /// Martingale residuals from the Nelson-Aalen hazard, which are also the log-rank scores. Non-members get 0.
    pub fn residuals(&self) -> Vec<f64> {
        let observed = |s| f64::from(bits::contains(&self.events, s) && bits::contains(&self.members, s));
        self.expected().iter().enumerate().map(|(s, expected)| observed(s) - expected).collect()
    }

    /// The mean over events of the inverse size of the risk set.
    pub fn dominance(&self) -> f64 {
        let sum = |value: fn(&Step) -> f64| self.steps.iter().map(value).sum::<f64>();
        sum(|step| step.hazard) / sum(|step| step.hazard * step.at_risk).max(1.0)
    }

    /// The least share of any member's cumulative hazard that the correction for ties leaves as log-rank variance.
    pub fn ties(&self) -> f64 {
        let (mut hazard, mut variance, mut least) = (0.0, 0.0, 1f64);
        for step in self.steps.iter().rev().filter(|step| step.at_risk > 1.0) {
            hazard += step.hazard;
            variance += step.hazard * (1.0 - step.hazard) * step.at_risk / (step.at_risk - 1.0);
            least = least.min(variance / hazard);
        }
        least
    }

    /// The members' events before their Kaplan-Meier median, and whether there is a median. Without one, it is infinite.
    pub fn events_before_median(&self) -> (Vec<u64>, bool) {
        let mut surviving = 1.0;
        let median = self.steps.iter().rev().find(|step| {
            surviving *= 1.0 - step.hazard;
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
        let ties = if deaths > 1.0 { (at_risk - deaths) / (at_risk - 1.0) } else { 1.0 };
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
