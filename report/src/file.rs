//! Files that appear all at once.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use tempfile::NamedTempFile;

use crate::error::Error;

/// What a draft adds to its file's name, before a few random letters.
const DRAFT_MARK: &str = ".draft-";
const RANDOM_LETTERS: usize = 6;

/// A file that has been written and synced beside its path. It vanishes if it is dropped before it takes that name.
pub struct Draft {
    path: PathBuf,
    file: NamedTempFile,
}

impl Draft {
    pub fn new(path: PathBuf, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Self, Error> {
        let write = || {
            let folder = std::path::absolute(&path)?.with_file_name("");
            let mut prefix = path.file_name().unwrap_or_default().to_owned();
            prefix.push(DRAFT_MARK);
            remove_abandoned(&folder, &prefix);
            // Unlike the library's own temporary files, this one has the permissions of any new file.
            let mut builder = tempfile::Builder::new();
            let file =
                builder.prefix(&prefix).rand_bytes(RANDOM_LETTERS).make_in(folder, |path| File::create_new(path))?;
            // The lock shows that the draft is in use. Some cluster file systems have none.
            file.as_file().lock().ok();
            let mut writer = BufWriter::with_capacity(1 << 16, file.as_file());
            fill(&mut writer)?;
            writer.into_inner()?.sync_all()?;
            Ok(file)
        };
        match write() {
            Ok(file) => Ok(Self { path, file }),
            Err(source) => Err(Error::Write { path, source }),
        }
    }

    /// Replaces any file that has the name.
    pub fn persist(self) -> Result<(), Error> {
        match self.file.persist(&self.path) {
            Ok(_) => Ok(()),
            Err(failure) => Err(Error::Write { path: self.path, source: failure.error }),
        }
    }

    /// Leaves any file that has the name as it is.
    pub fn persist_unless_present(self) -> Result<(), Error> {
        match self.file.persist_noclobber(&self.path) {
            Err(failure) if !self.path.exists() => Err(Error::Write { path: self.path, source: failure.error }),
            _ => Ok(()),
        }
    }
}

/// Removes the drafts that killed processes have left. A draft that is still empty may be about to get its lock, unless
/// it is old.
fn remove_abandoned(folder: &Path, prefix: &OsStr) {
    const LONGEST_WITHOUT_LOCK: Duration = Duration::from_secs(60);
    let is_abandoned = |path: &Path| -> io::Result<bool> {
        // NFS gives a lock only to a file that is open for writing.
        let file = File::options().write(true).open(path)?;
        let metadata = file.metadata()?;
        let is_old = metadata.modified()?.elapsed().is_ok_and(|age| age > LONGEST_WITHOUT_LOCK);
        Ok((metadata.len() > 0 || is_old) && file.try_lock().is_ok())
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let letters = name.as_encoded_bytes().strip_prefix(prefix.as_encoded_bytes()).unwrap_or_default();
        let is_draft = letters.len() == RANDOM_LETTERS && letters.iter().all(u8::is_ascii_alphanumeric);
        if is_draft && is_abandoned(&entry.path()).unwrap_or(false) {
            // One that cannot be removed does no harm.
            fs::remove_file(entry.path()).ok();
        }
    }
}

/// Writes a file in a folder, replacing any that is there.
pub fn write(folder: &Path, name: &str, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    Draft::new(folder.join(name), fill)?.persist()
}

/// Makes the directory for some files, and refuses to replace any of them unless it may.
pub fn make_way_for(paths: &[PathBuf], may_replace: bool) -> Result<(), Error> {
    let existing: Vec<String> =
        paths.iter().filter(|path| path.exists()).map(|path| path.display().to_string()).collect();
    if !may_replace && !existing.is_empty() {
        return Err(Error::Exists(existing));
    }
    let directory = paths[0].parent().unwrap_or(Path::new(""));
    fs::create_dir_all(directory).map_err(|source| Error::Unusable { path: directory.into(), source })
}

pub fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// Removes some of a folder's files, and then the folder if that leaves it empty.
pub fn remove_from(folder: &Path, is_ours: impl Fn(&str) -> bool) -> io::Result<()> {
    if let Ok(entries) = fs::read_dir(folder) {
        for file in entries.flatten() {
            if file.file_name().to_str().is_some_and(&is_ours) {
                remove(&file.path())?;
            }
        }
    }
    fs::remove_dir(folder).ok();
    Ok(())
}
