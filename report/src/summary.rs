//! The few lines on standard output: what was scanned, the best models, and the verdict.

use findings::{Findings, Reported};
use shared::column::{Column, Shown};

use crate::{table, text::counted, verdict};

const DIGITS: usize = 4;

fn notes(findings: &Findings, model: &Reported) -> String {
    let mut notes = Vec::new();
    if findings.is_interaction(model) {
        notes.push("INTERACTION".to_owned());
    }
    notes.extend(findings.flags(model).map(|flag| verdict::note(findings, model, flag).to_owned()));
    if let Some(leading) = findings.leading.iter().find(|leading| leading.reported.rank == model.rank)
        && leading.clump_size > 1
    {
        notes.push(format!("stands for {}", counted(leading.clump_size, "linked model")));
    }
    notes.join("; ")
}

fn leading_table(findings: &Findings) -> String {
    if findings.leading.is_empty() {
        return String::new();
    }
    let mut columns = findings::model_columns(findings);
    columns.push(Column::new("notes", Shown::InSummary, |model| notes(findings, model)));
    let models = findings.leading.iter().map(|leading| &leading.reported);
    format!("\n{}\n", table::summary(&columns, models, DIGITS))
}

fn lines(sentences: Vec<String>) -> String {
    sentences.into_iter().map(|sentence| sentence + "\n").collect()
}

/// What a scan found, in the few lines that the program prints: the leading pairs by interaction, the method's own
/// leading models, and the verdict on each.
pub fn summary(findings: &Findings) -> String {
    let mut text = format!("{}: scanned {}.\n", findings.job.method.name, verdict::scanned(findings));
    if let Some(list) = &findings.interactions {
        text += "\nBy interaction:\n";
        text += &leading_table(list);
        text += &lines(verdict::on_interactions(list));
        text += "\nBy joint association, which the variants' own effects can explain:\n";
    }
    text += &leading_table(findings);
    text += &lines(verdict::on_own_list(findings));
    text + &lines(verdict::cautions(findings))
}
