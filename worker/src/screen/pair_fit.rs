//! The deviance of interaction of 16 pairs at once, from their cells' rounded sums.
//!
//! The model is that of [`methods::interaction::CellTable`]. Its main effects are fitted one variant at a time, and
//! only a few times over. The deviance at any such fit is at least the least one, so stopping early is safe. No
//! operation is fused or approximate, so a deviance has the same bits on every instruction set.

use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*};
use methods::interaction::{Basis, CELLS, InteractionTest, LEAST_CHANCE, Link};

use super::rough::{LEAST_WEIGHT, rate, real};
use crate::kernel::Amounts;

/// Each variant's main effect is fitted this often. For variants in equilibrium, once is nearly exact.
const SWEEPS: usize = 2;
/// One step moves a genotype's odds by no more than this factor, so that no product of four steps overflows.
const LARGEST_ODDS: f32 = 1e4;
/// In single precision, a term's information beyond the earlier terms is out by about 1e-13 of the total weight.
const LEAST_INFORMATION: f32 = 1e-10;

/// The cells of each genotype of the first variant, and of the second.
const GENOTYPES: [[[usize; 3]; 3]; 2] = [[[0, 1, 2], [3, 4, 5], [6, 7, 8]], [[0, 3, 6], [1, 4, 7], [2, 5, 8]]];

/// The real U and V of one group of samples in each of 16 pairs.
type Group<S> = Amounts<f32x16<S>>;

/// A value for each cell.
type PerCell<S> = [f32x16<S>; CELLS];

/// A cell of samples that are all alike, at some fit.
#[derive(Clone, Copy)]
struct Cell<S: Simd> {
    sums: Group<S>,
    /// Each sample's chance of a case or an event, and of none. Either may be too small to tell from the other.
    chance: f32x16<S>,
    complement: f32x16<S>,
}

impl<S: Simd> Cell<S> {
    /// Its chance is the nearest to the `typical` one, among those at which it can have its residual.
    #[inline(always)]
    fn new(sums: Group<S>, typical: f32) -> Self {
        let most = rate(sums.weight, sums.residual.abs());
        let is_above = sums.residual.simd_gt(0.0);
        let chance_if_above = most.min(typical);
        let complement_if_below = most.min(1.0 - typical);
        Self {
            sums,
            chance: is_above.select(chance_if_above, -complement_if_below + 1.0).max(LEAST_CHANCE as f32),
            complement: is_above.select(-chance_if_above + 1.0, complement_if_below).max(LEAST_CHANCE as f32),
        }
    }

    #[inline(always)]
    fn multiply_odds(&mut self, factor: f32x16<S>) {
        let share = f32x16::splat(factor.simd, 1.0) / (self.complement + self.chance * factor);
        let Amounts { residual, weight } = self.sums;
        self.sums.residual = residual - weight * (factor - 1.0) * share;
        self.sums.weight = weight * factor * share * share;
        self.chance *= factor * share;
        self.complement *= share;
    }

    #[inline(always)]
    fn cases(&self) -> f32x16<S> {
        self.sums.weight / self.complement
    }

    #[inline(always)]
    fn controls(&self) -> f32x16<S> {
        self.sums.weight / self.chance
    }
}

/// The natural logarithm of a positive number, to about seven digits.
#[inline(always)]
fn ln<S: Simd>(value: f32x16<S>) -> f32x16<S> {
    // This splits off the power of two that leaves a mantissa between the roots of 1/2 and of 2.
    let bits: i32x16<S> = value.bitcast();
    let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa: f32x16<S> = (bits - (exponent << 23)).bitcast();
    // ln m = 2 artanh s (Abramowitz and Stegun, 4.1.27), and the first term left out is under 1e-7 of the sum.
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let square = s * s;
    let series = ((square * (2.0 / 7.0) + 2.0 / 5.0) * square + 2.0 / 3.0) * square + 2.0;
    real(exponent) * std::f32::consts::LN_2 + s * series
}

/// The deviance of a count that has an `excess` over what was `expected`.
#[inline(always)]
fn entry_deviance<S: Simd>(expected: f32x16<S>, excess: f32x16<S>) -> f32x16<S> {
    let expected = expected.max(LEAST_WEIGHT);
    // Both terms use the same rounded ratio, so that its error cancels.
    let ratio = (excess / expected + 1.0).max(f32::MIN_POSITIVE);
    (ratio * ln(ratio) - (ratio - 1.0)) * expected * 2.0
}

#[inline(always)]
fn total<S: Simd>([a, b, c]: [Group<S>; 3]) -> Group<S> {
    Amounts { residual: a.residual + b.residual + c.residual, weight: a.weight + b.weight + c.weight }
}

/// The rates of a variant's genotypes on the straight line that fits them best.
#[inline(always)]
fn rates_on_line<S: Simd>(genotypes: [Group<S>; 3]) -> [f32x16<S>; 3] {
    let [none, _, two] = genotypes;
    let all = total(genotypes);
    let overall = rate(all.residual, all.weight);
    let mean = rate(two.weight - none.weight, all.weight);
    let offsets = [-mean - 1.0, -mean, -mean + 1.0];
    let mut score = f32x16::splat(mean.simd, 0.0);
    let mut information = all.weight * LEAST_INFORMATION;
    for (genotype, offset) in genotypes.iter().zip(offsets) {
        score += genotype.residual * offset;
        information += genotype.weight * offset * offset;
    }
    let slope = rate(score, information);
    [overall + slope * offsets[0], overall + slope * offsets[1], overall + slope * offsets[2]]
}

/// The factor by which a group with this U / V has its odds above those that are fitted.
#[inline(always)]
fn odds<S: Simd>(group_rate: f32x16<S>, chance: f32) -> f32x16<S> {
    rate(group_rate * (1.0 - chance) + 1.0, group_rate * -chance + 1.0).min(LARGEST_ODDS).max(1.0 / LARGEST_ODDS)
}

/// The tables of 16 pairs, at a fit without interaction.
pub struct PairFit<S: Simd> {
    test: InteractionTest,
    /// The chance of a typical sample. A linear model has none.
    typical: Option<f32>,
    cells: [Cell<S>; CELLS],
}

impl<S: Simd> PairFit<S> {
    /// A cell without weight must have no residual.
    #[inline(always)]
    pub fn new(test: InteractionTest, link: Link, sums: &[Group<S>; CELLS]) -> Self {
        let typical = link.typical_chance().map(|chance| chance as f32);
        let mut cells = [Cell::new(sums[0], 0.0); CELLS];
        for (cell, &sums) in cells.iter_mut().zip(sums) {
            *cell = Cell::new(sums, typical.unwrap_or(0.0));
        }
        let mut fit = Self { test, typical, cells };
        for step in 0..2 * SWEEPS {
            fit.fit_variant(&GENOTYPES[step % 2]);
        }
        fit
    }

    /// Moves the main effect of the variant whose genotypes have these cells.
    #[inline(always)]
    fn fit_variant(&mut self, members: &[[usize; 3]; 3]) {
        let mut genotypes = [self.cells[0].sums; 3];
        let mut rates = [genotypes[0].residual; 3];
        for (genotype, &[a, b, c]) in members.iter().enumerate() {
            genotypes[genotype] = total([self.cells[a].sums, self.cells[b].sums, self.cells[c].sums]);
            rates[genotype] = rate(genotypes[genotype].residual, genotypes[genotype].weight);
        }
        let is_on_line = self.test == InteractionTest::Product;
        if is_on_line {
            rates = rates_on_line(genotypes);
        }
        let Some(chance) = self.typical else {
            for (cells, rate) in members.iter().zip(rates) {
                for &cell in cells {
                    let sums = &mut self.cells[cell].sums;
                    sums.residual -= sums.weight * rate;
                }
            }
            return;
        };
        let mut factors = [odds(rates[0], chance), odds(rates[1], chance), odds(rates[2], chance)];
        // An allele count's odds must go up by one factor from each genotype to the next.
        if is_on_line {
            factors[1] = (factors[0] * factors[2]).sqrt();
        }
        for (cells, factor) in members.iter().zip(factors) {
            for &cell in cells {
                self.cells[cell].multiply_odds(factor);
            }
        }
    }

    /// An upper bound on what the interaction gains, which is close where the main effects have converged.
    ///
    /// The fit with a product is the nearest to this one among all tables that have its scores. So any such table
    /// gives a bound, and one that is nearly as close is the projection of the residuals on the terms. Where that has
    /// a negative count, the observed table serves.
    #[inline(always)]
    pub fn deviance(&self) -> f32x16<S> {
        let mut residuals = [self.cells[0].sums.residual; CELLS];
        for (residual, cell) in residuals.iter_mut().zip(&self.cells) {
            *residual = cell.sums.residual;
        }
        if self.test == InteractionTest::Product {
            let projected = self.projected_residuals();
            let mut is_feasible = mask32x16::splat(residuals[0].simd, true);
            if self.typical.is_some() {
                for (cell, residual) in self.cells.iter().zip(projected) {
                    is_feasible &= residual.simd_ge(-cell.cases()) & residual.simd_le(cell.controls());
                }
            }
            for (residual, projected) in residuals.iter_mut().zip(projected) {
                *residual = is_feasible.select(projected, *residual);
            }
        }
        let mut deviance = f32x16::splat(residuals[0].simd, 0.0);
        for (cell, residual) in self.cells.iter().zip(residuals) {
            deviance += match self.typical {
                Some(_) => entry_deviance(cell.cases(), residual) + entry_deviance(cell.controls(), -residual),
                None => residual * rate(residual, cell.sums.weight),
            };
        }
        deviance
    }

    /// The part of each residual that the terms of the test of a product explain, by Gram and Schmidt's method.
    #[inline(always)]
    fn projected_residuals(&self) -> PerCell<S> {
        const TERMS: usize = 4;
        let zero = f32x16::splat(self.cells[0].chance.simd, 0.0);
        let mut terms = [[zero; CELLS]; TERMS];
        for (term, values) in terms.iter_mut().zip(Basis::of(InteractionTest::Product).terms) {
            for cell in 0..CELLS {
                term[cell] += values[cell] as f32;
            }
        }
        let least_information = self.weighted_product(&terms[0], &terms[0]) * LEAST_INFORMATION;
        let mut projected = [zero; CELLS];
        for index in 0..TERMS {
            let term = terms[index];
            let information = self.weighted_product(&term, &term) + least_information;
            for later in &mut terms[index + 1..] {
                let slope = rate(self.weighted_product(later, &term), information);
                for cell in 0..CELLS {
                    later[cell] -= slope * term[cell];
                }
            }
            let mut score = zero;
            for (cell, value) in self.cells.iter().zip(term) {
                score += cell.sums.residual * value;
            }
            let effect = rate(score, information);
            for cell in 0..CELLS {
                projected[cell] += self.cells[cell].sums.weight * effect * term[cell];
            }
        }
        projected
    }

    #[inline(always)]
    fn weighted_product(&self, first: &PerCell<S>, second: &PerCell<S>) -> f32x16<S> {
        let mut sum = f32x16::splat(first[0].simd, 0.0);
        for cell in 0..CELLS {
            sum += self.cells[cell].sums.weight * first[cell] * second[cell];
        }
        sum
    }
}
