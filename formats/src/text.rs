//! Text files.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use encoding_rs_io::DecodeReaderBytesBuilder;

use shared::study::Input;

use crate::{
    MAX_TEXT_BYTES,
    error::{Error, Place},
    sheet,
    unpack::{self, Stream},
};

/// The character that stands for bytes that were not text.
pub const UNDECODED: char = char::REPLACEMENT_CHARACTER;
pub const NOT_UTF8: &str = "is not UTF-8 text; save the file as UTF-8 (in Excel, \"CSV UTF-8\")";

pub fn input(role: &str, path: &Path, digest: blake3::Hash) -> Input {
    Input { role: role.into(), path: anchored(path), digest: digest.to_hex().to_string() }
}

/// A path that holds from anywhere, even once a directory that it leaves by `..` is gone. Links after the last `..` stay,
/// as they may lead elsewhere on another machine.
pub fn anchored(path: &Path) -> PathBuf {
    let resolved = path
        .ancestors()
        .find(|part| part.ends_with(".."))
        .and_then(|base| Some(base.canonicalize().ok()?.join(path.strip_prefix(base).ok()?)));
    resolved.or_else(|| std::path::absolute(path).ok()).unwrap_or(path.into())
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

/// Unpacks and decodes a file's bytes, and ends every line with a line feed alone.
fn text_of(bytes: &[u8], place: &Place) -> Result<String, Error> {
    let mut plain = Vec::new();
    let source = unpack::unpacked(bytes).and_then(decoded);
    source
        .and_then(|source| source.take(MAX_TEXT_BYTES + 1).read_to_end(&mut plain))
        .map_err(|error| place.unreadable(error))?;
    if plain.len() as u64 > MAX_TEXT_BYTES {
        return Err(place.error(format!("is past the limit of {} GiB of text", MAX_TEXT_BYTES >> 30)));
    } else if plain.contains(&0) {
        return Err(place.error("is not text or an .xlsx workbook; save it from the spreadsheet as \"CSV UTF-8\""));
    }
    let text = String::from_utf8(plain).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

fn bytes_of(path: &Path) -> Result<Vec<u8>, Error> {
    let read = || {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        if file.metadata()?.len() > MAX_TEXT_BYTES {
            return Err(io::Error::other(format!("it is past the limit of {} GiB of text", MAX_TEXT_BYTES >> 30)));
        }
        file.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    read().map_err(|error| Place::file(path).unreadable(error))
}

pub fn read(path: &Path) -> Result<String, Error> {
    text_of(&bytes_of(path)?, &Place::file(path))
}

/// Also takes the digest, from the same bytes, so that the file may be a pipe.
pub fn read_input(role: &str, path: &Path) -> Result<(String, Input), Error> {
    let bytes = bytes_of(path)?;
    Ok((text_of(&bytes, &Place::file(path))?, input(role, path, blake3::hash(&bytes))))
}

/// The lines that are not blank, each with its number.
pub fn lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty())
}
