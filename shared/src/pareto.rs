//! A fold's winners: the models that no other model beats.

use std::collections::BTreeSet;

use crate::model::Model;

/// The most models kept at one point. They are the first in model order.
pub const MAX_TIES: usize = 1000;

/// A model's two objectives, rounded as they are compared. A method with one objective leaves the second at 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point(pub f64, pub f64);

impl Point {
    /// At least as good on both objectives, and better on one.
    pub fn beats(self, other: Self) -> bool {
        self.0 >= other.0 && self.1 >= other.1 && self != other
    }
}

/// A Pareto set. It is the same whatever the order of insertion.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Front {
    /// By descending first objective.
    points: Vec<(Point, BTreeSet<Model>)>,
}

impl Front {
    /// Returns whether the model is now in the set.
    pub fn insert(&mut self, point: Point, model: Model) -> bool {
        if self.points.iter().any(|(kept, _)| kept.beats(point)) {
            return false;
        }
        self.points.retain(|(kept, _)| !point.beats(*kept));
        let at = self.points.partition_point(|(kept, _)| kept.0 > point.0);
        if self.points.get(at).is_none_or(|(kept, _)| *kept != point) {
            self.points.insert(at, (point, BTreeSet::new()));
        }
        let tied = &mut self.points[at].1;
        tied.insert(model);
        tied.len() <= MAX_TIES || tied.pop_last() != Some(model)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Point, Model) -> bool) {
        self.points.retain_mut(|(point, models)| {
            models.retain(|&model| keep(*point, model));
            !models.is_empty()
        });
    }

    /// The point that is best on the first objective.
    pub fn leader(&self) -> Option<Point> {
        self.points.first().map(|(point, _)| *point)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Point, Model)> {
        self.points.iter().flat_map(|(point, models)| models.iter().map(|model| (*point, *model)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::index::Place;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn holds_exactly_the_unbeaten_models(scores in vec((0u8..6, 0u8..6), 0..40)) {
            let mut front = Front::default();
            for (model, &(a, b)) in (0..).zip(&scores) {
                front.insert(Point(a.into(), b.into()), Model::new([Place(model)]));
            }
            let beaten = |s: &(u8, u8)| scores.iter().any(|o| o.0 >= s.0 && o.1 >= s.1 && o != s);
            let unbeaten = (0..).zip(&scores).filter(|(_, score)| !beaten(score));
            let expected: BTreeSet<_> = unbeaten.map(|(model, _)| Model::new([Place(model)])).collect();
            prop_assert_eq!(front.iter().map(|(_, model)| model).collect::<BTreeSet<_>>(), expected);
        }
    }

    #[test]
    fn keeps_the_first_thousand_ties_in_model_order() {
        let mut front = Front::default();
        for model in (0..1500).rev() {
            front.insert(Point(1.0, 2.0), Model::new([Place(model)]));
        }
        assert!(front.iter().map(|(_, model)| model.variants()[0].0).eq(0..1000));
    }
}
