//! The few lines on standard output: what was scanned, the best models, and the verdict.

use shared::{
    findings::{LEVEL, Reported},
    method::RuleKind,
};

use crate::{
    Report,
    text::{self, count},
};

const ROWS: usize = 5;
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
    let Report { study, job, findings, chromosomes } = report;
    let noun = text::noun(job.space.order());
    let (scanned, variants, samples) =
        (count(findings.models_scanned), count(study.variants.len() as u64), count(job.samples() as u64));
    let among = if job.space.order() > 1 { format!(" of {variants} variants") } else { String::new() };
    let within = chromosomes.map_or(String::new(), |count| format!(", within each of {count} chromosomes,"));
    let heading = format!("{}: scanned {scanned} {noun}{among}{within} in {samples} samples.\n", job.method.name);
    if findings.models.is_empty() {
        return heading + "No model is significant: none could be tested.\n";
    }

    let is_significant = |model: &Reported| findings.p_bonferroni(model).is_some_and(|p| p.value() <= LEVEL);
    let significant = findings.models.iter().filter(|model| is_significant(model)).count();
    let shown: &[&str] = match job.method.rule {
        _ if job.method.is_unified() => &["statistic", "effect", "p", "p_bonferroni"],
        RuleKind::CaseRatio => &["cvc", "ccr", "lr", "ccr_test", "p", "p_bonferroni"],
        _ => &["cvc", "score", "score_test"],
    };
    let columns = report.model_columns(DIGITS);
    let is_shown = |name: &str| name == "rank" || name.starts_with("snp") || shown.contains(&name);
    // The first significant model is shown even where its rank is low.
    let first_significant = findings.models.iter().position(is_significant);
    let rows =
        findings.models.iter().enumerate().filter(|&(index, _)| index < ROWS || Some(index) == first_significant);
    let table = columns.shown(rows, is_shown);

    let level = text::number(LEVEL, DIGITS);
    let verdict = match significant {
        _ if !shown.contains(&"p") => {
            format!(
                "No model is shown to be significant: {} has no p-value, and names a best model even in pure noise.",
                job.method.name
            )
        }
        0 => format!("No model is significant after correcting for all {scanned} (none has p_bonferroni <= {level})."),
        _ => {
            let at_least =
                if significant >= job.top && findings.models_scanned > significant as u64 { "At least " } else { "" };
            let models = if significant == 1 { "model is" } else { "models are" };
            let caveat = if job.space.order() > 1 && !job.adjust_main {
                "\nThis shows joint association, which variants' own effects also produce."
            } else {
                ""
            };
            format!(
                "{at_least}{} {models} significant after correcting for all {scanned} (p_bonferroni <= {level}).{caveat}",
                count(significant as u64)
            )
        }
    };
    let on_outliers =
        findings.models.iter().take(ROWS).any(|model| model.evidence.regression().is_some_and(|test| test.outliers));
    let advice = if on_outliers {
        "Extreme values of the trait drive some of these models. Their p allows for that, but a scan of the trait's\nlogarithm or normal scores would rank models better.\n"
    } else {
        ""
    };
    format!("{heading}\n{table}\n{verdict}\n{advice}")
}
