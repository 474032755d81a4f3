//! The columns that complete a trait: entries, baseline strata and offsets.

use stats::outcome::Outcome;
use tracing::info;

use crate::{
    error::Error,
    status, strata,
    table::Column,
    traits::{SAME_TIME, with_exact_ties},
};

/// A log odds or a log hazard beyond this is no prediction, but a column in other units.
const LARGEST_OFFSET: f64 = 30.0;

pub struct DesignColumns<'a> {
    pub entry: Option<Column<'a>>,
    pub baseline_strata: Option<Column<'a>>,
    pub offset: Option<Column<'a>>,
}

fn numbers(column: &Column, kept: &[u32]) -> Result<Vec<f64>, Error> {
    let numbers = column.numbers("write NA for a missing value")?;
    Ok(kept.iter().filter_map(|&sample| numbers[sample as usize]).collect())
}

/// Refuses the first of the kept samples that has a fault. `is_faulty` takes an index among those.
fn refuse_any(column: &Column, kept: &[u32], is_faulty: impl Fn(usize) -> bool, problem: &str) -> Result<(), Error> {
    let faulty = (0..kept.len()).find(|&index| is_faulty(index));
    match faulty.and_then(|index| column.cells[kept[index] as usize]) {
        Some(cell) => Err(column.refuse(cell, problem)),
        None => Ok(()),
    }
}

impl DesignColumns<'_> {
    /// The first value that a sample lacks, if it lacks any.
    pub fn reason_to_exclude(&self, sample: usize) -> Option<String> {
        let columns =
            [(&self.entry, "no entry"), (&self.baseline_strata, "no baseline stratum"), (&self.offset, "no offset")];
        let lacks = |column: &Option<Column>| column.as_ref().is_some_and(|column| column.cells[sample].is_none());
        columns.into_iter().find(|(column, _)| lacks(column)).map(|(_, reason)| reason.into())
    }

    /// Adds them to the trait of the kept samples.
    pub fn complete(&self, outcome: &mut Outcome, kept: &[u32]) -> Result<(), Error> {
        if let (Some(column), Outcome::Survival(lifetimes)) = (&self.entry, &mut *outcome) {
            let entries = numbers(column, kept)?;
            refuse_any(column, kept, |index| entries[index] < 0.0, "is negative, and an entry cannot be")?;
            let is_late = |index: usize| entries[index] >= lifetimes.times[index] * (1.0 - 2.0 * SAME_TIME);
            let problem = "is at or after the sample's time; correct it, or write NA to leave the sample out";
            refuse_any(column, kept, is_late, problem)?;
            lifetimes.times = with_exact_ties([&lifetimes.times[..], &entries].concat());
            lifetimes.entries = lifetimes.times.split_off(kept.len());
        }
        if let (Some(column), Outcome::Survival(lifetimes)) = (&self.baseline_strata, &mut *outcome) {
            let count;
            (lifetimes.strata, count) = strata::numbered(column, kept, status::group_label)?;
            info!("{}: each of {count} strata has its own baseline hazard", column.location);
        }
        if let Some(column) = &self.offset {
            let mut offsets = numbers(column, kept)?;
            if outcome.status().is_some() {
                // The intercept or the baseline hazard takes up their mean.
                let mean = stats::mean(&offsets);
                for offset in &mut offsets {
                    *offset -= mean;
                }
                let problem = "is too far from the other values to be a log odds or a log hazard; if the column is in \
                               other units, name it in --covar-name instead";
                refuse_any(column, kept, |index| offsets[index].abs() > LARGEST_OFFSET, problem)?;
            }
            outcome.add_offsets(&offsets);
        }
        Ok(())
    }
}
