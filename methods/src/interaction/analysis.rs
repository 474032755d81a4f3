//! Gives each pair its score in the interaction list.

use shared::cells::Cells;
use stats::{bits, isa::Isa, regression::PerfectFit, tails::PValue};

use super::{evidence::Evidence, options::InteractionOptions, tester::InteractionTester};
use crate::{
    factors::RatioTest,
    judgement::Judgement,
    null_fit::{NullFits, Phenotypes},
    rule::{Residuals, Rule, RuleKind},
    score_test::{PairScores, ScoreTest},
};

/// No test rests on a pair's labels. They serve its figures, and `apply`.
pub const RULE: RuleKind = RuleKind::Sum(Residuals::Adjusted);

/// The score of a pair that has this p-value.
pub fn score(p: PValue) -> f64 {
    stats::rounded(p.as_chi_square())
}

pub(crate) fn fit_null(isa: Isa, options: &InteractionOptions, phenotypes: Phenotypes) -> Result<NullFits, PerfectFit> {
    InteractionTester::new(isa, options, phenotypes)?;
    RULE.fit_null(isa, phenotypes)
}

#[derive(Debug)]
pub struct Interaction {
    isa: Isa,
    rule: Rule,
    tester: InteractionTester,
}

impl Interaction {
    pub(crate) fn new(isa: Isa, options: &InteractionOptions, phenotypes: Phenotypes, fits: &NullFits) -> Self {
        let outcome = phenotypes.outcome;
        let fitted = RULE.fitted_residuals(isa, phenotypes, fits);
        Self {
            isa,
            rule: Rule::new(isa, RULE, outcome, fitted.as_deref(), bits::all(outcome.samples())),
            tester: InteractionTester::new(isa, options, phenotypes).expect("the job's null fits have been made"),
        }
    }

    pub fn rule(&self) -> &Rule {
        &self.rule
    }

    pub(crate) fn score_test(&self) -> ScoreTest {
        ScoreTest::of_interactions(self.isa, self.tester.factors().regression().null_model_of_cells())
    }

    /// A pair whose cells allow no interaction has no score.
    pub fn scores(&self, pairs: &[Cells]) -> Vec<Option<f64>> {
        self.tester.test(pairs).into_iter().map(|test| Some(score(test?.p()))).collect()
    }

    /// Returns a function that gives a pair's p-value from its cells' sums, as the screen's last step does. That is
    /// exact for a disease without covariates, and otherwise close. It takes a small part of a fit's time.
    pub fn approximation(&self) -> impl Fn(Cells) -> Option<PValue> + Sync {
        let score_test = self.score_test();
        move |cells| {
            let scores = PairScores::new(&score_test, self.tester.kind(), &cells);
            match scores.adjusted_deviance() {
                Some(deviance) if scores.table.has_free_cell() => {
                    Some(PValue::chi_square(deviance * scores.table.scale(1.0), scores.table.freedom()))
                }
                _ => self.tester.test(&[cells])[0].map(RatioTest::p),
            }
        }
    }

    pub fn judge(&self, pairs: &[Cells]) -> Vec<Option<Judgement<Evidence>>> {
        let tests = self.tester.test(pairs);
        let products = self.tester.factors().products(pairs, false);
        let judge = |pair: usize| {
            let test: RatioTest = tests[pair]?;
            Some(Judgement {
                score: score(test.p()),
                labels: self.rule.label(&pairs[pair]),
                p: Some(test.p()),
                evidence: Evidence { lr: test.lr, freedom: test.freedom, product: products[pair] },
            })
        };
        (0..pairs.len()).map(judge).collect()
    }
}
