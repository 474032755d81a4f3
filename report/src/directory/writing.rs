//! Writes the files of one analysis into its folder.

use std::{
    fs,
    io::{self, Write},
    path::Path,
    time::Instant,
};

use findings::Findings;
use shared::study::Study;

use super::removal::remove_from;
use crate::{
    error::Error,
    file::write,
    manifest::{Manifest, Timings},
    names::{EXCLUDED, FIGURES, FOLDS, INTERACTIONS, MANIFEST, PAGE, SAMPLES},
    page::{self, FigureFile},
    study_tables, table,
};

pub fn manifest_text(manifest: &Manifest, to: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *to, manifest)?;
    writeln!(to)
}

pub fn write_study(folder: &Path, study: &Study) -> Result<(), Error> {
    write(folder, SAMPLES, |to| study_tables::write_samples(study, to))?;
    write(folder, EXCLUDED, |to| study_tables::write_exclusions(study, to))
}

fn save_figures(folder: &Path, figures: &[FigureFile]) -> io::Result<()> {
    remove_from(folder, page::is_figure)?;
    fs::create_dir_all(folder)?;
    for figure in figures {
        fs::write(folder.join(&figure.name), &figure.svg)?;
    }
    Ok(())
}

pub fn write_page(folder: &Path, manifest: &Manifest, findings: &Findings) -> Result<(), Error> {
    let page = page::Page::new(findings, manifest);
    let figures = folder.join(FIGURES);
    save_figures(&figures, &page.figures).map_err(|source| Error::Write { path: figures.clone(), source })?;
    write(folder, PAGE, |to| to.write_all(page.html.as_bytes()))
}

pub fn write_results(folder: &Path, manifest: &Manifest, findings: &Findings, timings: Timings) -> Result<(), Error> {
    let started = Instant::now();
    write_page(folder, manifest, findings)?;
    let timings = Timings { report: started.elapsed().as_secs_f64(), ..timings };
    write(folder, MANIFEST, |to| manifest_text(&manifest.completed(findings, timings), to))?;
    if let Some(columns) = findings::fold_columns(findings) {
        write(folder, FOLDS, |to| table::write(&columns, &findings.winners, to))?;
    }
    if let Some(list) = &findings.interactions {
        write_table(folder, INTERACTIONS, list)?;
    }
    write_table(folder, manifest.main_table(), findings)
}

fn write_table(folder: &Path, name: &str, findings: &Findings) -> Result<(), Error> {
    write(folder, name, |to| table::write(&findings::model_columns(findings), &findings.models, to))
}
