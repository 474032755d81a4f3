//! The terms of a pair's test, as their values in its nine cells.

use stats::{components::dot, ldl::Ldl};

use super::options::InteractionTest;

/// A pair's cells. With allele counts a and b, a sample is in cell 3 a + b.
pub const CELLS: usize = 9;

type Term = [f64; CELLS];

const ADDITIVE: [f64; 3] = [0.0, 1.0, 2.0];
const DOMINANCE: [f64; 3] = [0.0, 1.0, 0.0];
const CONSTANT: [f64; 3] = [1.0; 3];

/// The product of a function of the first variant's count with one of the second's.
const fn crossed(first: [f64; 3], second: [f64; 3]) -> Term {
    let mut term = [0.0; CELLS];
    let mut cell = 0;
    while cell < CELLS {
        term[cell] = first[cell / 3] * second[cell % 3];
        cell += 1;
    }
    term
}

const GENOTYPIC: [Term; 9] = [
    crossed(CONSTANT, CONSTANT),
    crossed(ADDITIVE, CONSTANT),
    crossed(DOMINANCE, CONSTANT),
    crossed(CONSTANT, ADDITIVE),
    crossed(CONSTANT, DOMINANCE),
    crossed(ADDITIVE, ADDITIVE),
    crossed(DOMINANCE, ADDITIVE),
    crossed(ADDITIVE, DOMINANCE),
    crossed(DOMINANCE, DOMINANCE),
];

const PRODUCT: [Term; 4] = [
    crossed(CONSTANT, CONSTANT),
    crossed(ADDITIVE, CONSTANT),
    crossed(CONSTANT, ADDITIVE),
    crossed(ADDITIVE, ADDITIVE),
];

/// The intercept and the main effects, and then the terms that are tested.
#[derive(Clone, Copy, Debug)]
pub struct Basis {
    pub terms: &'static [Term],
    /// The number of terms that are not tested.
    pub main_terms: usize,
}

impl Basis {
    pub fn of(test: InteractionTest) -> Self {
        match test {
            InteractionTest::Genotypic => Self { terms: &GENOTYPIC, main_terms: 5 },
            InteractionTest::Product => Self { terms: &PRODUCT, main_terms: 3 },
        }
    }

    /// The model without interaction.
    pub fn main_effects(self) -> Self {
        Self { terms: &self.terms[..self.main_terms], ..self }
    }

    /// The information of the terms, from each cell's weight, less what something else has `taken` from each entry.
    pub fn information(self, weights: &[f64; CELLS], taken: impl Fn(usize, usize) -> f64) -> Ldl {
        let entry = |row: usize, column: usize| {
            let products = (0..CELLS).map(|cell| weights[cell] * self.terms[row][cell] * self.terms[column][cell]);
            products.sum::<f64>() - taken(row, column)
        };
        // Information this far below the whole is rounding error.
        Ldl::new(self.terms.len(), 1e-11 * weights.iter().sum::<f64>(), entry)
    }

    /// Each term's score, from each cell's sum of residuals.
    pub fn scores(self, residuals: &[f64; CELLS]) -> Vec<f64> {
        self.terms.iter().map(|term| dot(term, residuals)).collect()
    }

    /// Splits the score statistic of the interaction into a part for each tested term, beyond the terms before it. A
    /// term that adds nothing to those has no part.
    pub fn parts(self, residuals: &[f64; CELLS], information: &Ldl) -> Vec<Option<f64>> {
        let roots = information.whiten(self.scores(residuals));
        let part = |term: usize| (information.pivots()[term] > 0.0).then(|| roots[term] * roots[term]);
        (self.main_terms..self.terms.len()).map(part).collect()
    }
}
