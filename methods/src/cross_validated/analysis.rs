//! Labels a model on a view's training samples, and scores it there or on the samples that the view holds out.

use shared::{
    cells::{Cells, Labels},
    model::Model,
    pareto::Point,
};
use stats::{bits, isa::Isa, outcome::Outcome, regression::NullModel, rounded, tails::PValue};

use super::{
    definition::Definition,
    evidence::{Evidence, Objectives, Winner},
    score::{Score, ScoreValue},
};
use crate::{
    judgement::Judgement,
    null_fit::{NullFits, Phenotypes},
    rule::Rule,
    score_kind::ScoreKind,
    score_test::ScoreTest,
    screening::Screening,
};

#[derive(Debug)]
pub struct CrossValidated {
    isa: Isa,
    definition: Definition,
    /// One for each view. The whole sample's is the last.
    rules: Vec<Rule>,
    score: Score,
}

impl CrossValidated {
    /// `folds` has each sample's fold, or is empty if only the whole sample is scored.
    pub(crate) fn new(isa: Isa, definition: Definition, phenotypes: Phenotypes, fits: &NullFits, folds: &[u8]) -> Self {
        let outcome = phenotypes.outcome;
        let fitted = definition.rule.fitted_residuals(isa, phenotypes, fits);
        let rule_of = |view| {
            let trains = |sample| folds.get(sample).is_none_or(|&fold| usize::from(fold) != view);
            Rule::new(isa, definition.rule, outcome, fitted.as_deref(), bits::set_of(outcome.samples(), trains))
        };
        let rules = (0..=shared::folds::count(folds)).map(rule_of).collect();
        Self { isa, definition, rules, score: Score::new(definition.score, outcome, fitted.as_deref()) }
    }

    pub fn score_kind(&self) -> ScoreKind {
        self.definition.score
    }

    pub fn rule(&self, view: usize) -> &Rule {
        &self.rules[view]
    }

    pub(crate) fn screening(&self, outcome: &Outcome) -> Screening {
        let score_tests = |null_of: &dyn Fn(&[u64]) -> NullModel| {
            let test_of = |rule: &Rule| ScoreTest::new(self.isa, null_of(rule.training()), &[], 0);
            Screening::Checked(self.rules.iter().map(test_of).collect())
        };
        match (&self.score, outcome) {
            (Score::Table(status), _) => {
                let sign = |sample| if bits::contains(&status.cases, sample) { 1.0 } else { -1.0 };
                Screening::Table { score: self.definition.score, values: (0..outcome.samples()).map(sign).collect() }
            }
            (Score::WeightedAccuracy { residuals, .. }, _) => {
                Screening::Table { score: self.definition.score, values: residuals.clone() }
            }
            (Score::LogRank(_), Outcome::Survival(lifetimes)) => {
                score_tests(&|training| NullModel::of_log_rank(lifetimes, training))
            }
            (Score::T { .. }, Outcome::Quantitative(values)) => {
                score_tests(&|training| NullModel::of_mean(values, |sample| bits::contains(training, sample)))
            }
            (Score::LogRank(_) | Score::T { .. }, _) => unreachable!("a job's score suits its trait"),
        }
    }

    /// Scores a view's training samples, with the labels that its rule gives.
    pub fn train(&self, cells: &Cells, view: usize, labels: Labels) -> ScoreValue {
        let training = bits::intersection(cells.called(), self.rules[view].training());
        self.score.of(self.isa, &training, &cells.high_risk(labels))
    }

    /// Scores the samples that a view holds out, with the labels from its training samples.
    fn test(&self, cells: &Cells, view: usize, labels: Labels) -> ScoreValue {
        let training = self.rules[view].training();
        let held_out: Vec<u64> = cells.called().iter().zip(training).map(|(called, trains)| called & !trains).collect();
        self.score.of(self.isa, &held_out, &cells.high_risk(labels))
    }

    /// The objectives as they are compared, or `None` for a model that has no score.
    pub fn point(&self, value: ScoreValue) -> Option<Point> {
        Some(match (value, self.definition.score) {
            (ScoreValue::Table(table), ScoreKind::CcrAndLr) => Point(table.ccr()?, rounded(table.lr()?)),
            (ScoreValue::Table(table), ScoreKind::Ccr) => Point(table.ccr()?, 0.0),
            (ScoreValue::Table(table), ScoreKind::Lr) => Point(rounded(table.lr()?), 0.0),
            (ScoreValue::Table(table), _) => Point(rounded(table.ccr()?), 0.0),
            (ScoreValue::Number(score), _) => Point(rounded(score?), 0.0),
        })
    }

    /// The objective that orders the top list.
    pub fn ranking(&self, point: Point) -> f64 {
        if self.definition.score == ScoreKind::CcrAndLr { point.1 } else { point.0 }
    }

    /// The scores of a model that has won a fold.
    pub fn winner(&self, fold: usize, model: Model, cells: &Cells) -> Winner {
        let labels = self.rules[fold].label(cells);
        let train = Objectives::of(self.train(cells, fold, labels));
        let test = Objectives::of(self.test(cells, fold, labels));
        Winner { fold, model, train, test }
    }

    /// Judges a model on the whole sample. `wins` are the folds that it won, and no model won more than `most_wins`.
    pub fn judge(&self, cells: &Cells, wins: &[&Winner], most_wins: usize) -> Judgement<Evidence> {
        let whole_sample = self.rules.len() - 1;
        let labels = self.rules[whole_sample].label(cells);
        let value = self.train(cells, whole_sample, labels);
        let table = match value {
            ScoreValue::Table(table) if self.definition.is_case_control() => Some(table),
            _ => None,
        };
        let median_held_out = |objective: fn(&Objectives) -> Option<f64>| {
            stats::median(wins.iter().filter_map(|win| objective(&win.test)).collect())
        };
        let evidence = Evidence {
            cvc: wins.len() as u32,
            optimal: !wins.is_empty() && wins.len() == most_wins,
            whole: Objectives::of(value),
            test: Objectives { score: median_held_out(|test| test.score), lr: median_held_out(|test| test.lr) },
            table,
        };
        Judgement {
            score: self.point(value).map_or(f64::NEG_INFINITY, |point| self.ranking(point)),
            labels,
            p: table.and_then(|table| table.lr()).map(|lr| PValue::over_labellings(lr, cells.occupied())),
            evidence,
        }
    }
}
