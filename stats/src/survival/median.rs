//! Whether a cell's survival falls to a half, which is asked of every cell of every model.

use super::kaplan_meier::{HALF, KaplanMeier};
use crate::bits;

/// This many words' counts multiply without overflow, and so share one division.
const WORDS_PER_DIVISION: usize = 16;
/// A bound this near to a half settles nothing, since its rounding errors are not those of the estimate.
const ROUNDING: f64 = 1e-10;

/// A product of shares that survive, with its division put off.
struct Product {
    survivors: f64,
    at_risk: f64,
}

impl Product {
    const ONE: Self = Self { survivors: 1.0, at_risk: 1.0 };

    #[inline(always)]
    fn record(&mut self, deaths: u32, at_risk: u32) {
        let at_risk = at_risk.max(1);
        self.survivors *= f64::from(at_risk - deaths);
        self.at_risk *= f64::from(at_risk);
    }

    #[inline(always)]
    fn value(&self) -> f64 {
        self.survivors / self.at_risk
    }
}

/// Whether the Kaplan-Meier estimate of `cell` within `members` falls to a half through the given events alone.
///
/// Taking tied events one at a time gives the same product, so ties need no care.
#[inline(always)]
pub fn reaches_median(cell: &[u64], members: &[u64], events: &[u64]) -> bool {
    // Within a word, the estimate is highest if the events come before all censoring, and lowest if they come after.
    // That settles most cells without visiting a sample.
    let mut highest = 1.0;
    let mut lowest = 1.0;
    let mut later = 0;
    let stretches = cell.chunks(WORDS_PER_DIVISION).zip(members.chunks(WORDS_PER_DIVISION));
    for ((cell, members), events) in stretches.zip(events.chunks(WORDS_PER_DIVISION)) {
        let mut events_first = Product::ONE;
        let mut events_last = Product::ONE;
        for ((cell, members), &events) in cell.iter().zip(members).zip(events) {
            let size = (cell & members).count_ones();
            if events != 0 {
                let deaths = (cell & members & events).count_ones();
                events_first.record(deaths, later + size);
                events_last.record(deaths, later + deaths);
            }
            later += size;
        }
        highest *= events_first.value();
        lowest *= events_last.value();
    }
    if lowest > HALF + ROUNDING || highest < HALF - ROUNDING {
        return highest < HALF;
    }
    estimate(cell, members, events).has_reached_median()
}

#[inline(always)]
fn estimate(cell: &[u64], members: &[u64], events: &[u64]) -> KaplanMeier {
    let mut estimate = KaplanMeier::START;
    let mut later = 0;
    for ((cell, members), events) in cell.iter().zip(members).zip(events) {
        let cell = cell & members;
        for bit in bits::ones(cell & events) {
            let survivors = later + (cell & !(u64::MAX << bit)).count_ones();
            estimate.record(1.0, f64::from(survivors + 1));
        }
        later += cell.count_ones();
    }
    estimate
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_short_cut_agrees_with_the_estimate(words in vec(any::<[u64; 3]>(), 1..6), first in 0usize..320) {
            let cell: Vec<u64> = words.iter().map(|&[cell, _, _]| cell).collect();
            let members: Vec<u64> = words.iter().map(|&[_, members, _]| members).collect();
            let events: Vec<u64> = words.iter().map(|&[_, _, events]| events).collect();
            let events = bits::set_of(64 * words.len(), |sample| sample >= first && bits::contains(&events, sample));
            let expected = estimate(&cell, &members, &events).has_reached_median();
            prop_assert_eq!(reaches_median(&cell, &members, &events), expected);
        }
    }
}
