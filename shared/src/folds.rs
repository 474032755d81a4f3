//! Cross-validation folds.

pub const MAX_FOLDS: usize = 20;
pub const DEFAULT_FOLDS: usize = 5;

/// How the samples are divided into folds.
#[derive(Clone, Copy, Debug)]
pub enum Folds {
    /// The method has no cross-validation.
    None,
    /// The folds are in a column that the user has named.
    Given,
    Drawn {
        count: usize,
        seed: u64,
    },
}

/// The number of folds, given each sample's.
pub fn count(folds: &[u8]) -> usize {
    folds.iter().max().map_or(0, |&last| usize::from(last) + 1)
}
