//! The table that compares the Bonferroni correction with permutations.

use mdrscan::power::interval;
use report::text::count;

use super::markdown;
use crate::data::FamilyWise;

pub fn table(rows: &[FamilyWise]) -> String {
    let header = "Method | Planted | Samples | Cohorts | `p_bonferroni` <= 0.05 | `p_fwer` <= 0.05";
    markdown::table(header, 2, rows.iter().map(line))
}

fn line(row: &FamilyWise) -> String {
    let FamilyWise { method, model, samples, .. } = row;
    let cohorts = count(row.replicates.into());
    let bonferroni = percentage_with_interval(row.p_bonferroni, row.replicates);
    let permuted = percentage_with_interval(row.p_fwer, row.replicates);
    format!("`{method}` | {model} | {samples} | {cohorts} | {bonferroni} | {permuted}")
}

fn percentage_with_interval(hits: u32, total: u32) -> String {
    let percentage = 100.0 * f64::from(hits) / f64::from(total);
    let [low, high] = interval(hits, total);
    format!("{percentage:.1}% ({:.1} to {:.1})", 100.0 * low, 100.0 * high)
}
