//! The effect of each of a model's cells, beside what its variants' main effects alone predict.

use shared::cells::{Cells, Labels};
use stats::regression::{Estimate, ModelTerms, Precision};

use super::{
    FactorTests,
    design::{Design, Factors},
};

/// One cell against the reference, with the covariates. Both are on the scale of the regression.
#[derive(Clone, Copy, Debug)]
pub struct CellEffect {
    /// From a fit with a term for each cell. It is `None` for the reference itself, and where it is not finite.
    pub observed: Option<Estimate>,
    /// From a fit with each variant as a factor.
    pub by_main_effects: Option<f64>,
}

impl FactorTests {
    /// Each term of a design is estimated in a fit that has it last.
    fn estimates(&self, design: &Design) -> Vec<Option<Estimate>> {
        let count = design.terms.len();
        let (model, _) = design.for_regression(0, count);
        let with_last = |term: usize| {
            let mut terms = model.terms.clone();
            terms.swap(term, count - 1);
            ModelTerms { included: model.included.clone(), terms }
        };
        let models: Vec<ModelTerms> = (0..count).map(with_last).collect();
        self.regression.test(&models, false, Precision::Full).into_iter().map(|test| test?.estimate).collect()
    }

    /// Returns the reference, which is the largest cell with a finite effect, and then every cell's effect.
    pub fn cell_effects(&self, cells: &Cells) -> Option<(usize, Vec<CellEffect>)> {
        let totals = self.totals_of(std::slice::from_ref(cells)).remove(0);
        let full = Design::new(self.kind, cells, &totals, Factors::Cells);
        let main = Design::new(self.kind, cells, &totals, Factors::Variants);
        let term_of = |cell: usize| full.terms.iter().position(|&term| term == Labels(1 << cell));
        let reference = (0..totals.len()).find(|&cell| full.fitted.is_high(cell) && term_of(cell).is_none())?;

        let of_cells = self.estimates(&full);
        let of_genotypes = self.estimates(&main);
        let predicted = |cell: usize| -> Option<f64> {
            let own = main.terms.iter().zip(&of_genotypes).filter(|(term, _)| term.is_high(cell));
            own.map(|(_, estimate)| Some(estimate.as_ref()?.effect))
                .sum::<Option<f64>>()
                .filter(|_| main.fitted.is_high(cell))
        };
        let effect = |cell: usize| CellEffect {
            observed: term_of(cell).and_then(|term| of_cells[term]),
            by_main_effects: predicted(cell).zip(predicted(reference)).map(|(own, base)| own - base),
        };
        Some((reference, (0..totals.len()).map(effect).collect()))
    }
}
