//! Removes a run's files from a directory, and leaves any others alone.

use std::{fs, io, path::Path};

use super::figures;
use crate::{
    file::{remove, remove_from},
    manifest::Manifest,
    names::{JOURNAL, MANIFEST, PART_LOGS, RESULTS},
};

fn is_part_log(name: &str) -> bool {
    name.strip_suffix(".log").is_some_and(|part| part.parse::<u32>().is_ok())
}

/// Removes a run's files, and last of all the one that names the analysis.
pub fn clear(path: &Path) -> io::Result<()> {
    figures::remove(path)?;
    for name in RESULTS {
        remove(&path.join(name))?;
    }
    remove_from(&path.join(JOURNAL), |name| name.ends_with(".journal"))?;
    let Ok(Manifest { chromosomes, .. }) = Manifest::read(path) else { return remove(&path.join(MANIFEST)) };
    remove_from(&path.join(PART_LOGS), is_part_log)?;
    // The names come from a file, so they must not lead out of the directory.
    for name in chromosomes.iter().filter(|name| name.starts_with("chr") && !name.contains('/')) {
        let folder = path.join(name);
        clear(&folder)?;
        fs::remove_dir(folder).ok();
    }
    remove(&path.join(MANIFEST))
}
