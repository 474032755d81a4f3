//! Where a run directory keeps its journal.

pub const FOLDER: &str = "journal";
pub const EXTENSION: &str = "journal";
