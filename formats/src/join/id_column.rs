//! Chooses between a table's columns of IDs, by which of them match the genotypes.

use std::collections::HashMap;

use crate::{
    error::{Error, quoted},
    genotypes::SampleList,
    id_matching::{Key, MatchBy, entries_of},
    scrutiny::Scrutiny,
    table::{Table, is_usual_id},
};

/// A column that matches under this share of the samples that the best one does matches by chance, as row numbers may.
const LEAST_SHARE: f64 = 0.1;

struct Candidate {
    column: usize,
    /// Each sample's first row, if it has one.
    sample_rows: Vec<Option<usize>>,
    matched: usize,
}

impl Candidate {
    fn new(table: &Table, column: usize, sample_list: &SampleList) -> Self {
        let entries = entries_of(table, column);
        let match_by = MatchBy::choose(&entries, sample_list, table.location()).unwrap_or(MatchBy::Iid);
        let rows: HashMap<Key, usize> =
            entries.iter().enumerate().rev().map(|(row, entry)| (match_by.entry_key(entry), row)).collect();
        let sample_rows: Vec<_> =
            sample_list.samples.iter().map(|id| rows.get(&match_by.sample_key(id)).copied()).collect();
        Self { column, matched: sample_rows.iter().flatten().count(), sample_rows }
    }

    /// Whether it gives some sample a row that another column does not.
    fn contradicts(&self, other: &Self) -> bool {
        self.sample_rows.iter().zip(&other.sample_rows).any(|(own, other)| own.is_some() && own != other)
    }
}

/// Columns with unusual names, such as `father_id`, count only where none with a usual name matches.
pub fn choose_id_column(table: &Table, sample_list: &SampleList, scrutiny: Scrutiny) -> Result<usize, Error> {
    let header = &table.header;
    if let [only] = header.id_columns[..] {
        return Ok(only);
    }
    let (usual, unusual): (Vec<usize>, Vec<usize>) =
        header.id_columns.iter().partition(|&&column| is_usual_id(&header.names[column]));
    for columns in [usual, unusual] {
        let candidates: Vec<Candidate> =
            columns.iter().map(|&column| Candidate::new(table, column, sample_list)).collect();
        let Some(first) = candidates.iter().find(|candidate| candidate.matched > 0) else { continue };
        let best = candidates.iter().fold(first, |best, other| if other.matched > best.matched { other } else { best });
        let is_rival =
            |other: &&Candidate| other.matched as f64 >= LEAST_SHARE * best.matched as f64 && other.contradicts(best);
        let Some(rival) = candidates.iter().find(is_rival) else { return Ok(best.column) };
        scrutiny.doubt(Err(table.location().error(format!(
            "its columns {} and {} both have IDs of {}, and disagree on who is who; choose one with --id-column",
            quoted(&header.names[best.column]),
            quoted(&header.names[rival.column]),
            sample_list.location
        ))))?;
        return Ok(first.column);
    }
    Ok(header.id_columns[0])
}
