//! Groups of samples, such as sites, within which the trait is permuted or has a baseline hazard.

use std::collections::{HashMap, HashSet};

use stats::{outcome::Outcome, survival::Lifetimes};
use tracing::info;

use crate::{error::Error, status, table::Column};

/// Each kept sample's stratum, and their number. The strata are numbered in the order in which they first occur.
pub fn numbered(column: &Column, kept: &[u32], label: fn(&str) -> String) -> Result<(Vec<u32>, usize), Error> {
    let mut numbers = HashMap::new();
    let mut strata = Vec::with_capacity(kept.len());
    for cell in kept.iter().filter_map(|&sample| column.cells[sample as usize]) {
        let next = numbers.len() as u32;
        strata.push(*numbers.entry(label(cell.text)).or_insert(next));
    }
    let count = numbers.len();
    if 2 * count > strata.len() {
        return Err(column.location.error(format!(
            "has {count} different values among {} samples, which leaves little to compare; \
             strata are groups, such as sites",
            strata.len()
        )));
    }
    Ok((strata, count))
}

/// The strata that permutations keep to.
pub fn given(column: &Column, kept: &[u32], outcome: &Outcome) -> Result<Vec<u32>, Error> {
    let (strata, count) = numbered(column, kept, status::label)?;
    if distinct_pairs(&strata, outcome) == count {
        return Err(column.location.error("fixes the trait, so permutations within its strata would change nothing"));
    }
    info!("{}: permutations keep to {count} strata", column.location);
    Ok(strata)
}

/// The number of different pairs of a stratum and a value of the trait.
fn distinct_pairs(strata: &[u32], outcome: &Outcome) -> usize {
    let value = |sample: usize| match outcome {
        Outcome::Binary { cases, .. } => f64::from(cases[sample]),
        Outcome::Survival(Lifetimes { times, .. }) => times[sample],
        Outcome::Quantitative(values) => values[sample],
    };
    let pairs: HashSet<_> =
        strata.iter().enumerate().map(|(sample, stratum)| (stratum, value(sample).to_bits())).collect();
    pairs.len()
}
