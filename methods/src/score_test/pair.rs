//! What stands for a pair's test of interaction: the deviance of its cells' unrounded sums, and then that deviance
//! beside the covariates.

use shared::{cells::Cells, margin::HEADROOM};
use stats::{bits, components::dot};

use super::{safety::LEAST_SHARE, statistic::ScoreTest};
use crate::interaction::{
    basis::{Basis, CELLS},
    options::InteractionTest,
    table::{CellSums, CellTable, Link},
};

pub struct PairScores<'a> {
    test: &'a ScoreTest,
    cells: &'a Cells,
    basis: Basis,
    pub table: CellTable,
    /// Each cell's whole weight, and its sums and its shift once the main effects have been fitted.
    null_weights: [f64; CELLS],
    fitted: CellSums,
    shifts: [f64; CELLS],
    /// With no allowance for the covariates, but for the influential samples' part.
    pub deviance: f64,
}

impl<'a> PairScores<'a> {
    pub fn new(test: &'a ScoreTest, kind: InteractionTest, cells: &'a Cells) -> Self {
        let mut sums = CellSums::default();
        let mut null_weights = [0.0; CELLS];
        for (cell, samples) in cells.iter().enumerate() {
            let group = test.columns.sums(test.isa, samples);
            let influential = test.influential.iter().filter(|&&(sample, _)| bits::contains(samples, sample));
            let taken: f64 = influential.map(|&(_, taken)| taken).sum();
            null_weights[cell] = group.weight;
            sums.residuals[cell] = group.residual;
            sums.weights[cell] = (group.weight - taken).max(LEAST_SHARE * group.weight);
        }
        let table = CellTable::new(kind, Link::of(&test.null), sums);
        let fit = table.main_effects();
        let deviance = table.deviance(fit);
        Self {
            test,
            cells,
            basis: Basis::of(kind),
            table,
            null_weights,
            fitted: fit.sums,
            shifts: fit.shifts,
            deviance,
        }
    }

    /// The deviance, moved by as much as the covariates move the score statistic. It is `None` where they take so much
    /// of a term's information that its errors would pass the headroom.
    pub fn adjusted_deviance(&self) -> Option<f64> {
        let covariates = self.test.null.loadings.len();
        if covariates == 0 {
            return Some(self.deviance);
        }
        // Fitting the main effects has scaled each cell's weight, and its loadings with it.
        let mut weights = [0.0; CELLS];
        let mut loadings = vec![[0.0; CELLS]; covariates];
        for cell in (0..CELLS).filter(|&cell| self.null_weights[cell] > 0.0) {
            let growth = self.fitted.weights[cell] / self.table.sums.weights[cell];
            weights[cell] = growth * self.null_weights[cell];
            let of_cell = self.test.columns.loadings(self.test.isa, &[self.cells.get(cell)], &[growth]);
            for (column, loading) in loadings.iter_mut().zip(of_cell) {
                column[cell] = loading;
            }
        }
        // It has also moved the covariates' scores, and refitting the covariates moves the cells' in turn.
        let mut residuals = self.fitted.residuals;
        for column in &loadings {
            let moved = dot(column, &self.shifts);
            for (residual, loading) in residuals.iter_mut().zip(column) {
                *residual += moved * loading;
            }
        }

        let of_terms: Vec<Vec<f64>> = loadings.iter().map(|column| self.basis.scores(column)).collect();
        let taken = |row: usize, column: usize| of_terms.iter().map(|terms| terms[row] * terms[column]).sum();
        let adjusted = self.basis.information(&weights, taken);
        let plain = self.basis.information(&self.fitted.weights, |_, _| 0.0);
        let mut pivots = adjusted.pivots().iter().zip(plain.pivots());
        if pivots.any(|(&left, &whole)| left * HEADROOM * HEADROOM < whole) {
            return None;
        }
        let total = |parts: Vec<Option<f64>>| parts.into_iter().flatten().sum::<f64>();
        let before = total(self.basis.parts(&self.fitted.residuals, &plain));
        let after = total(self.basis.parts(&residuals, &adjusted));
        Some((self.deviance + after - before).max(0.0))
    }
}
