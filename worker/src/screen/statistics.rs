//! The rough statistics of 16 models, each in a vector lane of its own. [`super::rough`] defines them.
//!
//! No operation is fused, so that every instruction set gives the same bits.

use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*};
use methods::score_test::SeparationScale;
use shared::{cells::Labels, margin::PIVOT_ROOT};

use super::{
    graded::Graded,
    main_effects::{CellDesign, Fitted, RealCells},
    rough::{self, RoughScreen, real},
};
use crate::kernel::Amounts;

pub const LANES: usize = 16;

/// The rough statistic of one job's models.
pub struct Formula<'a> {
    pub screen: &'a RoughScreen,
    pub design: CellDesign,
}

/// The statistics of 16 models, before any view's scale or any inflation.
pub struct Statistics {
    pub all_cells: [f32; LANES],
    pub rough: [f32; LANES],
    pub weights: [i32; LANES],
}

/// The cells' sums of 16 models. `N` is at least the number of cells.
struct Sums<S: Simd, const N: usize> {
    cells: usize,
    residuals: [i32x16<S>; N],
    weights: [i32x16<S>; N],
    all_residuals: i32x16<S>,
    all_weights: i32x16<S>,
    overall_rate: f32x16<S>,
}

impl Formula<'_> {
    #[inline(always)]
    pub fn statistics<S: Simd, const N: usize>(
        &self,
        simd: S,
        models: &[Graded],
        sums: &[Amounts],
        labels: Option<&[Labels]>,
    ) -> Statistics {
        let sums = self.transposed::<S, N>(simd, models, sums);
        let mut all_cells = f32x16::splat(simd, 0.0);
        let mut gain = all_cells;
        for cell in 0..sums.cells {
            let term = rough::term(sums.residuals[cell], sums.weights[cell], sums.overall_rate, self.screen.separation);
            all_cells += term;
            gain += term - rough::term(sums.residuals[cell], sums.weights[cell], sums.overall_rate, None);
        }
        let mut is_high = [mask32x16::splat(simd, false); N];
        if let Some(labels) = labels {
            for (cell, is_high) in is_high[..sums.cells].iter_mut().enumerate() {
                let lanes = labels.iter().enumerate().map(|(lane, labels)| u64::from(labels.is_high(cell)) << lane);
                *is_high = mask32x16::from_bitmask(simd, lanes.sum());
            }
        }
        let rough = if self.screen.adjust_main {
            let mut cells = RealCells { residuals: [gain; N], weights: [gain; N] };
            for cell in 0..sums.cells {
                cells.residuals[cell] = real(sums.residuals[cell]);
                cells.weights[cell] = real(sums.weights[cell]);
            }
            let fitted = self.design.beside_main_effects(&cells, &is_high);
            if labels.is_some() {
                let shifted = self.design.shifted(cells, &fitted.shifts, self.screen.weight_growth);
                let refitted = self.design.beside_main_effects(&shifted, &is_high);
                self.with_small_cells(&sums, refitted, all_cells) + gain
            } else {
                all_cells - fitted.allele_counts
            }
        } else if labels.is_some() {
            self.split(&sums, &is_high)
        } else {
            all_cells.min(self.best_split(simd, &sums))
        };
        Statistics { all_cells: all_cells.to_array(), rough: rough.to_array(), weights: sums.all_weights.to_array() }
    }

    #[inline(always)]
    fn transposed<S: Simd, const N: usize>(&self, simd: S, models: &[Graded], sums: &[Amounts]) -> Sums<S, N> {
        let mut by_cell = [Amounts { residual: [0; LANES], weight: [0; LANES] }; N];
        for (lane, graded) in models.iter().enumerate() {
            for (cell, sums) in by_cell.iter_mut().zip(&sums[graded.first_cell as usize..][..self.design.cells]) {
                cell.residual[lane] = sums.residual;
                cell.weight[lane] = sums.weight;
            }
        }
        let none = i32x16::splat(simd, 0);
        let mut residuals = [none; N];
        let mut weights = [none; N];
        let mut all_residuals = none;
        let mut all_weights = none;
        for cell in 0..self.design.cells {
            residuals[cell] = i32x16::load_array_ref(simd, &by_cell[cell].residual);
            weights[cell] = i32x16::load_array_ref(simd, &by_cell[cell].weight);
            all_residuals += residuals[cell];
            all_weights += weights[cell];
        }
        let overall_rate = rough::rate(real(all_residuals), real(all_weights));
        Sums { cells: self.design.cells, residuals, weights, all_residuals, all_weights, overall_rate }
    }

    /// The statistic of some cells against the others.
    #[inline(always)]
    fn split<S: Simd, const N: usize>(&self, sums: &Sums<S, N>, is_high: &[mask32x16<S>; N]) -> f32x16<S> {
        let mut low_residual = sums.all_residuals;
        let mut low_weight = sums.all_weights;
        for (cell, is_high) in is_high[..sums.cells].iter().enumerate() {
            low_residual = is_high.select(low_residual - sums.residuals[cell], low_residual);
            low_weight = is_high.select(low_weight - sums.weights[cell], low_weight);
        }
        let high_residual = sums.all_residuals - low_residual;
        let high = rough::term(high_residual, sums.all_weights - low_weight, sums.overall_rate, self.screen.separation);
        high + rough::term(low_residual, low_weight, sums.overall_rate, self.screen.separation)
    }

    /// The sum of U^2 / V is convex, so the best split divides the cells at some level of their U / V.
    #[inline(always)]
    fn best_split<S: Simd, const N: usize>(&self, simd: S, sums: &Sums<S, N>) -> f32x16<S> {
        let mut best = f32x16::splat(simd, 0.0);
        let mut rates = [best; N];
        for (cell, rate) in rates[..sums.cells].iter_mut().enumerate() {
            *rate = rough::rate(real(sums.residuals[cell]), real(sums.weights[cell]));
        }
        let mut is_high = [mask32x16::splat(simd, false); N];
        for &level in &rates[..sums.cells] {
            for (is_high, rate) in is_high.iter_mut().zip(&rates[..sums.cells]) {
                *is_high = rate.simd_ge(level);
            }
            best = best.max(self.split(sums, &is_high));
        }
        best
    }

    /// The high-risk group's statistic beside main effects, with what small cells can add to it.
    #[inline(always)]
    fn with_small_cells<S: Simd, const N: usize>(
        &self,
        sums: &Sums<S, N>,
        fitted: Fitted<S, N>,
        all_cells: f32x16<S>,
    ) -> f32x16<S> {
        let information = fitted.high_risk_variance * self.screen.classes.units.weight as f32;
        // A small cell's rounded weight is out by a share of up to about one over the root of its information.
        let statistic = fitted.high_risk + rough::rate(fitted.high_risk, information.sqrt());
        let Some(separation) = self.screen.separation else { return statistic };

        // A cell with a surplus of events may come to stand alone, as the score test also allows.
        let two_sided = Some(SeparationScale { upward: self.screen.rate_unit, ..separation });
        let mut surplus_gain = -all_cells;
        for cell in 0..sums.cells {
            surplus_gain += rough::term(sums.residuals[cell], sums.weights[cell], sums.overall_rate, two_sided);
        }
        let square = rough::rate(information * 0.0 + (PIVOT_ROOT * PIVOT_ROOT) as f32, information).min(1.0);
        statistic + surplus_gain * square * square
    }
}
