//! The log-rank test of two groups.

use super::{groups::Prefix, timeline::Timeline};
use crate::bits;

/// The log-rank chi-square of `high` against the rest of `members`; 0 with one group or no variance.
#[inline(always)]
pub fn log_rank(timeline: &Timeline, members: &[u64], high: &[u64]) -> f64 {
    let high = bits::intersection(high, members);
    let mut all = Prefix::new(members);
    let mut high = Prefix::new(&high);
    let mut excess = 0.0;
    let mut variance = 0.0;
    for group in &timeline.groups {
        let of_all = all.next(group);
        let of_high = high.next(group);
        let share = of_high.at_risk / of_all.at_risk.max(1.0);
        excess += of_high.deaths - of_all.deaths * share;
        variance += of_all.deaths * share * (1.0 - share) * of_all.tie_correction();
    }
    if variance > 1e-12 { excess * excess / variance } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::survival::Lifetimes;

    const TIMES: [f64; 6] = [9.0, 8.0, 6.0, 6.0, 1.0, 1.0];
    const EVENTS: [bool; 6] = [true, false, true, true, false, true];

    #[test]
    fn log_rank_matches_a_case_worked_by_hand() {
        // Observed less expected is 1/2 at time 1 and 1/2 at time 6; the variances are 1/4 and 1/4.
        let timeline = Timeline::new(&Lifetimes::new(TIMES.into(), EVENTS.into()));
        assert!((log_rank(&timeline, &[0b111111], &[0b111000]) - 2.0).abs() < 1e-14);
        assert_eq!(log_rank(&timeline, &[0b111111], &[0b111111]), 0.0);
    }
}
