//! Compares the sample IDs of a table or a list with those of the genotype file.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
    fmt,
};

use shared::study::SampleId;

use crate::{
    error::{Error, Location, quoted},
    genotypes::SampleList,
    table::Table,
    text,
};

/// A sample as a table or a list names it.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub line: u64,
    pub family: Option<&'a str>,
    pub individual: &'a str,
}

/// An entry for each row of a table whose IIDs are in the column `individual`.
pub fn entries_of(table: &Table, individual: usize) -> Vec<Entry<'_>> {
    let family = table.header.family_column(individual);
    let entry = |row: usize| {
        let cell = table.cell(row, individual);
        Entry { line: cell.line, family: family.map(|family| table.cell(row, family).text), individual: cell.text }
    };
    (0..table.rows()).map(entry).collect()
}

/// The part of an ID that is compared.
#[derive(PartialEq, Eq, Hash)]
pub struct Key<'a> {
    family: Option<Cow<'a, str>>,
    individual: Cow<'a, str>,
}

impl Key<'_> {
    pub fn is_blank(&self) -> bool {
        self.individual.is_empty()
    }

    /// The key without the differences that a spreadsheet or a typist may introduce.
    fn normalised(&self) -> Key<'static> {
        Key {
            family: self.family.as_deref().map(|family| normalised(family).into()),
            individual: normalised(&self.individual).into(),
        }
    }
}

/// A spreadsheet rewrites any ID that it takes for a number of up to 15 digits.
fn normalised(id: &str) -> String {
    match id.parse::<f64>() {
        Ok(number) if number.abs() < 1e15 => number.to_string(),
        _ => id.to_lowercase(),
    }
}

impl fmt::Display for Key<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.family {
            Some(family) => write!(formatter, "{family} {}", self.individual),
            None => write!(formatter, "{}", self.individual),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum MatchBy {
    Iid,
    FidAndIid,
    /// The genotype file has one name for each sample, which PLINK made by joining the two IDs with an underscore.
    JoinedIds,
}

impl MatchBy {
    /// IIDs alone are used if they are unique, and the FIDs are either absent or never agree.
    pub fn choose(entries: &[Entry], sample_list: &SampleList, place: &Location) -> Result<Self, Error> {
        let samples_have_unique_iids = all_distinct(sample_list.samples.iter().map(|id| id.individual.as_str()));
        if entries.iter().any(|entry| entry.family.is_none()) {
            if samples_have_unique_iids {
                return Ok(Self::Iid);
            }
            return Err(place.error(format!(
                "needs an FID beside each IID, because {} repeats IIDs in different families",
                sample_list.location
            )));
        }
        let matches = |match_by: Self| match_by.count_matches(entries, &sample_list.samples);
        if !sample_list.has_families() && matches(Self::JoinedIds) > matches(Self::Iid) {
            return Ok(Self::JoinedIds);
        }
        let needs_families = matches(Self::FidAndIid) > 0
            || !samples_have_unique_iids
            || !all_distinct(entries.iter().map(|entry| entry.individual));
        Ok(if needs_families { Self::FidAndIid } else { Self::Iid })
    }

    fn count_matches(self, entries: &[Entry], samples: &[SampleId]) -> usize {
        let known: HashSet<Key> = samples.iter().map(|id| self.sample_key(id)).collect();
        entries.iter().filter(|entry| known.contains(&self.entry_key(entry))).count()
    }

    pub fn sample_key(self, id: &SampleId) -> Key<'_> {
        let family = if self == Self::FidAndIid { Some(id.family.as_str().into()) } else { None };
        Key { family, individual: id.individual.as_str().into() }
    }

    pub fn entry_key<'a>(self, entry: &Entry<'a>) -> Key<'a> {
        match self {
            Self::Iid => Key { family: None, individual: entry.individual.into() },
            Self::FidAndIid => Key { family: entry.family.map(Cow::from), individual: entry.individual.into() },
            Self::JoinedIds => {
                let name = format!("{}_{}", entry.family.unwrap_or_default(), entry.individual);
                Key { family: None, individual: name.into() }
            }
        }
    }

    /// Refuses an unmatched entry that would match one of the unmatched samples, but for a spreadsheet's changes or a
    /// wrong encoding.
    pub fn check_unmatched<'a>(
        self,
        entries: impl Iterator<Item = &'a Entry<'a>>,
        samples: impl Iterator<Item = &'a SampleId>,
        entries_place: &Location,
        samples_place: &Location,
    ) -> Result<(), Error> {
        let sample_keys = samples.map(|id| self.sample_key(id));
        let by_normalised_key: HashMap<Key, Key> = sample_keys.map(|key| (key.normalised(), key)).collect();
        for entry in entries {
            let key = self.entry_key(entry);
            let id = key.to_string();
            if let Some(similar) = by_normalised_key.get(&key.normalised()) {
                return Err(entries_place.line(entry.line).error(format!(
                    "has the ID {} where {samples_place} has {}: \
                     a spreadsheet may have removed leading zeros or changed the letter case; make the IDs the same",
                    quoted(&id),
                    quoted(&similar.to_string())
                )));
            }
            if id.contains(text::UNDECODED) && !by_normalised_key.is_empty() {
                return Err(entries_place.line(entry.line).error(format!("the ID {} {}", quoted(&id), text::NOT_UTF8)));
            }
        }
        Ok(())
    }
}

/// Refuses an entry that has a sample's IID under another FID, where nobody else on either side has that IID.
pub fn check_families(entries: &[Entry], sample_list: &SampleList, location: &Location) -> Result<(), Error> {
    let mut by_iid = HashMap::<&str, (Vec<&SampleId>, Vec<&Entry>)>::new();
    for id in &sample_list.samples {
        by_iid.entry(&id.individual).or_default().0.push(id);
    }
    for entry in entries {
        if let Some((_, of_iid)) = by_iid.get_mut(entry.individual) {
            of_iid.push(entry);
        }
    }
    let differing = by_iid.values().filter_map(|(samples, entries)| match (&samples[..], &entries[..]) {
        ([id], [entry]) if entry.family != Some(&id.family) => Some((id, entry)),
        _ => None,
    });
    let Some((id, entry)) = differing.min_by_key(|(_, entry)| entry.line) else { return Ok(()) };
    Err(location.line(entry.line).error(format!(
        "has the IID {} under the FID {}, and {} has it under {}; make the FIDs the same, or leave them out",
        quoted(entry.individual),
        quoted(entry.family.unwrap_or_default()),
        sample_list.location,
        quoted(&id.family)
    )))
}

fn all_distinct<'a>(mut ids: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    ids.all(|id| seen.insert(id))
}
