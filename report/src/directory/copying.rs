//! Copies a finished run into another directory, as if it had been run there.

use std::{fs, fs::File, io, path::Path};

use super::{Claim, RunDirectory, figures, removal};
use crate::{
    error::Error,
    file::{self, remove},
    manifest::Manifest,
    names::{FIGURES, GENE_PAIRS, JOURNAL, LOG, MANIFEST, RESULTS},
    page::{self, FigureFile},
};

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}

/// Copies one file of a folder, unless it is absent.
pub fn copy_file(from: &Path, to: &Path, name: &str) -> Result<(), Error> {
    if !from.join(name).exists() {
        return Ok(());
    }
    file::write(to, name, |writer| io::copy(&mut File::open(from.join(name))?, writer).map(drop))
}

/// Takes away an earlier result of the same analysis, and puts in the figures.
fn make_way(from: &Path, to: &Path, manifest: &Manifest) -> io::Result<()> {
    fs::create_dir_all(to)?;
    remove(&to.join(manifest.main_table()))?;
    removal::remove_gene_pairs(to)?;
    figures::remove(to)?;
    let mut files = Vec::new();
    for name in names_in(&from.join(FIGURES)).into_iter().filter(|name| page::is_figure(name)) {
        files.push(FigureFile { svg: fs::read_to_string(from.join(FIGURES).join(&name))?, name });
    }
    figures::save(to, &files)
}

/// The main table comes last.
fn copy_results(from: &Path, to: &Path, manifest: &Manifest) -> Result<(), Error> {
    make_way(from, to, manifest).map_err(|source| Error::Write { path: to.into(), source })?;
    copy_file(from, to, MANIFEST)?;
    if manifest.genes.is_some() {
        copy_file(from, to, GENE_PAIRS)?;
    }
    RESULTS.iter().rev().try_for_each(|name| copy_file(from, to, name))
}

/// Another analysis in the way is refused, unless it is to be overwritten.
pub fn copy(from: &Path, to: &Path, overwrite: bool) -> Result<(), Error> {
    let manifest = Manifest::read(from)?;
    if from.canonicalize().ok() == to.canonicalize().ok() {
        return Ok(());
    }
    let directory = RunDirectory::claim(to, &manifest, Claim::Sole { overwrite })?;
    if let Ok(mut log) = File::open(from.join(LOG)) {
        io::copy(&mut log, &mut directory.log(None)?).map_err(|source| Error::Write { path: to.join(LOG), source })?;
    }
    // Two runs of one analysis may have been sharded differently, so their journals cannot be mixed.
    if !to.join(JOURNAL).exists() {
        for name in names_in(&from.join(JOURNAL)).iter().filter(|name| name.ends_with(".journal")) {
            copy_file(&from.join(JOURNAL), &directory.folder(JOURNAL)?, name)?;
        }
    }
    for name in manifest.chromosome_folders() {
        copy_results(&from.join(name), &to.join(name), &manifest)?;
    }
    copy_results(from, to, &manifest)
}
