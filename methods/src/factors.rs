//! Tests that are the same under every method: of each variant alone, and of the interaction beyond them.
//!
//! All are likelihood-ratio tests of factors that group a model's cells, with the covariates.

mod cell_effects;
mod design;
mod ratio_test;
mod tables;
#[cfg(test)]
mod tests;

use shared::cells::Cells;
use stats::{
    bits::{self, Values},
    isa::Isa,
    outcome::{Outcome, TraitKind},
    regression::{Contribution, LANES, ModelTerms, NullModel, PerfectFit, Precision, Regression, Test},
    survival::Lifetimes,
    tails::PValue,
};

use self::{
    design::{Design, Factors, Totals},
    ratio_test::LinearFit,
};
use crate::interaction::options::InteractionTest;

pub use self::{cell_effects::CellEffect, ratio_test::RatioTest};

#[derive(Debug)]
pub struct FactorTests {
    isa: Isa,
    kind: TraitKind,
    covariates: usize,
    /// The number of a model's variants whose allele counts are multiplied by each covariate. It is 0, or all of them.
    crossed: usize,
    /// For a quantitative trait, the same tests of its normal scores.
    ranked: Option<Box<Self>>,
    regression: Regression,
    /// Whether a cell's totals are all that a fit needs: there are no covariates, offsets or risk sets.
    by_totals: bool,
    response: Response,
}

/// The trait, laid out for sums over cells.
#[derive(Debug)]
enum Response {
    /// The cases, or the samples with an event.
    Status(Vec<u64>),
    /// A quantitative trait in standard deviations, and its squares.
    Quantitative { values: Values, squares: Values },
}

impl Response {
    fn new(outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Binary { cases: status, .. } | Outcome::Survival(Lifetimes { events: status, .. }) => {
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

fn p_values(tests: Vec<Option<RatioTest>>) -> Vec<Option<PValue>> {
    tests.into_iter().map(|test| test.map(RatioTest::p)).collect()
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
            crossed: 0,
            ranked: None,
            regression: Regression::new(isa, outcome, covariates)?,
            by_totals: covariates.is_empty() && outcome.offsets().is_empty() && kind != TraitKind::Survival,
            response: Response::new(outcome),
        })
    }

    /// The same tests, beside each covariate's product with the allele count of each of a model's `order` variants.
    pub fn crossed(self, order: usize) -> Self {
        Self { crossed: order, ranked: None, regression: self.regression.crossed_with(order), ..self }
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
                batch.iter().map(|&model| designs[model].for_regression(self.crossed, terms)).collect();
            for (&model, deviance) in batch.iter().zip(self.regression.deviances_gained(&padded)) {
                gained[model] = deviance;
            }
        }
        gained
    }

    fn totals_of(&self, models: &[Cells]) -> Vec<Vec<Totals>> {
        models.iter().map(|cells| cells.iter().map(|cell| self.totals(cell)).collect()).collect()
    }

    /// For each set of cells, the test of one term a cell against a smaller model. `None` where they are the same, and
    /// where a linear model's terms leave its residuals no degree of freedom.
    fn against(&self, smaller: Factors, models: &[Cells]) -> Vec<Option<RatioTest>> {
        let totals = self.totals_of(models);
        let full = self.fit(Factors::Cells, models, &totals);
        let reduced = self.fit(smaller, models, &totals);
        let test = |model: usize| {
            let totals = &totals[model];
            let occupied = models[model].occupied();
            let freedom = occupied.checked_sub(smaller.rank(totals)).filter(|&freedom| freedom > 0)?;
            let mut linear = None;
            if self.kind == TraitKind::Quantitative {
                let samples: f64 = totals.iter().map(|cell| cell.size).sum();
                let terms = occupied as usize + self.covariates * (1 + self.crossed);
                linear = Some(LinearFit::new(samples, samples - terms as f64)?);
            }
            Some(RatioTest { lr: (full[model] - reduced[model]).max(0.0), freedom, linear })
        };
        (0..models.len()).map(test).collect()
    }

    /// Each model's test of interaction, on the scale of the log odds, the log hazard or the quantitative trait.
    pub fn interactions(&self, models: &[Cells]) -> Vec<Option<PValue>> {
        p_values(self.against(Factors::Variants, models))
    }

    /// The same, by either test. Only a pair has a product.
    pub fn interactions_by(&self, test: InteractionTest, models: &[Cells]) -> Vec<Option<RatioTest>> {
        let as_ratio = |(product, cells): (Option<Test>, &Cells)| {
            let samples = bits::count(cells.called()).into();
            let linear = product?.freedom.and_then(|freedom| LinearFit::new(samples, freedom as f64));
            Some(RatioTest { lr: product?.lr?, freedom: 1, linear })
        };
        match test {
            InteractionTest::Genotypic => self.against(Factors::Variants, models),
            InteractionTest::Product => self.products(models, true).into_iter().zip(models).map(as_ratio).collect(),
        }
    }

    /// The test of the product of each pair's allele counts, beside the two counts.
    pub fn products(&self, pairs: &[Cells], with_lr: bool) -> Vec<Option<Test>> {
        let terms: Vec<ModelTerms> = pairs.iter().map(design::with_product).collect();
        self.regression.test(&terms, with_lr, Precision::Full)
    }

    /// What each sample contributes to the model without interaction, for each of up to eight pairs.
    pub fn without_interaction(&self, test: InteractionTest, pairs: &[Cells]) -> Vec<Vec<Contribution>> {
        // Each variant as a factor has at most two terms.
        const MAIN_EFFECTS: usize = 4;
        let terms_of = |(cells, totals): (&Cells, &Vec<Totals>)| match test {
            InteractionTest::Genotypic => {
                Design::new(self.kind, cells, totals, Factors::Variants).for_regression(self.crossed, MAIN_EFFECTS)
            }
            InteractionTest::Product => (design::allele_counts(cells, 2), vec![0.0; 3]),
        };
        let models: Vec<_> = pairs.iter().zip(&self.totals_of(pairs)).map(terms_of).collect();
        self.regression.fitted_samples(&models)
    }

    /// Each model's test against the interactions of fewer of its variants.
    pub fn beyond_subsets(&self, models: &[Cells]) -> Vec<Option<PValue>> {
        p_values(self.against(Factors::Subsets, models))
    }

    /// The test of interaction, made so as to withstand small cells or, for a quantitative trait, extreme values.
    pub fn cautious_interactions(&self, test: InteractionTest, models: &[Cells]) -> Vec<Option<RatioTest>> {
        if self.kind == TraitKind::Quantitative {
            return self.ranked.as_deref().unwrap_or(self).interactions_by(test, models);
        }
        // A cell of m samples adds about 1 + 1 / m to the likelihood ratio under the null, and at most 2 ln 2.
        let discounted = |(test, cells): (Option<RatioTest>, &Cells)| {
            let sizes = cells.iter().map(bits::count).filter(|&size| size > 0);
            let excesses: Vec<f64> = sizes.map(|size| f64::from(size).recip().min(0.4)).collect();
            Some(test?.shrunk((1.0 + stats::mean(&excesses)).recip()))
        };
        self.interactions_by(test, models).into_iter().zip(models).map(discounted).collect()
    }

    /// The test of each single variant's genotypes as a factor.
    pub fn main_effects(&self, variants: &[Cells]) -> Vec<Option<PValue>> {
        p_values(self.against(Factors::None, variants))
    }

    pub fn kind(&self) -> TraitKind {
        self.kind
    }

    /// The regression on the covariates alone.
    pub fn regression(&self) -> &Regression {
        &self.regression
    }
}
