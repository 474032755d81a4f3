//! The scores that a model must reach to change a result.

use std::collections::BTreeMap;

use crate::pareto::Point;

/// What is already ruled out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cutoffs {
    /// For each fold, a point that some model has reached. Whatever it beats cannot win.
    pub leaders: Vec<Option<Point>>,
    /// A lower whole-sample score cannot enter the top list.
    pub top: Option<f64>,
    /// The best so far under each of the shard's permutations.
    pub maxima: BTreeMap<u32, f64>,
}

impl Cutoffs {
    /// A fold's best first objective, or for the whole sample the top list's cutoff.
    pub fn first_objective(&self, view: usize) -> Option<f64> {
        self.leaders.get(view).map_or(self.top, |leader| leader.map(|point| point.0))
    }
}
