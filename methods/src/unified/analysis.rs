//! Labels a model on all samples, and tests its high-risk group in a regression.

use shared::{
    cells::{Cells, Labels},
    chunk::Calls,
};
use stats::{
    bits,
    isa::Isa,
    outcome::{Outcome, TraitKind},
    regression::{ModelTerms, Precision, Regression, Test},
    tails::PValue,
};

use super::{definition::Definition, evidence::Evidence, options::UnifiedOptions, outliers::Outliers};
use crate::{
    judgement::Judgement,
    null_fit::{NullFits, Phenotypes},
    rule::Rule,
    score_test::ScoreTest,
};

#[derive(Debug)]
pub struct Unified {
    isa: Isa,
    samples: usize,
    /// The number of allele counts that step 2 fits. It is 0, or the number of variants in a model.
    main_effects: usize,
    /// All the terms of step 2, with the intercept and the high-risk group.
    terms: usize,
    rule: Rule,
    regression: Regression,
    outliers: Option<Outliers>,
}

impl Unified {
    pub(crate) fn new(
        isa: Isa,
        definition: Definition,
        options: &UnifiedOptions,
        order: usize,
        phenotypes: Phenotypes,
        fits: &NullFits,
    ) -> Self {
        let outcome = phenotypes.outcome;
        let samples = outcome.samples();
        let main_effects = if options.adjust_main { order } else { 0 };
        let regression = definition.null_regression(options).restore(isa, phenotypes, &fits.testing);
        let fitted = definition.rule.fitted_residuals(isa, phenotypes, fits);
        let rule = Rule::new(isa, definition.rule, outcome, fitted.as_deref(), bits::all(samples));
        let is_quantitative = outcome.kind() == TraitKind::Quantitative;
        let outliers = is_quantitative.then(|| Outliers::new(isa, &regression, main_effects));
        let covariates = if definition.tests_with_covariates { phenotypes.covariates.len() } else { 0 };
        let terms = 2 + covariates + main_effects;
        Self { isa, samples, main_effects, terms, rule, regression, outliers }
    }

    pub fn rule(&self) -> &Rule {
        &self.rule
    }

    /// The regression of step 2.
    pub fn regression(&self) -> &Regression {
        &self.regression
    }

    /// Step 1.
    pub fn label(&self, variants: &[Calls]) -> (Cells, Labels) {
        let cells = Cells::new(self.samples, variants);
        let labels = self.rule.label(&cells);
        (cells, labels)
    }

    /// A labelled model's terms for step 2.
    pub fn terms(&self, variants: &[Calls], cells: &Cells, labels: Labels) -> ModelTerms {
        let mut terms = Vec::new();
        for calls in &variants[..self.main_effects] {
            terms.push(calls.planes().map(<[u64]>::to_vec));
        }
        terms.push(ModelTerms::indicator(cells.high_risk(labels)));
        ModelTerms { included: cells.called().to_vec(), terms }
    }

    /// Step 2, for the scores alone.
    pub fn scores(&self, models: &[ModelTerms]) -> Vec<Option<f64>> {
        let tests = self.regression.test(models, false, Precision::Full);
        tests.into_iter().map(|test| Some(stats::rounded(test?.statistic))).collect()
    }

    pub fn score_test(&self, outcome: &Outcome) -> ScoreTest {
        let status = outcome.status().unwrap_or_default();
        ScoreTest::new(self.isa, self.regression.null_model(), status, self.main_effects)
    }

    /// Takes some models, each given by its variants' calls, through both steps. A model whose high-risk group is
    /// constant, or follows from the other terms, has no judgement. The non-centrality is left for the caller to give.
    pub fn judge(&self, models: &[Vec<Calls>]) -> Vec<Option<Judgement<Evidence>>> {
        let mut labelled = Vec::new();
        let mut terms = Vec::new();
        for variants in models {
            let (cells, labels) = self.label(variants);
            terms.push(self.terms(variants, &cells, labels));
            labelled.push((cells, labels));
        }
        let tests = self.regression.test(&terms, true, Precision::Full);
        labelled.iter().zip(tests).map(|((cells, labels), test)| self.judgement(cells, *labels, test?)).collect()
    }

    /// The p-value of a likelihood ratio, however the cells were labelled.
    ///
    /// Chi-square overstates the evidence where a model has few samples for its terms. A linear model's ratio has an
    /// exact distribution that allows for that.
    pub fn p(&self, lr: f64, cells: &Cells) -> PValue {
        if self.outliers.is_none() {
            return PValue::over_labellings(lr, cells.occupied());
        }
        let samples = f64::from(bits::count(cells.called()));
        let freedom = (samples - self.terms as f64).max(1.0);
        PValue::over_linear_labellings(libm::exp(-lr / samples), freedom, cells.occupied())
    }

    fn judgement(&self, cells: &Cells, labels: Labels, test: Test) -> Option<Judgement<Evidence>> {
        let lr = test.lr?;
        let discounted = self.outliers.as_ref().and_then(|outliers| outliers.discounted(cells, labels));
        let discounted = discounted.filter(|&discounted| discounted < lr);
        Some(Judgement {
            score: stats::rounded(test.statistic),
            labels,
            p: Some(self.p(discounted.unwrap_or(lr), cells)),
            evidence: Evidence {
                statistic: test.statistic,
                estimate: test.estimate,
                lr,
                outliers: discounted.is_some(),
                ncp: None,
            },
        })
    }
}
