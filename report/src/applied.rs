//! The tables and the summary of `mdrscan apply`.

use std::{
    io::{self, Write},
    path::Path,
};

use findings::{AppliedModel, LEVEL, Replication, Unmatched};
use shared::{
    column::{Column, Shown},
    study::IN_FIRST_COHORT,
};

use crate::{
    error::Error,
    file::write,
    names::{EXCLUDED, MODELS},
    study_tables, table,
    text::{self, counted},
};

const RECORD: &str = "apply.json";
const RISK: &str = "risk.tsv";
const UNMATCHED: &str = "unmatched.tsv";
pub const FILES: [&str; 5] = [MODELS, RISK, UNMATCHED, EXCLUDED, RECORD];
/// The summary shows this many of the first models, and at most as many more that replicate.
const SHOWN: usize = 5;
const SUMMARY_DIGITS: usize = 3;

/// Each sample's risk group under each model.
fn write_risk(replication: &Replication, to: &mut dyn Write) -> io::Result<()> {
    let study = &replication.study;
    let positions = &study.job_positions();
    let mut columns = study_tables::id_columns(study);
    for row in &replication.applied {
        let name = format!("model{}", row.model.stored.rank);
        columns.push(Column::new(name, Shown::InFile, move |&sample: &usize| row.is_high_risk(positions[sample])));
    }
    let samples: Vec<usize> = (0..study.samples.len()).collect();
    table::write(&columns, &samples, to)
}

fn write_unmatched(unmatched: &[Unmatched], to: &mut dyn Write) -> io::Result<()> {
    let columns = [
        Column::new("snp", Shown::InFile, |row: &Unmatched| row.variant.id.to_string()),
        Column::new("chr", Shown::InFile, |row: &Unmatched| row.variant.chromosome.to_string()),
        Column::new("pos", Shown::InFile, |row: &Unmatched| row.variant.position),
        Column::new("models", Shown::InFile, |row: &Unmatched| row.models),
        Column::new("reason", Shown::InFile, |row: &Unmatched| row.reason.clone()),
    ];
    table::write(&columns, unmatched, to)
}

/// Writes every file, `models.tsv` last. `record` goes into `apply.json`.
pub fn write_all(replication: &Replication, directory: &Path, record: &serde_json::Value) -> Result<(), Error> {
    write(directory, RECORD, |to| writeln!(to, "{record:#}"))?;
    write(directory, UNMATCHED, |to| write_unmatched(&replication.unmatched, to))?;
    write(directory, EXCLUDED, |to| study_tables::write_exclusions(&replication.study, to))?;
    write(directory, RISK, |to| write_risk(replication, to))?;
    write(directory, MODELS, |to| table::write(&replication.columns(), &replication.applied, to))
}

fn verdict(replication: &Replication) -> String {
    let level = format!("with p_bonferroni <= {LEVEL}");
    match replication.applied.iter().filter(|row| replication.replicates(row)).count() {
        0 => format!("No model replicates: none has a higher risk in its high-risk group {level}."),
        1 => format!("1 model replicates: its high-risk group is again at higher risk, {level}."),
        models => {
            format!("{} replicate: their high-risk groups are again at higher risk, {level}.", counted(models, "model"))
        }
    }
}

fn on_interactions(replication: &Replication) -> String {
    match replication.applied.iter().filter(|row| replication.interaction_replicates(row)).count() {
        0 => "No interaction replicates: the variants' own effects could explain any difference in risk.".into(),
        1 => "1 interaction replicates, beyond the variants' own effects.".into(),
        models => format!("{} replicate, beyond the variants' own effects.", counted(models, "interaction")),
    }
}

/// What a replication found, in the few lines that the program prints.
pub fn summary(replication: &Replication) -> String {
    let Replication { study, applied, unmatched, models } = replication;
    let mut summary = format!(
        "Applied {} of {} to {}.\n",
        text::count(applied.len() as u64),
        counted(*models, "model"),
        counted(study.samples.len(), "sample")
    );
    if applied.is_empty() {
        summary += "Nothing was tested.\n";
    } else {
        let (first, rest) = applied.split_at(SHOWN.min(applied.len()));
        let is_notable = |row: &&AppliedModel| replication.replicates(row) || replication.interaction_replicates(row);
        let shown = first.iter().chain(rest.iter().filter(is_notable).take(SHOWN));
        let table = table::summary(&replication.columns(), shown, SUMMARY_DIGITS);
        summary += &format!("\n{table}\n{}\n", verdict(replication));
        if applied[0].model.places.len() > 1 {
            summary += &format!("{}\n", on_interactions(replication));
        }
    }
    let shared = study.excluded_samples.iter().filter(|exclusion| exclusion.reason == IN_FIRST_COHORT).count();
    if shared > 0 {
        summary += &format!("Left out {} that the run had too; {EXCLUDED} names them.\n", counted(shared, "sample"));
    }
    if !unmatched.is_empty() {
        summary += &format!("{} could not be matched; {UNMATCHED} says why.\n", counted(unmatched.len(), "variant"));
    }
    summary
}
