//! The run directory. It never mixes two analyses, and each of its files appears all at once.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
    time::Instant,
};

use findings::Findings;
use shared::study::Study;

use crate::{
    error::Error,
    file::{self, write},
    manifest::{Manifest, Timings},
    names::{EXCLUDED, FIGURES, FOLDS, JOURNAL, LOG, MANIFEST, MODELS, PAGE, PART_LOGS, SAMPLES},
    page, study_tables, table,
};

/// In the order in which they are removed, the mark of a complete run first.
const RESULTS: [&str; 5] = [MODELS, PAGE, FOLDS, SAMPLES, EXCLUDED];

/// How a process takes a directory.
#[derive(Clone, Copy, Debug)]
pub enum Claim {
    /// To itself. `overwrite` discards another analysis, and a complete run of this one.
    Sole { overwrite: bool },
    /// Beside the parts of a job array.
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
    // Looked for first, because another process writes the manifest before any of them.
    let stray = RESULTS.iter().chain([&JOURNAL]).find(|name| path.join(name).exists());
    Ok(match fs::read(path.join(MANIFEST)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            stray.map(|name| format!("a {name} from something else"))
        }
        bytes => match Manifest::parse(&bytes?).map(|earlier| manifest.identity.differences(&earlier.identity)) {
            Ok(differences) if differences.is_empty() => None,
            Ok(differences) => Some(format!("another analysis ({})", differences.join("; "))),
            Err(what) => Some(what),
        },
    })
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Removes some of a folder's files, and then the folder if that leaves it empty.
fn remove_from(folder: &Path, is_ours: fn(&str) -> bool) -> io::Result<()> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    files.filter(|file| file.file_name().to_str().is_some_and(is_ours)).try_for_each(|file| remove(&file.path()))?;
    fs::remove_dir(folder).ok();
    Ok(())
}

/// Removes a run's files and no others, and last of all the one that names the analysis.
fn clear(path: &Path) -> io::Result<()> {
    RESULTS.iter().try_for_each(|name| remove(&path.join(name)))?;
    remove_from(&path.join(JOURNAL), |name| name.ends_with(".journal"))?;
    remove_from(&path.join(PART_LOGS), |name| {
        name.strip_suffix(".log").is_some_and(|part| part.parse::<u32>().is_ok())
    })?;
    remove_from(&path.join(FIGURES), page::is_figure)?;
    let chromosomes = Manifest::read(path).map(|manifest| manifest.chromosomes).unwrap_or_default();
    for folder in
        chromosomes.iter().filter(|name| name.starts_with("chr") && !name.contains('/')).map(|name| path.join(name))
    {
        clear(&folder)?;
        fs::remove_dir(folder).ok();
    }
    remove(&path.join(MANIFEST))
}

fn manifest_text(manifest: &Manifest, to: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *to, manifest)?;
    writeln!(to)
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
        let folders: Vec<PathBuf> =
            [path.into()].into_iter().chain(manifest.chromosomes.iter().map(|name| path.join(name))).collect();
        let names = || RESULTS.iter().chain(&[MANIFEST, LOG]);
        let outputs: Vec<_> = folders
            .iter()
            .flat_map(|folder| names().filter_map(|name| folder.join(name).canonicalize().ok()))
            .collect();
        let mut inputs = manifest.identity.inputs.values().map(|input| Path::new(&input.path));
        if let Some(input) = inputs.find(|input| input.canonicalize().is_ok_and(|path| outputs.contains(&path))) {
            return Err(Error::InputInTheWay(input.into()));
        }
        let overwrite = matches!(claim, Claim::Sole { overwrite: true });
        let must_clear = |folder: &PathBuf| match occupant(folder, manifest).map_err(unusable)? {
            Some(what) if !overwrite => Err(Error::Occupied { directory: folder.clone(), what }),
            what => Ok(what.is_some() || overwrite && path.join(MODELS).exists()),
        };
        // Asked first so that a refusal touches nothing, and again under the lock.
        folders.iter().try_for_each(|folder| must_clear(folder).map(drop))?;
        let lock = open_log(&path.join(LOG)).map_err(unusable)?;
        // Some cluster file systems have no locks. A run there goes without, which the journal allows for.
        if let Err(TryLockError::WouldBlock) =
            if matches!(claim, Claim::Shared) { lock.try_lock_shared() } else { lock.try_lock() }
        {
            return Err(Error::InUse(path.into()));
        }
        for folder in &folders {
            if must_clear(folder)? {
                clear(folder).map_err(unusable)?;
            }
        }
        let directory = Self { path: path.into(), lock };
        directory.name(manifest)?;
        // Of processes that start together, one has named its analysis, and the others must agree with it.
        occupant(path, manifest)
            .map_err(unusable)?
            .map_or(Ok(directory), |what| Err(Error::Occupied { directory: path.into(), what }))
    }

    /// Writes the manifest, unless there is one.
    fn name(&self, manifest: &Manifest) -> Result<(), Error> {
        let path = self.path.join(MANIFEST);
        let create = || Ok(file::draft(&path, |to| manifest_text(manifest, to))?.persist_noclobber(&path)?);
        match (!path.exists()).then(create) {
            Some(Err::<_, io::Error>(source)) if source.kind() != io::ErrorKind::AlreadyExists => {
                Err(Error::Write { path, source })
            }
            _ => Ok(()),
        }
    }

    /// Discards the run so far.
    pub fn restart(&self, manifest: &Manifest) -> Result<(), Error> {
        clear(&self.path).map_err(|source| Error::Unusable { path: self.path.clone(), source })?;
        self.name(manifest)
    }

    /// Each part of a job array has a log of its own, since appending from several hosts is not safe on NFS.
    pub fn log(&self, part: Option<u32>) -> Result<File, Error> {
        let path = part.map(|part| self.path.join(PART_LOGS).join(format!("{part}.log")));
        let file = path.as_ref().map_or_else(|| self.lock.try_clone(), |path| open_log(path));
        file.map_err(|source| Error::Write { path: path.unwrap_or(self.path.join(LOG)), source })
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

    /// Writes the results, and those of each chromosome that was analysed by itself. `models.tsv` comes last.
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

fn write_study(folder: &Path, study: &Study) -> Result<(), Error> {
    write(folder, SAMPLES, |to| study_tables::write_samples(study, to))?;
    write(folder, EXCLUDED, |to| study_tables::write_exclusions(study, to))
}

fn write_page(folder: &Path, manifest: &Manifest, findings: &Findings) -> Result<(), Error> {
    let page = page::Page::new(findings, manifest);
    let figures = folder.join(FIGURES);
    let save_figures = || {
        remove_from(&figures, page::is_figure)?;
        fs::create_dir_all(&figures)?;
        for (name, svg) in &page.figures {
            fs::write(figures.join(name), svg)?;
        }
        Ok(())
    };
    save_figures().map_err(|source| Error::Write { path: figures.clone(), source })?;
    write(folder, PAGE, |to| to.write_all(page.html.as_bytes()))
}

fn write_results(folder: &Path, manifest: &Manifest, findings: &Findings, timings: Timings) -> Result<(), Error> {
    let started = Instant::now();
    write_page(folder, manifest, findings)?;
    let timings = Timings { report: started.elapsed().as_secs_f64(), ..timings };
    write(folder, MANIFEST, |to| manifest_text(&manifest.completed(findings, timings), to))?;
    if let Some(columns) = findings::fold_columns(findings) {
        write(folder, FOLDS, |to| table::write(&columns, &findings.winners, to))?;
    }
    write(folder, MODELS, |to| table::write(&findings::model_columns(findings), &findings.models, to))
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
