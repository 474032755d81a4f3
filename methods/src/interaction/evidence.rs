//! What is reported of a pair in the interaction list, and its columns in `interactions.tsv`.

use shared::column::{Column, Shown};
use stats::{
    regression::{Estimate, Test},
    tails::PValue,
};

#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    pub lr: f64,
    /// The degrees of freedom.
    pub freedom: u32,
    /// The test of the product of the allele counts, beside both counts and the covariates.
    pub product: Option<Test>,
}

impl Evidence {
    fn estimate(&self) -> Option<Estimate> {
        self.product?.estimate
    }

    /// Wald's p-value, where the product has a finite effect.
    fn p_product(&self) -> Option<PValue> {
        self.estimate().and(self.product.as_ref().map(Test::p_value))
    }
}

/// The family's columns in `interactions.tsv`.
pub fn columns() -> Vec<Column<'static, Evidence>> {
    vec![
        Column::new("lr", Shown::InSummary, |pair: &Evidence| pair.lr),
        Column::new("df", Shown::InSummary, |pair: &Evidence| pair.freedom),
        Column::new("beta", Shown::InReport, |pair: &Evidence| pair.estimate().map(|estimate| estimate.effect)),
        Column::new("se", Shown::InReport, |pair: &Evidence| pair.estimate().map(|estimate| estimate.se)),
        Column::new("p_product", Shown::InReport, Evidence::p_product),
    ]
}
