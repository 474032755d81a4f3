//! Paths in which `{chr}` stands for each chromosome.

use std::path::{Path, PathBuf};

pub const PLACEHOLDER: &str = "{chr}";

pub fn is_pattern(path: &Path) -> bool {
    path.to_str().is_some_and(|path| path.contains(PLACEHOLDER))
}

pub fn numbered_labels() -> impl Iterator<Item = String> {
    (1..100).flat_map(|number| [format!("{number}"), format!("{number:02}")])
}

pub fn with_label(pattern: &Path, label: &str) -> PathBuf {
    match pattern.to_str() {
        Some(pattern) => pattern.replace(PLACEHOLDER, label).into(),
        None => pattern.into(),
    }
}
