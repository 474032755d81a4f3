//! The tables that say which samples were analysed, and what was left out.

use std::io::{self, Write};

use shared::{
    column::{Column, Shown},
    study::{Exclusion, Study},
};

use crate::{
    table,
    text::{NA, cell},
};

/// The IDs of a table that has a row for each sample, by its index.
pub fn id_columns(study: &Study) -> Vec<Column<'_, usize>> {
    vec![
        Column::new("FID", Shown::InFile, |&sample: &usize| study.samples[sample].family.to_string()),
        Column::new("IID", Shown::InFile, |&sample: &usize| study.samples[sample].individual.to_string()),
    ]
}

pub fn write_samples(study: &Study, to: &mut dyn Write) -> io::Result<()> {
    let positions = study.job_positions();
    let mut columns = id_columns(study);
    if !study.folds.is_empty() {
        columns
            .push(Column::new("fold", Shown::InFile, |&sample: &usize| u32::from(study.folds[positions[sample]]) + 1));
    }
    let samples: Vec<usize> = (0..study.samples.len()).collect();
    table::write(&columns, &samples, to)
}

pub fn write_exclusions(study: &Study, to: &mut dyn Write) -> io::Result<()> {
    let mut writer = table::writer(to);
    writer.write_record(["type", "FID", "ID", "reason", "value"])?;
    for Exclusion { what, reason, detail } in study.excluded_samples.iter() {
        writer.write_record(
            ["sample", &what.family, &what.individual, reason, detail.as_deref().unwrap_or(NA)].map(cell),
        )?;
    }
    for Exclusion { what, reason, detail } in &study.excluded_variants {
        writer.write_record(["variant", NA, &what.id, reason, detail.as_deref().unwrap_or(NA)].map(cell))?;
    }
    writer.flush()
}
