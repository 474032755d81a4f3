//! Files that appear all at once.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::Path,
};

use tempfile::NamedTempFile;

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
