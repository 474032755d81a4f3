//! Numbers and words that stand for no answer, as -999 does among ages.
//!
//! Each test looks for a usual code in a place where no measurement would be, so an ordinary column passes them all.

use tracing::info;

use crate::{
    error::{Error, listed},
    scrutiny::Scrutiny,
    status,
    table::{Cell, Column},
};

/// PLINK's code for a missing value.
const PLINK_MISSING: f64 = -9.0;
/// A real value that is this close to that code, or below it, shows that the code could be real too.
const NEAR_PLINK_MISSING: f64 = 2.0;
/// PLINK 2's name for a missing category.
const NO_CATEGORY: &str = "NONE";
/// UK Biobank's codes for "do not know", "prefer not to answer", "none of the above" and "less than one".
const BIOBANK_CODES: [f64; 7] = [-1.0, -3.0, -7.0, -10.0, -11.0, -121.0, -818.0];
/// With no more values than this, a column is a code itself, such as -1, 0 and 1.
const FEW_VALUES: usize = 5;

/// What the user has said of the values that look like codes.
#[derive(Clone, Debug, Default)]
pub struct Codes {
    /// The labels that are missing, and those that are real.
    pub missing: Vec<String>,
    pub real: Vec<String>,
    pub scrutiny: Scrutiny,
}

/// Whether a number is written like 99, -999, 99.9, 888, 9998 or 997.
fn is_repeated_digit(value: f64) -> bool {
    let digits = value.abs().to_string().replace('.', "").into_bytes();
    let Some((last, [first, rest @ ..])) = digits.split_last() else { return false };
    let is_repeated = matches!(first, b'7'..=b'9') && rest.iter().all(|digit| digit == first);
    value.abs() > 10.0 && is_repeated && (last == first || *first == b'9' && matches!(last, b'7' | b'8'))
}

/// The values that look like codes and are further from the others than those are from each other. `distinct` is in
/// ascending order.
fn far_codes(distinct: &[f64]) -> Vec<f64> {
    // A 9 is a code only beside the few levels of a category.
    let looks_like_code = |&value: &f64| is_repeated_digit(value) || value == 9.0 && distinct.len() <= 4;
    let candidates = distinct.iter().copied().filter(looks_like_code);
    let others: Vec<f64> = distinct.iter().copied().filter(|value| !looks_like_code(value)).collect();
    let [lowest, .., highest] = others[..] else { return Vec::new() };
    let range = highest - lowest;
    candidates.filter(|&value| value < lowest - range || value > highest + range).collect()
}

/// The negative values of a column that would have none but for UK Biobank's codes. `values` is in ascending order.
fn negative_codes(values: &[f64], distinct: &[f64]) -> Vec<f64> {
    let (negative, others) = distinct.split_at(distinct.partition_point(|&value| value < 0.0));
    let count = |wanted: f64| values.iter().filter(|&&value| value == wanted).count();
    let are_codes = match negative {
        // A real -1 at the end of a scale is rarer than 0, or is one of a contrast's few levels.
        [-1.0] => others.len() > FEW_VALUES && count(-1.0) > count(0.0),
        // Levels such as -3, -1, 1 and 3 are a contrast too.
        _ => {
            let is_contrast = negative.iter().rev().map(|value| -value).eq(others.iter().copied().filter(|&v| v > 0.0));
            !is_contrast && others.len() > 1 && negative.iter().all(|value| BIOBANK_CODES.contains(value))
        }
    };
    if are_codes { negative.to_vec() } else { Vec::new() }
}

impl Codes {
    fn is_real(&self, value: f64) -> bool {
        self.real.contains(&status::label(&value.to_string()))
    }

    /// Takes out the values that the user has said are missing, and logs how many there were.
    pub fn without_named<'a>(&self, column: Column<'a>) -> Column<'a> {
        if self.missing.is_empty() {
            return column;
        }
        without(column, "that --missing-value names", |cell| self.missing.contains(&status::label(cell.text)))
    }

    /// Takes out those values, and -9 too unless it is real.
    pub fn without_missing<'a>(&self, column: Column<'a>) -> Column<'a> {
        let is_code = !self.is_real(PLINK_MISSING);
        without(self.without_named(column), "of -9", |cell| is_code && cell.number() == Some(PLINK_MISSING))
    }

    /// The numbers of a column that seem to be codes, though the user has said nothing of them.
    pub fn suspects(&self, column: &Column) -> Vec<f64> {
        let mut values: Vec<f64> = column.present().filter_map(Cell::number).collect();
        values.sort_by(f64::total_cmp);
        let mut distinct = values.clone();
        distinct.dedup();
        let mut suspects = far_codes(&distinct);
        distinct.retain(|value| !suspects.contains(value));
        suspects.extend(negative_codes(&values, &distinct));
        suspects.retain(|&value| !self.is_real(value));
        suspects
    }

    /// Refuses measurements that seem to have codes among them.
    pub fn check_measurements(&self, column: &Column) -> Result<(), Error> {
        let suspects = self.suspects(column);
        let is_suspect = |cell: &Cell| cell.number().is_some_and(|value| suspects.contains(&value));
        let Some(first) = column.present().find(is_suspect) else { return Ok(()) };
        let suspects: Vec<String> = suspects.iter().map(f64::to_string).collect();
        self.refuse(column, first, &suspects, "stands apart from the other values, like a code for no answer")
    }

    /// Refuses a -9 that could be a measurement. The column must not yet have lost its missing values.
    pub fn check_minus_nine(&self, column: &Column) -> Result<(), Error> {
        let is_named = |value: f64| self.is_real(value) || self.missing.contains(&status::label(&value.to_string()));
        let is_near = |value: f64| {
            let is_other_code = value == PLINK_MISSING || is_repeated_digit(value);
            value <= PLINK_MISSING + NEAR_PLINK_MISSING && !is_other_code && !is_named(value)
        };
        let Some(cell) = column.present().find(|cell| cell.number() == Some(PLINK_MISSING)) else { return Ok(()) };
        if is_named(PLINK_MISSING) || !column.present().filter_map(Cell::number).any(is_near) {
            return Ok(());
        }
        self.refuse(column, cell, &["-9".into()], "is PLINK's code for a missing value, but real values are near it")
    }

    /// Refuses a level that could be PLINK 2's mark for a missing one.
    pub fn check_levels(&self, column: &Column) -> Result<(), Error> {
        match column.present().find(|cell| cell.text == NO_CATEGORY) {
            Some(cell) if !self.real.contains(&status::label(NO_CATEGORY)) => {
                self.refuse(column, cell, &[NO_CATEGORY.into()], "is PLINK 2's mark for a missing category")
            }
            _ => Ok(()),
        }
    }

    fn refuse(&self, column: &Column, cell: Cell, values: &[String], problem: &str) -> Result<(), Error> {
        let all = match values {
            [_] => String::new(),
            _ => format!(" (the column has {})", listed(values.iter().map(String::as_str), 10)),
        };
        let list = values.join(",");
        let problem =
            format!("{problem}{all}; give --missing-value {list} if it is one, or --real-value {list} if not");
        self.scrutiny.doubt(Err(column.refuse(cell, &problem)))
    }
}

fn without<'a>(mut column: Column<'a>, which: &str, is_missing: impl Fn(Cell) -> bool) -> Column<'a> {
    let mut count = 0;
    for cell in &mut column.cells {
        count += usize::from(cell.take_if(|cell| is_missing(*cell)).is_some());
    }
    if count > 0 {
        info!("{}: {count} values {which} are taken as missing", column.location);
    }
    column
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Location;

    fn suspects(ordinary: impl Iterator<Item = i32>, added: &str) -> Vec<f64> {
        let texts: Vec<String> =
            ordinary.map(|value| value.to_string()).chain(added.split(' ').map(String::from)).collect();
        let cells = texts.iter().map(|text| Cell { line: 1, text });
        Codes::default().suspects(&Column::plain(Location::arrays(), "x", cells).unwrap())
    }

    #[test]
    fn codes_that_stand_apart_are_suspected() {
        assert_eq!(suspects(40..80, "999 -999 888"), [-999.0, 888.0, 999.0]);
        assert_eq!(suspects(18..45, "99.9"), [99.9]);
        assert_eq!(suspects(1..3, "9"), [9.0]);
        assert_eq!(suspects(0..24, "-1 -3"), [-3.0, -1.0]);
        assert_eq!(suspects(140..200, "-1 9999"), [9999.0, -1.0]);
        assert_eq!(suspects(0..2, "-1 -3 -121 -818"), [-818.0, -121.0, -3.0, -1.0]);
    }

    #[test]
    fn the_same_numbers_pass_where_they_could_be_measurements() {
        for (ordinary, added) in [
            (40..85, "99 98"),
            (1..800, "999"),
            (0..6, "9"),
            (0..2, "-1"),
            (-3..20, "0"),
            (0..10, "-1 0"),
            (1..2, "-3 -1 3"),
            (40..80, "1000"),
        ] {
            assert_eq!(suspects(ordinary, added), [], "{added}");
        }
    }
}
