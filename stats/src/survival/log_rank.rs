//! The log-rank test of two groups.

use std::ops::Range;

use super::groups::Prefix;
use crate::bits;

/// The log-rank chi-square of `high` against the rest of `members`; 0 with one group or no variance.
#[inline(always)]
pub fn log_rank(groups: &[Range<usize>], members: &[u64], high: &[u64]) -> f64 {
    let high = bits::intersection(high, members);
    let all = Prefix::new(members);
    let high = Prefix::new(&high);
    let mut excess = 0.0;
    let mut variance = 0.0;
    for group in groups {
        let of_all = all.at(group);
        let of_high = high.at(group);
        let share = of_high.at_risk / of_all.at_risk.max(1.0);
        excess += of_high.deaths - of_all.deaths * share;
        variance += of_all.deaths * share * (1.0 - share) * of_all.tie_correction();
    }
    if variance > 1e-12 { excess * excess / variance } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::survival::event_groups;

    const TIMES: [f64; 6] = [9.0, 8.0, 6.0, 6.0, 1.0, 1.0];
    const EVENTS: [bool; 6] = [true, false, true, true, false, true];

    #[test]
    fn log_rank_matches_a_case_worked_by_hand() {
        // Observed less expected is 1/2 at time 1 and 1/2 at time 6; the variances are 1/4 and 1/4.
        let groups = event_groups(&TIMES, &EVENTS);
        assert!((log_rank(&groups, &[0b111111], &[0b111000]) - 2.0).abs() < 1e-14);
        assert_eq!(log_rank(&groups, &[0b111111], &[0b111111]), 0.0);
    }
}
