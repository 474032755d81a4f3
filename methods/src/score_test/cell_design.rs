//! Weighted least squares over a model's cells, on an intercept and on its variants' allele counts.

use shared::model::MAX_ORDER;
use stats::ldl::Ldl;

use super::columns::GroupSums;

/// The value of each term in one cell.
type Terms = [f64; MAX_ORDER + 1];

pub struct CellDesign<'a> {
    sums: &'a [GroupSums],
    terms: usize,
    cells: Vec<Terms>,
    information: Ldl,
}

impl<'a> CellDesign<'a> {
    /// `variants` is 0, or the number of variants whose cells these are.
    pub fn new(sums: &'a [GroupSums], variants: usize) -> Self {
        let terms_of = |mut cell: usize| {
            let mut terms = [1.0; MAX_ORDER + 1];
            for count in &mut terms[1..=variants] {
                *count = (cell % 3) as f64;
                cell /= 3;
            }
            terms
        };
        let cells: Vec<Terms> = (0..sums.len()).map(terms_of).collect();
        let product = |a: usize, b: usize| sums.iter().zip(&cells).map(|(sums, x)| sums.weight * x[a] * x[b]).sum();
        // Information this far below the whole is rounding error.
        let information = Ldl::new(variants + 1, 1e-11 * product(0, 0), product);
        Self { sums, terms: variants + 1, cells, information }
    }

    /// Each term's sum of products with one value for each cell.
    fn products(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let product = |term: usize| self.cells.iter().enumerate().map(|(cell, x)| x[term] * value(cell)).sum();
        (0..self.terms).map(product).collect()
    }

    /// Each cell's value in the fit that has these sums of products.
    fn fitted(&self, products: Vec<f64>) -> impl Iterator<Item = f64> {
        let coefficients = self.information.solve(products);
        self.cells.iter().map(move |x| x.iter().zip(&coefficients).map(|(x, coefficient)| x * coefficient).sum())
    }

    /// What remains of one value for each cell once the terms have been fitted to it.
    pub fn unexplained(&self, values: &[f64]) -> Vec<f64> {
        let products = self.products(|cell| self.sums[cell].weight * values[cell]);
        values.iter().zip(self.fitted(products)).map(|(value, fitted)| value - fitted).collect()
    }

    /// The change in each cell's linear predictor that one step of Newton's method makes.
    pub fn newton_step(&self) -> Vec<f64> {
        self.fitted(self.products(|cell| self.sums[cell].residual)).collect()
    }

    /// The score statistic of the allele counts.
    pub fn main_effects_chi_square(&self) -> f64 {
        let whitened = self.information.whiten(self.products(|cell| self.sums[cell].residual));
        whitened[1..].iter().map(|z| z * z).sum()
    }
}

pub fn weighted_product(sums: &[GroupSums], a: &[f64], b: &[f64]) -> f64 {
    sums.iter().zip(a).zip(b).map(|((group, a), b)| group.weight * a * b).sum()
}
