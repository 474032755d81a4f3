//! Lee and Lee's claims about the type I error.

use super::{
    claim::{Claim, Verdict},
    markdown,
};
use crate::data::TypeOne;

pub fn claims(rows: &[TypeOne]) -> Vec<Claim> {
    vec![chosen_by_chance(rows, 2, "pair of 8 variants", 28.0), chosen_by_chance(rows, 3, "triple of 6 variants", 20.0)]
}

/// The claim that under the null a given model is the best no more often than its share of all the models.
fn chosen_by_chance(rows: &[TypeOne], order: usize, description: &str, models: f64) -> Claim {
    let rows: Vec<&TypeOne> = rows.iter().filter(|row| row.order == order).collect();
    let mean_rate = rows.iter().map(|row| row.selected).sum::<f64>() / rows.len() as f64;
    let scans: usize = rows.iter().map(|row| row.replicates).sum();
    // The two methods scan the same cohorts, so only half of the scans are independent.
    let standard_error = (2.0 / models / scans as f64).sqrt();
    Claim {
        statement: format!("Under the null, a given {description} is chosen at most 1 time in {models}"),
        figures: format!("1 in {:.1}", mean_rate.recip()),
        verdict: Verdict::agrees_if(mean_rate <= 1.0 / models + 2.0 * standard_error),
    }
}

/// The table has a line for each order and allele frequency, with ranges over the methods and the shares of censoring.
pub fn table(rows: &[TypeOne]) -> String {
    let header = "Order | Allele frequency | A given model is chosen | `p_noncentral` <= 0.05 | `p` <= 0.05";
    markdown::table(header, 0, rows.chunk_by(|a, b| a.maf == b.maf).map(line))
}

fn line(rows: &[TypeOne]) -> String {
    let TypeOne { order, maf, .. } = rows[0];
    let selected = range(rows, |row| row.selected);
    let p_noncentral = range(rows, |row| row.p_noncentral);
    let p = range(rows, |row| row.p);
    format!("{order} | {maf} | {selected} | {p_noncentral} | {p}")
}

fn range(rows: &[TypeOne], rate_of: fn(&TypeOne) -> f64) -> String {
    let lowest = rows.iter().map(rate_of).reduce(f64::min).unwrap_or(f64::NAN);
    let highest = rows.iter().map(rate_of).reduce(f64::max).unwrap_or(f64::NAN);
    format!("{lowest:.3} to {highest:.3}")
}
