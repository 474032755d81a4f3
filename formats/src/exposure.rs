//! An exposure, which joins every model as one more locus.

use std::collections::BTreeMap;

use shared::cautions::Cautions;
use tracing::info;

use crate::{
    error::{Error, listed},
    no_answer::Codes,
    status,
    table::{Cell, Column},
};

/// Whole numbers with no more values than this are taken for codes, and not for a measurement.
const MOST_CODES: usize = 10;

pub struct Exposure {
    pub name: String,
    /// Two or three.
    pub levels: Vec<String>,
    /// Each kept sample's level, by its index.
    pub codes: Vec<u8>,
}

impl Exposure {
    pub fn new(column: &Column, kept: &[u32], codes: &Codes, cautions: &mut Cautions) -> Result<Self, Error> {
        let cells: Vec<Cell> = kept.iter().filter_map(|&sample| column.cells[sample as usize]).collect();
        let labels: Vec<String> = cells.iter().map(|cell| status::group_label(cell.text)).collect();
        let mut distinct: Vec<&str> = labels.iter().map(String::as_str).collect();
        distinct.sort_unstable();
        distinct.dedup();
        let has_fractions = cells.iter().filter_map(|cell| cell.number()).any(|number| number.fract() != 0.0);
        codes.check_measurements(column)?;

        let exposure = if distinct.len() <= 3 {
            codes.check_levels(column)?;
            Self::of_levels(column, cells.iter().zip(&labels).map(|(cell, label)| (label, cell.text)))
        } else if column.is_mostly_numbers() && (has_fractions || distinct.len() > MOST_CODES) {
            Self::of_thirds(column, kept, cautions)?
        } else {
            return Err(column.location.error(format!(
                "has {} levels ({}), and an exposure may have at most three; merge some, or write NA for the rare ones",
                distinct.len(),
                listed(distinct, MOST_CODES)
            )));
        };
        if exposure.levels.len() < 2 {
            return Err(column.location.error("varies too little among the analysed samples to be an exposure"));
        }
        info!("{}: an exposure with the levels {}", column.location, exposure.levels.join(", "));
        Ok(exposure)
    }

    /// Each sample has a key that orders the levels, and its level's name.
    fn of_levels<'a, Key: Ord>(
        column: &Column,
        samples: impl DoubleEndedIterator<Item = (Key, &'a str)> + Clone,
    ) -> Self {
        let names: BTreeMap<Key, &str> = samples.clone().rev().collect();
        Self {
            name: column.name.into(),
            codes: samples.map(|(key, _)| names.range(..key).count() as u8).collect(),
            // These marks separate levels and cells in the tables.
            levels: names.values().map(|name| name.replace(['/', ';'], "_")).collect(),
        }
    }

    /// Equal values stay together, so the groups may be uneven, or only two.
    fn of_thirds(column: &Column, kept: &[u32], cautions: &mut Cautions) -> Result<Self, Error> {
        let numbers = column.numbers("write NA for a missing value")?;
        let values: Vec<f64> = kept.iter().filter_map(|&sample| numbers[sample as usize]).collect();
        let mut sorted = values.clone();
        sorted.sort_by(f64::total_cmp);
        let [low, middle] = [1, 2].map(|thirds| sorted[(thirds * sorted.len()).div_ceil(3) - 1]);
        cautions.raise(format!(
            "the exposure {} is cut into thirds: low is up to {low}, and high is above {middle}",
            column.name
        ));
        let third = |&value: &f64| usize::from(value > low) + usize::from(value > middle);
        Ok(Self::of_levels(column, values.iter().map(third).map(|third| (third, ["low", "middle", "high"][third]))))
    }
}
