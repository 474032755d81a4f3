//! The lines of a text file that is too large to hold in memory.

use std::{io::Read, mem, path::Path};

use shared::study::Text;

use crate::{
    error::{Error, Location},
    limits::MAX_LINE_BYTES,
    text,
    unpack::{self, Stream},
};

const FIRST_BLOCK_BYTES: usize = 1 << 16;
const BLOCK_BYTES: usize = 1 << 21;
/// A block of long lines grows until it has this many, so that they can be shared between threads and transposed in
/// groups.
const MIN_BLOCK_LINES: usize = 64;
const MAX_BLOCK_BYTES: usize = 64 * BLOCK_BYTES;

/// A line that is not blank, with its number and without its ending.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: u64,
    pub text: &'a [u8],
}

pub struct Lines {
    pub location: Location,
    source: Stream<'static>,
    /// The bytes that have been read from the file. Those before `start` have already been given to the caller.
    buffer: Vec<u8>,
    start: usize,
    /// The number of lines before `start`.
    lines_read: u64,
    has_ended: bool,
}

impl Lines {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let location = Location::file(path);
        let source = unpack::open(path).and_then(text::decoded).map_err(|error| location.unreadable(error))?;
        Ok(Self { location, source, buffer: Vec::new(), start: 0, lines_read: 0, has_ended: false })
    }

    /// Reads at least `bytes` more, and continues until there is a whole line or the file ends.
    fn fill(&mut self, bytes: usize) -> Result<(), Error> {
        self.buffer.drain(..self.start);
        self.start = 0;
        while !self.has_ended {
            // The last byte is examined again, because it may be a carriage return that needed the byte after it.
            let unexamined = self.buffer.len().saturating_sub(1);
            let read = self.source.by_ref().take(bytes as u64).read_to_end(&mut self.buffer);
            self.has_ended = read.map_err(|error| self.location.unreadable(error))? < bytes;
            replace_lone_carriage_returns(&mut self.buffer[unexamined..]);
            if self.has_ended && self.buffer.last().is_some_and(|&last| last != b'\n') {
                self.buffer.push(b'\n');
            }
            if memchr::memchr(b'\n', &self.buffer[unexamined..]).is_some() {
                break;
            }
            if self.buffer.len() > MAX_LINE_BYTES {
                let problem = format!("is past the limit of {} GiB for a line", MAX_LINE_BYTES >> 30);
                return Err(self.location.line(self.lines_read + 1).error(problem));
            }
        }
        Ok(())
    }

    /// Returns the next line, and keeps returning it until [`Self::skip`] is called.
    pub fn peek(&mut self) -> Result<Option<Line<'_>>, Error> {
        loop {
            match memchr::memchr(b'\n', &self.buffer[self.start..]) {
                Some(length) if self.buffer[self.start..][..length].trim_ascii().is_empty() => self.skip(),
                Some(length) => {
                    let text = self.buffer[self.start..][..length].trim_ascii_end();
                    return Ok(Some(Line { number: self.lines_read + 1, text }));
                }
                None if self.has_ended => return Ok(None),
                None => self.fill(FIRST_BLOCK_BYTES)?,
            }
        }
    }

    /// Moves past the line that [`Self::peek`] returned.
    pub fn skip(&mut self) {
        if let Some(length) = memchr::memchr(b'\n', &self.buffer[self.start..]) {
            self.start += length + 1;
        }
        self.lines_read += 1;
    }

    /// Gives `visit` all the remaining lines, a block at a time. Each block is visited while the next is read.
    pub fn for_each_block(&mut self, mut visit: impl FnMut(&[Line]) -> Result<(), Error> + Send) -> Result<(), Error> {
        let mut block = Vec::new();
        let mut block_bytes = BLOCK_BYTES;
        self.fill(FIRST_BLOCK_BYTES)?;
        while !self.buffer.is_empty() {
            self.take_whole_lines(&mut block);
            let lines = self.split_block(&block);
            let mean_line_bytes = block.len() / lines.len().max(1);
            block_bytes = block_bytes.max((MIN_BLOCK_LINES * mean_line_bytes).min(MAX_BLOCK_BYTES));
            let (visited, filled) = rayon::join(|| visit(&lines), || self.fill(block_bytes));
            visited?;
            filled?;
        }
        Ok(())
    }

    /// Replaces `block` with the buffer's whole lines. The two vectors are swapped, so that only the unfinished last
    /// line is copied.
    fn take_whole_lines(&mut self, block: &mut Vec<u8>) {
        let end = memchr::memrchr(b'\n', &self.buffer).map_or(0, |last| last + 1);
        block.clear();
        block.extend(self.buffer.drain(end..));
        mem::swap(block, &mut self.buffer);
    }

    fn split_block<'a>(&mut self, block: &'a [u8]) -> Vec<Line<'a>> {
        let mut lines = Vec::new();
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', block) {
            self.lines_read += 1;
            let text = block[start..end].trim_ascii_end();
            if !text.is_empty() {
                lines.push(Line { number: self.lines_read, text });
            }
            start = end + 1;
        }
        lines
    }
}

/// A carriage return ends a line even if no line feed follows it. One that is the very last byte is left as it is.
fn replace_lone_carriage_returns(bytes: &mut [u8]) {
    let mut from = 0;
    while let Some(offset) = memchr::memchr(b'\r', &bytes[from..]) {
        let index = from + offset;
        if bytes.get(index + 1).is_some_and(|&next| next != b'\n') {
            bytes[index] = b'\n';
        }
        from = index + 1;
    }
}

/// Returns a line's first `N` fields, which blanks separate, and the rest of the line. It is `None` if there are fewer.
pub fn fields<const N: usize>(line: &[u8]) -> Option<([&[u8]; N], &[u8])> {
    let mut fields: [&[u8]; N] = [&[]; N];
    let mut rest = line.trim_ascii_start();
    for field in &mut fields {
        if rest.is_empty() {
            return None;
        }
        let length = rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len());
        *field = &rest[..length];
        rest = rest[length..].trim_ascii_start();
    }
    Some((fields, rest))
}

pub fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// Bytes that are not UTF-8 become [`text::UNDECODED`].
pub fn string(bytes: &[u8]) -> Text {
    String::from_utf8_lossy(bytes).into()
}
