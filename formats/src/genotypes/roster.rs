//! The samples that a genotype file lists.

use std::collections::{HashMap, HashSet};

use shared::study::{SampleId, Text};

use crate::{
    MAX_SAMPLES,
    error::{Error, Place, listed, quoted},
    table::{Cell, Column},
};

/// PLINK's mark for no family and for no parent.
pub const NONE: &str = "0";

#[derive(Debug)]
pub struct Roster {
    pub place: Place,
    pub samples: Vec<SampleId>,
    /// Each sample's line and trait. Empty where the file has none.
    phenotypes: Vec<(u64, Text)>,
    /// The file's traits. Only where it has just one is that read.
    pub phenotype_names: Vec<Text>,
    /// Whether 1 is a control, 2 a case and 0 missing.
    pub has_plink_codes: bool,
    /// Each sample that has a parent, with its father and its mother.
    children: Vec<(usize, [Text; 2])>,
    lines: HashMap<SampleId, u64>,
}

impl Roster {
    pub fn new(place: Place) -> Self {
        let (samples, phenotypes, children, lines) = Default::default();
        Self {
            place,
            samples,
            phenotypes,
            phenotype_names: vec!["phenotype".into()],
            has_plink_codes: true,
            children,
            lines,
        }
    }

    pub fn add(
        &mut self,
        line: u64,
        [family, individual]: [&str; 2],
        parents: [&str; 2],
        phenotype: Option<&str>,
    ) -> Result<(), Error> {
        let id = SampleId { family: family.into(), individual: individual.into() };
        if self.samples.len() == MAX_SAMPLES {
            return Err(self.place.line(line).error(format!("is past the limit of {MAX_SAMPLES} samples")));
        } else if let Some(earlier) = self.lines.insert(id.clone(), line) {
            let id = quoted(&if family == NONE { individual.into() } else { format!("{family} {individual}") });
            let earlier = if earlier == line { String::new() } else { format!(" from line {earlier}") };
            return Err(self.place.line(line).error(format!("repeats the sample {id}{earlier}; give each its own ID")));
        }
        if parents.iter().any(|parent| ![NONE, "NA", "-9", "."].contains(parent)) {
            self.children.push((self.samples.len(), parents.map(Text::from)));
        }
        self.samples.push(id);
        self.phenotypes.extend(phenotype.map(|text| (line, text.into())));
        Ok(())
    }

    pub fn finish(self) -> Result<Self, Error> {
        if self.samples.is_empty() {
            return Err(self.place.error("lists no samples"));
        }
        Ok(Self { lines: HashMap::new(), ..self })
    }

    pub fn has_families(&self) -> bool {
        self.samples.iter().any(|sample| sample.family != NONE)
    }

    pub fn phenotypes(&self) -> Result<Column<'_>, Error> {
        let name = match &self.phenotype_names[..] {
            [name] if !self.phenotypes.is_empty() => name,
            [] | [_] => return Err(self.place.error("holds no trait; give a table of traits with --pheno")),
            names => {
                let names = listed(names.iter().map(Text::as_str), 30);
                return Err(self.place.error(format!(
                    "has the traits {names}; give this file as --pheno too, and choose one with --pheno-name"
                )));
            }
        };
        Column::plain(
            self.place.column(name),
            name,
            self.phenotypes.iter().map(|(line, text)| Cell { line: *line, text }),
        )
    }

    /// Each sample's case status, where it has one in PLINK's coding.
    pub fn cases(&self) -> impl Iterator<Item = Option<bool>> {
        let is_status =
            |text: &str| self.has_plink_codes && self.phenotype_names.len() == 1 && matches!(text, "1" | "2");
        self.phenotypes.iter().map(move |(_, text)| is_status(text).then(|| text == "2"))
    }

    /// Whether a sample has no parent listed.
    pub fn is_founder(&self, sample: usize) -> bool {
        self.children.binary_search_by_key(&sample, |child| child.0).is_err()
    }

    /// How many of some samples, given in ascending order, have a parent or a sibling among them.
    pub fn relatives(&self, kept: &[u32]) -> usize {
        let children = || self.children.iter().filter(|(sample, _)| kept.binary_search(&(*sample as u32)).is_ok());
        let parents = |(sample, parents): &'_ (usize, [Text; 2])| {
            let family = self.samples[*sample].family.clone();
            parents
                .clone()
                .into_iter()
                .filter(|id| id != NONE)
                .map(move |individual| SampleId { family: family.clone(), individual })
        };
        let mut mentions = HashMap::<SampleId, usize>::new();
        children().flat_map(parents).for_each(|parent| *mentions.entry(parent).or_default() += 1);
        let present: HashSet<&SampleId> =
            kept.iter().map(|&sample| &self.samples[sample as usize]).filter(|id| mentions.contains_key(id)).collect();
        children()
            .filter(|child| parents(child).any(|parent| mentions[&parent] > 1 || present.contains(&parent)))
            .count()
    }
}
