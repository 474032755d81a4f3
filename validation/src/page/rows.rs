//! Selects rows from the table of a power study, and reads rates from them.

use super::rates::Rates;
use crate::data::Detection;

/// Reads one of a row's counts.
pub type Measure = fn(&Detection) -> u32;
pub const DETECTED: Measure = |row| row.detected;
pub const FIRST: Measure = |row| row.first;
pub const CVC_5: Measure = |row| row.cvc5;
pub const OPTIMAL: Measure = |row| row.optimal;

/// Some rows of a study. Every method's rows list the settings in the same order.
pub struct Rows<'a>(Vec<&'a Detection>);

impl<'a> Rows<'a> {
    pub fn new(table: &'a [Detection]) -> Self {
        Self(table.iter().collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a Detection> {
        self.0.iter().copied()
    }

    pub fn filter(&self, keep: impl Fn(&Detection) -> bool) -> Self {
        Self(self.iter().filter(|row| keep(row)).collect())
    }

    /// Sorts by allele frequency, and then by heritability.
    pub fn sorted_by_model(&self) -> Self {
        let mut rows = self.0.clone();
        rows.sort_by(|a, b| a.maf.total_cmp(&b.maf).then(a.heritability.total_cmp(&b.heritability)));
        Self(rows)
    }

    pub fn rates(&self, method: &str, measure: Measure) -> Rates {
        let rows = self.iter().filter(|row| row.method == method);
        Rates(rows.map(|row| f64::from(measure(row)) / f64::from(row.replicates)).collect())
    }

    pub fn detected(&self, method: &str) -> Rates {
        self.rates(method, DETECTED)
    }

    /// Names each method with its mean rate, as in "`momdr` 0.164, `mdr` 0.120".
    pub fn list_rates(&self, methods: &[&str], measure: Measure) -> String {
        let entries: Vec<_> =
            methods.iter().map(|method| format!("`{method}` {}", self.rates(method, measure))).collect();
        entries.join(", ")
    }
}
