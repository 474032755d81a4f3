//! Turns covariate columns into the terms of a regression.

use std::collections::HashMap;

use shared::{isa::Isa, regression, study::Covariate};
use tracing::{info, warn};
use unicode_normalization::UnicodeNormalization;

use crate::{
    MAX_COVARIATE_TERMS,
    error::{Error, Place, listed, quoted},
    table::Column,
};

/// Text that starts like a number and has more values than this is a measurement with a unit, or a date.
const FEW_LEVELS: usize = 10;

/// One covariate's value for each sample of the genotype file.
pub struct Raw<'a> {
    pub name: &'a str,
    place: Place,
    values: Values,
}

enum Values {
    Numbers(Vec<Option<f64>>),
    Levels(Vec<Option<String>>),
}

impl<'a> Raw<'a> {
    /// Text is a factor. `is_factor` makes it one whatever it holds.
    pub fn new(column: Column<'a>, is_factor: bool) -> Result<Self, Error> {
        const REMEDY: &str = "write NA for a missing value, or name the column in --covar-factor if it is a factor";
        let column = column.without_missing_numbers();
        if column.present().next().is_none() {
            return Err(column.place.error("has no value for any sample"));
        }
        let values = if !is_factor && column.is_mostly_numbers() {
            Values::Numbers(column.numbers(REMEDY)?)
        } else {
            if !is_factor {
                check_levels(&column)?;
            }
            Values::Levels(column.cells.iter().map(|cell| cell.map(|cell| level(cell.text))).collect())
        };
        Ok(Self { name: column.name, place: column.place, values })
    }

    pub fn is_known(&self, sample: usize) -> bool {
        match &self.values {
            Values::Numbers(numbers) => numbers[sample].is_some(),
            Values::Levels(levels) => levels[sample].is_some(),
        }
    }

    /// A factor's reference level is the first to occur, so that no result depends on how levels are spelt.
    fn terms(&self, kept: &[u32], room: usize) -> Result<Vec<Covariate>, Error> {
        let too_many = |terms| {
            self.place
                .error(format!("its {terms} terms take the covariates past the limit of {MAX_COVARIATE_TERMS} terms"))
        };
        match &self.values {
            Values::Numbers(_) if room == 0 => Err(too_many(1)),
            Values::Numbers(numbers) => Ok(vec![Covariate {
                name: self.name.into(),
                values: kept.iter().filter_map(|&s| numbers[s as usize]).collect(),
            }]),
            Values::Levels(levels) => {
                let levels: Vec<&str> = kept.iter().filter_map(|&sample| levels[sample as usize].as_deref()).collect();
                let mut seen = std::collections::HashSet::new();
                let distinct: Vec<&str> = levels.iter().copied().filter(|level| seen.insert(*level)).collect();
                if distinct.len() - 1 > room {
                    return Err(too_many(distinct.len() - 1));
                }
                let count = |level: &str| levels.iter().filter(|own| **own == level).count();
                let counts: Vec<_> =
                    distinct.iter().map(|level| format!("{} ({})", quoted(level), count(level))).collect();
                info!("{}: a factor with the levels {}", self.place, counts.join(", "));
                if distinct.iter().any(|level| count(level) == 1) {
                    let lone = listed(distinct.iter().copied().filter(|level| count(level) == 1), 5);
                    warn!("{}: only one sample has the level {lone}; check the spelling", self.place);
                }
                let term = |level: &&str| Covariate {
                    name: format!("{}={level}", self.name),
                    values: levels.iter().map(|own| f64::from(own == level)).collect(),
                };
                // A factor with one level gets a constant term, to be dropped by name like any other.
                Ok(distinct[usize::from(distinct.len() > 1)..].iter().map(term).collect())
            }
        }
    }
}

/// Text that looks the same is the same level.
fn level(text: &str) -> String {
    text.nfkc().collect()
}

/// Refuses text that is unlikely to have been meant as a factor with just these levels.
fn check_levels(column: &Column) -> Result<(), Error> {
    let mut spellings = HashMap::new();
    for cell in column.present() {
        let first = *spellings
            .entry(level(cell.text).to_lowercase().trim_end_matches('.').replace(char::is_whitespace, ""))
            .or_insert(cell);
        if level(first.text) != level(cell.text) {
            let remedy = "spell them alike, or name the column in --covar-factor to keep them apart";
            return Err(column.refuse(
                cell,
                &format!(
                    "differs only in letter case, spaces or a full stop from {} on line {}; {remedy}",
                    quoted(first.text),
                    first.line
                ),
            ));
        }
    }
    let numeric = |text: &str| !text.starts_with(char::is_alphabetic) && text.contains(|c: char| c.is_ascii_digit());
    let looks_measured =
        spellings.len() > FEW_LEVELS && 2 * spellings.keys().filter(|text| numeric(text)).count() > spellings.len();
    match column.present().find(|cell| cell.number().is_none()) {
        Some(cell) if looks_measured => Err(column.refuse(cell, "is not a plain number; remove units and separators, or name the column in --covar-factor if it is a factor")),
        _ => Ok(()),
    }
}

/// The terms for the kept samples, less those that add nothing.
pub fn terms(covariates: &[Raw], kept: &[u32]) -> Result<Vec<Covariate>, Error> {
    let mut terms = Vec::new();
    for covariate in covariates {
        terms.extend(covariate.terms(kept, MAX_COVARIATE_TERMS - terms.len())?);
    }
    let columns: Vec<Vec<f64>> = terms.iter().map(|term| term.values.clone()).collect();
    let mut independent = regression::independent(Isa::portable(), &columns).into_iter();
    terms.retain(|term| {
        let adds = independent.next() == Some(true);
        if !adds {
            warn!(
                "the covariate {} is dropped: it is constant, or follows from the covariates before it",
                quoted(&term.name)
            );
        }
        adds
    });
    if !terms.is_empty() {
        info!("covariates as fitted: {}", terms.iter().map(|term| term.name.as_str()).collect::<Vec<_>>().join(", "));
    }
    Ok(terms)
}
