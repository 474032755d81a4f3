//! Tables of traits and covariates, as people save them.

mod column;
pub mod layout;

pub use column::{Cell, Column, is_missing};

use self::layout::{Layout, Separator};
use crate::error::{Error, Place, listed, quoted};

#[derive(Clone, Debug)]
pub struct Row {
    pub line: u64,
    pub cells: Vec<String>,
}

#[derive(Debug)]
pub struct Table {
    pub place: Place,
    names: Vec<String>,
    /// An Oxford .sample file gives each column one.
    types: Vec<String>,
    pub rows: Vec<Row>,
    family: Option<usize>,
    individual: usize,
    separator: Separator,
}

impl Table {
    /// Reads a table in which the columns `wanted` are expected. Without a header, its columns are `FID`, `IID`, and
    /// then `stem` numbered from 1, as in PLINK 2.
    pub fn new(text: &str, place: &Place, stem: &str, wanted: &[&str]) -> Result<Self, Error> {
        Self::checked(
            Layout::find(text, wanted).map_or_else(|| Layout::headerless(text, stem, place), Ok)?,
            place.clone(),
        )
    }

    /// `None` unless a line names an ID column among others.
    pub fn with_header(text: &str, place: &Place) -> Result<Option<Self>, Error> {
        Layout::find(text, &[]).map(|layout| Self::checked(layout, place.clone())).transpose()
    }

    fn checked(Layout { separator, mut rows, names }: Layout, place: Place) -> Result<Self, Error> {
        let width = names.len();
        layout::drop_row_numbers(width, &mut rows);
        let types = layout::take_types(&names, &mut rows);
        rows.retain(|row| row.cells.len() == width || !row.cells[0].starts_with('#'));
        for row in &rows {
            let filled = row.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
            let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
            if row.cells.len() < named || filled > width {
                let problem = format!(
                    "has {} values, but the table has {named} columns; write NA for a missing value, and quote a value that holds the separator",
                    row.cells.len()
                );
                return Err(place.line(row.line).error(problem));
            }
            if row.cells.iter().flat_map(|cell| cell.lines().skip(1)).any(|line| separator.split(line).len() >= named) {
                return Err(place
                    .line(row.line)
                    .error("a quotation mark opens here and swallows the rows below; close or remove it"));
            }
        }
        rows.iter_mut().for_each(|row| row.cells.resize(width, String::new()));
        if rows.is_empty() {
            return Err(place.error("has no rows below its header"));
        }
        let (family, individual) = layout::id_columns(&names).expect("a layout has an ID column");
        Ok(Self { place, names, types, rows, family, individual, separator })
    }

    pub fn family_of(&self, row: usize) -> Option<&str> {
        self.family.map(|column| self.rows[row].cells[column].as_str())
    }

    pub fn individual_of(&self, row: usize) -> &str {
        &self.rows[row].cells[self.individual]
    }

    fn has_type(&self, index: usize, code: &str) -> bool {
        self.types.get(index).is_some_and(|own| own == code)
    }

    /// Whether the table itself says that a column is a factor.
    pub fn is_discrete(&self, index: usize) -> bool {
        self.has_type(index, "D")
    }

    /// The named columns that are not IDs.
    pub fn data_columns(&self) -> Vec<&str> {
        let is_data = |&(index, name): &(usize, &String)| {
            index != self.individual && Some(index) != self.family && !name.is_empty() && !self.has_type(index, "0")
        };
        self.names.iter().enumerate().filter(is_data).map(|(_, name)| name.as_str()).collect()
    }

    /// Finds a column by its name, or else by its name in any letter case.
    pub fn index_of(&self, name: &str) -> Result<usize, Error> {
        let matching =
            |same: &dyn Fn(&str) -> bool| (0..self.names.len()).filter(|&k| same(&self.names[k])).collect::<Vec<_>>();
        let mut found = matching(&|own| own == name.trim());
        if found.is_empty() {
            found = matching(&|own| layout::same_name(own, name));
        }
        match found[..] {
            [index] => Ok(index),
            [] => Err(self.place.error(format!(
                "has no column {}; its columns are {}",
                quoted(name),
                listed(self.data_columns(), 30)
            ))),
            _ => {
                Err(self.place.error(format!("has {} columns named {}; rename all but one", found.len(), quoted(name))))
            }
        }
    }

    /// A column's name; or, for a range such as `PC1-PC10` that is not one, the names from the first to the last.
    pub fn names_in<'a>(&'a self, given: &'a str) -> Vec<&'a str> {
        let ends = |(at, _)| Some(self.index_of(&given[..at]).ok()?..=self.index_of(&given[at + 1..]).ok()?);
        match given.match_indices('-').filter_map(ends).find(|range| !range.is_empty()) {
            Some(range) if self.index_of(given).is_err() => self.names[range].iter().map(String::as_str).collect(),
            _ => vec![given],
        }
    }

    /// A column's cells in the given rows, one for each sample of the genotype file.
    pub fn column(&self, name: &str, rows: &[Option<usize>]) -> Result<Column<'_>, Error> {
        let index = self.index_of(name)?;
        let cell = |row: &Option<usize>| {
            row.map(|row| &self.rows[row]).map(|row| Cell { line: row.line, text: &row.cells[index] })
        };
        Column::new(
            self.place.column(&self.names[index]),
            &self.names[index],
            rows.iter().map(cell),
            self.locale(index),
        )
    }

    /// Whether any row at all has this text in a column.
    pub fn any_row_has(&self, name: &str, text: &str) -> bool {
        self.index_of(name).is_ok_and(|index| self.rows.iter().any(|row| row.cells[index] == text))
    }

    /// What the rest of the table says about how a column writes its numbers.
    fn locale(&self, index: usize) -> column::Locale {
        let has_comma =
            |row: &Row| row.cells.iter().enumerate().any(|(k, cell)| k != index && column::has_decimal_comma(cell));
        match self.separator {
            Separator::Byte(b';') if self.rows.iter().any(has_comma) => column::Locale::Commas,
            Separator::Byte(b';') => column::Locale::Semicolons,
            _ => column::Locale::Unknown,
        }
    }
}
