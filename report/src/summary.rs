//! The few lines on standard output: what was scanned, the best models, and the verdict.

use shared::method::RuleKind;

use crate::{Report, text::counted, verdict};

const DIGITS: usize = 4;

/// Lines up cells in columns.
pub(crate) fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, &width)| format!("  {cell:width$}")).collect::<String>()
    };
    rows.iter().map(|row| line(row).trim_end().to_owned() + "\n").collect()
}

pub fn of(report: Report) -> String {
    let (findings, leading) = (report.findings, report.leading());
    let shown: &[&str] = match report.job.method.rule {
        _ if report.job.method.is_unified() => &["statistic", "effect"],
        RuleKind::CaseRatio => &["cvc", "ccr", "lr"],
        _ => &["cvc", "score", "score_test"],
    };
    let is_pair = report.job.space.order() > 1;
    let is_shown = |name: &str| {
        ["rank", "p_bonferroni", "p_fwer", "notes"].contains(&name)
            || name.starts_with("snp")
            || shown.contains(&name)
            || is_pair && name == "p_interaction"
    };
    let mut columns = report.model_columns(DIGITS);
    columns.add("notes", |row| {
        let size = leading.iter().find(|&&(index, _)| findings.models[index].model == row.model).map_or(1, |own| own.1);
        let flags = findings.flags(row).map(|flag| verdict::wording(flag).brief.to_owned());
        let others = (size > 1).then(|| format!("stands for {}", counted(size, "linked model")));
        findings
            .is_interaction(row)
            .then(|| "INTERACTION".into())
            .into_iter()
            .chain(flags)
            .chain(others)
            .collect::<Vec<_>>()
            .join("; ")
    });
    let table = columns.shown(leading.iter().map(|&(index, _)| (index, &findings.models[index])), is_shown);
    let table = if leading.is_empty() { String::new() } else { format!("\n{table}\n") };
    format!("{}: scanned {}.\n{table}{}\n", report.job.method.name, report.scanned(), report.verdict().join("\n"))
}
