//! The samples that a `--keep` or a `--remove` file names.

use std::collections::HashSet;

use shared::study::InputFile;
use tracing::{info, warn};

use crate::{
    error::{Error, Location, listed},
    genotypes::SampleList,
    id_matching::{Entry, Key, MatchBy, check_families, entries_of},
    join::choose_id_column,
    limits::MAX_SAMPLES,
    scrutiny::Scrutiny,
    table::{Expected, Unread},
    text,
    text_input::TextInput,
};

pub struct SampleSet {
    pub input: InputFile,
    /// Whether the file names each sample of the genotype file.
    is_member: Vec<bool>,
}

impl SampleSet {
    /// Each line has an FID and an IID, or an IID alone. A table with a header is accepted too.
    pub fn read(
        role: &str,
        source: &TextInput,
        sample_list: &SampleList,
        expected: Expected,
        scrutiny: Scrutiny,
    ) -> Result<Self, Error> {
        let location = source.location();
        let unread = Unread::open(source)?;
        let table;
        let text;
        let input;
        let entries = if let Some(layout) = unread.header(expected) {
            (table, input) = unread.read(role, layout, &[])?;
            entries_of(&table, choose_id_column(&table, sample_list, scrutiny)?)
        } else {
            (text, input) = unread.into_text(role)?;
            parse_lines(&text, sample_list)
        };
        if entries.len() > MAX_SAMPLES {
            return Err(location.error(format!("is past the limit of {MAX_SAMPLES} rows")));
        }
        let is_member = members(&entries, sample_list, &location, scrutiny)?;
        if !is_member.contains(&true) {
            let problem = format!(
                "names no sample of {}: it has {}, and the genotypes have {}; \
                 a line needs an FID and an IID, or an IID alone",
                sample_list.location,
                listed(entries.iter().map(|entry| entry.individual), 3),
                listed(sample_list.samples.iter().map(|id| id.individual.as_str()), 3)
            );
            if role == "keep" {
                return Err(location.error(problem));
            }
            warn!("{location}: {problem}");
        }
        Ok(Self { input, is_member })
    }

    pub fn contains(&self, sample: usize) -> bool {
        self.is_member[sample]
    }
}

fn parse_lines<'a>(text: &'a str, sample_list: &SampleList) -> Vec<Entry<'a>> {
    let ids_have_spaces = sample_list.samples.iter().any(|id| id.family.contains(' ') || id.individual.contains(' '));
    let mut entries = Vec::new();
    for (line, row) in text::lines(text).take(MAX_SAMPLES + 1) {
        let fields: Vec<&str> = if ids_have_spaces && row.contains('\t') {
            row.split('\t').map(|id| id.trim().trim_matches('"')).filter(|id| !id.is_empty()).take(2).collect()
        } else {
            text::ids(row).take(2).collect()
        };
        match fields[..] {
            [] => {}
            [individual] => entries.push(Entry { line, family: None, individual }),
            [family, individual, ..] => entries.push(Entry { line, family: Some(family), individual }),
        }
    }
    entries
}

fn members(
    entries: &[Entry],
    sample_list: &SampleList,
    location: &Location,
    scrutiny: Scrutiny,
) -> Result<Vec<bool>, Error> {
    let samples = &sample_list.samples;
    let mut match_by = MatchBy::choose(entries, sample_list, location)?;
    // A list may rightly match nobody, so FIDs that never agree with the samples' are not just passed over.
    let list_has_families = entries.iter().all(|entry| entry.family.is_some_and(|family| family != "0"));
    if match_by == MatchBy::Iid && list_has_families && sample_list.has_families() {
        match_by = MatchBy::FidAndIid;
    }
    if match_by == MatchBy::FidAndIid {
        scrutiny.doubt(check_families(entries, sample_list, location))?;
    }
    let in_list: HashSet<Key> = entries.iter().map(|entry| match_by.entry_key(entry)).collect();
    let in_genotypes: HashSet<Key> = samples.iter().map(|id| match_by.sample_key(id)).collect();
    let unmatched_entries = entries.iter().filter(|entry| !in_genotypes.contains(&match_by.entry_key(entry)));
    let unmatched_samples = samples.iter().filter(|id| !in_list.contains(&match_by.sample_key(id)));
    match_by.check_unmatched(unmatched_entries, unmatched_samples, location, &sample_list.location)?;
    let matched = in_list.intersection(&in_genotypes).count();
    info!("{location}: {} IDs, {matched} of them in {}", in_list.len(), sample_list.location);
    Ok(samples.iter().map(|id| in_list.contains(&match_by.sample_key(id))).collect())
}
