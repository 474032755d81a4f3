//! What the methods paragraph says of the samples, the variants and the study's design.

use findings::Findings;
use serde_json::Value;
use shared::study::option_of;

use crate::{
    manifest::{Manifest, UNSTATED_FOR_DOSAGES},
    text::{self, count},
};

/// The sentence for each option, in which `{}` stands for its value.
const ON_SELECTION: [(&str, &str); 6] = [
    ("hwe", "Variants out of Hardy-Weinberg equilibrium at p < {} were left out."),
    ("chr", "Only chromosomes {} were scanned."),
    ("keep", "Only the samples in {} were used."),
    ("remove", "The samples in {} were left out."),
    ("extract", "Only the variants in {} were scanned."),
    ("exclude", "The variants in {} were left out."),
];
const ON_DESIGN: [(&str, &str); 15] = [
    ("pheno-name", "The trait was {}."),
    ("time", "The survival time was {}."),
    ("event", "The event was {}."),
    ("case-value", "Cases had the value {}."),
    ("control-value", "Controls had the value {}."),
    ("event-value", "An event had the value {}."),
    ("missing-value", "The value {} was taken as missing."),
    ("normal-scores", "The trait was replaced by its normal scores."),
    ("env", "Every model also had the exposure {} as one more locus."),
    ("entry", "Each sample was at risk only after its {} (delayed entry)."),
    ("baseline-strata", "Each level of {} had its own baseline hazard."),
    ("offset", "Every regression had {} as an offset."),
    ("polygenic", "A polygenic term, predicted from the genotypes by ridge regression, was an offset."),
    ("pcs", "Ancestry was adjusted for by {} principal components of the genotypes."),
    ("condition", "The scan was conditioned on the allele counts of {}."),
];

/// An option's value, as it would be typed.
fn as_typed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(as_typed).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

/// A file goes by its name alone, as a page may be shared.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn value_of(manifest: &Manifest, option: &str) -> Option<String> {
    let file = manifest.identity.inputs.get(option).map(|file| file_name(&file.path).to_owned());
    file.or_else(|| manifest.identity.options.get(option).map(as_typed))
}

fn sentences(manifest: &Manifest, patterns: &[(&str, &str)]) -> Vec<String> {
    patterns.iter().filter_map(|(option, pattern)| Some(pattern.replace("{}", &value_of(manifest, option)?))).collect()
}

pub fn on_selection(findings: &Findings, manifest: &Manifest) -> Vec<String> {
    let share = |option: &str| manifest.identity.options.get(option).and_then(Value::as_f64);
    let as_percent = |option| share(option).map(|share| text::number(100.0 * share, 6));
    let mut all = vec![format!(
        "We analysed {} and {} variants, after leaving out variants with over {}% of calls missing or a minor allele \
         frequency under {}.",
        manifest.counts.samples(),
        count(findings.study.variant_count() as u64),
        as_percent("geno").unwrap_or_default(),
        value_of(manifest, "maf").unwrap_or_default()
    )];
    if let Some(percent) = as_percent("mind") {
        all.push(format!("Samples with over {percent}% of calls missing were left out."));
    }
    if findings.study.has_dosages {
        let [threshold, least_r2] = UNSTATED_FOR_DOSAGES.map(|(option, unstated)| share(option).unwrap_or(unstated));
        all.push(format!(
            "Dosages within {threshold} of a whole number were rounded to calls, and variants with an imputation \
             r\u{b2} under {least_r2} were left out."
        ));
    }
    all.extend(sentences(manifest, &ON_SELECTION));
    all
}

pub fn on_design(manifest: &Manifest) -> Vec<String> {
    sentences(manifest, &ON_DESIGN)
}

/// Every option that bears on the result, with the defaults filled in.
pub fn all_options(manifest: &Manifest) -> String {
    let mut words = Vec::new();
    for (option, path) in &manifest.genotypes {
        words.push(format!("--{option} {}", file_name(path)));
    }
    let tables = ["pheno", "covar", "keep", "remove", "extract", "exclude", "set-a", "set-b"];
    for (role, file) in manifest.identity.inputs.iter().filter(|(role, _)| tables.contains(&option_of(role))) {
        words.push(format!("--{} {}", option_of(role), file_name(&file.path)));
    }
    for (option, value) in &manifest.identity.options {
        words.push(if value.is_boolean() { format!("--{option}") } else { format!("--{option} {}", as_typed(value)) });
    }
    if manifest.permutations > 0 {
        words.push(format!("--permutations {}", manifest.permutations));
    }
    words.extend(manifest.genes.iter().map(|file| format!("--genes {}", file_name(&file.path))));
    words.join(" ")
}
