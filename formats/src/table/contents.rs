//! The cells that are kept of a table.

use super::{
    column::{Cell, Column, Locale},
    header::Header,
};
use crate::error::{Error, Location};

#[derive(Debug)]
pub struct Table {
    pub header: Header,
    /// The line on which each row starts.
    pub(super) lines: Vec<u64>,
    /// There is one for each column of the header. It is `None` for a column that was not wanted.
    pub(super) columns: Vec<Option<Texts>>,
    /// What the table shows about how each column writes its numbers.
    pub(super) locales: Vec<Locale>,
}

/// One column's cells, end to end.
#[derive(Debug, Default)]
pub struct Texts {
    text: String,
    ends: Vec<usize>,
}

impl Texts {
    pub fn push(&mut self, cell: &str) {
        self.text += cell;
        self.ends.push(self.text.len());
    }

    pub fn get(&self, row: usize) -> &str {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start..self.ends[row]]
    }
}

impl Table {
    /// A table that has these IDs and these named columns.
    pub fn of_columns(location: Location, ids: &[String], columns: &[(String, Vec<String>)]) -> Self {
        let texts = |values: &[String]| {
            let mut texts = Texts::default();
            for value in values {
                texts.push(value);
            }
            Some(texts)
        };
        let mut names = vec!["IID".to_owned()];
        names.extend(columns.iter().map(|(name, _)| name.clone()));
        Self {
            lines: (1..=ids.len() as u64).collect(),
            columns: [texts(ids)].into_iter().chain(columns.iter().map(|(_, values)| texts(values))).collect(),
            locales: vec![Locale::Unknown; names.len()],
            header: Header::new(location, names, Vec::new(), vec![0]),
        }
    }

    pub fn location(&self) -> &Location {
        &self.header.location
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// The column must be one that was wanted, or one that may hold IDs.
    pub fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        let texts = self.columns[column].as_ref().expect("every column that can be asked for has been kept");
        Cell { line: self.lines[row], text: texts.get(row) }
    }

    /// A column's cells in the genotype file's order. `sample_rows` has each sample's row, if it has one.
    pub fn column(&self, index: usize, sample_rows: &[Option<usize>]) -> Result<Column<'_>, Error> {
        let name = &self.header.names[index];
        let cells = sample_rows.iter().map(|row| row.map(|row| self.cell(row, index)));
        Column::new(self.location().column(name), name, cells, self.locales[index])
    }

    /// Whether any row has this text in a column, including the rows of people who have no genotypes.
    pub fn any_row_has(&self, column: usize, text: &str) -> bool {
        (0..self.rows()).any(|row| self.cell(row, column).text == text)
    }
}
