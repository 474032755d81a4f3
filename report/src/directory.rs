//! The run directory. It never mixes two analyses, and each of its files appears all at once.

mod copying;
mod figures;
mod removal;
mod writing;

use std::{
    fs::{self, File, TryLockError},
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use findings::Findings;
use shared::{stage::Stage, study::Study};

pub use self::copying::{copy, copy_file};
use self::{
    removal::clear,
    writing::{manifest_text, write_page, write_results, write_study},
};
use crate::{
    error::Error,
    file::{Draft, write},
    manifest::{Manifest, Timings},
    names::{GENE_PAIRS, JOURNAL, LOG, MANIFEST, PART_LOGS, RESULTS},
};

/// How a process takes a directory.
#[derive(Clone, Copy, Debug)]
pub enum Claim {
    /// The process has it to itself. `overwrite` discards another analysis, and a complete run of this one.
    Sole { overwrite: bool },
    /// The process shares it with the parts of a job array.
    Shared,
}

/// A directory that this process may write one analysis into.
#[derive(Debug)]
pub struct RunDirectory {
    path: PathBuf,
    /// The log, which stays locked for as long as it is open.
    lock: File,
}

/// Why the directory cannot take the analysis as it is, if it cannot.
fn occupant(path: &Path, manifest: &Manifest) -> io::Result<Option<String>> {
    // Results are looked for first, because another process writes the manifest before any of them.
    let mut present: Vec<&str> = RESULTS.into_iter().chain([JOURNAL]).filter(|name| path.join(name).exists()).collect();
    let has_other_gene_pairs = path.join(GENE_PAIRS).exists() && !removal::has_own_gene_pairs(path);
    if manifest.genes.is_some() && has_other_gene_pairs {
        present.push(GENE_PAIRS);
    }
    let what = match fs::read(path.join(MANIFEST)).map(|bytes| Manifest::parse(&bytes)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Ok((!present.is_empty()).then(|| format!("{} from something else", present.join(", "))));
        }
        Err(error) => return Err(error),
        Ok(Err(what)) => what,
        Ok(Ok(earlier)) => {
            let differences = manifest.identity.differences(&earlier.identity);
            if differences.is_empty() {
                return Ok(present.contains(&GENE_PAIRS).then(|| format!("a {GENE_PAIRS} from something else")));
            }
            present.extend(earlier.chromosomes.first().map(|_| "the same in each chromosome's folder"));
            format!("another analysis ({})", differences.join("; "))
        }
    };
    Ok(Some(if present.is_empty() { what } else { format!("{what}, with {}", present.join(", ")) }))
}

/// Refuses the folders that hold something else. The message names all that `--overwrite` would replace.
fn check_vacant(folders: &[PathBuf], manifest: &Manifest) -> Result<(), Error> {
    let mut occupied = Vec::new();
    for folder in folders {
        let what = occupant(folder, manifest).map_err(|source| Error::Unusable { path: folder.clone(), source })?;
        occupied.extend(what.map(|what| (folder, what)));
    }
    let [(directory, first), others @ ..] = &occupied[..] else { return Ok(()) };
    let mut what = first.clone();
    for (folder, other) in others.iter().filter(|(_, other)| other != first) {
        what += &format!(", and {} holds {other}", folder.display());
    }
    Err(Error::Occupied { directory: (*directory).clone(), what })
}

/// Refuses an analysis whose results would replace one of its inputs.
fn check_inputs(folders: &[PathBuf], manifest: &Manifest) -> Result<(), Error> {
    let mut outputs = Vec::new();
    for folder in folders {
        let names = RESULTS.iter().chain(&[MANIFEST, LOG, GENE_PAIRS]);
        outputs.extend(names.filter_map(|name| folder.join(name).canonicalize().ok()));
    }
    for input in manifest.identity.inputs.values().chain(&manifest.genes).map(|input| Path::new(&input.path)) {
        if input.canonicalize().is_ok_and(|path| outputs.contains(&path)) {
            return Err(Error::InputInTheWay(input.into()));
        }
    }
    Ok(())
}

fn open_log(path: &Path) -> io::Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    File::options().read(true).append(true).create(true).open(path)
}

impl RunDirectory {
    /// Takes the directory, and names the analysis in it. A complete run of the same analysis stays whole until this
    /// one replaces it, unless it is to be overwritten.
    pub fn claim(path: &Path, manifest: &Manifest, claim: Claim) -> Result<Self, Error> {
        let unusable = |source| Error::Unusable { path: path.into(), source };
        let mut folders = vec![path.to_owned()];
        folders.extend(manifest.chromosomes.iter().map(|name| path.join(name)));
        check_inputs(&folders, manifest)?;
        let overwrite = matches!(claim, Claim::Sole { overwrite: true });
        // The folders are checked first so that a refusal touches nothing, and again under the lock.
        if !overwrite {
            check_vacant(&folders, manifest)?;
        }
        let lock = open_log(&path.join(LOG)).map_err(unusable)?;
        let locking = match claim {
            Claim::Shared => lock.try_lock_shared(),
            Claim::Sole { .. } => lock.try_lock(),
        };
        // Some cluster file systems have no locks. A run there goes without, which the journal allows for.
        if let Err(TryLockError::WouldBlock) = locking {
            return Err(Error::InUse(path.into()));
        }
        if overwrite {
            let is_complete = path.join(manifest.main_table()).exists();
            for folder in &folders {
                if is_complete || occupant(folder, manifest).map_err(unusable)?.is_some() {
                    clear(folder).map_err(unusable)?;
                }
            }
        } else {
            check_vacant(&folders, manifest)?;
        }
        let directory = Self { path: path.into(), lock };
        directory.name_analysis(manifest)?;
        // Of processes that start together, one has named its analysis, and the others must agree with it.
        check_vacant(&folders[..1], manifest)?;
        Ok(directory)
    }

    /// Refuses to go on if the directory has been removed since it was claimed, as another job may have it now.
    pub fn check_still_ours(&self, manifest: &Manifest) -> Result<(), Error> {
        let identity = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
        let has_our_lock = self
            .path
            .join(LOG)
            .metadata()
            .is_ok_and(|log| self.lock.metadata().is_ok_and(|locked| identity(locked) == identity(log)));
        // Where only the log has gone, or the other job is the same, the results are the ones that belong there.
        let is_same = |named: Manifest| {
            named.identity.digest() == manifest.identity.digest() && named.permutations <= manifest.permutations
        };
        let is_ours = has_our_lock || Manifest::read(&self.path).is_ok_and(is_same);
        if is_ours { Ok(()) } else { Err(Error::Lost(self.path.clone())) }
    }

    /// Writes the manifest, unless there is one.
    fn name_analysis(&self, manifest: &Manifest) -> Result<(), Error> {
        let path = self.path.join(MANIFEST);
        if path.exists() {
            return Ok(());
        }
        Draft::new(path, |to| manifest_text(manifest, to))?.persist_unless_present()
    }

    /// Discards the run so far.
    pub fn restart(&self, manifest: &Manifest) -> Result<(), Error> {
        clear(&self.path).map_err(|source| Error::Unusable { path: self.path.clone(), source })?;
        self.name_analysis(manifest)
    }

    /// Each part of a job array has a log of its own, since appending from several hosts is not safe on NFS.
    pub fn log(&self, part: Option<u32>) -> Result<File, Error> {
        let Some(part) = part else {
            return self.lock.try_clone().map_err(|source| Error::Write { path: self.path.join(LOG), source });
        };
        let path = self.path.join(PART_LOGS).join(format!("{part}.log"));
        open_log(&path).map_err(|source| Error::Write { path, source })
    }

    /// A folder in the directory, which this makes if there is none.
    fn folder(&self, name: &str) -> Result<PathBuf, Error> {
        let path = self.path.join(name);
        fs::create_dir_all(&path).map_err(|source| Error::Write { path: path.clone(), source })?;
        Ok(path)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes what is known before the scan.
    pub fn describe(&self, study: &Study) -> Result<(), Error> {
        write_study(&self.path, study)
    }

    /// Writes the results, and those of each chromosome that was analysed by itself. The main table comes last.
    pub fn complete(&self, manifest: &Manifest, findings: &Findings, timings: Timings) -> Result<(), Error> {
        self.check_still_ours(manifest)?;
        let stage = Stage::counting("writing the results", 1 + manifest.chromosomes.len());
        for (name, chromosome) in manifest.chromosomes.iter().zip(&findings.chromosomes) {
            let folder = self.folder(name)?;
            let manifest = manifest.of_chromosome(&chromosome.study);
            write(&folder, MANIFEST, |to| manifest_text(&manifest.completed(chromosome, timings), to))?;
            write_study(&folder, &chromosome.study)?;
            write_results(&folder, &manifest, chromosome, timings)?;
            stage.advance(1);
        }
        write_results(&self.path, manifest, findings, timings)
    }

    /// Writes only the reports and their figures.
    pub fn illustrate(&self, manifest: &Manifest, findings: &Findings) -> Result<(), Error> {
        self.check_still_ours(manifest)?;
        let stage = Stage::counting("writing the results", 1 + manifest.chromosomes.len());
        for (name, chromosome) in manifest.chromosomes.iter().zip(&findings.chromosomes) {
            write_page(&self.folder(name)?, &manifest.of_chromosome(&chromosome.study), chromosome)?;
            stage.advance(1);
        }
        write_page(&self.path, manifest, findings)
    }
}

/// The folder for a chromosome, given its label less any `chr`.
pub fn chromosome_folder(label: &str) -> String {
    format!("chr{}", as_file_name(label))
}

/// Only letters, digits and a few marks stay as they are.
pub(crate) fn as_file_name(label: &str) -> String {
    let spelt = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"._-".contains(&byte) {
            char::from(byte).into()
        } else {
            format!("%{byte:02X}")
        }
    };
    label.bytes().map(spelt).collect()
}
