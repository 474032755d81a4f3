//! Splits a table's text into rows and cells.

use std::borrow::Cow;

const BYTE_ORDER_MARK: char = '\u{feff}';
const ZERO_WIDTH_SPACE: char = '\u{200b}';

#[derive(Clone, Debug)]
pub struct TableRow {
    pub line: u64,
    pub cells: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    Byte(u8),
    /// Any run of spaces and tabs.
    Blanks,
}

impl Separator {
    /// The separators in the order in which they are tried.
    pub const ALL: [Self; 5] = [Self::Byte(b'\t'), Self::Byte(b';'), Self::Byte(b','), Self::Byte(b'|'), Self::Blanks];

    /// The rows that are not empty. The text starts on line `first_line` of its file.
    pub fn rows(self, text: &str, first_line: u64) -> Vec<TableRow> {
        let text = match self {
            Self::Byte(_) => Cow::Borrowed(text),
            Self::Blanks => Cow::Owned(text.replace('\t', " ")),
        };
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(self.delimiter())
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let mut rows = Vec::new();
        for record in reader.records() {
            let record = record.expect("text in memory, of any width, is readable");
            let cells: Vec<String> =
                record.iter().filter(|cell| self != Self::Blanks || !cell.is_empty()).map(tidy).collect();
            if cells.iter().any(|cell| !cell.is_empty()) {
                rows.push(TableRow { line: first_line - 1 + line_of(&record, &text), cells });
            }
        }
        rows
    }

    /// The cells of one line.
    pub fn split(self, line: &str) -> Vec<String> {
        self.rows(line, 1).pop().map(|row| row.cells).unwrap_or_default()
    }

    fn delimiter(self) -> u8 {
        match self {
            Self::Byte(byte) => byte,
            Self::Blanks => b' ',
        }
    }
}

/// The line of `text` on which a record starts, counted from 1.
fn line_of(record: &csv::StringRecord, text: &str) -> u64 {
    let position = record.position().expect("a record that was read has a position");
    // That position is before any empty lines that the reader skipped to reach the record.
    let skipped = text.as_bytes()[position.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count();
    position.line() + skipped as u64
}

/// Removes the blanks around a cell, and any quotation marks that the parser missed because a blank came first.
fn tidy(cell: &str) -> String {
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || c == BYTE_ORDER_MARK || c == ZERO_WIDTH_SPACE);
    cell.strip_circumfix('"', '"').unwrap_or(cell).trim().into()
}
