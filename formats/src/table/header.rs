//! A table's columns, and the ways in which users name them.

use super::names::{self, same_name};
use crate::error::{Error, Location, listed, quoted};

#[derive(Debug)]
pub struct Header {
    pub location: Location,
    pub names: Vec<String>,
    /// Each column's type, if the table is an Oxford .sample file. It is empty for any other table.
    types: Vec<String>,
    /// The columns that may hold the IIDs, the likeliest first. There is at least one.
    pub id_columns: Vec<usize>,
}

/// Splits a name such as `PC10` into its stem and its number.
fn numbered(name: &str) -> Option<(&str, usize)> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((stem, name[stem.len()..].parse().ok()?))
}

impl Header {
    pub(super) fn new(location: Location, names: Vec<String>, types: Vec<String>, id_columns: Vec<usize>) -> Self {
        Self { location, names, types, id_columns }
    }

    /// The column of the FIDs that go with a column of IIDs.
    pub fn family_column(&self, individual: usize) -> Option<usize> {
        names::family_column(&self.names, individual)
    }

    fn type_of(&self, column: usize) -> Option<&str> {
        self.types.get(column).map(String::as_str)
    }

    /// Whether the table itself says that a column is a factor.
    pub fn is_discrete(&self, column: usize) -> bool {
        self.type_of(column) == Some("D")
    }

    /// The columns that could be traits or covariates, where the IIDs are in the column `individual`. A .sample file
    /// gives the type 0 to its IDs and to its column of missingness.
    pub fn data_columns(&self, individual: usize) -> Vec<usize> {
        let family = self.family_column(individual);
        let holds_data = |&column: &usize| {
            let name = &self.names[column];
            let is_id = column == individual || Some(column) == family || names::is_usual_id(name);
            !is_id && !name.is_empty() && self.type_of(column) != Some("0")
        };
        (0..self.names.len()).filter(holds_data).collect()
    }

    /// The names of some columns, for a message.
    pub fn listed(&self, columns: &[usize]) -> String {
        listed(columns.iter().map(|&column| self.names[column].as_str()), 30)
    }

    /// The columns that have exactly this name, or else those that have it in any letter case.
    fn columns_named(&self, wanted: &str) -> Vec<usize> {
        let columns_where = |accepts: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..self.names.len()).filter(|&column| accepts(&self.names[column])).collect()
        };
        let exact = columns_where(&|name| name == wanted.trim());
        if exact.is_empty() { columns_where(&|name| same_name(name, wanted)) } else { exact }
    }

    /// Whether some column has this name, or it is a range of columns.
    pub fn has(&self, given: &str) -> bool {
        !self.columns_named(given).is_empty() || self.range_of(given).is_some()
    }

    pub fn index_of(&self, wanted: &str) -> Result<usize, Error> {
        let found = self.columns_named(wanted);
        let problem = match found[..] {
            [index] => return Ok(index),
            [] => {
                let columns = self.listed(&self.data_columns(self.id_columns[0]));
                format!("has no column {}; its columns are {columns}", quoted(wanted))
            }
            _ => format!("has {} columns named {}; rename all but one", found.len(), quoted(wanted)),
        };
        Err(self.location.error(problem))
    }

    /// The column of this name or, if there is none, the columns of a range such as `PC1-PC10`.
    pub fn indices_of(&self, given: &str) -> Result<Vec<usize>, Error> {
        match self.index_of(given) {
            Ok(index) => Ok(vec![index]),
            Err(error) => self.range_of(given).ok_or(error),
        }
    }

    /// Each hyphen is tried in turn, because the names may have hyphens too.
    fn range_of(&self, given: &str) -> Option<Vec<usize>> {
        for (hyphen, _) in given.match_indices('-') {
            if let [first] = self.columns_named(&given[..hyphen])[..]
                && let [last] = self.columns_named(&given[hyphen + 1..])[..]
            {
                let by_position = || (first <= last).then(|| (first..=last).collect());
                return self.numbered_range(first, last).or_else(by_position);
            }
        }
        None
    }

    /// Where both ends have one stem, and every number between them has a column, the range is those columns wherever
    /// they stand. In alphabetical order, PC10 comes before PC2.
    fn numbered_range(&self, first: usize, last: usize) -> Option<Vec<usize>> {
        let (stem, from) = numbered(&self.names[first])?;
        let (last_stem, to) = numbered(&self.names[last])?;
        let mut members = Vec::new();
        for (column, name) in self.names.iter().enumerate() {
            if let Some((own_stem, number)) = numbered(name)
                && own_stem == stem
                && (from..=to).contains(&number)
            {
                members.push((number, column));
            }
        }
        members.sort_unstable();
        let is_whole = stem == last_stem && from <= to && members.iter().map(|&(number, _)| number).eq(from..=to);
        is_whole.then(|| members.into_iter().map(|(_, column)| column).collect())
    }
}
