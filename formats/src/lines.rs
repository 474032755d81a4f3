//! The lines of a text file that is too large to hold.

use std::{io::Read, path::Path};

use crate::{
    MAX_LINE_BYTES,
    error::{Error, Place},
    text,
    unpack::{self, Stream},
};

const FIRST_BLOCK_BYTES: usize = 1 << 16;
const BLOCK_BYTES: usize = 1 << 21;

/// A line that is not blank, with its number and without its ending.
pub type Line<'a> = (u64, &'a [u8]);

pub struct Lines {
    pub place: Place,
    source: Stream<'static>,
    /// What has been read and not yet handed out starts at `start`.
    buffer: Vec<u8>,
    start: usize,
    /// The lines before `start`.
    passed: u64,
    has_ended: bool,
}

impl Lines {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let place = Place::file(path);
        let source = unpack::open(path).and_then(text::decoded).map_err(|error| place.unreadable(error))?;
        Ok(Self { place, source, buffer: Vec::new(), start: 0, passed: 0, has_ended: false })
    }

    /// Reads at least `bytes` more, and on until there is a whole line or the file ends.
    fn fill(&mut self, bytes: usize) -> Result<(), Error> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        while !self.has_ended {
            let before = self.buffer.len();
            let read = self.source.by_ref().take(bytes as u64).read_to_end(&mut self.buffer);
            self.has_ended = read.map_err(|error| self.place.unreadable(error))? < bytes;
            // A carriage return alone ends a line too. One at the very end is judged with the next bytes.
            let mut from = before.saturating_sub(1);
            while let Some(at) = memchr::memchr(b'\r', &self.buffer[from..]) {
                from += at + 1;
                if self.buffer.get(from).is_some_and(|&next| next != b'\n') {
                    self.buffer[from - 1] = b'\n';
                }
            }
            if self.has_ended && self.buffer.last().is_some_and(|&last| last != b'\n') {
                self.buffer.push(b'\n');
            }
            if memchr::memchr(b'\n', &self.buffer[before.saturating_sub(1)..]).is_some() {
                break;
            } else if self.buffer.len() > MAX_LINE_BYTES {
                return Err(self
                    .place
                    .line(self.passed + 1)
                    .error(format!("is past the limit of {} GiB for a line", MAX_LINE_BYTES >> 30)));
            }
        }
        Ok(())
    }

    /// The next line, which stays the next until it is skipped.
    pub fn peek(&mut self) -> Result<Option<Line<'_>>, Error> {
        loop {
            match memchr::memchr(b'\n', &self.buffer[self.start..]) {
                Some(length) if self.buffer[self.start..][..length].trim_ascii().is_empty() => self.skip(),
                Some(length) => {
                    return Ok(Some((self.passed + 1, self.buffer[self.start..][..length].trim_ascii_end())));
                }
                None if self.has_ended => return Ok(None),
                None => self.fill(FIRST_BLOCK_BYTES)?,
            }
        }
    }

    /// Passes the line that [`Self::peek`] gave.
    pub fn skip(&mut self) {
        self.start += memchr::memchr(b'\n', &self.buffer[self.start..]).map_or(0, |length| length + 1);
        self.passed += 1;
    }

    /// Hands over all the other lines, a block at a time, while the next block is read.
    pub fn blocks(&mut self, mut visit: impl FnMut(&[Line]) -> Result<(), Error> + Send) -> Result<(), Error> {
        let (mut block, mut bytes) = (Vec::new(), BLOCK_BYTES);
        self.fill(FIRST_BLOCK_BYTES)?;
        while !self.buffer.is_empty() {
            block.clear();
            block.extend(self.buffer.drain(memchr::memrchr(b'\n', &self.buffer).map_or(0, |last| last + 1)..));
            std::mem::swap(&mut block, &mut self.buffer);
            let (mut lines, mut start) = (Vec::new(), 0);
            for end in memchr::memchr_iter(b'\n', &block) {
                self.passed += 1;
                lines.extend(
                    Some((self.passed, block[start..end].trim_ascii_end())).filter(|(_, line)| !line.is_empty()),
                );
                start = end + 1;
            }
            // Long lines still come enough at a time for every thread, and to be rearranged in groups.
            bytes = bytes.max((block.len() / lines.len().max(1) * 64).min(BLOCK_BYTES << 6));
            let (visited, filled) = rayon::join(|| visit(&lines), || self.fill(bytes));
            visited.and(filled)?;
        }
        Ok(())
    }
}

/// Splits off a line's first `N` fields, which blanks separate, and returns the rest.
pub fn fields<const N: usize>(mut line: &[u8]) -> Option<([&[u8]; N], &[u8])> {
    let fields = [(); N].map(|()| {
        let start = line.trim_ascii_start();
        let field;
        (field, line) = start.split_at(start.iter().position(u8::is_ascii_whitespace).unwrap_or(start.len()));
        field
    });
    fields.iter().all(|field| !field.is_empty()).then(|| (fields, line.trim_ascii_start()))
}

pub fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

pub fn string(bytes: &[u8]) -> shared::study::Text {
    String::from_utf8_lossy(bytes).into()
}
