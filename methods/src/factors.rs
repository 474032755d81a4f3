//! Tests that are the same under every method: of each variant alone, and of the interaction beyond them.
//!
//! All are likelihood-ratio tests of factors that group a model's cells, with the covariates.

mod design;
mod tables;
#[cfg(test)]
mod tests;

use shared::cells::Cells;
use stats::{
    self,
    bits::{self, Values},
    isa::Isa,
    outcome::{Outcome, TraitKind},
    regression::{LANES, NullModel, PerfectFit, Regression},
    tails::PValue,
};

use self::design::{Design, Factors, Totals};

pub struct FactorTests {
    isa: Isa,
    kind: TraitKind,
    covariates: usize,
    /// For a quantity, the examiner of its normal scores.
    ranked: Option<Box<Self>>,
    regression: Regression,
    /// Whether a cell's totals are all that a fit needs: there are no covariates, and no risk sets.
    by_totals: bool,
    /// The cases or the events. None, for a quantity.
    present: Vec<u64>,
    /// A quantity in standard deviations, and its squares.
    values: Option<[Values; 2]>,
}

impl FactorTests {
    pub fn new(isa: Isa, outcome: &Outcome, covariates: &[Vec<f64>]) -> Result<Self, PerfectFit> {
        let ranked = match outcome {
            Outcome::Quantitative(values) => {
                Self::plain(isa, &Outcome::Quantitative(stats::normal_scores(values)), covariates).ok()
            }
            _ => None,
        };
        Ok(Self { ranked: ranked.map(Box::new), ..Self::plain(isa, outcome, covariates)? })
    }

    fn plain(isa: Isa, outcome: &Outcome, covariates: &[Vec<f64>]) -> Result<Self, PerfectFit> {
        let (samples, kind) = (outcome.samples(), outcome.kind());
        let values = if let Outcome::Quantitative(values) = outcome {
            Some(NullModel::of_mean(values, |_| true).residuals)
        } else {
            None
        };
        Ok(Self {
            isa,
            kind,
            covariates: covariates.len(),
            ranked: None,
            regression: Regression::new(isa, outcome, covariates)?,
            by_totals: covariates.is_empty() && kind != TraitKind::Survival,
            present: bits::set_of(samples, |sample| outcome.status().is_some_and(|status| status[sample])),
            values: values
                .map(|values| [Values::new(&values), Values::new(&values.iter().map(|x| x * x).collect::<Vec<_>>())]),
        })
    }

    fn totals(&self, cell: &[u64]) -> Totals {
        let count = |set| f64::from(bits::count_both(self.isa, cell, set));
        let [sum, squares] = self
            .values
            .as_ref()
            .map_or([count(&self.present), 0.0], |own| own.each_ref().map(|values| values.sum(self.isa, cell)));
        let [score, weight] = if self.by_totals { [0.0; 2] } else { self.regression.score_and_weight(cell) };
        Totals { size: count(cell), sum, squares, score, weight }
    }

    /// Twice each design's greatest log-likelihood, up to a constant for its samples.
    fn fit(&self, designs: &[Design]) -> Vec<f64> {
        if self.by_totals {
            return designs.iter().map(|design| tables::fit(self.kind, design)).collect();
        }
        // Designs with as many terms share a batch, and the few that fall short of it get empty terms.
        let (mut order, mut gained): (Vec<usize>, _) = ((0..designs.len()).collect(), vec![0.0; designs.len()]);
        order.sort_by_key(|&k| designs[k].terms.len());
        for batch in order.chunks(LANES) {
            let terms = designs[batch[batch.len() - 1]].terms.len();
            let subjects: Vec<_> = batch.iter().map(|&k| designs[k].subject(terms)).collect();
            batch.iter().zip(self.regression.deviances_gained(&subjects)).for_each(|(&k, own)| gained[k] = own);
        }
        gained
    }

    /// For each set of cells, the test of one term a cell against a smaller model. `None` where they are the same.
    fn against(&self, smaller: Factors, models: &[Cells]) -> Vec<Option<PValue>> {
        self.discounted(smaller, models, |_| 1.0)
    }

    /// The same, with each likelihood ratio divided by what `inflation` makes of the cells' totals.
    fn discounted(
        &self,
        smaller: Factors,
        models: &[Cells],
        inflation: impl Fn(&[Totals]) -> f64,
    ) -> Vec<Option<PValue>> {
        let totals: Vec<Vec<Totals>> =
            models.iter().map(|cells| cells.iter().map(|cell| self.totals(cell)).collect()).collect();
        let designs = |factors| {
            models
                .iter()
                .zip(&totals)
                .map(|(cells, totals)| Design::new(self.kind, cells, totals, factors))
                .collect::<Vec<_>>()
        };
        let (full, reduced) = (self.fit(&designs(Factors::Cells)), self.fit(&designs(smaller)));
        let test = |k: usize| {
            let freedom = models[k].occupied().checked_sub(smaller.rank(&totals[k])).filter(|&freedom| freedom > 0)?;
            let (lr, samples) = (full[k] - reduced[k], totals[k].iter().map(|cell| cell.size).sum::<f64>());
            if self.kind != TraitKind::Quantitative {
                return Some(PValue::chi_square(lr / inflation(&totals[k]), freedom));
            }
            // A linear model's likelihood ratio has an exact distribution.
            let left = samples - f64::from(models[k].occupied()) - self.covariates as f64;
            (left > 0.0).then(|| PValue::f_test(libm::exp(-lr / samples), freedom, left))
        };
        (0..models.len()).map(test).collect()
    }

    /// Each model's test of interaction, on the scale of the log odds, the log hazard or the quantity.
    pub fn interactions(&self, models: &[Cells]) -> Vec<Option<PValue>> {
        self.against(Factors::Variants, models)
    }

    /// Each model's test against the interactions of fewer of its variants.
    pub fn beyond_subsets(&self, models: &[Cells]) -> Vec<Option<PValue>> {
        self.against(Factors::Subsets, models)
    }

    /// The test of interaction, made so as to withstand small cells and, for a quantity, extreme values.
    pub fn cautious_interactions(&self, models: &[Cells]) -> Vec<Option<PValue>> {
        // A cell of m samples adds about 1 + 1 / m to the likelihood ratio under the null, and at most 2 ln 2.
        let inflation = |totals: &[Totals]| {
            let sizes = totals.iter().map(|cell| cell.size).filter(|&size| size > 0.0);
            1.0 + stats::mean(&sizes.map(|size| size.recip().min(0.4)).collect::<Vec<_>>())
        };
        self.ranked.as_deref().unwrap_or(self).discounted(Factors::Variants, models, inflation)
    }

    /// The test of each single variant's genotypes as a factor.
    pub fn main_effects(&self, variants: &[Cells]) -> Vec<Option<PValue>> {
        self.against(Factors::None, variants)
    }

    /// The regression on the covariates alone.
    pub fn regression(&self) -> &Regression {
        &self.regression
    }
}
