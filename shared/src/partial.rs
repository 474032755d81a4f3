//! What a shard yields. Merging is associative and commutative, so every schedule gives the same result.

use crate::{
    job::Job,
    pareto::{Front, Point},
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
    /// Models covered, once for each view.
    pub scanned: u64,
    /// Those of `scanned` that got past the screen. Unlike the rest, this depends on the schedule.
    pub scored: u64,
}

impl Partial {
    pub fn new(job: &Job) -> Self {
        let fronts = vec![Front::default(); job.fold_count()];
        Self { fronts, top: TopList::new(job.top), null: NullSum::default(), scanned: 0, scored: 0 }
    }

    pub fn merge(&mut self, other: &Self) {
        for (front, other) in self.fronts.iter_mut().zip(&other.fronts) {
            other.iter().for_each(|(point, model)| front.insert(point, model));
        }
        other.top.iter().for_each(|entry| self.top.insert(entry));
        self.null.merge(other.null);
        self.scanned += other.scanned;
        self.scored += other.scored;
    }

    pub fn cutoffs(&self) -> Cutoffs {
        Cutoffs { leaders: self.fronts.iter().map(Front::leader).collect(), top: self.top.cutoff() }
    }
}

/// What is already ruled out.
#[derive(Clone, Debug, PartialEq)]
pub struct Cutoffs {
    /// For each fold, a point that some model has reached. Whatever it beats cannot win.
    pub leaders: Vec<Option<Point>>,
    /// A lower whole-sample score cannot enter the top list.
    pub top: Option<f64>,
}

impl Cutoffs {
    /// A fold's best first objective, or for the whole sample the top list's cutoff.
    pub fn first_objective(&self, view: usize) -> Option<f64> {
        self.leaders.get(view).map_or(self.top, |leader| leader.map(|point| point.0))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::{model::Model, top::Scored};

    fn partial_of<'a>(models: impl Iterator<Item = &'a (u32, u8, u8)>) -> Partial {
        let mut partial = Partial {
            fronts: vec![Front::default()],
            top: TopList::new(5),
            null: NullSum::default(),
            scanned: 0,
            scored: 0,
        };
        for &(model, a, b) in models {
            partial.fronts[0].insert(Point(a.into(), b.into()), Model::new([model]));
            partial.top.insert(Scored { score: a.into(), model: Model::new([model]) });
            partial.null.add(f64::from(b) / 7.0);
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
            for part in (0..parts).rev() {
                merged.merge(&partial_of(models.iter().filter(|m| m.0 % parts == part)));
            }
            prop_assert_eq!(merged, partial_of(models.iter()));
        }
    }

    #[test]
    fn noncentrality_is_the_mean_less_one_and_never_negative() {
        let of = |values: &[f64]| {
            let mut sum = NullSum::default();
            values.iter().for_each(|&value| sum.add(value));
            sum.noncentrality()
        };
        assert_eq!([of(&[3.0, 6.0]), of(&[0.5]), of(&[])], [Some(3.5), Some(0.0), None]);
    }
}
