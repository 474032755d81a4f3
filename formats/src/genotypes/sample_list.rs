//! The samples that a genotype file lists, with their parents and any trait.

use std::collections::{HashMap, HashSet};

use shared::study::{SampleId, Text};

use crate::{
    error::{Error, Location, listed, quoted},
    limits::MAX_SAMPLES,
    table::{Cell, Column},
};

/// PLINK's mark for an unknown family, parent or chromosome.
pub const UNKNOWN: &str = "0";
const NO_PARENT: [&str; 4] = [UNKNOWN, "NA", "-9", "."];

#[derive(Debug)]
pub struct SampleList {
    pub location: Location,
    pub samples: Vec<SampleId>,
    /// Each sample's value of the file's first trait. It is empty if the file has no trait.
    phenotypes: Vec<Phenotype>,
    /// The names of the file's traits. The values are used only if there is exactly one.
    pub phenotype_names: Vec<Text>,
    /// Whether 1 is a control, 2 a case and 0 missing.
    pub has_plink_codes: bool,
    /// The samples that have a parent listed, in the file's order.
    children: Vec<Child>,
    /// Each ID's line, which is kept only while the list is being read, to report a repeated ID.
    lines: HashMap<SampleId, u64>,
}

#[derive(Debug)]
struct Phenotype {
    line: u64,
    text: Text,
}

#[derive(Debug)]
struct Child {
    sample: usize,
    /// The IIDs of the father and the mother.
    parents: [Text; 2],
}

impl SampleList {
    pub fn new(location: Location) -> Self {
        Self {
            location,
            samples: Vec::new(),
            phenotypes: Vec::new(),
            phenotype_names: vec!["phenotype".into()],
            has_plink_codes: true,
            children: Vec::new(),
            lines: HashMap::new(),
        }
    }

    pub fn add(
        &mut self,
        line: u64,
        [family, individual]: [&str; 2],
        parents: [&str; 2],
        phenotype: Option<&str>,
    ) -> Result<(), Error> {
        if self.samples.len() == MAX_SAMPLES {
            return Err(self.location.line(line).error(format!("is past the limit of {MAX_SAMPLES} samples")));
        }
        let id = SampleId { family: family.into(), individual: individual.into() };
        if let Some(earlier_line) = self.lines.insert(id.clone(), line) {
            let name = if family == UNKNOWN { individual.into() } else { format!("{family} {individual}") };
            let origin = if earlier_line == line { String::new() } else { format!(" from line {earlier_line}") };
            let problem = format!("repeats the sample {}{origin}; give each its own ID", quoted(&name));
            return Err(self.location.line(line).error(problem));
        }
        if parents.iter().any(|parent| !NO_PARENT.contains(parent)) {
            self.children.push(Child { sample: self.samples.len(), parents: parents.map(Text::from) });
        }
        self.samples.push(id);
        if let Some(text) = phenotype {
            self.phenotypes.push(Phenotype { line, text: text.into() });
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Self, Error> {
        if self.samples.is_empty() {
            return Err(self.location.error("lists no samples"));
        }
        Ok(Self { lines: HashMap::new(), ..self })
    }

    pub fn has_families(&self) -> bool {
        self.samples.iter().any(|sample| sample.family != UNKNOWN)
    }

    /// The file's trait, which must be its only one.
    pub fn phenotypes(&self) -> Result<Column<'_>, Error> {
        let name = match &self.phenotype_names[..] {
            [name] if !self.phenotypes.is_empty() => name,
            [] | [_] => return Err(self.location.error("holds no trait; give a table of traits with --pheno")),
            names => {
                let names = listed(names.iter().map(Text::as_str), 30);
                return Err(self.location.error(format!(
                    "has the traits {names}; give this file as --pheno too, and choose one with --pheno-name"
                )));
            }
        };
        let cells = self.phenotypes.iter().map(|phenotype| Cell { line: phenotype.line, text: &phenotype.text });
        Column::plain(self.location.column(name), name, cells)
    }

    /// Whether each sample is a case, where the file says so in PLINK's coding.
    pub fn cases(&self) -> impl Iterator<Item = Option<bool>> {
        let has_status = self.has_plink_codes && self.phenotype_names.len() == 1;
        self.phenotypes.iter().map(move |phenotype| match phenotype.text.as_str() {
            "1" if has_status => Some(false),
            "2" if has_status => Some(true),
            _ => None,
        })
    }

    /// Whether a sample has no parent listed.
    pub fn is_founder(&self, sample: usize) -> bool {
        self.children.binary_search_by_key(&sample, |child| child.sample).is_err()
    }

    /// How many of the kept samples have a parent or a sibling among them. `kept` must be in ascending order.
    pub fn relatives(&self, kept: &[u32]) -> usize {
        let kept_children: Vec<&Child> =
            self.children.iter().filter(|child| kept.binary_search(&(child.sample as u32)).is_ok()).collect();
        let mut child_counts = HashMap::<SampleId, usize>::new();
        for parent in kept_children.iter().flat_map(|child| self.parents_of(child)) {
            *child_counts.entry(parent).or_default() += 1;
        }
        let kept_ids = kept.iter().map(|&sample| &self.samples[sample as usize]);
        let kept_parents: HashSet<&SampleId> = kept_ids.filter(|id| child_counts.contains_key(id)).collect();
        let shows_relative = |parent: SampleId| child_counts[&parent] > 1 || kept_parents.contains(&parent);
        kept_children.iter().filter(|child| self.parents_of(child).any(shows_relative)).count()
    }

    fn parents_of(&self, child: &Child) -> impl Iterator<Item = SampleId> {
        let family = &self.samples[child.sample].family;
        let known = child.parents.iter().filter(|parent| !NO_PARENT.contains(&parent.as_str()));
        known.map(|parent| SampleId { family: family.clone(), individual: parent.clone() })
    }
}
