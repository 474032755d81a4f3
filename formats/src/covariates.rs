//! Turns covariate columns into the terms of a regression.

use std::collections::{HashMap, HashSet};

use shared::{cautions::Cautions, study::Covariate};
use stats::{isa::Isa, regression};
use tracing::{info, warn};
use unicode_normalization::UnicodeNormalization;

use crate::{
    error::{Error, Location, listed, quoted},
    limits::MAX_COVARIATE_TERMS,
    no_answer::Codes,
    table::Column,
};

/// Text that looks like numbers and has more values than this is taken to be a measurement with a unit, or a date.
const FEW_LEVELS: usize = 10;

/// One covariate's value for each sample of the genotype file.
pub struct CovariateColumn<'a> {
    pub name: &'a str,
    pub location: Location,
    values: Values,
}

enum Values {
    Numbers(Vec<Option<f64>>),
    Levels(Vec<Option<String>>),
}

impl<'a> CovariateColumn<'a> {
    /// A column of text is a factor. `is_factor` makes any column one, whatever it holds.
    pub fn new(column: Column<'a>, is_factor: bool, codes: &Codes) -> Result<Self, Error> {
        const REMEDY: &str = "write NA for a missing value, or name the column in --covar-factor if it is a factor";
        let minus_nine = codes.check_minus_nine(&column);
        let column = codes.without_missing(column);
        if column.present().next().is_none() {
            return Err(column.location.error("has no value for any sample"));
        }
        codes.check_levels(&column)?;
        let values = if is_factor {
            Values::Levels(levels(&column))
        } else if column.is_mostly_numbers() {
            let numbers = column.numbers(REMEDY)?;
            minus_nine?;
            codes.check_measurements(&column)?;
            Values::Numbers(numbers)
        } else {
            check_levels(&column)?;
            Values::Levels(levels(&column))
        };
        Ok(Self { name: column.name, location: column.location, values })
    }

    pub fn is_known(&self, sample: usize) -> bool {
        match &self.values {
            Values::Numbers(numbers) => numbers[sample].is_some(),
            Values::Levels(levels) => levels[sample].is_some(),
        }
    }

    fn terms(&self, kept: &[u32], earlier_terms: usize) -> Result<Vec<Covariate>, Error> {
        match &self.values {
            Values::Numbers(numbers) => {
                self.check_limit(1, earlier_terms)?;
                let values = kept.iter().filter_map(|&sample| numbers[sample as usize]).collect();
                Ok(vec![Covariate { name: self.name.into(), values }])
            }
            Values::Levels(levels) => {
                let levels: Vec<&str> = kept.iter().filter_map(|&sample| levels[sample as usize].as_deref()).collect();
                self.factor_terms(&levels, earlier_terms)
            }
        }
    }

    /// The reference level is the first to occur, so that no result depends on how the levels are spelt.
    fn factor_terms(&self, sample_levels: &[&str], earlier_terms: usize) -> Result<Vec<Covariate>, Error> {
        let mut seen = HashSet::new();
        let distinct: Vec<&str> = sample_levels.iter().copied().filter(|level| seen.insert(*level)).collect();
        self.check_limit(distinct.len() - 1, earlier_terms)?;
        self.log_levels(&distinct, sample_levels);
        let indicator = |level: &&str| Covariate {
            name: format!("{}={level}", self.name),
            values: sample_levels.iter().map(|sample_level| f64::from(sample_level == level)).collect(),
        };
        // A factor with one level gets a constant term, which is then dropped with the usual warning.
        let with_terms = if distinct.len() == 1 { &distinct[..] } else { &distinct[1..] };
        Ok(with_terms.iter().map(indicator).collect())
    }

    fn check_limit(&self, terms: usize, earlier_terms: usize) -> Result<(), Error> {
        if earlier_terms + terms > MAX_COVARIATE_TERMS {
            let problem =
                format!("its {terms} terms take the covariates past the limit of {MAX_COVARIATE_TERMS} terms");
            return Err(self.location.error(problem));
        }
        Ok(())
    }

    fn log_levels(&self, distinct: &[&str], sample_levels: &[&str]) {
        let mut descriptions = Vec::new();
        let mut singletons = Vec::new();
        for &level in distinct {
            let count = sample_levels.iter().filter(|&&sample_level| sample_level == level).count();
            descriptions.push(format!("{} ({count})", quoted(level)));
            if count == 1 {
                singletons.push(level);
            }
        }
        info!("{}: a factor with the levels {}", self.location, descriptions.join(", "));
        if !singletons.is_empty() {
            warn!("{}: only one sample has the level {}; check the spelling", self.location, listed(singletons, 5));
        }
    }
}

/// Unicode has several ways to write text that looks the same, and they are all one level.
fn level(text: &str) -> String {
    text.nfkc().collect()
}

fn levels(column: &Column) -> Vec<Option<String>> {
    column.cells.iter().map(|cell| cell.map(|cell| level(cell.text))).collect()
}

/// Refuses text that is unlikely to have been meant as a factor with just these levels.
fn check_levels(column: &Column) -> Result<(), Error> {
    let mut first_cells = HashMap::new();
    for cell in column.present() {
        let simplified = level(cell.text).to_lowercase().trim_end_matches('.').replace(char::is_whitespace, "");
        let first = *first_cells.entry(simplified).or_insert(cell);
        if level(first.text) != level(cell.text) {
            let problem = format!(
                "differs only in letter case, spaces or a full stop from {} on {}; \
                 spell them alike, or name the column in --covar-factor to keep them apart",
                quoted(first.text),
                column.location.name_of_line(first.line)
            );
            return Err(column.refuse(cell, &problem));
        }
    }
    let numeric_levels = first_cells.keys().filter(|text| looks_numeric(text)).count();
    let looks_measured = first_cells.len() > FEW_LEVELS && 2 * numeric_levels > first_cells.len();
    if looks_measured && let Some(cell) = column.present().find(|cell| cell.number().is_none()) {
        let problem = "is not a plain number; \
                       remove units and separators, or name the column in --covar-factor if it is a factor";
        return Err(column.refuse(cell, problem));
    }
    Ok(())
}

fn looks_numeric(text: &str) -> bool {
    !text.starts_with(char::is_alphabetic) && text.contains(|c: char| c.is_ascii_digit())
}

/// The terms for the kept samples, without any that are collinear with earlier ones.
pub fn terms(covariates: &[CovariateColumn], kept: &[u32], cautions: &mut Cautions) -> Result<Vec<Covariate>, Error> {
    let mut terms = Vec::new();
    for covariate in covariates {
        terms.extend(covariate.terms(kept, terms.len())?);
    }
    let columns: Vec<Vec<f64>> = terms.iter().map(|term| term.values.clone()).collect();
    let are_independent = regression::independent(Isa::portable(), &columns);
    let mut fitted = Vec::new();
    for (term, is_independent) in terms.into_iter().zip(are_independent) {
        if is_independent {
            fitted.push(term);
        } else {
            let name = quoted(&term.name);
            cautions.raise(format!(
                "the covariate {name} is dropped: it is constant, or follows from the covariates before it"
            ));
        }
    }
    if !fitted.is_empty() {
        let names: Vec<&str> = fitted.iter().map(|term| term.name.as_str()).collect();
        info!("covariates as fitted: {}", names.join(", "));
    }
    Ok(fitted)
}
