//! One column's cells, and their values as numbers.

use std::ops::Range;

use crate::{
    error::{Error, Place, quoted},
    text,
};

const MISSING: [&str; 8] = ["", "NA", "NaN", ".", "N/A", "#N/A", "NULL", "<NA>"];
/// PLINK's code for a missing value.
const MISSING_NUMBER: f64 = -9.0;

pub fn is_missing(text: &str) -> bool {
    MISSING.iter().any(|missing| text.eq_ignore_ascii_case(missing))
}

/// What the rest of a table says about its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locale {
    Unknown,
    /// Semicolons separate its cells, so a comma is a decimal mark.
    Semicolons,
    /// Moreover other columns do have decimal commas, so a point may separate thousands.
    Commas,
}

#[derive(Clone, Copy, Debug)]
pub struct Cell<'a> {
    pub line: u64,
    pub text: &'a str,
}

impl Cell<'_> {
    /// The value with either decimal mark. [`Column::numbers`] checks that the column leaves no doubt about that.
    pub fn number(self) -> Option<f64> {
        self.text.replace(',', ".").replace('\u{2212}', "-").parse().ok().filter(|number: &f64| !number.is_nan())
    }

    pub fn is_missing_number(self) -> bool {
        self.number() == Some(MISSING_NUMBER)
    }

    /// Whether `mark` could be separating thousands, as in 1,250.
    fn could_group_by(self, mark: char) -> bool {
        let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        self.text.trim_start_matches(['-', '+']).split_once(mark).is_some_and(|(lead, rest)| {
            (1..=3).contains(&lead.len()) && !lead.starts_with('0') && rest.len() == 3 && digits(lead) && digits(rest)
        })
    }
}

pub fn has_decimal_comma(text: &str) -> bool {
    text.contains(',') && Cell { line: 0, text }.number().is_some()
}

#[derive(Clone, Debug)]
pub struct Column<'a> {
    pub place: Place,
    pub name: &'a str,
    /// One for each sample of the genotype file; `None` where it has no row or no value.
    pub cells: Vec<Option<Cell<'a>>>,
    locale: Locale,
}

impl<'a> Column<'a> {
    pub fn new(
        place: Place,
        name: &'a str,
        cells: impl Iterator<Item = Option<Cell<'a>>>,
        locale: Locale,
    ) -> Result<Self, Error> {
        let cells = cells.map(|cell| cell.filter(|cell| !is_missing(cell.text))).collect();
        let column = Self { place, name, cells, locale };
        let undecoded = column.present().find(|cell| cell.text.contains(text::UNDECODED));
        undecoded.map_or(Ok(()), |cell| Err(column.refuse(cell, text::NOT_UTF8)))?;
        Ok(column)
    }

    /// A column of a PLINK file.
    pub fn plain(place: Place, name: &'a str, cells: impl Iterator<Item = Cell<'a>>) -> Result<Self, Error> {
        Self::new(place, name, cells.map(Some), Locale::Unknown)
    }

    pub fn present(&self) -> impl Iterator<Item = Cell<'a>> {
        self.cells.iter().flatten().copied()
    }

    pub fn refuse(&self, cell: Cell, problem: &str) -> Error {
        self.place.line(cell.line).error(format!("{} {problem}", quoted(cell.text)))
    }

    /// Treats -9 as missing, and says so.
    pub fn without_missing_numbers(mut self) -> Self {
        let count = self.cells.iter_mut().filter_map(|cell| cell.take_if(|cell| cell.is_missing_number())).count();
        if count > 0 {
            tracing::info!("{}: {count} values of -9 are taken as missing", self.place);
        }
        self
    }

    /// Whether at least half of the values are numbers.
    pub fn is_mostly_numbers(&self) -> bool {
        2 * self.present().filter(|cell| cell.number().is_some()).count() >= self.present().count()
    }

    /// Whether it has values like 739 and like 1.626, which are neighbours only if `mark` separates thousands.
    fn crosses_a_thousand(&self, mark: char) -> bool {
        let has = |is_marked: bool, sizes: Range<f64>| {
            let own = self.present().filter(|cell| cell.text.contains(mark) == is_marked);
            own.filter_map(Cell::number).any(|number| sizes.contains(&number.abs()))
        };
        has(false, 100.0..1000.0) && has(true, 1.0..10.0)
    }

    /// `remedy` ends the message about a value that is not a number.
    pub fn numbers(&self, remedy: &str) -> Result<Vec<Option<f64>>, Error> {
        let value = |cell: Cell| match cell.number() {
            None => Err(self.refuse(cell, &format!("is not a number; {remedy}"))),
            Some(number) if number.abs() > 1e150 => Err(self.refuse(cell, "is infinite; correct it, or write NA")),
            Some(number) => Ok(number),
        };
        let numbers = self.cells.iter().map(|cell| cell.map(value).transpose()).collect::<Result<_, _>>()?;

        let with = |mark: char| self.present().filter(move |cell| cell.text.contains(mark));
        if let (Some(comma), Some(point)) = (with(',').next(), with('.').next()) {
            let problem = format!(
                "has a comma, but line {} has {}; use one decimal mark, and no thousands separator",
                point.line,
                quoted(point.text)
            );
            return Err(self.refuse(comma, &problem));
        }
        for (mark, doubtful) in [(',', self.locale == Locale::Unknown), ('.', self.locale == Locale::Commas)] {
            if let Some(cell) = with(mark).next()
                && with(mark).all(|cell| cell.could_group_by(mark))
                && (doubtful || self.crosses_a_thousand(mark))
            {
                return Err(self.refuse(cell, "could be a decimal or a number of thousands; save the table with decimal points and no thousands separator"));
            }
        }
        Ok(numbers)
    }
}
