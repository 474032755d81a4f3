//! The first step of the interaction list's screen: a rough statistic for each pair, from its cells' rounded sums.
//!
//! It is the deviance of those sums, raised by the variants' inflations, and put on the list's scale. A bound on that
//! deviance takes no logarithm and no fit. [`super::pair_pass`] works the bound out for every pair, and
//! [`super::pair_grader`] gives a deviance to those that pass. The lower of the two counts, so no pair that fails the
//! pass could have had a higher grade.

use fearless_simd::{f32x16, prelude::*};
use methods::{
    analysis::Analysis,
    interaction::{CELLS, InteractionTest, Link},
    job::Job,
    score_test::{LEAST_SHARE, ScoreTest},
};
use shared::margin::Grade;
use stats::tails::PValue;

use super::{rough::RoughScreen, sample_kinds::LEAST_USUAL_WEIGHT};
use crate::kernel::{Amounts, ByStatus};

/// What the pass must reach is lowered by this share. It takes a pair's variants in either order, which changes how a
/// few dozen single-precision operations round. It also has two approximate reciprocals, each out by 3.7e-4.
const TOLERANCE: f64 = 1e-3;
/// The most degrees of freedom that a pair has.
const MOST_FREEDOM: u32 = 4;

/// The likelihood ratio that a pair must pass.
#[derive(Clone, Copy, Debug, Default)]
pub struct PairThresholds {
    /// For a pair with one degree of freedom, and for one that has all that its test can have. The thresholds between
    /// them lie on or above the chord.
    pub lowest: f64,
    pub highest: f64,
}

impl PairThresholds {
    /// What one degree of freedom adds along that chord.
    pub fn step(self) -> f64 {
        (self.highest - self.lowest) / f64::from(MOST_FREEDOM - 1)
    }

    pub fn at(self, freedom: u32) -> f64 {
        self.lowest + self.step() * f64::from(freedom - 1)
    }
}

/// What rounding may have done to the weight of a small cell. All but the first are 0, except under Cox's model.
#[derive(Clone, Copy, Debug, Default)]
pub struct Repairs {
    /// No cell has less weight than this for each unit of its residual, as no sample has.
    pub least_weight_per_residual: f32,
    /// An early event's weight may have been rounded up by this much.
    pub added_per_event: f32,
    /// A cell that seems to be empty may have a censored sample of up to this weight.
    pub negligible_weight: f32,
    /// Weights below this are rounded down.
    pub light_weight: f32,
}

impl Repairs {
    /// The sums that give a cell its highest deviance. An early event seems the more surprising, the less weight it has
    /// and the more the other cells of its genotype have.
    #[inline(always)]
    pub fn apply<S: Simd>(self, Amounts { residual, weight }: Amounts<f32x16<S>>) -> Amounts<f32x16<S>> {
        let least = residual.abs() * self.least_weight_per_residual;
        let if_above = (weight - residual * self.added_per_event).max(least);
        // Without an event, a cell's residual is its weight negated.
        let if_below = weight.max(least).max((-residual).min(self.light_weight));
        let is_empty = residual.simd_eq(0.0) & weight.simd_eq(0.0);
        Amounts {
            residual: is_empty.select(residual - self.negligible_weight, residual),
            weight: residual.simd_gt(0.0).select(if_above, is_empty.select(weight + self.negligible_weight, if_below)),
        }
    }
}

#[derive(Debug)]
pub struct PairScreen {
    pub rough: RoughScreen,
    pub test: InteractionTest,
    pub(super) link: Link,
    /// The real size of a unit of each rounded amount.
    pub(super) units: Amounts<f64>,
    pub(super) repairs: Repairs,
    /// The degrees of freedom, by the set of cells that are occupied.
    pub(super) freedoms: Vec<u32>,
}

/// The likelihood ratio that has a score, found by bisection and rounded down.
fn likelihood_ratio_at(score: f64, freedom: u32) -> f64 {
    let mut low = 0.0;
    let mut high = 2.0 * (score + f64::from(freedom));
    while high - low > TOLERANCE * high && high > TOLERANCE {
        let middle = f64::midpoint(low, high);
        if PValue::chi_square(middle, freedom).as_chi_square() < score { low = middle } else { high = middle }
    }
    low * (1.0 - TOLERANCE)
}

impl PairScreen {
    pub fn new(job: &Job, analysis: &Analysis, test: ScoreTest) -> Self {
        let null = test.null();
        let mut weights = null.weights.clone();
        for (sample, taken) in null.influential_samples() {
            weights[sample] -= taken;
        }
        let ratios = weights.iter().zip(&null.residuals).map(|(weight, residual)| weight / residual.abs());
        let least_weight_per_residual = ratios.fold(1.0, f64::min).max(LEAST_SHARE) as f32;
        let link = Link::of(null);

        let rough = RoughScreen::new(job, analysis, vec![test]);
        let weight = rough.classes.units.weight;
        let units = Amounts { residual: (rough.scales[0].factor * weight).sqrt(), weight };
        let mut repairs = Repairs { least_weight_per_residual, ..Repairs::default() };
        if link == Link::Hazard {
            repairs.added_per_event = rough.classes.most_added_weight as f32;
            repairs.negligible_weight = weight as f32;
            repairs.light_weight = LEAST_USUAL_WEIGHT as f32 * weight as f32;
        }
        let test = job.options.interaction.test();
        let freedoms = (0..1 << CELLS).map(|occupied| test.freedom(|cell| occupied >> cell & 1 == 1)).collect();
        Self { rough, test, link, units, repairs, freedoms }
    }

    /// The amounts of a case and of a control, where those depend on nothing else.
    pub fn amounts_by_status(&self, are_cases: &[bool]) -> Option<ByStatus<Amounts>> {
        let amounts = &self.rough.classes.amounts;
        let of_status = |status: bool| {
            let mut own = amounts.iter().zip(are_cases).filter(|(_, is_case)| **is_case == status);
            let (&first, _) = own.next()?;
            own.all(|(&other, _)| other == first).then_some(first)
        };
        Some(ByStatus { cases: of_status(true)?, controls: of_status(false)? })
    }

    /// The thresholds that pass every pair of this grade or above.
    pub fn thresholds(&self, least: Grade) -> PairThresholds {
        let most_freedom = match self.test {
            InteractionTest::Genotypic => MOST_FREEDOM,
            InteractionTest::Product => 1,
        };
        let score = least.lower_end();
        let ends =
            PairThresholds { lowest: likelihood_ratio_at(score, 1), highest: likelihood_ratio_at(score, most_freedom) };
        // The threshold is concave in the degrees of freedom only where p is below about 0.4.
        let sag = |freedom: u32| ends.at(freedom) - likelihood_ratio_at(score, freedom);
        let most_sag = (2..most_freedom).map(sag).fold(0.0, f64::max);
        PairThresholds { lowest: ends.lowest - most_sag, highest: ends.highest - most_sag }
    }
}
