//! Tables as text: in a tab-separated file, or lined up for a terminal.

use std::io::{self, Write};

use shared::column::{Column, Shown, Value};

use crate::text::{self, DIGITS, NA};

/// A value as a table's cell, with any number to `digits` significant digits.
pub fn cell(value: Value, digits: usize) -> String {
    match value {
        Value::Missing => NA.into(),
        Value::Integer(integer) => integer.to_string(),
        Value::Number(number) => text::number(number, digits),
        Value::P(p) => text::p_value(p, digits),
        Value::Text(words) => text::cell(&words),
    }
}

pub(crate) fn writer<W: Write>(to: W) -> csv::Writer<W> {
    csv::WriterBuilder::new().delimiter(b'\t').from_writer(to)
}

/// Writes every column, separated by tabs.
pub fn write<Record>(columns: &[Column<Record>], records: &[Record], to: &mut dyn Write) -> io::Result<()> {
    let mut writer = writer(to);
    writer.write_record(columns.iter().map(|column| &column.name))?;
    for record in records {
        writer.write_record(columns.iter().map(|column| cell(column.value(record), DIGITS)))?;
    }
    writer.flush()
}

/// The columns that a summary shows, lined up.
pub fn summary<'a, Record: 'a>(
    columns: &[Column<Record>],
    records: impl IntoIterator<Item = &'a Record>,
    digits: usize,
) -> String {
    let shown: Vec<&Column<Record>> = columns.iter().filter(|column| column.shown == Shown::InSummary).collect();
    let mut lines = vec![shown.iter().map(|column| column.name.clone()).collect()];
    for record in records {
        lines.push(shown.iter().map(|column| cell(column.value(record), digits)).collect());
    }
    aligned(&lines)
}

/// Lines up cells in columns.
pub(crate) fn aligned(lines: &[Vec<String>]) -> String {
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..lines[0].len()).map(width).collect();
    let mut text = String::new();
    for line in lines {
        let padded: String = line.iter().zip(&widths).map(|(cell, &width)| format!("  {cell:width$}")).collect();
        text += padded.trim_end();
        text.push('\n');
    }
    text
}
