//! Text files.

use std::{fs, path::Path};

use shared::study::Input;

use crate::error::{Error, Place};

/// The character that stands for bytes that were not text.
pub const UNDECODED: char = char::REPLACEMENT_CHARACTER;
pub const NOT_UTF8: &str = "is not UTF-8 text; save the file as UTF-8 (in Excel, \"CSV UTF-8\")";

pub fn input(role: &str, path: &Path, digest: blake3::Hash) -> Input {
    Input {
        role: role.into(),
        path: std::path::absolute(path).unwrap_or(path.into()),
        digest: digest.to_hex().to_string(),
    }
}

/// Reads UTF-8, or UTF-16 with a byte-order mark, and ends every line with a line feed alone.
fn decode(bytes: &[u8], path: &Path) -> Result<String, Error> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.contains('\0') {
        return Err(
            Place::file(path).error("is not plain text; unpack it, or save it from the spreadsheet as \"CSV UTF-8\"")
        );
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

pub fn read(path: &Path) -> Result<String, Error> {
    decode(&fs::read(path).map_err(|error| Place::file(path).unreadable(error))?, path)
}

/// Also takes the digest, from the same bytes, so that the file may be a pipe.
pub fn read_input(role: &str, path: &Path) -> Result<(String, Input), Error> {
    let bytes = fs::read(path).map_err(|error| Place::file(path).unreadable(error))?;
    Ok((decode(&bytes, path)?, input(role, path, blake3::hash(&bytes))))
}

/// The lines that are not blank, each with its number.
pub fn lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty())
}
