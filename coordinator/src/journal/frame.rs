//! The bytes of a journal file: a signature, a version, and then records.
//!
//! A record is its length and the length's complement, 32 bits each, its payload, and 8 bytes of the payload's BLAKE3
//! digest. Numbers are little-endian.

use std::io::{self, Read};

const SIGNATURE: &[u8; 16] = b"mdrscan journal\n";
/// Version 2 only adds fields, so both are read alike. A release that knows only version 1 would skip those fields, and
/// take a shard's number for other models.
const FORMAT_VERSION: u32 = 2;
const CHECK_BYTES: usize = 8;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("is damaged at byte {0}")]
    Damaged(u64),
    #[error("has format version {0}, from a later release of mdrscan")]
    Version(u32),
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
}

pub fn opening() -> Vec<u8> {
    [&SIGNATURE[..], &FORMAT_VERSION.to_le_bytes()].concat()
}

pub fn append(bytes: &mut Vec<u8>, payload: &[u8]) {
    let length = payload.len() as u32;
    bytes.extend([length, !length].map(u32::to_le_bytes).as_flattened());
    bytes.extend(payload);
    bytes.extend(&blake3::hash(payload).as_bytes()[..CHECK_BYTES]);
}

fn leading_u32(bytes: &[u8]) -> u32 {
    u32::from_le_bytes(*bytes.first_chunk().expect("it has four bytes"))
}

/// Reads the payloads. A crash may leave a file cut short, or ending in zeros that were never written over. Either
/// ends it quietly, and anything else that is wrong is an error.
pub struct Frames<R> {
    reader: R,
    offset: u64,
}

impl<R: Read> Frames<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, offset: 0 }
    }

    /// Reads the next bytes, which must pass a check. Returns `None` at a torn end.
    fn take(&mut self, count: usize, is_right: impl Fn(&[u8]) -> bool) -> Result<Option<Vec<u8>>, Error> {
        let mut bytes = Vec::new();
        if self.reader.by_ref().take(count as u64).read_to_end(&mut bytes)? < count {
            return Ok(None);
        }
        if is_right(&bytes) {
            self.offset += count as u64;
            return Ok(Some(bytes));
        }
        // A torn end is all zeros, from the last of these bytes onwards.
        let mut rest = bytes.split_off(count - 1);
        self.reader.read_to_end(&mut rest)?;
        if rest.iter().all(|&byte| byte == 0) { Ok(None) } else { Err(Error::Damaged(self.offset)) }
    }

    /// Checks the signature and the version. Returns false if the file ends before them.
    fn read_opening(&mut self) -> Result<bool, Error> {
        let is_ours = |bytes: &[u8]| bytes.starts_with(SIGNATURE) && leading_u32(&bytes[SIGNATURE.len()..]) > 0;
        let Some(opening) = self.take(opening().len(), is_ours)? else { return Ok(false) };
        match leading_u32(&opening[SIGNATURE.len()..]) {
            1..=FORMAT_VERSION => Ok(true),
            version => Err(Error::Version(version)),
        }
    }

    pub fn next(&mut self) -> Result<Option<Vec<u8>>, Error> {
        if self.offset == 0 && !self.read_opening()? {
            return Ok(None);
        }
        let has_complement = |bytes: &[u8]| leading_u32(bytes) == !leading_u32(&bytes[4..]);
        let Some(lengths) = self.take(8, has_complement)? else { return Ok(None) };
        let length = leading_u32(&lengths) as usize;
        let is_whole = |bytes: &[u8]| blake3::hash(&bytes[..length]).as_bytes().starts_with(&bytes[length..]);
        Ok(self.take(length + CHECK_BYTES, is_whole)?.map(|bytes| bytes[..length].to_vec()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAYLOADS: [&[u8]; 3] = [b"first", b"", b"the last one"];

    fn file() -> (Vec<u8>, [usize; 3]) {
        let mut bytes = opening();
        let ends = PAYLOADS.map(|payload| {
            append(&mut bytes, payload);
            bytes.len()
        });
        (bytes, ends)
    }

    fn read(bytes: &[u8]) -> Result<Vec<Vec<u8>>, Error> {
        let mut frames = Frames::new(bytes);
        std::iter::from_fn(|| frames.next().transpose()).collect()
    }

    #[test]
    fn a_file_cut_or_zeroed_from_any_byte_gives_the_records_before_it() {
        let (bytes, ends) = file();
        for cut in 0..=bytes.len() {
            let whole = &PAYLOADS[..ends.partition_point(|&end| end <= cut)];
            assert_eq!(read(&bytes[..cut]).unwrap(), whole);
            assert_eq!(read(&[&bytes[..cut], &[0; 99]].concat()).unwrap(), whole);
        }
    }

    #[test]
    fn any_changed_bit_is_refused() {
        let (bytes, _) = file();
        for bit in 0..8 * bytes.len() {
            let mut changed = bytes.clone();
            changed[bit / 8] ^= 1 << (bit % 8);
            assert!(read(&changed).is_err(), "{bit}");
        }
    }
}
