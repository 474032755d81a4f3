//! The names of the files in a run directory.

pub const MODELS: &str = "models.tsv";
pub const MANIFEST: &str = "run.json";
pub const FOLDS: &str = "folds.tsv";
pub const SAMPLES: &str = "samples.tsv";
pub const EXCLUDED: &str = "excluded.tsv";
pub const PAGE: &str = "report.html";
pub const FIGURES: &str = "figures";
pub const LOG: &str = "run.log";
pub const JOURNAL: &str = "journal";
pub const PART_LOGS: &str = "parts";
