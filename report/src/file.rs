//! Files that appear all at once.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use crate::error::Error;

/// Writes and syncs a file beside `path`. It takes that name when it is persisted, and vanishes if it is dropped.
pub fn draft(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<NamedTempFile> {
    // Unlike the library's own temporary files, this one has the permissions of any new file.
    let name = path.with_added_extension("draft-");
    let draft = tempfile::Builder::new()
        .prefix(name.file_name().unwrap_or_default())
        .make_in(path.parent().unwrap_or(path), |path| File::create_new(path))?;
    let mut writer = BufWriter::with_capacity(1 << 16, draft.as_file());
    fill(&mut writer)?;
    writer.into_inner()?.sync_all()?;
    Ok(draft)
}

pub fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    draft(path, fill)?.persist(path)?;
    Ok(())
}

/// Writes a file in a folder, replacing any that is there.
pub fn write(folder: &Path, name: &str, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let path = folder.join(name);
    replace(&path, fill).map_err(|source| Error::Write { path, source })
}

/// Makes the directory for some files, and refuses to replace any of them unless it may.
pub fn make_way_for(paths: &[PathBuf], may_replace: bool) -> Result<(), Error> {
    if !may_replace && let Some(path) = paths.iter().find(|path| path.exists()) {
        return Err(Error::Exists(path.clone()));
    }
    let directory = paths[0].parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(directory).map_err(|source| Error::Unusable { path: directory.into(), source })
}
