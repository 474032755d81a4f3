//! Matches a table's rows to the genotype file's samples, by ID.

use std::collections::{HashMap, HashSet};

use shared::study::SampleId;
use tracing::{info, warn};

use crate::{
    error::{Error, Place, listed, quoted},
    genotypes::Roster,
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

/// How IDs are compared with those of a genotype file.
#[derive(Clone, Copy, PartialEq)]
enum Matching {
    Individual,
    Both,
    /// The genotype file has one name for each sample, which PLINK made by joining the two with an underscore.
    Joined,
}

impl Matching {
    /// IIDs alone serve where they are unique, and the families are absent or have nothing in common.
    fn choose<'a>(ids: impl Iterator<Item = Key<'a>> + Clone, roster: &Roster, place: &Place) -> Result<Self, Error> {
        let unique_individuals = all_distinct(roster.samples.iter().map(|sample| sample.individual.as_str()));
        if ids.clone().any(|id| id.0.is_none()) {
            let problem =
                format!("needs an FID beside each IID, because {} repeats IIDs in different families", roster.place);
            return if unique_individuals { Ok(Self::Individual) } else { Err(place.error(problem)) };
        }
        let matches = |matching: Self| {
            let known: HashSet<Key> = roster.samples.iter().map(|sample| matching.of_sample(sample)).collect();
            ids.clone()
                .filter(|&id| known.contains(&(id.0.filter(|_| matching == Self::Both), &matching.individual(id))))
                .count()
        };
        Ok(if !roster.has_families() && matches(Self::Joined) > matches(Self::Individual) {
            Self::Joined
        } else if matches(Self::Both) > 0 || !unique_individuals || !all_distinct(ids.clone().map(|id| id.1)) {
            Self::Both
        } else {
            Self::Individual
        })
    }

    fn of_sample(self, sample: &SampleId) -> Key<'_> {
        ((self == Self::Both).then_some(sample.family.as_str()), sample.individual.as_str())
    }

    fn individual(self, (family, individual): Key) -> String {
        if self == Self::Joined { format!("{}_{individual}", family.unwrap_or_default()) } else { individual.into() }
    }
}

/// Refuses an unmatched ID that is a sample's but for the wear of a spreadsheet or a wrong encoding.
fn check_strangers<'a>(
    strangers: impl Iterator<Item = (u64, Key<'a>)>,
    lonely: impl Iterator<Item = Key<'a>>,
    place: &Place,
    source: &Place,
) -> Result<(), Error> {
    let worn_key = |(family, individual): Key| (family.map(worn), worn(individual));
    let lonely: HashMap<_, Key> = lonely.map(|key| (worn_key(key), key)).collect();
    for (line, key) in strangers {
        let (place, id) = (place.line(line), quoted(&shown(key)));
        if let Some(&near) = lonely.get(&worn_key(key)) {
            let cause =
                "a spreadsheet may have removed leading zeros or changed the letter case; make the IDs the same";
            return Err(place.error(format!("has the ID {id} where {source} has {}: {cause}", quoted(&shown(near)))));
        } else if shown(key).contains(text::UNDECODED) && !lonely.is_empty() {
            return Err(place.error(format!("the ID {id} {}", text::NOT_UTF8)));
        }
    }
    Ok(())
}

/// Whether each sample is in a list, whose entries are a line, perhaps an FID, and an IID.
pub fn members(entries: &[(u64, Option<&str>, &str)], roster: &Roster, place: &Place) -> Result<Vec<bool>, Error> {
    let matching = match Matching::choose(entries.iter().map(|entry| (entry.1, entry.2)), roster, place)? {
        // A list may rightly name nobody, so families that disagree are believed.
        Matching::Individual
            if roster.has_families() && entries.iter().all(|entry| entry.1.is_some_and(|family| family != "0")) =>
        {
            Matching::Both
        }
        matching => matching,
    };
    let individuals: Vec<String> = entries.iter().map(|entry| matching.individual((entry.1, entry.2))).collect();
    let named = || {
        entries
            .iter()
            .zip(&individuals)
            .map(|(entry, id)| (entry.0, (entry.1.filter(|_| matching == Matching::Both), id.as_str())))
    };
    let keys = || roster.samples.iter().map(|sample| matching.of_sample(sample));
    let (listed, known): (HashSet<Key>, HashSet<Key>) = (named().map(|(_, key)| key).collect(), keys().collect());
    check_strangers(
        named().filter(|(_, key)| !known.contains(key)),
        keys().filter(|key| !listed.contains(key)),
        place,
        &roster.place,
    )?;
    info!("{place}: {} IDs, {} of them in {}", listed.len(), listed.intersection(&known).count(), roster.place);
    Ok(keys().map(|key| listed.contains(&key)).collect())
}

pub fn join(table: &Table, roster: &Roster) -> Result<Joined, Error> {
    let (samples, source) = (&roster.samples, &roster.place);
    let ids = (0..table.rows.len()).map(|row| (table.family_of(row), table.individual_of(row)));
    let matching = Matching::choose(ids.clone(), roster, &table.place)?;
    let individuals: Vec<String> = ids.map(|id| matching.individual(id)).collect();
    let row_key = |row: usize| (table.family_of(row).filter(|_| matching == Matching::Both), individuals[row].as_str());
    let keys: Vec<Key> = samples.iter().map(|sample| matching.of_sample(sample)).collect();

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

    let lonely = keys.iter().zip(&rows).filter(|(_, row)| row.is_none()).map(|(&key, _)| key);
    check_strangers(strangers.iter().map(|&row| (table.rows[row].line, row_key(row))), lonely, &table.place, source)?;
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
    let by = if matching == Matching::Individual { "IID" } else { "FID and IID" };
    info!("{}: {} rows, {matched} of them matched to a sample by {by}", table.place, table.rows.len());
    if 2 * matched < samples.len() {
        warn!("{}: has rows for only {matched} of the {} samples in {source}", table.place, samples.len());
    }
    let stranger = |&row: &usize| SampleId {
        family: table.family_of(row).unwrap_or("NA").into(),
        individual: table.individual_of(row).into(),
    };
    Ok(Joined { rows, strangers: strangers.iter().map(stranger).collect() })
}
