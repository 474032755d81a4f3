//! What a shard yields. Merging is associative and commutative, so every schedule gives the same result.

use std::{collections::BTreeMap, ops::Range};

pub use crate::cutoffs::Cutoffs;
use crate::{
    margin::{Excesses, Ranking},
    pareto::Front,
    shard::Shard,
    top::TopList,
};

/// A sum of statistics in fixed point, which unlike a sum of floats does not depend on its order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NullSum {
    pub millionths: u64,
    pub count: u64,
}

impl NullSum {
    pub fn add(&mut self, statistic: f64) {
        self.merge(Self { millionths: (statistic * 1e6).round() as u64, count: 1 });
    }

    pub fn merge(&mut self, other: Self) {
        self.millionths = self.millionths.saturating_add(other.millionths);
        self.count += other.count;
    }

    /// max(0, mean - 1), or `None` when no permuted model had a test.
    pub fn noncentrality(self) -> Option<f64> {
        (self.count > 0).then(|| (self.millionths as f64 / 1e6 / self.count as f64 - 1.0).max(0.0))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Partial {
    /// One for each fold.
    pub fronts: Vec<Front>,
    pub top: TopList,
    pub null: NullSum,
    /// The best score under each permutation.
    pub maxima: BTreeMap<u32, f64>,
    /// How far the checked screen's nominees ran above their cheaper statistics.
    pub excesses: Excesses,
    /// Models covered, once for each view.
    pub scanned: u64,
    /// Those of `scanned` that got past the screen. Unlike the rest, this depends on the schedule.
    pub scored: u64,
}

impl Partial {
    pub fn empty(folds: usize, top: usize) -> Self {
        Self {
            fronts: vec![Front::default(); folds],
            top: TopList::new(top),
            null: NullSum::default(),
            maxima: BTreeMap::new(),
            excesses: Excesses::default(),
            scanned: 0,
            scored: 0,
        }
    }

    /// Returns `other` less the models that changed nothing, which is all that a later merge needs of it.
    pub fn merge(&mut self, mut other: Self) -> Self {
        for (front, other) in self.fronts.iter_mut().zip(&mut other.fronts) {
            other.retain(|point, model| front.insert(point, model));
        }
        other.top.retain(|entry| self.top.insert(entry));
        other.maxima.retain(|&permutation, &mut score| {
            let is_better = self.maxima.get(&permutation).is_none_or(|&best| score > best);
            if is_better {
                self.maxima.insert(permutation, score);
            }
            is_better
        });
        other.excesses.retain(|group, excess| self.excesses.insert(group, excess));
        self.null.merge(other.null);
        self.scanned += other.scanned;
        self.scored += other.scored;
        other
    }

    /// The score that a model must reach to enter a ranking, once that is full.
    pub fn cutoff(&self, ranking: Ranking) -> Option<f64> {
        match ranking {
            Ranking::View(view) if view < self.fronts.len() => self.fronts[view].leader().map(|point| point.0),
            Ranking::View(_) => self.top.cutoff(),
            Ranking::Permutation(permutation) => self.maxima.get(&permutation).copied(),
        }
    }

    /// Forgets all that the scan found, and keeps what the permutations did.
    pub fn forget_scan(&mut self) {
        let maxima = std::mem::take(&mut self.maxima);
        let mut excesses = std::mem::take(&mut self.excesses);
        excesses.retain(|group, _| matches!(group.ranking, Ranking::Permutation(_)));
        *self = Self { maxima, excesses, ..Self::empty(self.fronts.len(), self.top.capacity()) };
    }

    pub fn forget_permutations(&mut self, permutations: Range<u32>) {
        self.maxima.retain(|permutation, _| !permutations.contains(permutation));
        self.excesses.retain(|group, _| match group.ranking {
            Ranking::Permutation(permutation) => !permutations.contains(&permutation),
            Ranking::View(_) => true,
        });
    }

    pub fn cutoffs(&self, shard: &Shard) -> Cutoffs {
        let permutations = if let Shard::Permuted(_, range) = shard { range.clone() } else { 0..0 };
        Cutoffs {
            leaders: self.fronts.iter().map(Front::leader).collect(),
            top: self.top.cutoff(),
            maxima: self.maxima.range(permutations).map(|(&permutation, &score)| (permutation, score)).collect(),
        }
    }
}

impl Cutoffs {
    /// Takes in what a result of the same job rules out.
    pub fn raise_by(&mut self, result: &Partial) {
        for (leader, front) in self.leaders.iter_mut().zip(&result.fronts) {
            if front.leader().is_some_and(|new| leader.is_none_or(|old| new.0 > old.0)) {
                *leader = front.leader();
            }
        }
        self.top = self.top.into_iter().chain(result.top.cutoff()).reduce(f64::max);
        for (&permutation, &score) in &result.maxima {
            let best = self.maxima.entry(permutation).or_insert(score);
            *best = best.max(score);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::{index::Place, model::Model, pareto::Point, top::Scored};

    fn partial_of<'a>(models: impl Iterator<Item = &'a (u32, u8, u8)>) -> Partial {
        let mut partial = Partial::empty(1, 5);
        for &(model, a, b) in models {
            partial.fronts[0].insert(Point(a.into(), b.into()), Model::new([Place(model)]));
            partial.top.insert(Scored { score: a.into(), model: Model::new([Place(model)]) });
            partial.null.add(f64::from(b) / 7.0);
            let best = partial.maxima.entry(b.into()).or_insert(0.0);
            *best = best.max(a.into());
            partial.scanned += 1;
        }
        partial
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_split_merges_to_the_whole(scores in vec((0u8..5, 0u8..5), 0..60), parts in 1u32..6) {
            let models: Vec<_> = (0..).zip(scores).map(|(model, (a, b))| (model, a, b)).collect();
            let mut merged = partial_of([].iter());
            let mut replayed = merged.clone();
            let mut changes = Vec::new();
            for part in (0..parts).rev() {
                let in_part = models.iter().filter(|(model, ..)| model % parts == part);
                changes.push(merged.merge(partial_of(in_part)));
            }
            for change in changes.into_iter().rev() {
                replayed.merge(change);
            }
            prop_assert_eq!(&merged, &partial_of(models.iter()));
            prop_assert_eq!(replayed, merged);
        }
    }

    #[test]
    fn noncentrality_is_the_mean_less_one_and_never_negative() {
        let of = |values: &[f64]| {
            let mut sum = NullSum::default();
            for &value in values {
                sum.add(value);
            }
            sum.noncentrality()
        };
        assert_eq!([of(&[3.0, 6.0]), of(&[0.5]), of(&[])], [Some(3.5), Some(0.0), None]);
    }
}
