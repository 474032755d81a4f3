//! The shards that together cover every model once, and so have one margin.

use std::ops::Range;

use shared::{
    margin::{PerStep, Ranking},
    partial::Partial,
};

/// The scan, or one group of permutations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Round {
    pub numbers: Range<u64>,
    /// This is `None` for the scan.
    pub permutations: Option<Range<u32>>,
}

impl Round {
    /// The largest share of each allowance that the round's nominees used. All its shards must be in `merged`. A list
    /// that is not full ends at its `least_score`, if it has one.
    pub fn used_shares(&self, merged: &Partial, least_score: Option<f64>) -> PerStep<f64> {
        let rankings: Vec<Ranking> = match self.permutations.clone() {
            Some(permutations) => permutations.map(Ranking::Permutation).collect(),
            None => (0..=merged.fronts.len()).map(Ranking::View).collect(),
        };
        let mut used = PerStep::<f64>::default();
        for ranking in rankings {
            // Where a ranking has no cutoff, every model is in it.
            if let Some(cutoff) = merged.cutoff(ranking).or(least_score) {
                used = used.max(merged.excesses.largest_shares(ranking, cutoff));
            }
        }
        used
    }

    /// Takes what the round found out of `merged`.
    pub fn forget(&self, merged: &mut Partial) {
        match self.permutations.clone() {
            Some(permutations) => merged.forget_permutations(permutations),
            None => merged.forget_scan(),
        }
    }
}
