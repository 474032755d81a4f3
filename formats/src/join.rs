//! Matches a table's rows to the genotype file's samples, by ID.

use std::collections::{HashMap, HashSet};

use shared::study::SampleId;
use tracing::{info, warn};

use crate::{
    error::{Error, Place, listed, quoted},
    table::Table,
    text,
};

pub struct Joined {
    /// Each sample's row.
    pub rows: Vec<Option<usize>>,
    /// The table's people who have no genotypes.
    pub strangers: Vec<SampleId>,
}

type Key<'a> = (Option<&'a str>, &'a str);

fn shown((family, individual): Key) -> String {
    family.map_or(individual.into(), |family| format!("{family} {individual}"))
}

/// An ID as it would be after a spreadsheet or a typist had been at it.
fn worn(id: &str) -> String {
    id.parse::<f64>().ok().filter(|number| number.abs() < 1e15).map_or(id.to_lowercase(), |number| number.to_string())
}

fn all_distinct<'a>(mut ids: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    ids.all(|id| seen.insert(id))
}

/// `source` is the file that lists the samples.
pub fn join(table: &Table, samples: &[SampleId], source: &Place) -> Result<Joined, Error> {
    let family_of = |row: usize| table.family.map(|column| table.rows[row].cells[column].as_str());
    let individual_of = |row: usize| table.rows[row].cells[table.individual].as_str();
    let unique_individuals = all_distinct(samples.iter().map(|sample| sample.individual.as_str()));
    if table.family.is_none() && !unique_individuals {
        return Err(table.place.error(format!(
            "needs an FID column beside its IID, because {source} repeats IIDs in different families"
        )));
    }
    let pairs: HashSet<Key> =
        samples.iter().map(|sample| (Some(sample.family.as_str()), sample.individual.as_str())).collect();
    let families_agree = (0..table.rows.len()).any(|row| pairs.contains(&(family_of(row), individual_of(row))));
    let by_family = table.family.is_some()
        && (families_agree || !unique_individuals || !all_distinct((0..table.rows.len()).map(individual_of)));
    let row_key = |row: usize| (family_of(row).filter(|_| by_family), individual_of(row));
    let keys: Vec<Key> = samples
        .iter()
        .map(|sample| (by_family.then_some(sample.family.as_str()), sample.individual.as_str()))
        .collect();

    let mut unmatched = HashMap::new();
    for (row, line) in table.rows.iter().map(|row| row.line).enumerate() {
        let key = row_key(row);
        if key.1.is_empty() {
            warn!("{}: has no ID, and is left out", table.place.line(line));
        } else if let Some(earlier) = unmatched.insert(key, row) {
            let problem = format!(
                "repeats the ID {} from line {}; keep one row for each sample",
                quoted(&shown(key)),
                table.rows[earlier].line
            );
            return Err(table.place.line(line).error(problem));
        }
    }
    let rows: Vec<Option<usize>> = keys.iter().map(|key| unmatched.remove(key)).collect();
    let mut strangers: Vec<usize> = unmatched.into_values().collect();
    strangers.sort_unstable();

    let worn_key = |(family, individual): Key| (family.map(worn), worn(individual));
    let lonely: HashMap<_, Key> =
        keys.iter().zip(&rows).filter(|(_, row)| row.is_none()).map(|(&key, _)| (worn_key(key), key)).collect();
    for &row in &strangers {
        let (place, id) = (table.place.line(table.rows[row].line), shown(row_key(row)));
        if let Some(&near) = lonely.get(&worn_key(row_key(row))) {
            let cause =
                "a spreadsheet may have removed leading zeros or changed the letter case; make the IDs the same";
            return Err(place.error(format!(
                "has the ID {} where {source} has {}: {cause}",
                quoted(&id),
                quoted(&shown(near))
            )));
        }
        if id.contains(text::UNDECODED) && !lonely.is_empty() {
            return Err(place.error(format!("the ID {} {}", quoted(&id), text::NOT_UTF8)));
        }
    }
    let matched = rows.iter().flatten().count();
    if matched == 0 {
        let some = |ids: Vec<String>| listed(ids.iter().map(String::as_str), 3);
        let (own, others) = (
            some(strangers.iter().map(|&row| shown(row_key(row))).collect()),
            some(keys.into_iter().map(shown).collect()),
        );
        return Err(table.place.error(format!(
            "none of its {} IDs is in {source}: it has {own}, and {source} has {others}",
            table.rows.len()
        )));
    }
    let by = if by_family { "FID and IID" } else { "IID" };
    info!("{}: {} rows, {matched} of them matched to a sample by {by}", table.place, table.rows.len());
    if 2 * matched < samples.len() {
        warn!("{}: has rows for only {matched} of the {} samples in {source}", table.place, samples.len());
    }
    let stranger = |&row: &usize| SampleId {
        family: family_of(row).unwrap_or("NA").into(),
        individual: individual_of(row).into(),
    };
    Ok(Joined { rows, strangers: strangers.iter().map(stranger).collect() })
}
