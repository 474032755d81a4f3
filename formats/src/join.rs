//! Matches a table's rows to the genotype file's samples, by ID.

use std::collections::HashMap;

use shared::study::SampleId;
use tracing::{info, warn};

use crate::{
    error::{Error, Location, listed, quoted},
    genotypes::SampleList,
    id_matching::{Entry, Key, MatchBy, entries_of},
    table::Table,
};

pub struct Join {
    /// Each sample's row, if it has one.
    pub sample_rows: Vec<Option<usize>>,
    /// The people in the table who are not in the genotype file.
    pub ungenotyped: Vec<SampleId>,
}

pub fn join(table: &Table, sample_list: &SampleList) -> Result<Join, Error> {
    let samples = &sample_list.samples;
    let entries = entries_of(table);
    let match_by = MatchBy::choose(&entries, sample_list, &table.location)?;
    let mut unclaimed = rows_by_key(&entries, match_by, &table.location)?;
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
        &table.location,
        &sample_list.location,
    )?;
    if matched == 0 {
        return Err(nothing_matches(table, &unmatched_entries, sample_list, match_by));
    }
    log_matches(table, match_by, matched);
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
                "repeats the ID {} from line {}; keep one row for each sample",
                quoted(&key.to_string()),
                entries[earlier].line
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
    table.location.error(format!(
        "none of its {} IDs is in {genotypes}: it has {}, and {genotypes} has {}",
        table.rows.len(),
        listed(in_table.iter().map(String::as_str), 3),
        listed(in_genotypes.iter().map(String::as_str), 3)
    ))
}

fn log_matches(table: &Table, match_by: MatchBy, matched: usize) {
    let ids = if match_by == MatchBy::Iid { "IID" } else { "FID and IID" };
    info!("{}: {} rows, {matched} of them matched to a sample by {ids}", table.location, table.rows.len());
}
