//! Excel workbooks.

use std::io::{self, Cursor};

use calamine::{Data, Reader, SheetVisible, Xlsx, XlsxError};

/// A workbook is a zip archive.
pub const SIGNATURE: &[u8] = b"PK\x03\x04";
/// Excel's own limits.
const MOST: (u32, u32) = (1 << 20, 1 << 14);

/// The first visible sheet as tab-separated text, with each row on the line of its number.
pub fn as_text(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let read = || -> Result<Vec<Vec<String>>, XlsxError> {
        let mut workbook = Xlsx::new(Cursor::new(bytes))?;
        let sheets: Vec<_> =
            workbook.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible).collect();
        let name = sheets.first().map(|sheet| sheet.name.clone()).unwrap_or_default();
        if sheets.len() > 1 {
            tracing::warn!("a workbook has {} sheets, and only the first, {name:?}, is read", sheets.len());
        }
        let (mut cells, mut rows) = (workbook.worksheet_cells_reader(&name)?, Vec::<Vec<String>>::new());
        while let Some(cell) = cells.next_cell()? {
            let (row, column) = cell.get_position();
            let text = match Data::from(cell.get_value().clone()) {
                Data::Empty => continue,
                _ if row >= MOST.0 || column >= MOST.1 => {
                    return Err(XlsxError::Unexpected("a cell lies outside the sheet"));
                }
                // Its number of days since 1900 would pass for a measurement.
                Data::DateTime(date) => format!("{date} (a date)"),
                value => value.to_string(),
            };
            rows.resize(rows.len().max(row as usize + 1), Vec::new());
            let row = &mut rows[row as usize];
            row.resize(row.len().max(column as usize + 1), String::new());
            row[column as usize] = text.replace(['\r', '\n'], " ");
        }
        Ok(rows)
    };
    let rows = read().map_err(|error| io::Error::other(format!("it is not a whole .xlsx workbook ({error})")))?;
    let (width, mut writer) = (
        rows.iter().map(Vec::len).max().unwrap_or(0),
        csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new()),
    );
    if (rows.len() * width) as u64 > crate::MAX_TEXT_BYTES / 16 {
        return Err(io::Error::other("its cells are spread over too large a sheet"));
    }
    for row in rows {
        writer.write_record(row.iter().map(String::as_str).chain(std::iter::repeat("")).take(width))?;
    }
    writer.into_inner().map_err(|error| error.into_error())
}
