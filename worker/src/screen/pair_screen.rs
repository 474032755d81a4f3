//! The first step of the interaction list's screen: a rough statistic for each pair, from its cells' rounded sums.
//!
//! It is the deviance of those sums, raised by the variants' inflations, and put on the list's scale. A bound on that
//! deviance takes no logarithm and no fit. [`super::pair_pass`] works the bound out for every pair, and only those that
//! pass get a deviance. The lower of the two counts, so no pair that fails the pass could have had a higher grade.

use methods::{
    analysis::Analysis,
    interaction::{CELLS, CellSums, CellTable, InteractionTest, Link},
    job::Job,
    score_test::{LEAST_SHARE, ScoreTest},
};
use shared::margin::Grade;
use stats::{isa::Isa, tails::PValue};

use super::rough::RoughScreen;
use crate::kernel::{Amounts, ByStatus};

/// What the pass must reach is lowered by this share. It takes a pair's variants in either order, which changes how a
/// few dozen single-precision operations round. Its first bound has two approximate reciprocals, each out by 3.7e-4.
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

    fn at(self, freedom: u32) -> f64 {
        self.lowest + self.step() * f64::from(freedom - 1)
    }
}

#[derive(Debug)]
pub struct PairScreen {
    pub rough: RoughScreen,
    pub test: InteractionTest,
    pub(super) link: Link,
    /// The real size of a unit of each rounded amount.
    pub(super) units: Amounts<f64>,
    /// No cell has less weight than this for each unit of its residual, as no sample has.
    least_weight_per_residual: f64,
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
        let least_weight_per_residual = ratios.fold(1.0, f64::min).max(LEAST_SHARE);
        let link = Link::of(null);

        let rough = RoughScreen::new(job, analysis, vec![test]);
        let weight = rough.classes.units.weight;
        let units = Amounts { residual: (rough.scales[0].factor * weight).sqrt(), weight };
        Self { rough, test: job.options.interaction.test(), link, units, least_weight_per_residual }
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

    /// A pair's grade, from its cells in model order. It is `None` if the pair is shown to miss the thresholds.
    pub fn grade(&self, isa: Isa, cells: &[Amounts; CELLS], inflation: f32, bar: PairThresholds) -> Option<Grade> {
        if inflation.is_infinite() {
            return Some(Grade::HIGHEST);
        }
        let mut sums = CellSums::default();
        for (cell, amounts) in cells.iter().enumerate() {
            let residual = f64::from(amounts.residual) * self.units.residual;
            let weight = f64::from(amounts.weight) * self.units.weight;
            sums.residuals[cell] = residual;
            sums.weights[cell] = if weight > 0.0 { weight } else { residual.abs() * self.least_weight_per_residual };
        }
        let table = CellTable::new(self.test, self.link, sums);
        let scale = table.scale(f64::from(1.0 + inflation));
        let least = bar.at(table.freedom());
        let likelihood_ratio = scale * table.deviance(table.main_effects(least / scale));
        if likelihood_ratio < least {
            return None;
        }
        Some(Grade::of(table.score(likelihood_ratio.min(self.bound_of_one(isa, cells, inflation)))))
    }
}
