//! Finds a table's header and separator. The header is the first line that names an ID column.

use std::collections::HashSet;

use super::Row;
use crate::{
    error::{Error, Place, quoted},
    text,
};

/// How far down a header is looked for.
const TITLE_LINES: usize = 100;

const FAMILY_NAMES: [&str; 4] = ["fid", "familyid", "famid", "id1"];
/// Best first.
const INDIVIDUAL_NAMES: [&str; 12] = [
    "iid",
    "id",
    "sampleid",
    "sample",
    "individualid",
    "subjectid",
    "patientid",
    "usubjid",
    "eid",
    "subject",
    "patient",
    "id2",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    Byte(u8),
    /// Any run of spaces and tabs.
    Blanks,
}

const SEPARATORS: [Separator; 5] =
    [Separator::Byte(b'\t'), Separator::Byte(b';'), Separator::Byte(b','), Separator::Byte(b'|'), Separator::Blanks];

impl Separator {
    /// The rows that are not empty. The text starts on line `first_line`.
    fn rows(self, text: &str, first_line: u64) -> Vec<Row> {
        let (text, delimiter) = match self {
            Self::Byte(byte) => (text.into(), byte),
            Self::Blanks => (std::borrow::Cow::Owned(text.replace('\t', " ")), b' '),
        };
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let row = |record: csv::StringRecord| {
            let position = record.position().expect("a record that was read has a position");
            // A record's position is before any empty lines that the reader skipped to reach it.
            let skipped = text.as_bytes()[position.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count();
            let cells = record.iter().filter(|cell| self != Self::Blanks || !cell.is_empty()).map(tidy).collect();
            Row { line: first_line - 1 + position.line() + skipped as u64, cells }
        };
        let records = reader.records().map(|record| record.expect("text in memory, of any width, is readable"));
        records.map(row).filter(|row| row.cells.iter().any(|cell| !cell.is_empty())).collect()
    }

    pub fn split(self, line: &str) -> Vec<String> {
        self.rows(line, 1).pop().map(|row| row.cells).unwrap_or_default()
    }
}

/// Drops the blanks round a cell, and quotation marks that a blank hid from the parser.
fn tidy(cell: &str) -> String {
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'));
    cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell).trim().into()
}

fn simplified(name: &str) -> String {
    name.chars().filter(|c| !c.is_whitespace() && !"#_-.".contains(*c)).flat_map(char::to_lowercase).collect()
}

/// Whether two column names differ only in letter case and in how words are joined.
pub fn same_name(a: &str, b: &str) -> bool {
    let words = |name: &str| name.trim().to_lowercase().replace(|c: char| c.is_whitespace() || c == '-', "_");
    words(a) == words(b)
}

/// The columns of the family ID, if any, and of the individual ID.
pub fn id_columns(names: &[String]) -> Option<(Option<usize>, usize)> {
    let names: Vec<String> = names.iter().map(|name| simplified(name)).collect();
    let find = |known: &[&str]| known.iter().find_map(|known| names.iter().position(|name| name == known));
    let individual = find(&INDIVIDUAL_NAMES)?;
    // ID_1 is a family only beside ID_2, as in a .sample file.
    Some((find(&FAMILY_NAMES).filter(|&family| names[family] != "id1" || names[individual] == "id2"), individual))
}

/// R's `write.table` numbers the rows, in a first column that has no place in the header.
pub fn drop_row_numbers(width: usize, rows: &mut [Row]) {
    let mut numbers = HashSet::new();
    let is_numbered = |Row { cells, .. }: &Row| {
        cells.len() == width + 1
            && !cells[width].is_empty()
            && cells[0].parse::<u64>().is_ok_and(|own| numbers.insert(own))
    };
    if rows.iter().all(is_numbered) {
        rows.iter_mut().for_each(|row| drop(row.cells.remove(0)));
    }
}

/// Takes the line of types from under the header of an Oxford .sample file, whose first column is `ID_1` or `ID`.
pub fn take_types(names: &[String], rows: &mut Vec<Row>) -> Vec<String> {
    let are_types = |Row { cells, .. }: &Row| {
        cells[0] == "0"
            && cells.iter().all(|cell| ["0", "D", "C", "B", "P"].contains(&cell.as_str()))
            && cells.iter().any(|cell| cell != "0")
    };
    let has_types = ["ID_1", "ID"].contains(&names[0].as_str()) && rows.first().is_some_and(are_types);
    if has_types { rows.remove(0).cells } else { Vec::new() }
}

pub struct Layout {
    pub separator: Separator,
    pub names: Vec<String>,
    pub rows: Vec<Row>,
}

impl Layout {
    pub fn find(text: &str, wanted: &[&str]) -> Option<Self> {
        let lines: Vec<(u64, &str)> = text::lines(text).take(TITLE_LINES).collect();
        let mut headers = Vec::new();
        // Setting up a parser costs far more than this look.
        let may_name_ids = |line: String| INDIVIDUAL_NAMES.iter().any(|name| line.contains(name));
        for (index, &(number, line)) in lines.iter().enumerate().filter(|(_, own)| may_name_ids(simplified(own.1))) {
            for separator in SEPARATORS {
                let names = separator.split(line);
                if names.len() > 1 && id_columns(&names).is_some() {
                    // A title may hold the word "sample", but not also the wanted names and the rows' width.
                    let lacking =
                        wanted.iter().filter(|wanted| !names.iter().any(|name| same_name(name, wanted))).count();
                    let next =
                        lines[index + 1..].iter().map(|(_, line)| separator.split(line).len()).find(|&width| width > 0);
                    headers.push(((lacking, next != Some(names.len())), number, separator));
                }
            }
        }
        let &(_, number, separator) = headers.iter().min_by_key(|(faults, ..)| faults)?;
        let start: usize = text.split_inclusive('\n').take(number as usize - 1).map(str::len).sum();
        let mut rows = separator.rows(&text[start..], number);
        Some(Self { separator, names: rows.remove(0).cells, rows })
    }

    /// PLINK's own layout has no header, and a number or a missing value in its third column.
    pub fn headerless(text: &str, stem: &str, place: &Place) -> Result<Self, Error> {
        let (first_number, first) = text::lines(text).next().ok_or_else(|| place.error("is empty"))?;
        let is_value = |cell: &String| cell.parse::<f64>().is_ok() || super::column::is_missing(cell);
        let separator = SEPARATORS.into_iter().find(|separator| separator.split(first).get(2).is_some_and(is_value));
        let separator = separator.ok_or_else(|| {
            let problem = "no line names the samples' ID column; call it IID or ID, with FID beside it if IIDs repeat";
            place.line(first_number).error(format!("{problem} (the table starts {})", quoted(first)))
        })?;
        let numbered = (1..separator.split(first).len() - 1).map(|number| format!("{stem}{number}"));
        Ok(Self {
            separator,
            names: ["FID".into(), "IID".into()].into_iter().chain(numbered).collect(),
            rows: separator.rows(text, 1),
        })
    }
}
