//! Reads a table as a stream, so that it takes memory only for the columns that are wanted.

use std::{
    collections::{BTreeSet, HashSet},
    io::{BufRead, Read},
};

use shared::study::InputFile;
use tracing::warn;

use super::{
    column::{Locale, has_decimal_comma},
    contents::{Table, Texts},
    header::Header,
    layout::{Expected, Layout, TITLE_LINES},
    separator::{Rows, Separator, TableRow},
};
use crate::{
    error::{Error, Location},
    limits::{MAX_ROW_BYTES, MAX_SAMPLES},
    text::{self, TextFile},
    text_input::TextInput,
};

/// A table of which only the first lines have been read.
pub struct Unread {
    file: TextFile,
    location: Location,
    head: String,
}

impl Unread {
    pub fn open(source: &TextInput) -> Result<Self, Error> {
        let location = source.location();
        let mut file = TextFile::open(source)?;
        let mut head = Vec::new();
        let mut lines = 0;
        // A line that is cut short here is still read whole with the rest, and refused.
        while lines < TITLE_LINES && head.len() < MAX_ROW_BYTES {
            let start = head.len();
            let read = file.text.by_ref().take(MAX_ROW_BYTES as u64).read_until(b'\n', &mut head);
            if read.map_err(|error| location.unreadable(error))? == 0 {
                break;
            }
            lines += usize::from(!head[start..].trim_ascii().is_empty());
        }
        let head = text::checked(head, &location)?;
        Ok(Self { file, location, head })
    }

    /// Returns `None` unless a line names an ID column among others.
    pub fn header(&self, expected: Expected) -> Option<Layout> {
        Layout::find(&self.head, &self.location, expected)
    }

    /// A table with no header gets the columns `FID`, `IID`, and then `prefix` with a number from 1, as in PLINK 2.
    pub fn layout(&self, prefix: &str, expected: Expected) -> Result<Layout, Error> {
        if self.head.split(['\n', '\r']).any(|line| line.len() >= MAX_ROW_BYTES) {
            return Err(self
                .location
                .error(format!("has a row that is past the limit of {} MiB", MAX_ROW_BYTES >> 20)));
        }
        self.header(expected).map_or_else(|| Layout::headerless(&self.head, &self.location, prefix, expected), Ok)
    }

    /// The whole text, for a file that is no table after all.
    pub fn into_text(mut self, role: &str) -> Result<(String, InputFile), Error> {
        let mut text = self.file.read_rest()?;
        text.insert_str(0, &self.head);
        Ok((text, self.file.record(role)?))
    }

    /// Reads the IDs, and the `wanted` columns.
    pub fn read(mut self, role: &str, layout: Layout, wanted: &[usize]) -> Result<(Table, InputFile), Error> {
        let Layout { separator, header, first_line, header_rows, has_row_numbers } = layout;
        let source = text::from_line(&self.head, first_line).as_bytes().chain(&mut self.file.text);
        let mut rows = Rows::new(separator, source, first_line);
        let mut builder = Builder::new(header, separator, wanted);
        let mut skipped = 0;
        while let Some(mut row) = rows.next().map_err(|error| self.location.unreadable(error))? {
            if skipped < header_rows {
                skipped += 1;
                continue;
            }
            if has_row_numbers {
                row.cells.remove(0);
            }
            builder.add(&row)?;
        }
        Ok((builder.finish()?, self.file.record(role)?))
    }
}

struct Builder {
    table: Table,
    separator: Separator,
    /// The columns of IIDs and of FIDs.
    id_columns: BTreeSet<usize>,
    /// The other columns that are kept.
    data_columns: BTreeSet<usize>,
    /// The digest of each row's IDs, so that a table of one row many times over takes no memory for its cells.
    seen_ids: HashSet<blake3::Hash>,
    have_decimal_commas: BTreeSet<usize>,
    rows_without_ids: Vec<u64>,
}

/// The number of cells, not counting empty ones at the end.
fn filled_width(cells: &[impl AsRef<str>]) -> usize {
    cells.iter().rposition(|cell| !cell.as_ref().is_empty()).map_or(0, |last| last + 1)
}

impl Builder {
    fn new(header: Header, separator: Separator, wanted: &[usize]) -> Self {
        let families = header.id_columns.iter().filter_map(|&column| header.family_column(column));
        let id_columns: BTreeSet<usize> = header.id_columns.iter().copied().chain(families).collect();
        let data_columns: BTreeSet<usize> =
            wanted.iter().copied().filter(|column| !id_columns.contains(column)).collect();
        let texts = |column| (id_columns.contains(&column) || data_columns.contains(&column)).then(Texts::default);
        let columns = (0..header.names.len()).map(texts).collect();
        Self {
            table: Table { header, lines: Vec::new(), columns, locales: Vec::new() },
            separator,
            id_columns,
            data_columns,
            seen_ids: HashSet::new(),
            have_decimal_commas: BTreeSet::new(),
            rows_without_ids: Vec::new(),
        }
    }

    fn add(&mut self, row: &TableRow) -> Result<(), Error> {
        let header = &self.table.header;
        let is_comment = row.cells.len() != header.names.len() && row.cells[0].starts_with('#');
        if is_comment {
            return Ok(());
        }
        self.check(row).map_err(|problem| header.location.line(row.line).error(problem))?;
        let cell = |column: usize| row.cells.get(column).copied().unwrap_or_default();
        if header.id_columns.iter().all(|&column| cell(column).is_empty()) {
            self.rows_without_ids.push(row.line);
            return Ok(());
        }
        // Two columns are enough to show every column that there is another.
        if self.separator == Separator::Byte(b';') && self.have_decimal_commas.len() < 2 {
            self.have_decimal_commas.extend((0..row.cells.len()).filter(|&column| has_decimal_comma(cell(column))));
        }
        let mut ids = blake3::Hasher::new();
        for &column in &self.id_columns {
            ids.update(cell(column).as_bytes()).update(&[0]);
        }
        // A repeated ID is refused when the table is joined, so its other cells are never read.
        let is_first = self.data_columns.is_empty() || self.seen_ids.insert(ids.finalize());
        let kept = self.id_columns.iter().chain(self.data_columns.iter().filter(|_| is_first));
        for &column in kept {
            self.table.columns[column].get_or_insert_default().push(cell(column));
        }
        self.table.lines.push(row.line);
        Ok(())
    }

    /// Refuses a row that does not fit the header.
    fn check(&self, row: &TableRow) -> Result<(), String> {
        let names = &self.table.header.names;
        let named_width = filled_width(names);
        if self.table.rows() + self.rows_without_ids.len() == MAX_SAMPLES {
            return Err(format!("is past the limit of {MAX_SAMPLES} rows"));
        }
        // A quoted cell may have several lines, but not lines that look like whole rows.
        let mut continuation_lines = row.cells.iter().flat_map(|cell| cell.lines().skip(1));
        if row.has_line_breaks && continuation_lines.any(|line| self.separator.split(line).len() >= named_width) {
            return Err("a quotation mark opens here and swallows the rows below; close or remove it".into());
        }
        if row.cells.len() < named_width || filled_width(&row.cells) > names.len() {
            return Err(format!(
                "has {} values, but the table has {named_width} columns; \
                 write NA for a missing value, and quote a value that holds the separator",
                row.cells.len()
            ));
        }
        Ok(())
    }

    fn finish(self) -> Result<Table, Error> {
        let location = self.table.location();
        if let [first, others @ ..] = &self.rows_without_ids[..] {
            let more = if others.is_empty() { String::new() } else { format!(", as are {} more", others.len()) };
            warn!("{}: has no ID, and is left out{more}", location.line(*first));
        }
        if self.table.rows() == 0 {
            return Err(location.error("has no rows below its header"));
        }
        let locale = |column| match self.separator {
            Separator::Byte(b';') if self.have_decimal_commas.iter().any(|&other| other != column) => Locale::Commas,
            Separator::Byte(b';') => Locale::Semicolons,
            _ => Locale::Unknown,
        };
        Ok(Table { locales: (0..self.table.columns.len()).map(locale).collect(), ..self.table })
    }
}
