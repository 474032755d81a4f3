//! Finds a table's header and separator. The header is a line near the top that names an ID column.

use std::collections::HashSet;

use super::{
    column::is_missing,
    names::{IdColumns, may_name_ids, same_name},
    separator::{Separator, TableRow},
};
use crate::{
    error::{Error, Location, quoted},
    text,
};

/// A header is looked for in this many lines, because titles and notes may come before it.
pub const TITLE_LINES: usize = 100;

pub struct Layout {
    pub separator: Separator,
    pub names: Vec<String>,
    pub rows: Vec<TableRow>,
}

/// A line that could be the header. A title may hold the word "sample" too, but it is unlikely also to have the wanted
/// names and the width of the rows.
struct Candidate {
    line: u64,
    separator: Separator,
    /// How many of the wanted names it lacks.
    absent_names: usize,
    differs_from_next_row: bool,
}

impl Layout {
    /// Returns `None` if no line names an ID column among others. `wanted` are the names that the user asked for.
    pub fn find(text: &str, wanted: &[&str]) -> Option<Self> {
        let candidates = header_candidates(text, wanted);
        let header = candidates.iter().min_by_key(|header| (header.absent_names, header.differs_from_next_row))?;
        let start: usize = text.split_inclusive('\n').take(header.line as usize - 1).map(str::len).sum();
        let mut rows = header.separator.rows(&text[start..], header.line);
        let names = rows.remove(0).cells;
        Some(Self { separator: header.separator, names, rows })
    }

    /// PLINK's own layout has no header, and has a number or a missing value in its third column. The columns after
    /// the IDs are named `prefix` and a number.
    pub fn headerless(text: &str, prefix: &str, location: &Location) -> Result<Self, Error> {
        let (line, first_row) = text::lines(text).next().ok_or_else(|| location.error("is empty"))?;
        let is_value = |cell: &String| cell.parse::<f64>().is_ok() || is_missing(cell);
        let fits = |separator: &Separator| separator.split(first_row).get(2).is_some_and(is_value);
        let Some(separator) = Separator::ALL.into_iter().find(fits) else {
            return Err(location.line(line).error(format!(
                "no line names the samples' ID column; call it IID or ID, with FID beside it if IIDs repeat \
                 (the table starts {})",
                quoted(first_row)
            )));
        };
        let mut names = vec!["FID".into(), "IID".into()];
        let data_columns = separator.split(first_row).len() - names.len();
        names.extend((1..=data_columns).map(|number| format!("{prefix}{number}")));
        Ok(Self { separator, names, rows: separator.rows(text, 1) })
    }

    /// R's `write.table` numbers the rows, in a first column that the header does not mention.
    pub fn drop_row_numbers(&mut self) {
        let width = self.names.len();
        let mut numbers = HashSet::new();
        for row in &self.rows {
            let has_extra_cell = row.cells.len() == width + 1 && !row.cells[width].is_empty();
            let Ok(number) = row.cells[0].parse::<u64>() else { return };
            if !has_extra_cell || !numbers.insert(number) {
                return;
            }
        }
        for row in &mut self.rows {
            row.cells.remove(0);
        }
    }

    /// Removes and returns the line of types under the header of an Oxford .sample file. Other tables have no types.
    pub fn take_types(&mut self) -> Vec<String> {
        let is_sample_file = matches!(self.names[0].as_str(), "ID_1" | "ID")
            && self.rows.first().is_some_and(|row| are_sample_file_types(&row.cells));
        if is_sample_file { self.rows.remove(0).cells } else { Vec::new() }
    }

    /// A row that starts with `#` is a comment, unless it has the header's width.
    pub fn drop_comments(&mut self) {
        let width = self.names.len();
        self.rows.retain(|row| row.cells.len() == width || !row.cells[0].starts_with('#'));
    }

    /// Refuses a row that does not fit the header.
    pub fn check_rows(&self, location: &Location) -> Result<(), Error> {
        let named_width = filled_width(&self.names);
        for row in &self.rows {
            if row.cells.len() < named_width || filled_width(&row.cells) > self.names.len() {
                return Err(location.line(row.line).error(format!(
                    "has {} values, but the table has {named_width} columns; \
                     write NA for a missing value, and quote a value that holds the separator",
                    row.cells.len()
                )));
            }
            // A quoted cell may have several lines, but not lines that look like whole rows.
            let mut continuation_lines = row.cells.iter().flat_map(|cell| cell.lines().skip(1));
            if continuation_lines.any(|line| self.separator.split(line).len() >= named_width) {
                let problem = "a quotation mark opens here and swallows the rows below; close or remove it";
                return Err(location.line(row.line).error(problem));
            }
        }
        Ok(())
    }
}

fn header_candidates(text: &str, wanted: &[&str]) -> Vec<Candidate> {
    let lines: Vec<(u64, &str)> = text::lines(text).take(TITLE_LINES).collect();
    let mut candidates = Vec::new();
    for (index, &(line, header)) in lines.iter().enumerate() {
        if !may_name_ids(header) {
            continue;
        }
        for separator in Separator::ALL {
            let names = separator.split(header);
            if names.len() < 2 || IdColumns::find(&names).is_none() {
                continue;
            }
            let absent_names = wanted.iter().filter(|wanted| !names.iter().any(|name| same_name(name, wanted))).count();
            let mut later_widths = lines[index + 1..].iter().map(|(_, row)| separator.split(row).len());
            let differs_from_next_row = later_widths.find(|&width| width > 0) != Some(names.len());
            candidates.push(Candidate { line, separator, absent_names, differs_from_next_row });
        }
    }
    candidates
}

fn are_sample_file_types(cells: &[String]) -> bool {
    cells[0] == "0"
        && cells.iter().all(|cell| matches!(cell.as_str(), "0" | "D" | "C" | "B" | "P"))
        && cells.iter().any(|cell| cell != "0")
}

/// The number of cells, not counting empty ones at the end.
fn filled_width(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}
