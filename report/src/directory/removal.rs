//! Removes a run's files from a directory, and leaves any others alone.

use std::{fs, io, path::Path};

use super::figures;
use crate::{
    file::{remove, remove_from},
    manifest::Manifest,
    names::{GENE_PAIRS, JOURNAL, MANIFEST, PART_LOGS, RESULTS},
};

fn is_part_log(name: &str) -> bool {
    name.strip_suffix(".log").is_some_and(|part| part.parse::<u32>().is_ok())
}

/// Whether a folder's `gene_pairs.tsv` is a run's. Users of release 0.2.0 may have made their own under that name.
pub fn has_own_gene_pairs(folder: &Path) -> bool {
    Manifest::read(folder).is_ok_and(|manifest| manifest.genes.is_some())
}

pub fn remove_gene_pairs(folder: &Path) -> io::Result<()> {
    if has_own_gene_pairs(folder) { remove(&folder.join(GENE_PAIRS)) } else { Ok(()) }
}

/// Removes a run's files, and last of all the one that names the analysis.
pub fn clear(path: &Path) -> io::Result<()> {
    figures::remove(path)?;
    for name in RESULTS {
        remove(&path.join(name))?;
    }
    remove_gene_pairs(path)?;
    remove_from(&path.join(JOURNAL), |name| name.ends_with(".journal"))?;
    let Ok(manifest) = Manifest::read(path) else { return remove(&path.join(MANIFEST)) };
    remove_from(&path.join(PART_LOGS), is_part_log)?;
    for name in manifest.chromosome_folders() {
        let folder = path.join(name);
        clear(&folder)?;
        fs::remove_dir(folder).ok();
    }
    remove(&path.join(MANIFEST))
}
