//! Lists of variants and of samples.

use std::{
    collections::HashMap,
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use shared::study::{Input, Text, Variant};
use tracing::{info, warn};

use crate::{
    error::{Error, Place, listed},
    genotypes::Roster,
    table::Table,
    text,
};

/// The ID by which a variant is reported: its own, or else its place and alleles.
pub fn id_of(Variant { id, chromosome, position, alleles }: &Variant) -> Text {
    if id == "." || id.is_empty() {
        format!("{chromosome}:{position}:{}:{}", alleles[0], alleles[1]).into()
    } else {
        id.clone()
    }
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| c.is_whitespace() || c == ',' || c == ';')
        .map(|id| id.trim_matches('"'))
        .filter(|id| !id.is_empty())
}

/// Variant IDs, each with whether a variant has had it.
pub struct VariantList {
    pub input: Input,
    place: Place,
    ids: HashMap<Text, AtomicBool>,
}

impl VariantList {
    pub fn read(role: &str, path: &Path) -> Result<Self, Error> {
        let (text, input) = text::read_input(role, path)?;
        // A semicolon separates, but also joins the names of one variant in a VCF.
        let whole = text
            .split(|c: char| c.is_whitespace() || c == ',')
            .map(|id| id.trim_matches(['"', ';']))
            .filter(|id| id.contains(';'));
        let ids = whole.chain(words(&text)).map(|id| (id.into(), AtomicBool::new(false))).collect();
        Ok(Self { input, place: Place::file(path), ids })
    }

    /// A shared ID names all its variants, and with the number that tells them apart, one.
    pub fn names(&self, row: usize, variant: &Variant) -> bool {
        let id = id_of(variant);
        let found = [format!("{id}#{}", row + 1).into(), id].map(|name| self.ids.get(&name));
        found.into_iter().flatten().inspect(|seen| seen.store(true, Relaxed)).count() > 0
    }

    /// Reports on the IDs that no variant has had. `examples` are IDs of the genotype file.
    pub fn check(&self, must_match: bool, examples: &str) -> Result<(), Error> {
        let mut unknown: Vec<&str> =
            self.ids.iter().filter(|(_, seen)| !seen.load(Relaxed)).map(|(id, _)| id.as_str()).collect();
        unknown.sort_unstable();
        let (place, count) = (&self.place, unknown.len());
        if must_match && count == self.ids.len() {
            let own = listed(unknown, 3);
            return Err(place.error(format!(
                "names no variant of the genotype file: it has {own}, and the genotypes have {examples}"
            )));
        } else if count > 0 {
            warn!("{place}: these are not in the genotype file: {}", listed(unknown, 5));
        }
        info!("{place}: {} IDs of variants", self.ids.len() - count);
        Ok(())
    }
}

/// Whether a list names each sample. A line has an FID and an IID, or an IID alone; a table with a header serves too.
pub fn samples(role: &str, path: &Path, roster: &Roster) -> Result<(Vec<bool>, Input), Error> {
    let ((text, input), place) = (text::read_input(role, path)?, Place::file(path));
    let table = Table::with_header(&text, &place)?;
    let has_spaces = roster.samples.iter().any(|id| id.family.contains(' ') || id.individual.contains(' '));
    let by_line = |(line, row): (u64, _)| {
        let mut fields: Vec<&str> = if has_spaces && str::contains(row, '\t') {
            row.split('\t').map(|id| id.trim().trim_matches('"')).filter(|id| !id.is_empty()).collect()
        } else {
            words(row).collect()
        };
        fields.truncate(2);
        let individual = fields.pop()?;
        Some((line, fields.pop(), individual))
    };
    let entries: Vec<(u64, Option<&str>, &str)> = match &table {
        Some(table) => (0..table.rows.len())
            .map(|row| (table.rows[row].line, table.family_of(row), table.individual_of(row)))
            .collect(),
        None => text::lines(&text).filter_map(by_line).collect(),
    };
    let members = crate::join::members(&entries, roster, &place)?;
    if !members.contains(&true) {
        let (own, others) = (
            listed(entries.iter().map(|entry| entry.2), 3),
            listed(roster.samples.iter().map(|id| id.individual.as_str()), 3),
        );
        let problem = format!(
            "names no sample of {}: it has {own}, and the genotypes have {others}; a line needs an FID and an IID, or an IID alone",
            roster.place
        );
        if role == "keep" {
            return Err(place.error(problem));
        }
        warn!("{place}: {problem}");
    }
    Ok((members, input))
}
