//! Reads an Excel workbook as text.

use std::io::{self, Cursor};

use calamine::{Data, Reader, SheetVisible, Xlsx, XlsxError};
use tracing::warn;

use crate::limits::MAX_TEXT_BYTES;

/// A workbook is a zip archive.
pub const SIGNATURE: &[u8] = b"PK\x03\x04";
// Excel's limits on the size of a sheet.
const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: u32 = 1 << 14;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// The first visible sheet as tab-separated text. Each row's number is its line's, so that messages can name it.
pub fn as_text(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let rows =
        read_rows(bytes).map_err(|error| io::Error::other(format!("it is not a whole .xlsx workbook ({error})")))?;
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    if (rows.len() * width) as u64 > MAX_TEXT_BYTES / 16 {
        return Err(io::Error::other("its cells are spread over too large a sheet"));
    }
    let mut writer = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
    for mut row in rows {
        row.resize(width, String::new());
        writer.write_record(row)?;
    }
    writer.into_inner().map_err(|error| error.into_error())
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

fn read_rows(bytes: &[u8]) -> Result<Vec<Vec<String>>, XlsxError> {
    let mut workbook = Workbook::new(Cursor::new(bytes))?;
    let name = first_visible_sheet(&workbook);
    let mut cells = workbook.worksheet_cells_reader(&name)?;
    let mut rows = Vec::new();
    while let Some(cell) = cells.next_cell()? {
        let text = match Data::from(cell.get_value().clone()) {
            Data::Empty => continue,
            // Excel stores a date as the number of days since 1900, which would pass for a measurement.
            Data::DateTime(date) => format!("{date} (a date)"),
            value => value.to_string(),
        };
        let (row, column) = cell.get_position();
        if row >= MAX_ROWS || column >= MAX_COLUMNS {
            return Err(XlsxError::Unexpected("a cell lies outside the sheet"));
        }
        let row_cells = grow_to_include(&mut rows, row as usize);
        *grow_to_include(row_cells, column as usize) = text.replace(['\r', '\n'], " ");
    }
    Ok(rows)
}

/// Returns the element at `index`, after adding empty elements if the vector is too short to have it.
fn grow_to_include<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if items.len() <= index {
        items.resize_with(index + 1, T::default);
    }
    &mut items[index]
}
