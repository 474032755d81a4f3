//! The run directory. It never mixes two analyses, and each of its files appears all at once.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
};

use shared::study::Study;

use crate::{
    Report, file,
    manifest::{self, Manifest},
    tables,
};

pub(crate) const MODELS: &str = "models.tsv";
pub(crate) const MANIFEST: &str = "run.json";
const FOLDS: &str = "folds.tsv";
const SAMPLES: &str = "samples.tsv";
const EXCLUDED: &str = "excluded.tsv";
const LOG: &str = "run.log";
/// In the order in which they are removed: first the mark of a complete run, and last what names the analysis.
const RESULTS: [&str; 5] = [MODELS, FOLDS, SAMPLES, EXCLUDED, MANIFEST];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} already holds {what}; choose another --out, or add --overwrite to replace it", directory.display())]
    Occupied { directory: PathBuf, what: String },
    #[error("{} is in use by another mdrscan process", .0.display())]
    InUse(PathBuf),
    #[error("the input {} would be overwritten by the results; choose another --out", .0.display())]
    InputInTheWay(PathBuf),
    #[error("cannot use {} as the output directory: {source}", directory.display())]
    Unusable { directory: PathBuf, source: io::Error },
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
}

/// A directory that this process has to itself, for one analysis.
#[derive(Debug)]
pub struct RunDirectory {
    path: PathBuf,
    /// Open for appending, and locked.
    log: File,
}

/// Why the directory cannot take the analysis as it is, if it cannot.
fn occupant(path: &Path, manifest: &Manifest) -> io::Result<Option<String>> {
    Ok(match fs::read(path.join(MANIFEST)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            RESULTS.iter().find(|name| path.join(name).exists()).map(|name| format!("a {name} from something else"))
        }
        bytes => match manifest::read_identity(&bytes?).map(|earlier| manifest.identity.differences(&earlier)) {
            Ok(differences) if differences.is_empty() => None,
            Ok(differences) => Some(format!("another analysis ({})", differences.join("; "))),
            Err(what) => Some(what),
        },
    })
}

impl RunDirectory {
    /// Takes the directory, and writes what is known before the scan. A complete run of the same analysis stays
    /// whole until this one replaces it.
    pub fn claim(path: &Path, manifest: &Manifest, study: &Study, overwrite: bool) -> Result<Self, Error> {
        let unusable = |source| Error::Unusable { directory: path.into(), source };
        let outputs: Vec<_> =
            RESULTS.iter().chain([&LOG]).filter_map(|name| path.join(name).canonicalize().ok()).collect();
        if let Some(input) =
            study.inputs.iter().find(|input| input.path.canonicalize().is_ok_and(|path| outputs.contains(&path)))
        {
            return Err(Error::InputInTheWay(input.path.clone()));
        }
        let must_clear = || match occupant(path, manifest).map_err(unusable)? {
            Some(what) if !overwrite => Err(Error::Occupied { directory: path.into(), what }),
            what => Ok(what.is_some()),
        };
        // Asked first so that a refusal touches nothing, and again under the lock.
        must_clear()?;
        fs::create_dir_all(path).map_err(unusable)?;
        let log = File::options().append(true).create(true).open(path.join(LOG)).map_err(unusable)?;
        // Some cluster file systems have no locks, and a run there goes without.
        if let Err(TryLockError::WouldBlock) = log.try_lock() {
            return Err(Error::InUse(path.into()));
        }
        if must_clear()? {
            for result in RESULTS.map(|name| path.join(name)).iter().filter(|result| result.exists()) {
                fs::remove_file(result).map_err(unusable)?;
            }
        }
        let directory = Self { path: path.into(), log };
        if !path.join(MODELS).exists() {
            directory.write_manifest(manifest)?;
        }
        directory.write(SAMPLES, |to| tables::write_samples(study, to))?;
        directory.write(EXCLUDED, |to| tables::write_exclusions(study, to))?;
        Ok(directory)
    }

    pub fn log(&self) -> Result<File, Error> {
        self.log.try_clone().map_err(|source| Error::Write { path: self.path.join(LOG), source })
    }

    /// Writes the results, `models.tsv` last, and returns its path.
    pub fn complete(&self, manifest: &Manifest, report: Report) -> Result<PathBuf, Error> {
        if !report.job.method.is_unified() {
            self.write(FOLDS, |to| report.write_folds(to))?;
        }
        self.write_manifest(manifest)?;
        self.write(MODELS, |to| report.write_models(to))?;
        Ok(self.path.join(MODELS))
    }

    fn write_manifest(&self, manifest: &Manifest) -> Result<(), Error> {
        self.write(MANIFEST, |to| {
            serde_json::to_writer_pretty(&mut *to, manifest)?;
            writeln!(to)
        })
    }

    fn write(&self, name: &str, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
        let path = self.path.join(name);
        file::replace(&path, fill).map_err(|source| Error::Write { path, source })
    }
}
