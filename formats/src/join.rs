//! Matches a table's rows to the genotype file's samples, by ID.

mod id_column;

use std::collections::HashMap;

use shared::study::{InputFile, SampleId};
use tracing::{info, warn};

use crate::{
    error::{Error, Location, listed, quoted},
    genotypes::SampleList,
    id_matching::{Entry, Key, MatchBy, check_families, entries_of},
    scrutiny::Scrutiny,
    table::{Column, Table},
    trait_request::TraitRequest,
};

pub use self::id_column::choose_id_column;

pub struct JoinedTable {
    pub table: Table,
    pub input: InputFile,
    /// The column of the IIDs.
    pub id_column: usize,
    pub join: Join,
}

impl JoinedTable {
    pub fn new(table: Table, input: InputFile, sample_list: &SampleList, scrutiny: Scrutiny) -> Result<Self, Error> {
        let id_column = choose_id_column(&table, sample_list, scrutiny)?;
        let join = join(&table, id_column, sample_list, scrutiny)?;
        Ok(Self { table, input, id_column, join })
    }

    pub fn column(&self, index: usize) -> Result<Column<'_>, Error> {
        self.table.column(index, &self.join.sample_rows)
    }

    pub fn data_columns(&self) -> Vec<usize> {
        self.table.header.data_columns(self.id_column)
    }

    /// The trait's column, or those of the times and the events. One column needs no name if the table has no other.
    pub fn trait_columns(&self, request: &TraitRequest) -> Result<Vec<usize>, Error> {
        let header = &self.table.header;
        let names = request.columns();
        if !names.is_empty() {
            return names.into_iter().map(|name| header.index_of(name)).collect();
        }
        let columns = self.data_columns();
        if columns.len() == 1 {
            return Ok(columns);
        }
        Err(header.location.error(format!(
            "has the columns {}; choose the trait with --pheno-name, or with --time and --event",
            header.listed(&columns)
        )))
    }
}

pub struct Join {
    /// Each sample's row, if it has one.
    pub sample_rows: Vec<Option<usize>>,
    /// The people in the table who are not in the genotype file.
    pub ungenotyped: Vec<SampleId>,
}

fn join(table: &Table, id_column: usize, sample_list: &SampleList, scrutiny: Scrutiny) -> Result<Join, Error> {
    let samples = &sample_list.samples;
    let entries = entries_of(table, id_column);
    let match_by = MatchBy::choose(&entries, sample_list, table.location())?;
    let mut unclaimed = rows_by_key(&entries, match_by, table.location())?;
    if match_by == MatchBy::FidAndIid {
        scrutiny.doubt(check_families(&entries, sample_list, table.location()))?;
    }
    let mut sample_rows = Vec::with_capacity(samples.len());
    let mut unmatched_samples = Vec::new();
    for id in samples {
        let row = unclaimed.remove(&match_by.sample_key(id));
        sample_rows.push(row);
        if row.is_none() {
            unmatched_samples.push(id);
        }
    }
    let mut unmatched_rows: Vec<usize> = unclaimed.into_values().collect();
    unmatched_rows.sort_unstable();
    let unmatched_entries: Vec<Entry> = unmatched_rows.iter().map(|&row| entries[row]).collect();

    let matched = samples.len() - unmatched_samples.len();
    match_by.check_unmatched(
        unmatched_entries.iter(),
        unmatched_samples.into_iter(),
        table.location(),
        &sample_list.location,
    )?;
    if matched == 0 {
        return Err(nothing_matches(table, &unmatched_entries, sample_list, match_by));
    }
    log_matches(table, id_column, match_by, matched);
    let id =
        |entry: &Entry| SampleId { family: entry.family.unwrap_or("NA").into(), individual: entry.individual.into() };
    Ok(Join { sample_rows, ungenotyped: unmatched_entries.iter().map(id).collect() })
}

/// Refuses a repeated ID, and leaves out a row that has none.
fn rows_by_key<'a>(
    entries: &[Entry<'a>],
    match_by: MatchBy,
    location: &Location,
) -> Result<HashMap<Key<'a>, usize>, Error> {
    let mut rows = HashMap::<Key, usize>::new();
    for (row, entry) in entries.iter().enumerate() {
        let key = match_by.entry_key(entry);
        if key.is_blank() {
            warn!("{}: has no ID, and is left out", location.line(entry.line));
        } else if let Some(&earlier) = rows.get(&key) {
            return Err(location.line(entry.line).error(format!(
                "repeats the ID {} from {}; keep one row for each sample",
                quoted(&key.to_string()),
                location.name_of_line(entries[earlier].line)
            )));
        } else {
            rows.insert(key, row);
        }
    }
    Ok(rows)
}

fn nothing_matches(table: &Table, entries: &[Entry], sample_list: &SampleList, match_by: MatchBy) -> Error {
    let in_table: Vec<String> = entries.iter().map(|entry| match_by.entry_key(entry).to_string()).collect();
    let in_genotypes: Vec<String> = sample_list.samples.iter().map(|id| match_by.sample_key(id).to_string()).collect();
    let genotypes = &sample_list.location;
    table.location().error(format!(
        "none of its {} IDs is in {genotypes}: it has {}, and {genotypes} has {}; if its IDs are in another column, \
         name that with --id-column",
        table.rows(),
        listed(in_table.iter().map(String::as_str), 3),
        listed(in_genotypes.iter().map(String::as_str), 3)
    ))
}

fn log_matches(table: &Table, id_column: usize, match_by: MatchBy, matched: usize) {
    let name = quoted(&table.header.names[id_column]);
    let ids = if match_by == MatchBy::Iid { name } else { format!("FID and {name}") };
    info!("{}: {} rows, {matched} of them matched to a sample by {ids}", table.location(), table.rows());
}
