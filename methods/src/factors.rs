//! Tests that are the same under every method: of each variant alone, and of the interaction beyond them.
//!
//! All are likelihood-ratio tests of factors that group a model's cells, with the covariates.

mod design;
mod tables;
#[cfg(test)]
mod tests;

use shared::cells::Cells;
use stats::{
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
    /// For a quantitative trait, the same tests of its normal scores.
    ranked: Option<Box<Self>>,
    regression: Regression,
    /// Whether a cell's totals are all that a fit needs: there are no covariates, and no risk sets.
    by_totals: bool,
    response: Response,
}

/// The trait, laid out for sums over cells.
enum Response {
    /// The cases, or the samples with an event.
    Status(Vec<u64>),
    /// A quantitative trait in standard deviations, and its squares.
    Quantitative { values: Values, squares: Values },
}

impl Response {
    fn new(outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Binary(status) | Outcome::Survival { events: status, .. } => {
                Self::Status(bits::set_of(status.len(), |sample| status[sample]))
            }
            Outcome::Quantitative(values) => {
                let values = NullModel::of_mean(values, |_| true).residuals;
                let squares: Vec<f64> = values.iter().map(|value| value * value).collect();
                Self::Quantitative { values: Values::new(&values), squares: Values::new(&squares) }
            }
        }
    }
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
        let kind = outcome.kind();
        Ok(Self {
            isa,
            kind,
            covariates: covariates.len(),
            ranked: None,
            regression: Regression::new(isa, outcome, covariates)?,
            by_totals: covariates.is_empty() && kind != TraitKind::Survival,
            response: Response::new(outcome),
        })
    }

    fn totals(&self, cell: &[u64]) -> Totals {
        let count = |set| f64::from(bits::count_both(self.isa, cell, set));
        let mut totals = Totals { size: count(cell), ..Totals::default() };
        match &self.response {
            Response::Status(status) => totals.sum = count(status),
            Response::Quantitative { values, squares } => {
                totals.sum = values.sum(self.isa, cell);
                totals.squares = squares.sum(self.isa, cell);
            }
        }
        if self.by_totals {
            return totals;
        }
        let [score, weight] = self.regression.score_and_weight(cell);
        Totals { score, weight, ..totals }
    }

    /// Twice the greatest log-likelihood of these factors over each model's cells, up to a constant for its samples.
    fn fit(&self, factors: Factors, models: &[Cells], totals: &[Vec<Totals>]) -> Vec<f64> {
        let designs: Vec<Design> =
            models.iter().zip(totals).map(|(cells, totals)| Design::new(self.kind, cells, totals, factors)).collect();
        if self.by_totals {
            return designs.iter().map(|design| tables::fit(self.kind, design)).collect();
        }
        // Designs with as many terms share a batch, and the few that fall short of it get empty terms.
        let mut order: Vec<usize> = (0..designs.len()).collect();
        order.sort_by_key(|&model| designs[model].terms.len());
        let mut gained = vec![0.0; designs.len()];
        for batch in order.chunks(LANES) {
            let terms = designs[batch[batch.len() - 1]].terms.len();
            let padded: Vec<_> =
                batch.iter().map(|&model| (designs[model].model_terms(terms), designs[model].start(terms))).collect();
            for (&model, deviance) in batch.iter().zip(self.regression.deviances_gained(&padded)) {
                gained[model] = deviance;
            }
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
        let full = self.fit(Factors::Cells, models, &totals);
        let reduced = self.fit(smaller, models, &totals);
        let test = |model: usize| {
            let totals = &totals[model];
            let occupied = models[model].occupied();
            let freedom = occupied.checked_sub(smaller.rank(totals)).filter(|&freedom| freedom > 0)?;
            let lr = full[model] - reduced[model];
            if self.kind == TraitKind::Quantitative {
                self.f_test(lr, freedom, occupied, totals)
            } else {
                Some(PValue::chi_square(lr / inflation(totals), freedom))
            }
        };
        (0..models.len()).map(test).collect()
    }

    /// A linear model's likelihood ratio has an exact distribution. There is no test where the `occupied` cells and the
    /// covariates leave the residuals no degree of freedom.
    fn f_test(&self, lr: f64, freedom: u32, occupied: u32, totals: &[Totals]) -> Option<PValue> {
        let samples: f64 = totals.iter().map(|cell| cell.size).sum();
        let residual_freedom = samples - f64::from(occupied) - self.covariates as f64;
        (residual_freedom > 0.0).then(|| PValue::f_test(libm::exp(-lr / samples), freedom, residual_freedom))
    }

    /// Each model's test of interaction, on the scale of the log odds, the log hazard or the quantitative trait.
    pub fn interactions(&self, models: &[Cells]) -> Vec<Option<PValue>> {
        self.against(Factors::Variants, models)
    }

    /// Each model's test against the interactions of fewer of its variants.
    pub fn beyond_subsets(&self, models: &[Cells]) -> Vec<Option<PValue>> {
        self.against(Factors::Subsets, models)
    }

    /// The test of interaction, made so as to withstand small cells and, for a quantitative trait, extreme values.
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
