//! Finds the files that a path with `{chr}` in it stands for.

use std::collections::BTreeMap;

use shared::cautions::Cautions;
use tracing::info;

use crate::{
    chromosomes::Chromosome,
    error::{Error, Location},
    genotypes::Source,
    path_pattern::{PLACEHOLDER, numbered_labels, with_label},
    selection::Selection,
};

pub struct ChromosomeSource {
    /// The text that replaced `{chr}`.
    pub label: String,
    pub source: Source,
}

/// The sources of the chromosomes that are to be scanned and that have files, in the chromosomes' order.
pub fn expand(
    pattern: &Source,
    selection: &Selection,
    cautions: &mut Cautions,
) -> Result<Vec<ChromosomeSource>, Error> {
    let location = Location::file(&pattern.main_file());
    let mut found = existing_sources(pattern, selection);
    selection.check_species(&labels(&found), &location)?;
    found.retain(|chromosome, _| selection.reason_to_skip(chromosome).is_none());
    if found.is_empty() {
        return Err(location.error(format!(
            "there is no such file for any chromosome to scan; {PLACEHOLDER} stands for 1, 2, X and so on"
        )));
    }
    info!("{location}: files for the chromosomes {}", labels(&found).join(", "));
    let gaps = (1..=selection.karyotype.autosomes).filter(|&number| !found.contains_key(&Chromosome::Number(number)));
    let gaps: Vec<String> = gaps.map(|number| number.to_string()).collect();
    if selection.chromosomes.is_none() && !gaps.is_empty() {
        cautions.raise(format!("there is no file for chromosome {}", gaps.join(", ")));
    }
    Ok(found.into_values().collect())
}

/// If a chromosome has files under two labels, such as `23` and `X`, the first label that is tried wins.
fn existing_sources(pattern: &Source, selection: &Selection) -> BTreeMap<Chromosome, ChromosomeSource> {
    let mut found = BTreeMap::new();
    for label in labels_to_try(selection) {
        let source = Source {
            format: pattern.format,
            path: with_label(&pattern.path, &label),
            samples: pattern.samples.as_deref().map(|path| with_label(path, &label)),
        };
        if source.main_file().exists() {
            found.entry(selection.karyotype.chromosome(&label)).or_insert(ChromosomeSource { label, source });
        }
    }
    found
}

fn labels_to_try(selection: &Selection) -> Vec<String> {
    let mut labels: Vec<String> = numbered_labels().collect();
    labels.extend(["X", "Y", "XY", "MT", "M"].map(String::from));
    if let Some(chosen) = &selection.chromosomes {
        labels.extend(chosen.0.iter().map(Chromosome::to_string));
    }
    labels
}

fn labels(sources: &BTreeMap<Chromosome, ChromosomeSource>) -> Vec<&str> {
    sources.values().map(|source| source.label.as_str()).collect()
}
