//! The best models by whole-sample score.

use std::{cmp::Ordering, collections::BTreeSet};

use crate::model::Model;

/// Ordered best first: by descending score, then in model order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scored {
    pub score: f64,
    pub model: Model,
}

impl Eq for Scored {}

impl Ord for Scored {
    fn cmp(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then(self.model.cmp(&other.model))
    }
}

impl PartialOrd for Scored {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct TopList {
    capacity: usize,
    entries: BTreeSet<Scored>,
}

impl TopList {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, entries: BTreeSet::new() }
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Returns whether the model is now in the list.
    pub fn insert(&mut self, entry: Scored) -> bool {
        self.entries.insert(entry);
        self.entries.len() <= self.capacity || self.entries.pop_last() != Some(entry)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Scored) -> bool) {
        self.entries.retain(|&entry| keep(entry));
    }

    /// The last score of a full list. Nothing below it can enter.
    pub fn cutoff(&self) -> Option<f64> {
        self.entries.last().filter(|_| self.entries.len() == self.capacity).map(|entry| entry.score)
    }

    pub fn iter(&self) -> impl Iterator<Item = Scored> {
        self.entries.iter().copied()
    }
}
