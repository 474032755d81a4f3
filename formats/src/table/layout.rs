//! Finds a table's header and separator from its first lines. The header is a line that names an ID column.

use std::collections::HashSet;

use shared::study::SampleId;

use super::{
    column::is_missing,
    header::Header,
    names::{is_unusual_id, same_name, usual_id_columns},
    separator::{Rows, Separator},
};
use crate::{
    error::{Error, Location, quoted},
    text,
};

/// A header is looked for in this many lines, because titles and notes may come before it.
pub const TITLE_LINES: usize = 100;

/// What is known of a table before it is read.
#[derive(Clone, Copy)]
pub struct Expected<'a> {
    /// The columns that the user has named. The table need not have them all.
    pub names: &'a [&'a str],
    /// The column of IDs, where the user has named one.
    pub id_column: Option<&'a str>,
    pub samples: &'a [SampleId],
}

pub struct Layout {
    pub separator: Separator,
    pub header: Header,
    /// The line on which the table starts, and the number of its rows that are no data.
    pub first_line: u64,
    pub header_rows: usize,
    /// R's `write.table` numbers the rows, in a first column that the header does not mention.
    pub has_row_numbers: bool,
}

/// A line that could be the header. A title may hold the word "sample" too, but it is unlikely also to have the wanted
/// names and the width of the rows. The fields are in their order of importance, and the least candidate is the best.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Faults {
    /// How many of the wanted names it lacks.
    absent_names: usize,
    differs_from_next_row: bool,
    lacks_usual_id: bool,
}

/// The columns that may hold the IIDs, the likeliest first.
fn id_columns(names: &[String], next_row: &[String], chosen: Option<&str>) -> Vec<usize> {
    if let Some(column) = chosen.and_then(|chosen| names.iter().position(|name| same_name(name, chosen))) {
        return vec![column];
    }
    let mut columns = usual_id_columns(names);
    if columns.is_empty() && are_sample_file_types(next_row) {
        return vec![0];
    }
    columns.extend((0..names.len()).filter(|&column| is_unusual_id(&names[column])));
    columns
}

impl Layout {
    /// `head` is the file's first lines. It returns `None` if none of them names an ID column among others.
    pub fn find(head: &str, location: &Location, expected: Expected) -> Option<Self> {
        let lines: Vec<(u64, &str)> = text::lines(head).collect();
        let mut candidates = Vec::new();
        for (index, &(line, text)) in lines.iter().enumerate() {
            for separator in Separator::ALL {
                let names = separator.split(text);
                if names.len() < 2 {
                    continue;
                }
                let mut later_rows = lines[index + 1..].iter().map(|(_, row)| separator.split(row));
                let next_row = later_rows.find(|row| !row.is_empty()).unwrap_or_default();
                let id_columns = id_columns(&names, &next_row, expected.id_column);
                if id_columns.is_empty() {
                    continue;
                }
                let is_absent = |wanted: &&&str| !names.iter().any(|name| same_name(name, wanted));
                let faults = Faults {
                    absent_names: expected.names.iter().chain(&expected.id_column).filter(is_absent).count(),
                    differs_from_next_row: next_row.len() != names.len(),
                    lacks_usual_id: usual_id_columns(&names).is_empty(),
                };
                // A row of data may have a cell that ends in "ID" too, but it comes below other rows of its width.
                let is_below_rows = index > 0 && separator.split(lines[index - 1].1).len() == names.len();
                if !(faults.lacks_usual_id && is_below_rows && faults.absent_names == expected.names.len()) {
                    candidates.push((faults, line, separator));
                }
            }
        }
        let (_, line, separator) = candidates.into_iter().min_by(|(first, ..), (second, ..)| first.cmp(second))?;
        Self::with_header(head, line, separator, location, expected.id_column)
    }

    fn with_header(
        head: &str,
        first_line: u64,
        separator: Separator,
        location: &Location,
        id_column: Option<&str>,
    ) -> Option<Self> {
        let mut reader = Rows::new(separator, text::from_line(head, first_line).as_bytes(), first_line);
        let mut rows: Vec<Vec<String>> = Vec::new();
        while let Ok(Some(row)) = reader.next() {
            rows.push(row.cells.into_iter().map(String::from).collect());
        }
        let names = rows.remove(0);
        let id_columns = id_columns(&names, rows.first().map_or(&[], Vec::as_slice), id_column);
        let types =
            if rows.first().is_some_and(|row| are_sample_file_types(row)) { rows.remove(0) } else { Vec::new() };
        let has_row_numbers = have_row_numbers(&rows, names.len());
        let header_rows = 1 + usize::from(!types.is_empty());
        let has_ids = !id_columns.is_empty();
        let header = Header::new(location.clone(), names, types, id_columns);
        has_ids.then_some(Self { separator, header, first_line, header_rows, has_row_numbers })
    }

    /// PLINK's own layout has no header, and starts with an FID, an IID and a value. The columns after the IDs are
    /// named `prefix` and a number.
    pub fn headerless(head: &str, location: &Location, prefix: &str, expected: Expected) -> Result<Self, Error> {
        let (line, first_row) = text::lines(head).next().ok_or_else(|| location.error("is empty"))?;
        let fits = |separator: &Separator| match &separator.split(first_row)[..] {
            [_, individual, value, ..] => {
                let is_sample = expected.samples.iter().any(|id| id.individual == individual);
                value.parse::<f64>().is_ok() || is_missing(value) || is_sample
            }
            _ => false,
        };
        let Some(separator) = Separator::ALL.into_iter().find(fits) else {
            return Err(location.line(line).error(format!(
                "no line names the samples' ID column; name it with --id-column, or call it IID, with FID beside it if \
                 IIDs repeat (the table starts {})",
                quoted(first_row)
            )));
        };
        let mut names = vec!["FID".into(), "IID".into()];
        let data_columns = separator.split(first_row).len() - names.len();
        names.extend((1..=data_columns).map(|number| format!("{prefix}{number}")));
        let header = Header::new(location.clone(), names, Vec::new(), vec![1]);
        Ok(Self { separator, header, first_line: 1, header_rows: 0, has_row_numbers: false })
    }
}

/// Whether every row has one cell more than the header, and starts with a number of its own.
fn have_row_numbers(rows: &[Vec<String>], width: usize) -> bool {
    let mut numbers = HashSet::new();
    rows.iter().all(|row| {
        let has_extra_cell = row.len() == width + 1 && !row[width].is_empty();
        has_extra_cell && row[0].parse::<u64>().is_ok_and(|number| numbers.insert(number))
    })
}

/// Whether a row is the line of types under the header of an Oxford .sample file.
fn are_sample_file_types(cells: &[String]) -> bool {
    cells.first().is_some_and(|first| first == "0")
        && cells.iter().all(|cell| matches!(cell.as_str(), "0" | "D" | "C" | "B" | "P"))
        && cells.iter().any(|cell| cell != "0")
}
