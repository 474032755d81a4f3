//! Sums the rejections of many null cohorts.

use crate::rejections::{self, BANDS, COLUMNS, Rejections};

pub const ALL_BANDS: [usize; BANDS.len()] = [0, 1, 2];

/// How often one kind of p-value rejected at one level.
pub struct Summary {
    pub tested: u64,
    pub rejected: u64,
    pub rate: f64,
    pub standard_error: f64,
}

/// Sums a column of p-values over the cohorts and over some bands. `bands` and `level` are indices into the
/// calibration's `BANDS` and `LEVELS`.
pub fn summarise(cohorts: &[Rejections], column_name: &str, bands: &[usize], level: usize) -> Summary {
    let column = COLUMNS.iter().position(|&(name, _)| name == column_name).expect("the studies name real columns");
    let rejected_in =
        |cohort: &Rejections| -> u64 { bands.iter().map(|&band| cohort.rejected[column][band][level]).sum() };
    let tested_in = |cohort: &Rejections| -> u64 { bands.iter().map(|&band| cohort.models[band]).sum() };
    let (rate, standard_error) =
        rejections::rate(cohorts.iter().map(|cohort| [rejected_in(cohort), tested_in(cohort)]));
    Summary {
        tested: cohorts.iter().map(tested_in).sum(),
        rejected: cohorts.iter().map(rejected_in).sum(),
        rate,
        standard_error,
    }
}
