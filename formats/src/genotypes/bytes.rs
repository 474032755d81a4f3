//! Little-endian fields of binary files. No length that a file claims is trusted before its bytes are there.

use std::io::{self, Read};

use super::Problem;
use crate::MAX_LINE_BYTES;

/// The part of a record that has not been read yet.
#[derive(Clone, Copy)]
pub struct Bytes<'a>(pub &'a [u8]);

pub fn number_in(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

impl<'a> Bytes<'a> {
    pub fn take(&mut self, count: usize) -> Result<&'a [u8], Problem> {
        self.0.split_off(..count).ok_or_else(|| "is damaged: its record ends too soon".into())
    }

    /// An unsigned number of `width` bytes.
    pub fn number(&mut self, width: usize) -> Result<usize, Problem> {
        Ok(number_in(self.take(width)?) as usize)
    }

    /// Bytes that follow their own length.
    pub fn counted(&mut self, width: usize) -> Result<&'a [u8], Problem> {
        let count = self.number(width)?;
        self.take(count)
    }

    /// A number of up to 32 bits, seven to a byte.
    #[inline]
    pub fn varint(&mut self) -> Result<usize, Problem> {
        let mut number = 0;
        for shift in (0..35).step_by(7) {
            let byte = self.take(1)?[0];
            number |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err("is damaged: it has an endless number".into())
    }
}

/// Appends so many bytes of a stream, and returns them.
pub fn append<'a>(source: &mut impl Read, count: usize, to: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
    let start = to.len();
    if start + count > MAX_LINE_BYTES {
        return Err(io::Error::other(format!("it has a record past the limit of {} GiB", MAX_LINE_BYTES >> 30)));
    }
    to.reserve(count.min(1 << 20));
    if source.take(count as u64).read_to_end(to)? < count {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(&to[start..])
}

/// Appends a number of `width` bytes, and returns it.
pub fn append_number(source: &mut impl Read, width: usize, to: &mut Vec<u8>) -> io::Result<usize> {
    Ok(number_in(append(source, width, to)?) as usize)
}
