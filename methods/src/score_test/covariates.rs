//! A contrast's score and variance once the covariates have been fitted too.
//!
//! Covariates such as ancestry follow the allele counts, so under `--adjust-main` the two must be taken out together.
//! The covariates take the products of the terms' loadings from the terms' information, and the contrast is then tested
//! beside the counts.

use stats::ldl::Ldl;

use super::{
    cell_design::{CellDesign, weighted_product},
    contrast::{Contrast, Moments},
    statistic::ScoreTest,
};

/// The loadings are summed in single precision, so less than this share of a variance is mostly their error.
const LEAST_KNOWN_SHARE: f64 = 1e-3;

/// One term of a model, which the cells' weights make uncorrelated with those before it.
struct Term {
    score: f64,
    variance: f64,
    /// The coefficient with which it has been fitted to the cells.
    fitted: f64,
    loadings: Vec<f64>,
}

impl Term {
    /// What the covariates take from its cross-information with another.
    fn taken(&self, other: &Self) -> f64 {
        self.loadings.iter().zip(&other.loadings).map(|(a, b)| a * b).sum()
    }
}

impl ScoreTest {
    pub fn adjusted_moments(&self, contrast: &Contrast) -> Moments {
        let groups: Vec<&[u64]> = contrast.groups.iter().map(Vec::as_slice).collect();
        let Moments { score, variance, main_effects } = contrast.plain;
        if self.main_effects == 0 || self.null.loadings.is_empty() {
            let taken = self.columns.squared_loadings(self.isa, &groups, &contrast.coefficients);
            return contrast.plain.less_variance(taken);
        }
        let mut terms = self.allele_count_terms(contrast, &groups);
        let loadings = self.columns.loadings(self.isa, &groups, &contrast.coefficients);
        terms.push(Term { score, variance, fitted: 0.0, loadings });

        let information = Ldl::new(terms.len(), 0.0, |row, column| {
            let unadjusted = if row == column { terms[row].variance } else { 0.0 };
            unadjusted - terms[row].taken(&terms[column])
        });
        let pivots = information.pivots();
        if pivots.iter().zip(&terms).any(|(&left, term)| left <= LEAST_KNOWN_SHARE * term.variance) {
            return Moments { variance: 0.0, ..contrast.plain };
        }
        // Fitting the counts has moved the covariates' scores, and refitting the covariates moves the terms' in turn.
        let moved = |term: &Term| term.score + terms.iter().map(|other| other.fitted * term.taken(other)).sum::<f64>();
        let whitened = information.whiten(terms.iter().map(moved).collect());
        let last = terms.len() - 1;
        Moments {
            score: whitened[last] * pivots[last].sqrt(),
            variance: pivots[last],
            main_effects: whitened[..last].iter().map(|root| root * root).sum::<f64>().max(main_effects),
        }
    }

    /// Gives a term for each variant whose count adds to those before it.
    fn allele_count_terms(&self, contrast: &Contrast, groups: &[&[u64]]) -> Vec<Term> {
        let Contrast { sums, shifts, .. } = contrast;
        let mut terms = Vec::new();
        for variant in 0..self.main_effects {
            let counts: Vec<f64> = (0..sums.len()).map(|cell| (cell / 3usize.pow(variant as u32) % 3) as f64).collect();
            let values = CellDesign::new(sums, variant).unexplained(&counts);
            let variance = weighted_product(sums, &values, &values);
            // Less is rounding error, as it is in the design itself.
            if variance > 1e-11 * self.information {
                terms.push(Term {
                    score: sums.iter().zip(&values).map(|(cell, value)| value * cell.residual).sum(),
                    variance,
                    fitted: weighted_product(sums, &values, shifts) / variance,
                    loadings: self.columns.loadings(self.isa, groups, &values),
                });
            }
        }
        terms
    }
}
