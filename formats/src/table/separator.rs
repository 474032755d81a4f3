//! Splits a table's text into rows and cells.

use std::io::{self, Read};

use crate::{limits::MAX_ROW_BYTES, text::NOT_TEXT};

const BYTE_ORDER_MARK: char = '\u{feff}';
const ZERO_WIDTH_SPACE: char = '\u{200b}';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    Byte(u8),
    /// Any run of spaces and tabs.
    Blanks,
}

impl Separator {
    /// The separators in the order in which they are tried.
    pub const ALL: [Self; 5] = [Self::Byte(b'\t'), Self::Byte(b';'), Self::Byte(b','), Self::Byte(b'|'), Self::Blanks];

    /// The cells of one line.
    pub fn split(self, line: &str) -> Vec<String> {
        match Rows::new(self, line.as_bytes(), 1).next() {
            Ok(Some(row)) => row.cells.into_iter().map(String::from).collect(),
            Ok(None) | Err(_) => Vec::new(),
        }
    }
}

/// The text as the parser is to see it. It counts the bytes of each row, so that no row can fill the memory.
struct Feed<R> {
    source: R,
    separator: Separator,
    row_bytes: usize,
}

impl<R: Read> Read for Feed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        let bytes = &mut buffer[..count];
        self.row_bytes += count;
        if self.row_bytes > MAX_ROW_BYTES {
            let limit = MAX_ROW_BYTES >> 20;
            return Err(io::Error::other(format!("a row is past the limit of {limit} MiB, or has an unclosed quote")));
        }
        if bytes.contains(&0) {
            return Err(io::Error::other(format!("it {NOT_TEXT}")));
        }
        if self.separator == Separator::Blanks {
            for byte in bytes.iter_mut().filter(|byte| **byte == b'\t') {
                *byte = b' ';
            }
        }
        Ok(count)
    }
}

pub struct TableRow<'a> {
    pub line: u64,
    pub cells: Vec<&'a str>,
    /// Whether a quoted cell has several lines.
    pub has_line_breaks: bool,
}

/// The rows of a text whose lines end in line feeds.
pub struct Rows<R> {
    reader: csv::Reader<Feed<io::Chain<R, &'static [u8]>>>,
    record: csv::StringRecord,
    first_line: u64,
}

impl<R: Read> Rows<R> {
    /// The text starts on line `first_line` of its file.
    pub fn new(separator: Separator, source: R, first_line: u64) -> Self {
        let delimiter = match separator {
            Separator::Byte(byte) => byte,
            Separator::Blanks => b' ',
        };
        // Where every row ends in a line feed, its line can be counted back from its end.
        let feed = Feed { source: source.chain(&b"\n"[..]), separator, row_bytes: 0 };
        let reader = csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(feed);
        Self { reader, record: csv::StringRecord::new(), first_line }
    }

    /// The next row that is not empty.
    pub fn next(&mut self) -> io::Result<Option<TableRow<'_>>> {
        loop {
            self.reader.get_mut().row_bytes = 0;
            let mut bytes = std::mem::take(&mut self.record).into_byte_record();
            if !self.reader.read_byte_record(&mut bytes)? {
                return Ok(None);
            }
            let earliest_line = bytes.position().map_or(1, csv::Position::line);
            self.record = csv::StringRecord::from_byte_record_lossy(bytes);
            if self.record.iter().all(|cell| tidy(cell).is_empty()) {
                continue;
            }
            let line_breaks = memchr::memchr_iter(b'\n', self.record.as_slice().as_bytes()).count() as u64;
            let line = (self.reader.position().line() - 1 - line_breaks).max(earliest_line);
            let keeps_empty = self.reader.get_ref().separator != Separator::Blanks;
            let cells = self.record.iter().filter(|cell| keeps_empty || !cell.is_empty()).map(tidy).collect();
            return Ok(Some(TableRow { line: self.first_line - 1 + line, cells, has_line_breaks: line_breaks > 0 }));
        }
    }
}

/// Removes the blanks around a cell, and any quotation marks that the parser missed because a blank came first.
fn tidy(cell: &str) -> &str {
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || c == BYTE_ORDER_MARK || c == ZERO_WIDTH_SPACE);
    cell.strip_circumfix('"', '"').map_or(cell, str::trim)
}
