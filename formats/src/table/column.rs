//! One column's cells, and their values as numbers.

use std::ops::Range;

use crate::{
    error::{Error, Location, quoted},
    text,
};

#[rustfmt::skip]
const MISSING: &[&str] = &[
    "", "NA", "NaN", ".", "N/A", "NULL", "<NA>",
    // The Genomic Data Commons has these.
    "'--", "--", "[Not Available]", "[Not Applicable]", "[Not Evaluated]", "[Unknown]", "[Discrepancy]",
    // And a spreadsheet has these, where a formula fails.
    "#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!",
];
/// A larger number is refused as infinite, because a sum of squares of such numbers could overflow.
const LARGEST_NUMBER: f64 = 1e150;

pub fn is_missing(text: &str) -> bool {
    MISSING.iter().any(|missing| text.eq_ignore_ascii_case(missing))
}

/// Reads a number with either decimal mark. [`Column::numbers`] checks that a column leaves no doubt about the mark.
pub fn parse_number(text: &str) -> Option<f64> {
    // U+2212 is the typographic minus sign.
    let number: f64 = text.replace(',', ".").replace('\u{2212}', "-").parse().ok()?;
    if number.is_nan() { None } else { Some(number) }
}

/// What the rest of a table shows about how its numbers are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locale {
    Unknown,
    /// Semicolons separate its cells, so a comma is a decimal mark.
    Semicolons,
    /// Semicolons separate its cells and other columns have decimal commas, so a point may separate thousands.
    Commas,
}

#[derive(Clone, Copy, Debug)]
pub struct Cell<'a> {
    pub line: u64,
    pub text: &'a str,
}

impl Cell<'_> {
    pub fn number(self) -> Option<f64> {
        parse_number(self.text)
    }

    /// Whether `mark` could be separating thousands, as in 1,250.
    fn could_group_by(self, mark: char) -> bool {
        let unsigned = self.text.trim_start_matches(['-', '+']);
        let Some((thousands, units)) = unsigned.split_once(mark) else { return false };
        (1..=3).contains(&thousands.len())
            && !thousands.starts_with('0')
            && units.len() == 3
            && thousands.bytes().chain(units.bytes()).all(|byte| byte.is_ascii_digit())
    }
}

pub fn has_decimal_comma(text: &str) -> bool {
    text.contains(',') && parse_number(text).is_some()
}

#[derive(Clone, Debug)]
pub struct Column<'a> {
    pub location: Location,
    pub name: &'a str,
    /// There is one for each sample of the genotype file. It is `None` if the sample has no row or no value.
    pub cells: Vec<Option<Cell<'a>>>,
    locale: Locale,
}

impl<'a> Column<'a> {
    pub fn new(
        location: Location,
        name: &'a str,
        cells: impl Iterator<Item = Option<Cell<'a>>>,
        locale: Locale,
    ) -> Result<Self, Error> {
        let cells = cells.map(|cell| cell.filter(|cell| !is_missing(cell.text))).collect();
        let column = Self { location, name, cells, locale };
        if let Some(cell) = column.present().find(|cell| cell.text.contains(text::UNDECODED)) {
            return Err(column.refuse(cell, text::NOT_UTF8));
        }
        Ok(column)
    }

    /// A column of a genotype file, which has a cell for every sample.
    pub fn plain(location: Location, name: &'a str, cells: impl Iterator<Item = Cell<'a>>) -> Result<Self, Error> {
        Self::new(location, name, cells.map(Some), Locale::Unknown)
    }

    /// The cells that are not missing.
    pub fn present(&self) -> impl Iterator<Item = Cell<'a>> {
        self.cells.iter().flatten().copied()
    }

    /// An error that quotes a cell, and continues with `problem`.
    pub fn refuse(&self, cell: Cell, problem: &str) -> Error {
        self.location.line(cell.line).error(format!("{} {problem}", quoted(cell.text)))
    }

    /// Whether at least half of the values are numbers.
    pub fn is_mostly_numbers(&self) -> bool {
        2 * self.present().filter(|cell| cell.number().is_some()).count() >= self.present().count()
    }

    /// Each sample's number. `remedy` ends the message about a value that is not a number.
    pub fn numbers(&self, remedy: &str) -> Result<Vec<Option<f64>>, Error> {
        let value = |cell: Cell| match cell.number() {
            None => Err(self.refuse(cell, &format!("is not a number; {remedy}"))),
            Some(number) if number.abs() > LARGEST_NUMBER => {
                Err(self.refuse(cell, "is infinite; correct it, or write NA"))
            }
            Some(number) => Ok(number),
        };
        let numbers = self.cells.iter().map(|cell| cell.map(value).transpose()).collect::<Result<_, _>>()?;
        self.check_one_decimal_mark()?;
        self.check_not_thousands(',', self.locale == Locale::Unknown)?;
        self.check_not_thousands('.', self.locale == Locale::Commas)?;
        Ok(numbers)
    }

    fn cells_with(&self, mark: char) -> impl Iterator<Item = Cell<'a>> {
        self.present().filter(move |cell| cell.text.contains(mark))
    }

    fn check_one_decimal_mark(&self) -> Result<(), Error> {
        if let Some(comma) = self.cells_with(',').next()
            && let Some(point) = self.cells_with('.').next()
        {
            let problem = format!(
                "has a comma, but {} has {}; use one decimal mark, and no thousands separator",
                self.location.name_of_line(point.line),
                quoted(point.text)
            );
            return Err(self.refuse(comma, &problem));
        }
        Ok(())
    }

    /// Refuses a column in which every use of `mark` could be separating thousands, if either the table's locale or
    /// the column's other values make that likely.
    fn check_not_thousands(&self, mark: char, locale_allows_it: bool) -> Result<(), Error> {
        if let Some(cell) = self.cells_with(mark).next()
            && self.cells_with(mark).all(|cell| cell.could_group_by(mark))
            && (locale_allows_it || self.crosses_a_thousand(mark))
        {
            let problem = "could be a decimal or a number of thousands; \
                           save the table with decimal points and no thousands separator";
            return Err(self.refuse(cell, problem));
        }
        Ok(())
    }

    /// Whether the column has values like 739 and like 1.626, which are close only if `mark` separates thousands.
    fn crosses_a_thousand(&self, mark: char) -> bool {
        let is_within =
            |cell: Cell, range: Range<f64>| cell.number().is_some_and(|number| range.contains(&number.abs()));
        self.present().any(|cell| !cell.text.contains(mark) && is_within(cell, 100.0..1000.0))
            && self.cells_with(mark).any(|cell| is_within(cell, 1.0..10.0))
    }
}
