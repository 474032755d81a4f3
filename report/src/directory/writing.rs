//! Writes the files of one analysis into its folder.

use std::{
    io::{self, Write},
    path::Path,
    time::Instant,
};

use findings::{Findings, GeneSet};
use shared::study::Study;

use super::{figures, removal};
use crate::{
    error::Error,
    file::{Draft, remove, write},
    manifest::{Manifest, Timings},
    names::{EXCLUDED, FIGURES, FOLDS, GENE_PAIRS, INTERACTIONS, MANIFEST, PAGE, SAMPLES},
    page, study_tables, table,
};

pub fn manifest_text(manifest: &Manifest, to: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *to, manifest)?;
    writeln!(to)
}

pub fn write_study(folder: &Path, study: &Study) -> Result<(), Error> {
    write(folder, SAMPLES, |to| study_tables::write_samples(study, to))?;
    write(folder, EXCLUDED, |to| study_tables::write_exclusions(study, to))
}

pub fn write_page(folder: &Path, manifest: &Manifest, findings: &Findings) -> Result<(), Error> {
    let page = page::Page::new(findings, manifest);
    let unwritable = |source| Error::Write { path: folder.join(FIGURES), source };
    figures::remove(folder).map_err(unwritable)?;
    write(folder, PAGE, |to| to.write_all(page.html.as_bytes()))?;
    figures::save(folder, &page.figures).map_err(unwritable)
}

pub fn write_results(folder: &Path, manifest: &Manifest, findings: &Findings, timings: Timings) -> Result<(), Error> {
    let started = Instant::now();
    write_page(folder, manifest, findings)?;
    let timings = Timings { report: started.elapsed().as_secs_f64(), ..timings };

    // An earlier result stays until the new tables are all on disk. Its main table then goes first and the new one
    // comes last, so that a directory that has one is never a mixture of the two.
    let mut drafts =
        vec![Draft::new(folder.join(MANIFEST), |to| manifest_text(&manifest.completed(findings, timings), to))?];
    if let Some(columns) = findings::fold_columns(findings) {
        drafts.push(Draft::new(folder.join(FOLDS), |to| table::write(&columns, &findings.winners, to))?);
    }
    if let Some(list) = &findings.interactions {
        drafts.push(draft_table(folder, INTERACTIONS, list)?);
    }
    if findings.study.genes.is_some() {
        let list = findings.interaction_list().unwrap_or(findings);
        let fill = |to: &mut dyn Write| table::write(&GeneSet::columns(list), &GeneSet::all_of(list), to);
        drafts.push(Draft::new(folder.join(GENE_PAIRS), fill)?);
    }
    drafts.push(draft_table(folder, manifest.main_table(), findings)?);
    let main_table = folder.join(manifest.main_table());
    remove(&main_table).map_err(|source| Error::Write { path: main_table.clone(), source })?;
    removal::remove_gene_pairs(folder).map_err(|source| Error::Write { path: folder.join(GENE_PAIRS), source })?;
    drafts.into_iter().try_for_each(Draft::persist)
}

fn draft_table(folder: &Path, name: &str, findings: &Findings) -> Result<Draft, Error> {
    Draft::new(folder.join(name), |to| table::write(&findings::model_columns(findings), &findings.models, to))
}
