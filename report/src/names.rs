//! The names of the files in a run directory.

pub const MODELS: &str = "models.tsv";
pub const INTERACTIONS: &str = "interactions.tsv";
pub const GENE_PAIRS: &str = "gene_pairs.tsv";
pub const MANIFEST: &str = "run.json";
pub const FOLDS: &str = "folds.tsv";
pub const SAMPLES: &str = "samples.tsv";
pub const EXCLUDED: &str = "excluded.tsv";
pub const PAGE: &str = "report.html";
pub const FIGURES: &str = "figures";
pub const LOG: &str = "run.log";
pub const JOURNAL: &str = "journal";
pub const PART_LOGS: &str = "parts";

/// The results, in the order in which they are removed. The mark of a complete run goes first.
pub(crate) const RESULTS: [&str; 6] = [MODELS, INTERACTIONS, PAGE, FOLDS, SAMPLES, EXCLUDED];

/// These two are in the directory of a run of many traits.
pub const TRAITS_RECORD: &str = "traits.json";
pub const TRAITS: &str = "traits.tsv";
