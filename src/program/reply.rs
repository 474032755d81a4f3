//! What a command answers.

use std::path::Path;

use report::text::printable;

pub struct Reply {
    /// For standard output.
    pub text: String,
    pub exit_status: u8,
}

pub fn shown(path: &Path) -> String {
    printable(&path.display().to_string())
}
