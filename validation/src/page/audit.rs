//! The table of false claims of interaction, and of planted pairs that were called.

use super::markdown;
use crate::data::Audited;

pub fn table(rows: &[Audited]) -> String {
    let header = "What else the cohort has | Cohorts | False claim by the plain test | False claim after the audit | \
        Planted pair called";
    let settings = rows.chunk_by(|first, second| first.setting == second.setting);
    let lines = settings.map(|rows| line(&rows[0].setting, rows));
    markdown::table(header, 1, lines.chain([line("**All**", rows)]))
}

fn line(name: &str, rows: &[Audited]) -> String {
    let total = |count: fn(&Audited) -> u32| rows.iter().map(count).sum::<u32>();
    let cohorts = total(|row| row.replicates);
    let share = |count| format!("{:.0}%", 100.0 * f64::from(total(count)) / f64::from(cohorts));
    let shares = [share(|row| row.false_before), share(|row| row.false_after), share(|row| row.called)];
    format!("{name} | {cohorts} | {}", shares.join(" | "))
}
