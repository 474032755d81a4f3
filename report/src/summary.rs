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
    notes.extend(findings.flags(model).map(|flag| verdict::wording(flag).brief.to_owned()));
    if let Some(leading) = findings.leading.iter().find(|leading| leading.reported.rank == model.rank)
        && leading.clump_size > 1
    {
        notes.push(format!("stands for {}", counted(leading.clump_size, "linked model")));
    }
    notes.join("; ")
}

/// What a scan found, in the few lines that the program prints: its leading models, and whether any is significant.
pub fn summary(findings: &Findings) -> String {
    let mut text = format!("{}: scanned {}.\n", findings.job.method.name, verdict::scanned(findings));
    if !findings.leading.is_empty() {
        let mut columns = findings::model_columns(findings);
        columns.push(Column::new("notes", Shown::InSummary, |model| notes(findings, model)));
        let models = findings.leading.iter().map(|leading| &leading.reported);
        text += &format!("\n{}\n", table::summary(&columns, models, DIGITS));
    }
    for sentence in verdict::sentences(findings) {
        text += &format!("{sentence}\n");
    }
    text
}
