//! Fits the variants' allele counts to the cells' sums of 16 models, as `--adjust-main` asks.

use fearless_simd::{f32x16, mask32x16, prelude::*};
use shared::{cells, model::MAX_ORDER};

use super::rough;

/// The cells of the models of one order.
pub struct CellDesign {
    pub cells: usize,
    /// Each variant's allele count in each cell.
    counts: Vec<Vec<f32>>,
}

impl CellDesign {
    pub fn new(order: usize) -> Self {
        let cells = 3usize.pow(order as u32);
        let mut counts = vec![Vec::new(); order];
        for cell in 0..cells {
            for (counts, count) in counts.iter_mut().zip(cells::genotypes_of(cell, order)) {
                counts.push(count as f32);
            }
        }
        Self { cells, counts }
    }

    /// The cells' sums once their linear predictors have moved, which changes their weights.
    #[inline(always)]
    pub fn shifted<S: Simd, const N: usize>(
        &self,
        mut cells: RealCells<S, N>,
        shifts: &[f32x16<S>; N],
        weight_growth: f32,
    ) -> RealCells<S, N> {
        for (cell, &shift) in shifts[..self.cells].iter().enumerate() {
            // Between -1 and 1, 1 / (1 - x / 2) is within 17% of (exp(x) - 1) / x.
            let exponent = (shift * weight_growth).min(1.0).max(-1.0);
            let mean_weight = cells.weights[cell] / (exponent * -0.5 + 1.0);
            cells.residuals[cell] -= mean_weight * shift;
            cells.weights[cell] += mean_weight * exponent;
        }
        cells
    }

    /// Takes each term's part beyond those before it, by Gram and Schmidt's method over the cells.
    #[inline(always)]
    pub fn beside_main_effects<S: Simd, const N: usize>(
        &self,
        cells: &RealCells<S, N>,
        is_high: &[mask32x16<S>; N],
    ) -> Fitted<S, N> {
        let residuals = &cells.residuals[..self.cells];
        let weights = &cells.weights[..self.cells];
        let zero = weights[0] * 0.0;
        let one = zero + 1.0;
        let mut contrasts = [[one; N]; MAX_ORDER + 2];
        let total = weighted_product(weights, &contrasts[0], &contrasts[0]);
        let mut inverse_variances = [rough::rate(one, total); MAX_ORDER + 2];
        let mut fitted = Fitted { allele_counts: zero, shifts: [zero; N], high_risk: zero, high_risk_variance: zero };
        for term in 1..=self.counts.len() + 1 {
            let counts = self.counts.get(term - 1);
            let mut contrast = [zero; N];
            for (cell, value) in contrast[..self.cells].iter_mut().enumerate() {
                *value = if let Some(counts) = counts { one * counts[cell] } else { is_high[cell].select(one, zero) };
            }
            for earlier in 0..term {
                let slope = weighted_product(weights, &contrast, &contrasts[earlier]) * inverse_variances[earlier];
                for cell in 0..self.cells {
                    contrast[cell] -= slope * contrasts[earlier][cell];
                }
            }
            let variance = weighted_product(weights, &contrast, &contrast);
            let score = weighted_product(residuals, &contrast, &contrasts[0]);
            // A term that adds anything to the others adds a fair part of one unit of weight. The rest is rounding
            // error.
            inverse_variances[term] = variance.simd_gt(0.01).select(one / variance, zero);
            contrasts[term] = contrast;
            if counts.is_none() {
                fitted.high_risk = score * rough::rate(score, variance);
                fitted.high_risk_variance = variance;
                break;
            }
            let coefficient = score * inverse_variances[term];
            fitted.allele_counts += score * coefficient;
            for (shift, &value) in fitted.shifts.iter_mut().zip(&contrast[..self.cells]) {
                *shift += coefficient * value;
            }
        }
        fitted
    }
}

pub struct RealCells<S: Simd, const N: usize> {
    pub residuals: [f32x16<S>; N],
    pub weights: [f32x16<S>; N],
}

pub struct Fitted<S: Simd, const N: usize> {
    /// The statistic of the allele counts.
    pub allele_counts: f32x16<S>,
    /// What they add to each cell's linear predictor.
    pub shifts: [f32x16<S>; N],
    /// The statistic of the high-risk group beside them.
    pub high_risk: f32x16<S>,
    pub high_risk_variance: f32x16<S>,
}

#[inline(always)]
fn weighted_product<S: Simd>(weights: &[f32x16<S>], a: &[f32x16<S>], b: &[f32x16<S>]) -> f32x16<S> {
    let mut sum = weights[0] * a[0] * b[0];
    for cell in 1..weights.len() {
        sum += weights[cell] * a[cell] * b[cell];
    }
    sum
}
