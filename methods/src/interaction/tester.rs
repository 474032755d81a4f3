//! The test of interaction that the options choose, on the scale that they choose.

use shared::cells::Cells;
use stats::{
    isa::Isa,
    outcome::{Outcome, TraitKind},
    regression::{Contribution, PerfectFit},
    tails::PValue,
};

use super::{
    basis::{Basis, CELLS},
    options::{InteractionOptions, InteractionTest},
};
use crate::{
    factors::{FactorTests, RatioTest},
    null_fit::Phenotypes,
    rule::CaseStatus,
};

#[derive(Debug)]
pub struct InteractionTester {
    isa: Isa,
    test: InteractionTest,
    factors: FactorTests,
    /// It is kept only on the risk scale.
    status: Option<CaseStatus>,
}

impl InteractionTester {
    pub fn new(isa: Isa, options: &InteractionOptions, phenotypes: Phenotypes) -> Result<Self, PerfectFit> {
        let status = match phenotypes.outcome {
            Outcome::Binary { cases, .. } if options.is_on_risk_scale() => Some(CaseStatus::new(cases)),
            _ => None,
        };
        let factors = FactorTests::new(isa, &options.on_scale(phenotypes.outcome), phenotypes.covariates)?;
        Ok(Self { isa, test: options.test(), factors, status })
    }

    /// The same tests, beside each covariate's product with the allele count of each of a model's `order` variants.
    pub fn crossed(self, order: usize) -> Self {
        Self { factors: self.factors.crossed(order), ..self }
    }

    pub fn factors(&self) -> &FactorTests {
        &self.factors
    }

    pub fn is_linear(&self) -> bool {
        self.factors.kind() == TraitKind::Quantitative
    }

    pub fn kind(&self) -> InteractionTest {
        self.test
    }

    pub fn basis(&self) -> Basis {
        Basis::of(self.test)
    }

    pub fn test(&self, models: &[Cells]) -> Vec<Option<RatioTest>> {
        self.factors.interactions_by(self.test, models)
    }

    /// What each sample contributes to the model without interaction, for each of up to eight models.
    pub fn without_interaction(&self, models: &[Cells]) -> Vec<Vec<Contribution>> {
        self.factors.without_interaction(self.test, models)
    }

    /// The test, made so as to withstand small cells, extreme values, and the unequal variances of risks.
    pub fn cautious(&self, models: &[Cells]) -> Vec<Option<PValue>> {
        let tests = self.factors.cautious_interactions(self.test, models);
        let discounted = |(test, cells): (Option<RatioTest>, &Cells)| match &self.status {
            Some(status) => Some(test?.shrunk(self.share_under_own_variances(status, cells)).p()),
            None => Some(test?.p()),
        };
        tests.into_iter().zip(models).map(discounted).collect()
    }

    /// A linear model gives all cells one variance, so where a disease is rare a cell of one case seems far out. This
    /// is the share of the statistic that remains once each cell has its own variance, where that is the larger.
    fn share_under_own_variances(&self, status: &CaseStatus, cells: &Cells) -> f64 {
        let mut cases = [0.0; CELLS];
        let mut sizes = [0.0; CELLS];
        let mut squares = 0.0;
        for (cell, samples) in cells.iter().enumerate() {
            let counts = status.count(self.isa, samples);
            cases[cell] = f64::from(counts.cases);
            sizes[cell] = f64::from(counts.cases + counts.controls);
            squares += cases[cell] * f64::from(counts.controls) / sizes[cell].max(1.0);
        }
        let pooled = (squares / sizes.iter().sum::<f64>()).max(f64::EPSILON);
        // Adding a case and a control keeps a cell that has only one of them from having no variance.
        let own = |cell: usize| {
            let risk = (cases[cell] + 1.0) / (sizes[cell] + 2.0);
            pooled.max(risk * (1.0 - risk))
        };
        let statistic = |variances: [f64; CELLS]| -> f64 {
            let residuals = std::array::from_fn(|cell| cases[cell] / variances[cell]);
            let weights = std::array::from_fn(|cell| sizes[cell] / variances[cell]);
            self.basis().parts(&residuals, &self.basis().information(&weights, |_, _| 0.0)).into_iter().flatten().sum()
        };
        (statistic(std::array::from_fn(own)) / statistic([pooled; CELLS])).min(1.0)
    }
}
