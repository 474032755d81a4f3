//! The run directory. It never mixes two analyses, and each of its files appears all at once.

mod removal;
mod writing;

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use findings::Findings;
use shared::study::Study;

use self::{
    removal::clear,
    writing::{manifest_text, write_page, write_results, write_study},
};
use crate::{
    error::Error,
    file::{self, write},
    manifest::{Manifest, Timings},
    names::{JOURNAL, LOG, MANIFEST, PART_LOGS, RESULTS},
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
    let stray = RESULTS.iter().chain([&JOURNAL]).find(|name| path.join(name).exists());
    let bytes = match fs::read(path.join(MANIFEST)) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Ok(stray.map(|name| format!("a {name} from something else")));
        }
        Err(error) => return Err(error),
    };
    let earlier = match Manifest::parse(&bytes) {
        Ok(earlier) => earlier,
        Err(what) => return Ok(Some(what)),
    };
    let differences = manifest.identity.differences(&earlier.identity);
    Ok((!differences.is_empty()).then(|| format!("another analysis ({})", differences.join("; "))))
}

/// Refuses an analysis whose results would replace one of its inputs.
fn check_inputs(folders: &[PathBuf], manifest: &Manifest) -> Result<(), Error> {
    let mut outputs = Vec::new();
    for folder in folders {
        let names = RESULTS.iter().chain(&[MANIFEST, LOG]);
        outputs.extend(names.filter_map(|name| folder.join(name).canonicalize().ok()));
    }
    for input in manifest.identity.inputs.values().map(|input| Path::new(&input.path)) {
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
        let must_clear = |folder: &PathBuf| match occupant(folder, manifest).map_err(unusable)? {
            Some(what) if !overwrite => Err(Error::Occupied { directory: folder.clone(), what }),
            what => Ok(what.is_some() || overwrite && path.join(manifest.main_table()).exists()),
        };
        // The folders are checked first so that a refusal touches nothing, and again under the lock.
        for folder in &folders {
            must_clear(folder)?;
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
        for folder in &folders {
            if must_clear(folder)? {
                clear(folder).map_err(unusable)?;
            }
        }
        let directory = Self { path: path.into(), lock };
        directory.name_analysis(manifest)?;
        // Of processes that start together, one has named its analysis, and the others must agree with it.
        match occupant(path, manifest).map_err(unusable)? {
            Some(what) => Err(Error::Occupied { directory: path.into(), what }),
            None => Ok(directory),
        }
    }

    /// Writes the manifest, unless there is one.
    fn name_analysis(&self, manifest: &Manifest) -> Result<(), Error> {
        let path = self.path.join(MANIFEST);
        if path.exists() {
            return Ok(());
        }
        let created =
            file::draft(&path, |to| manifest_text(manifest, to)).and_then(|draft| Ok(draft.persist_noclobber(&path)?));
        match created {
            Err(source) if source.kind() != io::ErrorKind::AlreadyExists => Err(Error::Write { path, source }),
            _ => Ok(()),
        }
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

    /// A chromosome's folder in the directory, which this makes if there is none.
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
        for (name, chromosome) in manifest.chromosomes.iter().zip(&findings.chromosomes) {
            let folder = self.folder(name)?;
            let manifest = manifest.of_chromosome(&chromosome.study);
            write(&folder, MANIFEST, |to| manifest_text(&manifest.completed(chromosome, timings), to))?;
            write_study(&folder, &chromosome.study)?;
            write_results(&folder, &manifest, chromosome, timings)?;
        }
        write_results(&self.path, manifest, findings, timings)
    }

    /// Writes only the reports and their figures.
    pub fn illustrate(&self, manifest: &Manifest, findings: &Findings) -> Result<(), Error> {
        for (name, chromosome) in manifest.chromosomes.iter().zip(&findings.chromosomes) {
            write_page(&self.folder(name)?, &manifest.of_chromosome(&chromosome.study), chromosome)?;
        }
        write_page(&self.path, manifest, findings)
    }
}

/// The folder for a chromosome, given its label less any `chr`. Only letters, digits and a few marks stay as they are.
pub fn chromosome_folder(label: &str) -> String {
    let spelt = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"._-".contains(&byte) {
            char::from(byte).into()
        } else {
            format!("%{byte:02X}")
        }
    };
    format!("chr{}", label.bytes().map(spelt).collect::<String>())
}
