//! Reads a whole text file, whatever its compression, encoding and line endings.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use shared::study::InputFile;

use crate::{
    error::{Error, Location},
    limits::MAX_TEXT_BYTES,
    sheet,
    unpack::{self, Stream},
};

/// The character that stands for bytes that were not UTF-8.
pub const UNDECODED: char = char::REPLACEMENT_CHARACTER;
pub const NOT_UTF8: &str = "is not UTF-8 text; save the file as UTF-8 (in Excel, \"CSV UTF-8\")";

/// The record of a file that the study was read from.
pub fn input(role: &str, path: &Path, digest: blake3::Hash) -> InputFile {
    InputFile { role: role.into(), path: anchored(path), digest: digest.to_hex().to_string() }
}

/// An absolute path that stays valid even if a directory that it leaves through `..` is removed. Symbolic links after
/// the last `..` are not resolved, because they may lead elsewhere on another machine.
pub fn anchored(path: &Path) -> PathBuf {
    if let Some(base) = path.ancestors().find(|ancestor| ancestor.ends_with(".."))
        && let Ok(resolved) = base.canonicalize()
        && let Ok(rest) = path.strip_prefix(base)
    {
        return resolved.join(rest);
    }
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

/// Turns a workbook, or UTF-16 with a byte-order mark, into UTF-8, and leaves other bytes as they are.
pub fn decoded<'a>(source: Stream<'a>) -> io::Result<Stream<'a>> {
    let mut source = BufReader::new(source);
    if source.fill_buf()?.starts_with(sheet::SIGNATURE) {
        let mut bytes = Vec::new();
        source.take(MAX_TEXT_BYTES).read_to_end(&mut bytes)?;
        return Ok(Box::new(io::Cursor::new(sheet::as_text(&bytes)?)));
    }
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)))
}

/// Decompresses and decodes a file's bytes, and ends every line with a line feed alone.
fn text_of(bytes: &[u8], location: &Location) -> Result<String, Error> {
    let source = unpack::unpacked(bytes).and_then(decoded).map_err(|error| location.unreadable(error))?;
    let mut plain = Vec::new();
    source.take(MAX_TEXT_BYTES + 1).read_to_end(&mut plain).map_err(|error| location.unreadable(error))?;
    if plain.len() as u64 > MAX_TEXT_BYTES {
        return Err(location.error(format!("is past the limit of {} GiB of text", MAX_TEXT_BYTES >> 30)));
    }
    if plain.contains(&0) {
        return Err(location.error("is not text or an .xlsx workbook; save it from the spreadsheet as \"CSV UTF-8\""));
    }
    let text = String::from_utf8_lossy_owned(plain);
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    if file.metadata()?.len() > MAX_TEXT_BYTES {
        return Err(io::Error::other(format!("it is past the limit of {} GiB of text", MAX_TEXT_BYTES >> 30)));
    }
    let mut bytes = Vec::new();
    file.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn read(path: &Path) -> Result<String, Error> {
    let location = Location::file(path);
    let bytes = read_bytes(path).map_err(|error| location.unreadable(error))?;
    text_of(&bytes, &location)
}

/// Returns the text and the record of the file. Both come from one reading, so that the file may be a pipe.
pub fn read_input(role: &str, path: &Path) -> Result<(String, InputFile), Error> {
    let location = Location::file(path);
    let bytes = read_bytes(path).map_err(|error| location.unreadable(error))?;
    Ok((text_of(&bytes, &location)?, input(role, path, blake3::hash(&bytes))))
}

/// The lines that are not blank, each with its number.
pub fn lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty())
}

/// The IDs in a list that blanks, commas or semicolons separate, without their quotation marks.
pub fn ids(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || c == ',' || c == ';')
        .map(|id| id.trim_matches('"'))
        .filter(|id| !id.is_empty())
}
