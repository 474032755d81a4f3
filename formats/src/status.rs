//! Columns with two states: case or control, event or censored.

use std::collections::BTreeMap;

use crate::{
    error::{Error, listed, quoted},
    table::{Cell, Column},
};

/// Each pair is the state that is absent, and then present.
const CODINGS: [[&str; 2]; 6] = [["0", "1"], ["1", "2"], ["false", "true"], ["no", "yes"], ["n", "y"], ["f", "t"]];
pub const CASE_WORDS: &[[&str; 2]] = &[["control", "case"], ["controls", "cases"], ["unaffected", "affected"]];
pub const EVENT_WORDS: &[[&str; 2]] =
    &[["alive", "dead"], ["alive", "died"], ["living", "deceased"], ["0:living", "1:deceased"], ["censored", "event"]];

/// A value as it is compared: 1.0 is 1, and letter case is nothing.
pub fn label(text: &str) -> String {
    Cell { line: 0, text }.number().map_or(text.trim().to_lowercase(), |number| (number + 0.0).to_string())
}

/// A column's values as labels, with -9 as missing.
pub struct Labels<'a> {
    pub column: Column<'a>,
    labels: Vec<Option<String>>,
    /// Each label's first cell and its count.
    pub seen: BTreeMap<String, (Cell<'a>, usize)>,
}

impl<'a> Labels<'a> {
    pub fn new(column: Column<'a>) -> Self {
        let column = column.without_missing_numbers();
        let labels: Vec<_> = column.cells.iter().map(|cell| cell.map(|cell| label(cell.text))).collect();
        let mut seen = BTreeMap::new();
        for (label, cell) in labels.iter().flatten().zip(column.present()) {
            seen.entry(label.clone()).or_insert((cell, 0)).1 += 1;
        }
        Self { column, labels, seen }
    }

    pub fn all_within(&self, labels: &[&str]) -> bool {
        self.seen.keys().all(|seen| labels.contains(&seen.as_str()))
    }

    /// The label of the present state, if the column follows a convention.
    pub fn conventional(&self, words: &[[&'static str; 2]]) -> Option<&'static str> {
        CODINGS.iter().chain(words).find(|coding| self.all_within(&coding[..])).map(|coding| coding[1])
    }

    fn values(&self) -> String {
        listed(self.seen.values().map(|(cell, _)| cell.text), 8)
    }

    /// Says that the column follows no convention, at the first line with its rarest value.
    pub fn unclear(&self, remedy: &str) -> Error {
        let rarest = self.seen.values().min_by_key(|(_, count)| count).map_or(0, |(cell, _)| cell.line);
        self.column.place.line(rarest).error(format!("the column holds {}; {remedy}", self.values()))
    }

    /// The label that an option names, which must occur.
    pub fn named(&self, option: &str, value: &str) -> Result<String, Error> {
        let problem =
            || format!("no sample has {}, which {option} names; the column holds {}", quoted(value), self.values());
        Some(label(value))
            .filter(|label| self.seen.contains_key(label))
            .ok_or_else(|| self.column.place.error(problem()))
    }

    /// Codes each sample, and logs the mapping. `meanings` are the words for the absent and the present state.
    pub fn code(&self, meanings: [&str; 2], state: impl Fn(&str) -> Option<bool>) -> Vec<Option<bool>> {
        let describe = |(label, (cell, count)): (&String, &(Cell, usize))| {
            format!(
                "{} = {} ({count})",
                quoted(cell.text),
                state(label).map_or("missing", |state| meanings[usize::from(state)])
            )
        };
        tracing::info!(
            "{}: {}",
            self.column.place,
            self.seen.iter().take(20).map(describe).collect::<Vec<_>>().join(", ")
        );
        self.labels.iter().map(|label| state(label.as_deref()?)).collect()
    }
}
