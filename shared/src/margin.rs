//! The allowances of the checked screen, and the measurements that check them.
//!
//! The screen judges a model in two steps before it is evaluated exactly: by a rough statistic from rounded cell sums,
//! and then by a score test. Neither is a bound on the exact statistic, so each is raised by an *allowance* to give a
//! *ceiling*. A model is ranked by the lower of its exact statistic and its ceiling. The ceiling therefore bounds what
//! is ranked by construction, and the result cannot depend on the order of the work.
//!
//! That result is the true one if no model that belongs in it exceeds its ceiling. So the scan records how far each
//! nominee's next statistic exceeded its last, and is repeated with wider allowances if any came close.

use std::collections::BTreeMap;

/// An allowance is a share of a statistic's square root, or of this where the root is smaller. Rounding moves a root by
/// the same amount whatever its size, while a misjudged variance moves it in proportion. The first prevails in a small
/// root and the second in a large one. The value only sets the scale on which both are measured, and is the least root
/// at which a top list usually ends: that of the best 1,000 in 300,000 pairs.
pub const PIVOT_ROOT: f64 = 4.0;

/// An allowance is set to this multiple of the largest excess that has been seen. Where the tail of the excess is
/// exponential or lighter, a further model passes twice the largest of n with a chance of at most 2 / n^2.
pub const HEADROOM: f64 = 2.0;

/// A margin is thin once a nominee has used this share of an allowance. It lies halfway between the share that the
/// allowance was set to give and the share at which a model could be lost.
pub const THIN_SHARE: f64 = (1.0 / HEADROOM + 1.0) / 2.0;

/// A value for each step of the screen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PerStep<T> {
    /// From the rough statistic to the score test.
    pub rough: T,
    /// From the score test to the exact statistic.
    pub score: T,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Rough,
    Score,
}

impl<T> PerStep<T> {
    pub fn get_mut(&mut self, step: Step) -> &mut T {
        match step {
            Step::Rough => &mut self.rough,
            Step::Score => &mut self.score,
        }
    }
}

impl PerStep<f64> {
    pub fn max(self, other: Self) -> Self {
        Self { rough: self.rough.max(other.rough), score: self.score.max(other.score) }
    }
}

pub type Allowances = PerStep<f64>;

impl Allowances {
    /// Every model is evaluated exactly.
    pub const UNLIMITED: Self = Self { rough: f64::INFINITY, score: f64::INFINITY };

    pub fn are_limited(self) -> bool {
        self.rough.is_finite() && self.score.is_finite()
    }

    pub fn widened(self, widening: Widening) -> Self {
        if widening.rough.max(widening.score) >= Widening::LAST_LEVEL {
            return Self::UNLIMITED;
        }
        let factor = |level: u8| libm::pow(Widening::FACTOR, level.into());
        Self { rough: self.rough * factor(widening.rough), score: self.score * factor(widening.score) }
    }
}

/// The number of times that each allowance has been multiplied by a fixed factor.
pub type Widening = PerStep<u8>;

impl Widening {
    /// One level restores the headroom of an allowance whose margin has just become thin.
    const FACTOR: f64 = THIN_SHARE * HEADROOM;
    /// At this level every model is evaluated, so widening always ends. It is the most that four bits hold.
    const LAST_LEVEL: u8 = 15;

    /// The one that adds the fewest nominees.
    pub const LEAST: Self = Self { rough: 0, score: 1 };

    pub fn to_byte(self) -> u8 {
        self.rough << 4 | self.score
    }

    pub fn from_byte(byte: u8) -> Self {
        Self { rough: byte >> 4, score: byte & 15 }
    }

    /// The widening that restores the headroom, if nominees used too large a share of an allowance.
    pub fn after(self, used: PerStep<f64>) -> Option<Self> {
        let raised = |mut level: u8, mut share: f64| {
            if share >= THIN_SHARE {
                while share > 1.0 / HEADROOM && level < Self::LAST_LEVEL {
                    share /= Self::FACTOR;
                    level += 1;
                }
            }
            level
        };
        let next = Self { rough: raised(self.rough, used.rough), score: raised(self.score, used.score) };
        (next != self).then_some(next)
    }
}

/// A chi-square, rounded up to one of 64 values in each doubling, and to at least 1. The models at one grade share a
/// ceiling, so all of them are nominated or none is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Grade(pub u16);

impl Grade {
    /// The low bits of a single-precision number that a grade leaves out.
    const SHIFT: u32 = 17;
    pub const LOWEST: Self = Self((1f32.to_bits() >> Self::SHIFT) as u16);
    pub const HIGHEST: Self = Self((1e30f32.to_bits() >> Self::SHIFT) as u16);

    /// What is not a number gets the highest grade, and so is always evaluated.
    pub fn of(chi_square: f64) -> Self {
        if chi_square.is_nan() {
            return Self::HIGHEST;
        }
        let bits = (chi_square.max(1.0) as f32).to_bits();
        Self(bits.div_ceil(1 << Self::SHIFT) as u16).min(Self::HIGHEST)
    }

    pub fn chi_square(self) -> f64 {
        f32::from_bits(u32::from(self.0) << Self::SHIFT).into()
    }

    /// Whatever is above this chi-square has at least this grade.
    pub fn lower_end(self) -> f64 {
        if self == Self::LOWEST { 0.0 } else { Self(self.0 - 1).chi_square() }
    }

    /// The highest chi-square that the next step is allowed to find.
    pub fn ceiling(self, allowance: f64) -> f64 {
        let root = self.chi_square().sqrt();
        let raised = root + allowance * root.max(PIVOT_ROOT);
        raised * raised
    }

    /// The allowance at which the ceiling would be `chi_square`.
    pub fn excess(self, chi_square: f64) -> f64 {
        let root = self.chi_square().sqrt();
        (chi_square.max(0.0).sqrt() - root) / root.max(PIVOT_ROOT)
    }
}

/// A list of best models, which has a cutoff of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ranking {
    /// A fold's winners, or the top list for the whole sample.
    View(usize),
    Permutation(u32),
}

/// The nominees for one ranking that had one grade at one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NomineeGroup {
    pub ranking: Ranking,
    pub step: Step,
    pub grade: Grade,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Excess {
    /// The group's grade, on the scale of the method's score.
    pub score: f64,
    /// The highest score at which the group's models can be ranked.
    pub ceiling: f64,
    /// The largest share of the step's allowance that any of them used.
    pub share: f64,
}

/// Each group's largest excess. It is the same whatever the order of insertion.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Excesses(BTreeMap<NomineeGroup, Excess>);

impl Excesses {
    /// Returns whether that changed anything.
    pub fn insert(&mut self, group: NomineeGroup, excess: Excess) -> bool {
        let largest = self.0.get(&group).map_or(0.0, |recorded| recorded.share);
        let is_larger = excess.share > largest;
        if is_larger {
            self.0.insert(group, excess);
        }
        is_larger
    }

    pub fn retain(&mut self, mut keep: impl FnMut(NomineeGroup, Excess) -> bool) {
        self.0.retain(|&group, &mut excess| keep(group, excess));
    }

    pub fn iter(&self) -> impl Iterator<Item = (NomineeGroup, Excess)> {
        self.0.iter().map(|(&group, &excess)| (group, excess))
    }

    /// The largest share of each allowance that was used by the nominees for a ranking that needed one to reach its
    /// final cutoff. Groups whose ceiling is below the cutoff do not count, because only some schedules evaluate them.
    pub fn largest_shares(&self, ranking: Ranking, cutoff: f64) -> PerStep<f64> {
        let first = NomineeGroup { ranking, step: Step::Rough, grade: Grade::LOWEST };
        let last = NomineeGroup { ranking, step: Step::Score, grade: Grade::HIGHEST };
        let mut largest = PerStep::<f64>::default();
        for (group, excess) in self.0.range(first..=last) {
            if excess.score < cutoff && cutoff <= excess.ceiling {
                let share = largest.get_mut(group.step);
                *share = share.max(excess.share);
            }
        }
        largest
    }
}

/// How safely a finished scan was screened.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Margin {
    /// Those of the scan's last pass. A permutation may have had wider ones.
    pub allowances: Allowances,
    /// The largest share of each allowance that a nominee used, in the scan or in any permutation.
    pub used: PerStep<f64>,
    /// The number of times that the scan, or a group of permutations, was repeated.
    pub repeats: u32,
}

impl Margin {
    /// The share of the allowances that no nominee needed.
    pub fn unused_share(&self) -> f64 {
        1.0 - self.used.rough.max(self.used.score)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grade_rounds_up_by_under_one_part_in_64() {
        for chi_square in [1.0, 1.003, 29.7, 32.0, 32.01, 1e9] {
            let rounded = Grade::of(chi_square).chi_square();
            assert!(chi_square <= rounded && rounded < chi_square * (1.0 + 1.0 / 64.0), "{chi_square}");
        }
        assert_eq!([-3.0, f64::INFINITY, f64::NAN].map(Grade::of), [Grade::LOWEST, Grade::HIGHEST, Grade::HIGHEST]);
    }

    #[test]
    fn an_allowance_is_absolute_below_the_pivot_and_relative_above_it() {
        assert_eq!(Grade::of(4.0).ceiling(0.25), 9.0);
        assert_eq!(Grade::of(64.0).ceiling(0.25), 100.0);
        assert_eq!(Grade::of(4.0).excess(9.0), 0.25);
        assert_eq!(Grade::of(64.0).excess(100.0), 0.25);
    }

    #[test]
    fn only_a_thin_allowance_is_widened_and_the_last_level_evaluates_everything() {
        let start = Widening::default();
        assert_eq!(start.after(PerStep { rough: 0.74, score: 0.1 }), None);
        assert_eq!(start.after(PerStep { rough: 0.75, score: 0.7 }), Some(Widening { rough: 1, score: 0 }));
        assert_eq!(start.after(PerStep { rough: 0.0, score: 1.2 }), Some(Widening { rough: 0, score: 3 }));
        let last = start.after(PerStep { rough: 1e9, score: 0.0 }).unwrap();
        assert_eq!(Allowances { rough: 0.1, score: 0.1 }.widened(last), Allowances::UNLIMITED);
        assert_eq!(Widening::from_byte(last.to_byte()), last);
    }

    #[test]
    fn only_groups_that_needed_their_allowance_to_reach_the_cutoff_count() {
        let ranking = Ranking::View(0);
        let mut excesses = Excesses::default();
        for (score, ceiling, share) in [(20.0, 29.0, 0.9), (25.0, 35.0, 0.4), (30.0, 41.0, 0.8)] {
            let group = NomineeGroup { ranking, step: Step::Rough, grade: Grade::of(score) };
            excesses.insert(group, Excess { score, ceiling, share });
        }
        assert_eq!(excesses.largest_shares(ranking, 30.0), PerStep { rough: 0.4, score: 0.0 });
        assert_eq!(excesses.largest_shares(Ranking::Permutation(0), 30.0), PerStep::default());
    }
}
