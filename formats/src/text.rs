//! Reads a text file, whatever its compression, encoding and line endings.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use shared::study::InputFile;

use crate::{
    error::{Error, Location},
    limits::{MAX_SHEET_BYTES, MAX_TEXT_BYTES},
    sheet,
    text_input::TextInput,
    unpack::{self, Stream},
};

/// The character that stands for bytes that were not UTF-8.
pub const UNDECODED: char = char::REPLACEMENT_CHARACTER;
pub const NOT_TEXT: &str = "is not text or an .xlsx workbook; save it from the spreadsheet as \"CSV UTF-8\"";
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
        source.take(MAX_SHEET_BYTES).read_to_end(&mut bytes)?;
        return Ok(Box::new(io::Cursor::new(sheet::as_text(&bytes)?)));
    }
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)))
}

/// A file that adds what is read from it to a digest. The text and the digest come from one reading, so that the file
/// may be a pipe.
#[derive(Clone)]
struct Digested(Arc<Mutex<(Stream<'static>, blake3::Hasher)>>);

impl Read for Digested {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (file, digest) = &mut *self.0.lock().expect("no reader panics");
        let count = file.read(buffer)?;
        digest.update(&buffer[..count]);
        Ok(count)
    }
}

/// Text in which a line feed alone ends every line.
pub struct LineFeeds {
    source: Stream<'static>,
    follows_carriage_return: bool,
    bytes_read: u64,
}

impl Read for LineFeeds {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.source.read(buffer)?;
            self.bytes_read += count as u64;
            if self.bytes_read > MAX_TEXT_BYTES {
                return Err(io::Error::other(format!("it is past the limit of {} GiB of text", MAX_TEXT_BYTES >> 30)));
            }
            if count == 0 || !self.follows_carriage_return && !buffer[..count].contains(&b'\r') {
                return Ok(count);
            }
            let mut kept = 0;
            for index in 0..count {
                let byte = buffer[index];
                if !(self.follows_carriage_return && byte == b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
                self.follows_carriage_return = byte == b'\r';
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}

/// A file that is decompressed and decoded as it is read.
pub struct TextFile {
    input: TextInput,
    raw: Digested,
    pub text: BufReader<LineFeeds>,
}

impl TextFile {
    pub fn open(input: &TextInput) -> Result<Self, Error> {
        let open = || {
            let bytes: Stream = match input.text() {
                Some(text) => Box::new(io::Cursor::new(text.clone())),
                None => Box::new(File::open(input.path())?),
            };
            let raw = Digested(Arc::new(Mutex::new((bytes, blake3::Hasher::new()))));
            let source = decoded(unpack::unpacked(BufReader::with_capacity(1 << 16, raw.clone()))?)?;
            let text = BufReader::new(LineFeeds { source, follows_carriage_return: false, bytes_read: 0 });
            Ok(Self { input: input.clone(), raw, text })
        };
        open().map_err(|error| input.location().unreadable(error))
    }

    pub fn read_rest(&mut self) -> Result<String, Error> {
        let location = self.input.location();
        let mut bytes = Vec::new();
        self.text.read_to_end(&mut bytes).map_err(|error| location.unreadable(error))?;
        checked(bytes, &location)
    }

    /// The record of the whole file.
    pub fn record(mut self, role: &str) -> Result<InputFile, Error> {
        io::copy(&mut self.raw, &mut io::sink()).map_err(|error| self.input.location().unreadable(error))?;
        let (_, digest) = &*self.raw.0.lock().expect("no reader panics");
        let mut record = input(role, self.input.path(), digest.finalize());
        if self.input.text().is_some() {
            record.path = self.input.path().into();
        }
        Ok(record)
    }
}

/// Refuses bytes that are not text.
pub fn checked(bytes: Vec<u8>, location: &Location) -> Result<String, Error> {
    if bytes.contains(&0) {
        return Err(location.error(NOT_TEXT));
    }
    Ok(String::from_utf8_lossy_owned(bytes))
}

pub fn read(path: &Path) -> Result<String, Error> {
    TextFile::open(&path.into())?.read_rest()
}

/// Returns the text and the record of the file.
pub fn read_input(role: &str, source: &TextInput) -> Result<(String, InputFile), Error> {
    let mut file = TextFile::open(source)?;
    Ok((file.read_rest()?, file.record(role)?))
}

/// The text from the start of a line on.
pub fn from_line(text: &str, line: u64) -> &str {
    let start: usize = text.split_inclusive('\n').take(line as usize - 1).map(str::len).sum();
    &text[start..]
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
