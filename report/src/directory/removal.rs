//! Removes a run's files from a directory, and leaves any others alone.

use std::{fs, io, path::Path};

use crate::{
    manifest::Manifest,
    names::{FIGURES, JOURNAL, MANIFEST, PART_LOGS, RESULTS},
    page,
};

fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// Removes some of a folder's files, and then the folder if that leaves it empty.
pub fn remove_from(folder: &Path, is_ours: fn(&str) -> bool) -> io::Result<()> {
    if let Ok(entries) = fs::read_dir(folder) {
        for file in entries.flatten() {
            if file.file_name().to_str().is_some_and(is_ours) {
                remove(&file.path())?;
            }
        }
    }
    fs::remove_dir(folder).ok();
    Ok(())
}

fn is_part_log(name: &str) -> bool {
    name.strip_suffix(".log").is_some_and(|part| part.parse::<u32>().is_ok())
}

/// Removes a run's files, and last of all the one that names the analysis.
pub fn clear(path: &Path) -> io::Result<()> {
    for name in RESULTS {
        remove(&path.join(name))?;
    }
    remove_from(&path.join(JOURNAL), |name| name.ends_with(".journal"))?;
    remove_from(&path.join(PART_LOGS), is_part_log)?;
    remove_from(&path.join(FIGURES), page::is_figure)?;
    let chromosomes = Manifest::read(path).map(|manifest| manifest.chromosomes).unwrap_or_default();
    // The names come from a file, so they must not lead out of the directory.
    for name in chromosomes.iter().filter(|name| name.starts_with("chr") && !name.contains('/')) {
        let folder = path.join(name);
        clear(&folder)?;
        fs::remove_dir(folder).ok();
    }
    remove(&path.join(MANIFEST))
}
