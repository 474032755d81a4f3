//! Columns with two states: case or control, event or censored.

use std::collections::BTreeMap;

use tracing::info;
use unicode_normalization::UnicodeNormalization;

use crate::{
    error::{Error, listed, quoted},
    table::{Cell, Column, parse_number},
};

/// The word for a control or a censored time, and then the word for a case or an event.
pub type Coding = [&'static str; 2];

const GENERAL_CODINGS: [Coding; 6] = [["0", "1"], ["1", "2"], ["false", "true"], ["no", "yes"], ["n", "y"], ["f", "t"]];
pub const CASE_CODINGS: &[Coding] = &[["control", "case"], ["controls", "cases"], ["unaffected", "affected"]];
pub const EVENT_CODINGS: &[Coding] =
    &[["alive", "dead"], ["alive", "died"], ["living", "deceased"], ["0:living", "1:deceased"], ["censored", "event"]];

/// A value in the form in which it is compared, so that 1.0 is the same as 1, and letter case does not matter.
pub fn label(text: &str) -> String {
    match parse_number(text) {
        // Adding zero turns -0 into 0.
        Some(number) => (number + 0.0).to_string(),
        None => text.trim().to_lowercase(),
    }
}

/// The label of a group, which is also the same however its accents, spaces or a final full stop are typed.
pub fn group_label(text: &str) -> String {
    label(&text.nfkc().collect::<String>()).trim_end_matches('.').replace(char::is_whitespace, "")
}

/// A column's values as labels.
pub struct Labels<'a> {
    pub column: Column<'a>,
    by_sample: Vec<Option<String>>,
    distinct: BTreeMap<String, Occurrences<'a>>,
}

struct Occurrences<'a> {
    first: Cell<'a>,
    count: usize,
}

impl<'a> Labels<'a> {
    pub fn new(column: Column<'a>) -> Self {
        let by_sample: Vec<_> = column.cells.iter().map(|cell| cell.map(|cell| label(cell.text))).collect();
        let mut distinct = BTreeMap::new();
        for (label, cell) in by_sample.iter().flatten().zip(column.present()) {
            distinct.entry(label.clone()).or_insert(Occurrences { first: cell, count: 0 }).count += 1;
        }
        Self { column, by_sample, distinct }
    }

    pub fn distinct_count(&self) -> usize {
        self.distinct.len()
    }

    pub fn contains(&self, label: &str) -> bool {
        self.distinct.contains_key(label)
    }

    pub fn all_within(&self, allowed: &[&str]) -> bool {
        self.distinct.keys().all(|label| allowed.contains(&label.as_str()))
    }

    /// The label of a case or an event, if the column follows a general coding or one of `codings`.
    pub fn conventional(&self, codings: &[Coding]) -> Option<&'static str> {
        let [_, case_or_event] = GENERAL_CODINGS.iter().chain(codings).find(|coding| self.all_within(*coding))?;
        Some(case_or_event)
    }

    fn examples(&self) -> String {
        listed(self.distinct.values().map(|occurrences| occurrences.first.text), 8)
    }

    /// The error for a column that follows no convention. It points to the first line that has the rarest value.
    pub fn unclear(&self, remedy: &str) -> Error {
        let rarest = self.distinct.values().min_by_key(|occurrences| occurrences.count);
        let line = rarest.map_or(0, |occurrences| occurrences.first.line);
        self.column.location.line(line).error(format!("the column holds {}; {remedy}", self.examples()))
    }

    /// The labels of the values that the user gave to an option, with commas between them. Some sample must have each.
    pub fn named(&self, option: &str, list: &str) -> Result<Vec<String>, Error> {
        // A value may have a comma of its own.
        let values: Vec<&str> = if self.contains(&label(list)) { vec![list] } else { list.split(',').collect() };
        if let Some(absent) = values.iter().find(|value| !self.contains(&label(value))) {
            return Err(self.column.location.error(format!(
                "no sample has {}, which {option} names; the column holds {}",
                quoted(absent),
                self.examples()
            )));
        }
        Ok(values.into_iter().map(label).collect())
    }

    /// The number of labels that are not among these.
    pub fn count_besides(&self, named: &[String]) -> usize {
        self.distinct.keys().filter(|label| !named.contains(label)).count()
    }

    /// Gives each sample the status of its label, and logs what each label means in the words of `meanings`.
    pub fn statuses(&self, meanings: Coding, status_of: impl Fn(&str) -> Option<bool>) -> Vec<Option<bool>> {
        let mut descriptions = Vec::new();
        for (label, Occurrences { first, count }) in self.distinct.iter().take(20) {
            let meaning = status_of(label).map_or("missing", |status| meanings[usize::from(status)]);
            descriptions.push(format!("{} = {meaning} ({count})", quoted(first.text)));
        }
        info!("{}: {}", self.column.location, descriptions.join(", "));
        self.by_sample.iter().map(|label| status_of(label.as_deref()?)).collect()
    }
}

/// A label that fits both states is a case or an event, and one that fits neither is missing.
pub fn of(is_case_or_event: bool, is_control_or_censored: bool) -> Option<bool> {
    if is_case_or_event {
        Some(true)
    } else if is_control_or_censored {
        Some(false)
    } else {
        None
    }
}
