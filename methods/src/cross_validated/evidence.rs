//! What a cross-validated method reports of a model, and its columns in the tables.

use shared::{
    column::{Column, Shown},
    model::Model,
};
use stats::{confusion::Confusion, tails::PValue};

use super::{definition::Definition, score::ScoreValue};

/// A model's scores on some samples.
#[derive(Clone, Copy, Debug)]
pub struct Objectives {
    /// The balanced accuracy where the method scores a 2 x 2 table, and otherwise its only score.
    pub score: Option<f64>,
    /// The likelihood ratio of such a table.
    pub lr: Option<f64>,
}

impl Objectives {
    pub(super) fn of(value: ScoreValue) -> Self {
        match value {
            ScoreValue::Table(table) => Self { score: table.ccr(), lr: table.lr() },
            ScoreValue::Number(score) => Self { score, lr: None },
        }
    }
}

/// A model that no other beat in a fold.
#[derive(Clone, Debug)]
pub struct Winner {
    pub fold: usize,
    pub model: Model,
    pub train: Objectives,
    pub test: Objectives,
}

#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    /// The cross-validation consistency, which is the number of folds won.
    pub cvc: u32,
    /// Whether no model won more.
    pub optimal: bool,
    pub whole: Objectives,
    /// The medians of the held-out scores, over the folds won.
    pub test: Objectives,
    /// For the case-control methods.
    pub table: Option<Confusion>,
}

impl Evidence {
    pub fn odds_ratio(&self) -> Option<f64> {
        self.table?.odds_ratio()
    }

    /// Pearson's statistic of the 2 x 2 table.
    pub fn chisq(&self) -> Option<f64> {
        self.table?.chisq()
    }

    /// Yang's p-value, which ignores that the labels came from the same data.
    pub fn p_unadjusted(&self) -> Option<PValue> {
        Some(PValue::chi_square(self.chisq()?, 1))
    }
}

/// The family's columns in `models.tsv`.
pub fn columns(definition: Definition) -> Vec<Column<'static, Evidence>> {
    let mut columns = vec![
        Column::new("cvc", Shown::InSummary, |model: &Evidence| model.cvc),
        Column::new("optimal", Shown::InFile, |model: &Evidence| model.optimal),
    ];
    if definition.is_case_control() {
        columns.extend([
            Column::new("ccr", Shown::InSummary, |model: &Evidence| model.whole.score),
            Column::new("lr", Shown::InSummary, |model: &Evidence| model.whole.lr),
            Column::new("ccr_test", Shown::InReport, |model: &Evidence| model.test.score),
            Column::new("lr_test", Shown::InFile, |model: &Evidence| model.test.lr),
            Column::new("odds_ratio", Shown::InReport, Evidence::odds_ratio),
            Column::new("chisq", Shown::InFile, Evidence::chisq),
            Column::new("p_unadjusted", Shown::InFile, Evidence::p_unadjusted),
        ]);
    } else {
        columns.extend([
            Column::new("score", Shown::InSummary, |model: &Evidence| model.whole.score),
            Column::new("score_test", Shown::InSummary, |model: &Evidence| model.test.score),
        ]);
    }
    columns
}

/// The scores in `folds.tsv`.
pub fn winner_columns(definition: Definition) -> Vec<Column<'static, Winner>> {
    let column = |name, value: fn(&Winner) -> Option<f64>| Column::new(name, Shown::InFile, value);
    if definition.is_case_control() {
        vec![
            column("ccr_train", |winner| winner.train.score),
            column("lr_train", |winner| winner.train.lr),
            column("ccr_test", |winner| winner.test.score),
            column("lr_test", |winner| winner.test.lr),
        ]
    } else {
        vec![column("score_train", |winner| winner.train.score), column("score_test", |winner| winner.test.score)]
    }
}
