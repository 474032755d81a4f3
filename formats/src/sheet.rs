//! Reads an Excel workbook as text.

use std::{
    collections::HashMap,
    io::{self, Cursor},
};

use calamine::{Data, Dimensions, Reader, SheetVisible, Xlsx, XlsxError};
use tracing::warn;

use crate::limits::MAX_SHEET_BYTES;

/// A workbook is a zip archive.
pub const SIGNATURE: &[u8] = b"PK\x03\x04";
// Excel's limits on the size of a sheet.
const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: u32 = 1 << 14;
/// A sheet's XML takes up to this many times as much as its text.
const XML_BYTES_PER_BYTE: u64 = 4;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

fn too_large() -> io::Error {
    let limit = MAX_SHEET_BYTES >> 20;
    io::Error::other(format!("it is past the limit of {limit} MiB of text in a workbook; save it as \"CSV UTF-8\""))
}

fn damaged(error: impl Into<XlsxError>) -> io::Error {
    io::Error::other(format!("it is not a whole .xlsx workbook ({})", error.into()))
}

/// The first visible sheet as tab-separated text. Each row's number is its line's, so that messages can name it.
pub fn as_text(bytes: &[u8]) -> io::Result<Vec<u8>> {
    check_sizes(bytes)?;
    let mut workbook = Workbook::new(Cursor::new(bytes)).map_err(damaged)?;
    let name = first_visible_sheet(&workbook);
    let mut sheet = SheetText::new(workbook.merge_cells_by_sheet_name(&name).map_err(damaged)?);
    let mut cells = workbook.worksheet_cells_reader(&name).map_err(damaged)?;
    while let Some(cell) = cells.next_cell().map_err(damaged)? {
        let text = match Data::from(cell.get_value().clone()) {
            Data::Empty => continue,
            // Excel stores a date as the number of days since 1900, which would pass for a measurement.
            Data::DateTime(date) => format!("{date} (a date)"),
            value => value.to_string(),
        };
        let (row, column) = cell.get_position();
        if !(sheet.row..MAX_ROWS).contains(&row) || column >= MAX_COLUMNS {
            return Err(damaged(XlsxError::Unexpected("a cell is out of order, or outside the sheet")));
        }
        while sheet.row < row {
            sheet.end_row()?;
        }
        sheet.set(column, text.replace(['\r', '\n'], " "));
    }
    sheet.end_row()?;
    sheet.writer.into_inner().map_err(|error| error.into_error())
}

/// Refuses a workbook whose parts would unpack to too much. The shared strings are held in memory whole.
fn check_sizes(bytes: &[u8]) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(damaged)?;
        let is_sheet = part.name_raw().starts_with(b"xl/worksheets/");
        if part.size() > if is_sheet { XML_BYTES_PER_BYTE * MAX_SHEET_BYTES } else { MAX_SHEET_BYTES } {
            return Err(too_large());
        }
    }
    Ok(())
}

fn first_visible_sheet(workbook: &Workbook) -> String {
    let sheets: Vec<_> =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible).collect();
    let name = sheets.first().map(|sheet| sheet.name.clone()).unwrap_or_default();
    if sheets.len() > 1 {
        warn!("a workbook has {} sheets, and only the first, {name:?}, is read", sheets.len());
    }
    name
}

/// Writes a sheet's rows in turn. Each is as wide as the widest so far, and so as the header.
struct SheetText {
    writer: csv::Writer<Vec<u8>>,
    row: u32,
    cells: Vec<String>,
    /// The last row of each group of merged cells, by its first row and column.
    merged: HashMap<(u32, u32), u32>,
    /// For each column, the last row to which its cell's value applies.
    last_rows: Vec<u32>,
}

impl SheetText {
    fn new(merged: Vec<Dimensions>) -> Self {
        Self {
            writer: csv::WriterBuilder::new().delimiter(b'\t').flexible(true).from_writer(Vec::new()),
            row: 0,
            cells: Vec::new(),
            merged: merged.into_iter().map(|cells| (cells.start, cells.end.0)).collect(),
            last_rows: Vec::new(),
        }
    }

    /// Cells that are merged down a column all get the first one's value.
    fn set(&mut self, column: u32, text: String) {
        let index = column as usize;
        if self.cells.len() <= index {
            self.cells.resize(index + 1, String::new());
            self.last_rows.resize(index + 1, 0);
        }
        self.cells[index] = text;
        self.last_rows[index] = self.merged.get(&(self.row, column)).copied().unwrap_or(self.row);
    }

    fn end_row(&mut self) -> io::Result<()> {
        self.writer.write_record(&self.cells)?;
        for (cell, &last_row) in self.cells.iter_mut().zip(&self.last_rows) {
            if last_row <= self.row {
                cell.clear();
            }
        }
        self.row += 1;
        if self.writer.get_ref().len() as u64 > MAX_SHEET_BYTES { Err(too_large()) } else { Ok(()) }
    }
}
