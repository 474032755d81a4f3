//! Tables of traits and covariates, as people save them.

mod column;
mod layout;
mod names;
mod separator;

use std::ops::RangeInclusive;

pub use column::{Cell, Column, is_missing, parse_number};
pub use layout::TITLE_LINES;
pub use names::IdColumns;

use self::{
    column::{Locale, has_decimal_comma},
    layout::Layout,
    names::same_name,
    separator::{Separator, TableRow},
};
use crate::error::{Error, Location, listed, quoted};

#[derive(Debug)]
pub struct Table {
    pub location: Location,
    names: Vec<String>,
    /// Each column's type, if the table is an Oxford .sample file. It is empty for any other table.
    types: Vec<String>,
    pub rows: Vec<TableRow>,
    ids: IdColumns,
    separator: Separator,
}

impl Table {
    /// Reads a table in which the columns `wanted` are expected. If it has no header, its columns are named `FID`,
    /// `IID`, and then `prefix` with a number from 1, as in PLINK 2.
    pub fn new(text: &str, location: &Location, prefix: &str, wanted: &[&str]) -> Result<Self, Error> {
        let layout = match Layout::find(text, wanted) {
            Some(layout) => layout,
            None => Layout::headerless(text, prefix, location)?,
        };
        Self::from_layout(layout, location)
    }

    /// Returns `None` unless a line names an ID column among others.
    pub fn with_header(text: &str, location: &Location) -> Result<Option<Self>, Error> {
        Layout::find(text, &[]).map(|layout| Self::from_layout(layout, location)).transpose()
    }

    /// A table that has these IDs and these named columns.
    pub fn of_columns(location: Location, ids: &[String], columns: &[(String, Vec<String>)]) -> Self {
        let mut names = vec!["IID".to_owned()];
        let mut rows: Vec<TableRow> =
            (1..).zip(ids).map(|(line, id)| TableRow { line, cells: vec![id.clone()] }).collect();
        for (name, values) in columns {
            names.push(name.clone());
            for (row, value) in rows.iter_mut().zip(values) {
                row.cells.push(value.clone());
            }
        }
        let ids = IdColumns { family: None, individual: 0 };
        Self { location, names, types: Vec::new(), rows, ids, separator: Separator::Byte(b'\t') }
    }

    fn from_layout(mut layout: Layout, location: &Location) -> Result<Self, Error> {
        layout.drop_row_numbers();
        let types = layout.take_types();
        layout.drop_comments();
        layout.check_rows(location)?;
        let Layout { separator, names, mut rows } = layout;
        if rows.is_empty() {
            return Err(location.error("has no rows below its header"));
        }
        for row in &mut rows {
            row.cells.resize(names.len(), String::new());
        }
        let ids = IdColumns::find(&names).expect("a layout has an ID column");
        Ok(Self { location: location.clone(), names, types, rows, ids, separator })
    }

    pub fn family_of(&self, row: usize) -> Option<&str> {
        self.ids.family.map(|column| self.rows[row].cells[column].as_str())
    }

    pub fn individual_of(&self, row: usize) -> &str {
        &self.rows[row].cells[self.ids.individual]
    }

    fn type_of(&self, column: usize) -> Option<&str> {
        self.types.get(column).map(String::as_str)
    }

    /// Whether the table itself says that a column is a factor.
    pub fn is_discrete(&self, column: usize) -> bool {
        self.type_of(column) == Some("D")
    }

    /// A .sample file gives the type 0 to its IDs and to its column of missingness.
    fn holds_data(&self, column: usize) -> bool {
        let is_id = column == self.ids.individual || Some(column) == self.ids.family;
        !is_id && !self.names[column].is_empty() && self.type_of(column) != Some("0")
    }

    /// The names of the columns that could be traits or covariates.
    pub fn data_columns(&self) -> Vec<&str> {
        (0..self.names.len())
            .filter(|&column| self.holds_data(column))
            .map(|column| self.names[column].as_str())
            .collect()
    }

    fn columns_where(&self, accepts: impl Fn(&str) -> bool) -> Vec<usize> {
        (0..self.names.len()).filter(|&column| accepts(&self.names[column])).collect()
    }

    /// Finds a column by its exact name, or else by its name in any letter case.
    pub fn index_of(&self, wanted: &str) -> Result<usize, Error> {
        let mut found = self.columns_where(|name| name == wanted.trim());
        if found.is_empty() {
            found = self.columns_where(|name| same_name(name, wanted));
        }
        let problem = match found[..] {
            [index] => return Ok(index),
            [] => format!("has no column {}; its columns are {}", quoted(wanted), listed(self.data_columns(), 30)),
            _ => format!("has {} columns named {}; rename all but one", found.len(), quoted(wanted)),
        };
        Err(self.location.error(problem))
    }

    pub fn indices_of(&self, names: &[&str]) -> Result<Vec<usize>, Error> {
        names.iter().map(|name| self.index_of(name)).collect()
    }

    /// Expands a range such as `PC1-PC10` into its columns' names. Any other text, and any text that is itself a
    /// column's name, is returned as it is.
    pub fn expand_range<'a>(&'a self, given: &'a str) -> Vec<&'a str> {
        match self.range_of(given) {
            Some(range) if self.index_of(given).is_err() => self.names[range].iter().map(String::as_str).collect(),
            _ => vec![given],
        }
    }

    /// Each hyphen is tried in turn, because the names may have hyphens too.
    fn range_of(&self, given: &str) -> Option<RangeInclusive<usize>> {
        for (hyphen, _) in given.match_indices('-') {
            if let Ok(first) = self.index_of(&given[..hyphen])
                && let Ok(last) = self.index_of(&given[hyphen + 1..])
                && first <= last
            {
                return Some(first..=last);
            }
        }
        None
    }

    /// A column's cells in the genotype file's order. `sample_rows` has each sample's row, if it has one.
    pub fn column(&self, name: &str, sample_rows: &[Option<usize>]) -> Result<Column<'_>, Error> {
        let index = self.index_of(name)?;
        let name = &self.names[index];
        let cell = |row: usize| Cell { line: self.rows[row].line, text: &self.rows[row].cells[index] };
        let cells = sample_rows.iter().map(|row| row.map(cell));
        Column::new(self.location.column(name), name, cells, self.locale(index))
    }

    /// Whether any row has this text in a column, including the rows of people who have no genotypes.
    pub fn any_row_has(&self, name: &str, text: &str) -> bool {
        self.index_of(name).is_ok_and(|index| self.rows.iter().any(|row| row.cells[index] == text))
    }

    /// What the rest of the table shows about how a column writes its numbers.
    fn locale(&self, column: usize) -> Locale {
        let has_comma_elsewhere = |row: &TableRow| {
            row.cells.iter().enumerate().any(|(index, cell)| index != column && has_decimal_comma(cell))
        };
        match self.separator {
            Separator::Byte(b';') if self.rows.iter().any(has_comma_elsewhere) => Locale::Commas,
            Separator::Byte(b';') => Locale::Semicolons,
            _ => Locale::Unknown,
        }
    }
}
