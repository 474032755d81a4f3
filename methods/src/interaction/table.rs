//! The deviance of a pair's interaction, from nothing but its cells' sums.
//!
//! Each cell has U and V, the sums of the null model's residuals and weights. It is taken to be a group of samples that
//! are all alike, with the same U and V. For a disease without covariates that is exact. For Cox's model it is Poisson
//! regression on the expected events.

use stats::{
    components::dot,
    regression::{Likelihood, NullModel},
    tails::PValue,
};

use super::{
    basis::{Basis, CELLS},
    options::InteractionTest,
};
use crate::score_test::safety::LEAST_SHARE;

/// No step changes a cell's odds by more than a factor of e^2, so these cover every effect that is reported.
const LONGEST_STEP: f64 = 2.0;
const MOST_STEPS: usize = 20;
/// A fit ends once one more step promises less chi-square than this, which is under a grade's width.
const LEAST_GAIN: f64 = 0.02;
/// A binomial with this chance is Poisson's distribution to nine digits.
pub const LEAST_CHANCE: f64 = 1e-9;

/// The scale on which effects add up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Linear,
    Hazard,
    /// With the chance that a typical sample is a case.
    Odds(f64),
}

impl Link {
    pub fn of(null: &NullModel) -> Self {
        match null.likelihood {
            Likelihood::Linear | Likelihood::LogNormal => Self::Linear,
            Likelihood::Cox | Likelihood::LogRank => Self::Hazard,
            // The weight p (1 - p) grows with the log odds at a rate of 1 - 2 p.
            Likelihood::Logistic => Self::Odds((1.0 - null.weight_growth) / 2.0),
        }
    }

    /// The chance that a typical sample is a case or has an event. A linear model has none.
    pub fn typical_chance(self) -> Option<f64> {
        match self {
            Self::Linear => None,
            Self::Hazard => Some(0.0),
            Self::Odds(chance) => Some(chance),
        }
    }
}

/// Each cell's U and V.
#[derive(Clone, Copy, Debug, Default)]
pub struct CellSums {
    pub residuals: [f64; CELLS],
    pub weights: [f64; CELLS],
}

/// The cells once each one's linear predictor has been shifted.
#[derive(Clone, Copy, Debug)]
pub struct CellFit {
    pub shifts: [f64; CELLS],
    pub sums: CellSums,
    /// Twice the log-likelihood that the shifts gain.
    pub gain: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct CellTable {
    test: InteractionTest,
    pub sums: CellSums,
    /// Each cell's chance of a case or an event under the null model. A linear model has none.
    chances: Option<[f64; CELLS]>,
    /// The gain of one term for each cell.
    saturated: f64,
}

/// The chance that is nearest to the typical one, among those at which a cell can have this residual.
fn feasible_chance(typical: f64, residual: f64, weight: f64) -> f64 {
    let chance =
        if residual > 0.0 { typical.min(weight / residual) } else { typical.max(1.0 - weight / residual.abs()) };
    chance.clamp(LEAST_CHANCE, 1.0 - LEAST_CHANCE)
}

/// The deviance of a count that has an `excess` over what was `expected`, but for terms that cancel in a cell.
fn entry_deviance(expected: f64, excess: f64) -> f64 {
    let observed = expected + excess;
    if observed > 0.0 { 2.0 * observed * libm::log1p((excess / expected).max(f64::EPSILON - 1.0)) } else { 0.0 }
}

/// Each cell that links a row with a column that were not yet linked is a main effect, and each other one is free.
fn free_cells(is_occupied: impl Fn(usize) -> bool) -> u32 {
    // The three rows come first, and then the three columns.
    let mut groups = [0, 1, 2, 3, 4, 5];
    let mut freedom = 0;
    for cell in (0..CELLS).filter(|&cell| is_occupied(cell)) {
        let of_row = groups[cell / 3];
        let of_column = groups[3 + cell % 3];
        freedom += u32::from(of_row == of_column);
        groups = groups.map(|group| if group == of_column { of_row } else { group });
    }
    freedom
}

impl InteractionTest {
    /// A pair's degrees of freedom, or 1 where it has none.
    pub fn freedom(self, is_occupied: impl Fn(usize) -> bool) -> u32 {
        if self == Self::Product { 1 } else { free_cells(is_occupied).max(1) }
    }
}

impl CellTable {
    /// A cell without weight counts as empty.
    pub fn new(test: InteractionTest, link: Link, mut sums: CellSums) -> Self {
        let typical = link.typical_chance().unwrap_or(0.0);
        let mut chances = [0.5; CELLS];
        let mut saturated = 0.0;
        for (cell, chance) in chances.iter_mut().enumerate() {
            let residual = sums.residuals[cell];
            let weight = sums.weights[cell];
            if weight <= 0.0 {
                sums.residuals[cell] = 0.0;
            } else if link == Link::Linear {
                saturated += residual * residual / weight;
            } else {
                *chance = feasible_chance(typical, residual, weight);
                saturated += entry_deviance(weight / (1.0 - *chance), residual);
                saturated += entry_deviance(weight / *chance, -residual);
            }
        }
        Self { test, sums, chances: (link != Link::Linear).then_some(chances), saturated }
    }

    pub fn freedom(&self) -> u32 {
        self.test.freedom(|cell| self.sums.weights[cell] > 0.0)
    }

    /// Whether the cells leave any room for an interaction.
    pub fn has_free_cell(&self) -> bool {
        free_cells(|cell| self.sums.weights[cell] > 0.0) > 0
    }

    fn shifted(&self, shifts: [f64; CELLS]) -> CellFit {
        let mut fit = CellFit { shifts, sums: self.sums, gain: 0.0 };
        for cell in (0..CELLS).filter(|&cell| self.sums.weights[cell] > 0.0) {
            let residual = self.sums.residuals[cell];
            let weight = self.sums.weights[cell];
            let shift = shifts[cell];
            let Some(chances) = &self.chances else {
                fit.gain += shift * (2.0 * residual - weight * shift);
                fit.sums.residuals[cell] -= weight * shift;
                continue;
            };
            let chance = chances[cell];
            let expected = weight / (1.0 - chance);
            let added_odds = libm::expm1(shift);
            let divisor = 1.0 + chance * added_odds;
            fit.gain += 2.0 * ((residual + expected) * shift - expected / chance * libm::log1p(chance * added_odds));
            fit.sums.residuals[cell] -= weight * added_odds / divisor;
            fit.sums.weights[cell] *= (1.0 + added_odds) / (divisor * divisor);
        }
        fit
    }

    /// Fits some terms by Newton's method.
    fn fit(&self, basis: Basis, mut fit: CellFit) -> CellFit {
        let mut radius = if self.chances.is_some() { LONGEST_STEP } else { f64::INFINITY };
        for _ in 0..MOST_STEPS {
            let scores = basis.scores(&fit.sums.residuals);
            let step = basis.information(&fit.sums.weights, |_, _| 0.0).solve(scores.clone());
            let mut moves = [0.0; CELLS];
            for cell in (0..CELLS).filter(|&cell| self.sums.weights[cell] > 0.0) {
                moves[cell] = basis.terms.iter().zip(&step).map(|(term, step)| term[cell] * step).sum();
            }
            let longest = moves.iter().fold(0.0, |longest: f64, change| longest.max(change.abs()));
            let scale = (radius / longest).min(1.0);
            let trial = self.shifted(std::array::from_fn(|cell| fit.shifts[cell] + scale * moves[cell]));
            if trial.gain >= fit.gain {
                fit = trial;
            } else {
                radius = scale * longest / 2.0;
            }
            if dot(&scores, &step) < LEAST_GAIN || self.chances.is_none() {
                break;
            }
        }
        fit
    }

    /// The fit without interaction.
    pub fn main_effects(&self) -> CellFit {
        let start = CellFit { shifts: [0.0; CELLS], sums: self.sums, gain: 0.0 };
        self.fit(Basis::of(self.test).main_effects(), start)
    }

    /// What the interaction gains beyond that fit.
    pub fn deviance(&self, main_effects: CellFit) -> f64 {
        let full = match self.test {
            InteractionTest::Genotypic => self.saturated,
            InteractionTest::Product => self.fit(Basis::of(self.test), main_effects).gain,
        };
        (full - main_effects.gain).max(0.0)
    }

    /// What turns a deviance into a likelihood ratio, where an inflation raises each by a `factor`. A linear model
    /// estimates its variance anew, from what the cells leave of it.
    pub fn scale(&self, factor: f64) -> f64 {
        if self.chances.is_some() {
            return factor;
        }
        let samples: f64 = self.sums.weights.iter().sum();
        factor / (1.0 - factor * self.saturated / samples).max(LEAST_SHARE)
    }

    /// The score of a pair that has this table's degrees of freedom.
    pub fn score(&self, likelihood_ratio: f64) -> f64 {
        PValue::chi_square(likelihood_ratio, self.freedom()).as_chi_square()
    }
}
