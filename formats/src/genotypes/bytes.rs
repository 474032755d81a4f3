//! Little-endian fields of binary files. A length that a file claims is not trusted until that many bytes are found.

use std::io::{self, Read};

use crate::{error::Problem, limits::MAX_LINE_BYTES};

/// The part of a record that has not been read yet.
#[derive(Clone, Copy)]
pub struct Bytes<'a>(pub &'a [u8]);

/// The unsigned number that up to eight bytes hold.
pub fn number_in(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| (number << 8) | u64::from(byte))
}

impl<'a> Bytes<'a> {
    pub fn take(&mut self, count: usize) -> Result<&'a [u8], Problem> {
        self.0.split_off(..count).ok_or_else(|| "is damaged: its record ends too soon".into())
    }

    pub fn skip(&mut self, count: usize) -> Result<(), Problem> {
        self.take(count)?;
        Ok(())
    }

    pub fn rest(self) -> &'a [u8] {
        self.0
    }

    /// An unsigned number of `width` bytes.
    pub fn number(&mut self, width: usize) -> Result<usize, Problem> {
        Ok(number_in(self.take(width)?) as usize)
    }

    /// Reads a length of `width` bytes, and returns that many bytes from after it.
    pub fn take_with_length(&mut self, width: usize) -> Result<&'a [u8], Problem> {
        let count = self.number(width)?;
        self.take(count)
    }

    /// A number of up to 32 bits, stored seven bits to a byte. Every byte but the last has its high bit set.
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
        Err("is damaged: it has a number that is longer than five bytes".into())
    }
}

/// Reads `count` bytes onto the end of `to`, and returns them.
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

/// Reads a number of `width` bytes onto the end of `to`, and returns its value.
pub fn append_number(source: &mut impl Read, width: usize, to: &mut Vec<u8>) -> io::Result<usize> {
    Ok(number_in(append(source, width, to)?) as usize)
}

/// Reads a length of `width` bytes, and then that many bytes, onto the end of `to`.
pub fn append_with_length(source: &mut impl Read, width: usize, to: &mut Vec<u8>) -> io::Result<()> {
    let length = append_number(source, width, to)?;
    append(source, length, to)?;
    Ok(())
}

/// Reads an unsigned number of `width` bytes, which is at most eight.
pub fn read_number(source: &mut impl Read, width: usize) -> io::Result<usize> {
    let mut bytes = [0; 8];
    source.read_exact(&mut bytes[..width])?;
    Ok(u64::from_le_bytes(bytes) as usize)
}
