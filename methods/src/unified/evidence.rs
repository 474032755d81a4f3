//! What a unified method reports of a model, and its columns in the tables.

use shared::column::{Column, Shown};
use stats::{regression::Estimate, tails::PValue};

#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    /// Wald's statistic of the high-risk group, or its likelihood ratio where it has no finite effect.
    pub statistic: f64,
    /// It is `None` where the high-risk group has no finite effect.
    pub estimate: Option<Estimate>,
    pub lr: f64,
    /// Whether the p-value rests on less than `lr`, because of the trait's extreme values.
    pub outliers: bool,
    /// The non-centrality, where it was estimated.
    pub ncp: Option<f64>,
}

impl Evidence {
    /// Lee and Lee's p-value.
    pub fn p_noncentral(&self) -> Option<PValue> {
        Some(PValue::noncentral(self.statistic, self.ncp?))
    }
}

/// The family's columns in `models.tsv`.
pub fn columns() -> Vec<Column<'static, Evidence>> {
    vec![
        Column::new("statistic", Shown::InSummary, |model: &Evidence| model.statistic),
        Column::new("effect", Shown::InSummary, |model: &Evidence| model.estimate.map(|estimate| estimate.effect)),
        Column::new("se", Shown::InReport, |model: &Evidence| model.estimate.map(|estimate| estimate.se)),
        Column::new("ncp", Shown::InFile, |model: &Evidence| model.ncp),
        Column::new("p_noncentral", Shown::InFile, Evidence::p_noncentral),
        Column::new("lr", Shown::InReport, |model: &Evidence| model.lr),
    ]
}
