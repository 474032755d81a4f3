//! The comparison of cells that a labelled model makes.

use super::columns::GroupSums;

/// What a model tests: one coefficient for each of some groups of samples.
#[derive(Debug)]
pub struct Contrast {
    pub(super) groups: Vec<Vec<u64>>,
    pub(super) coefficients: Vec<f64>,
    /// The groups' sums once any allele counts have been fitted, and what that added to their linear predictors.
    pub(super) sums: Vec<GroupSums>,
    pub(super) shifts: Vec<f64>,
    /// The score and its variance, with no allowance for the covariates.
    pub(super) plain: Moments,
    /// What the groups that are near separation may add to the exact statistic.
    pub separation_gain: f64,
}

/// A contrast's score and its variance.
#[derive(Clone, Copy, Debug)]
pub struct Moments {
    pub(super) score: f64,
    pub(super) variance: f64,
    /// The chi-square of the allele counts, where they are fitted.
    pub(super) main_effects: f64,
}

impl Moments {
    /// The same score, once something else has taken part of its variance.
    pub(super) fn less_variance(self, taken: f64) -> Self {
        Self { variance: self.variance - taken, ..self }
    }
}
