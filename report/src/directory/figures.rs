//! The folder of figures, in which users keep figures of their own too.
//!
//! The report holds each of its figures whole. So a file is known to be ours only while the report has its text, and
//! one that the user has made or edited is never touched.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use tracing::warn;

use crate::{
    file::remove_from,
    names::{FIGURES, PAGE},
    page::{self, FigureFile},
};

/// Removes the figures of the report that is in a run's folder.
pub fn remove(folder: &Path) -> io::Result<()> {
    let page = fs::read_to_string(folder.join(PAGE)).unwrap_or_default();
    let is_in_page = |svg: String| svg.is_empty() || svg.starts_with("<svg xmlns") && page.contains(&svg);
    let figures = folder.join(FIGURES);
    remove_from(&figures, |name| page::is_figure(name) && fs::read_to_string(figures.join(name)).is_ok_and(is_in_page))
}

/// Saves the figures of a report that has just been written.
pub fn save(folder: &Path, figures: &[FigureFile]) -> io::Result<()> {
    fs::create_dir_all(folder.join(FIGURES))?;
    for figure in figures {
        let path: PathBuf = folder.join(FIGURES).join(&figure.name);
        if path.symlink_metadata().is_err() {
            fs::write(&path, &figure.svg)?;
        } else if fs::read(&path).is_ok_and(|bytes| bytes != figure.svg.as_bytes()) {
            warn!("{} is not a figure that mdrscan wrote, and stays; the report has the new one", path.display());
        }
    }
    Ok(())
}
