//! The header of a BGEN file, and the block of sample names that may follow it.

use std::{
    io::{self, BufReader, Read, Seek, SeekFrom},
    path::Path,
};

use shared::study::Text;

use crate::{
    genotypes::bytes::{append, read_number},
    limits::{MAX_SAMPLES, MAX_VARIANTS},
    lines::string,
    unpack,
};

/// The specification also allows four zero bytes in its place.
const MAGIC: usize = u32::from_le_bytes(*b"bgen") as usize;
const SMALLEST_HEADER_BYTES: usize = 20;
/// The size of a variant with no names, no alleles and no data.
const SMALLEST_VARIANT_BYTES: u64 = 16;
const HAS_SAMPLE_NAMES: usize = 1 << 31;

#[derive(Clone, Copy, PartialEq)]
pub enum Compression {
    None,
    Zlib,
    Zstd,
}

pub struct Header {
    pub samples: usize,
    pub variants: usize,
    /// The first variant's offset from the start of the file.
    pub first_variant: u64,
    pub compression: Compression,
    pub sample_names: Option<Vec<Text>>,
}

impl Header {
    pub fn read(path: &Path) -> io::Result<Self> {
        let mut file = BufReader::new(unpack::open_file(path)?);
        let file_size = file.get_ref().metadata()?.len();
        // This offset is counted from the end of its own four bytes.
        let offset = read_number(&mut file, 4)?;
        let header_length = read_number(&mut file, 4)?;
        let variants = read_number(&mut file, 4)?;
        let samples = read_number(&mut file, 4)?;
        let magic = read_number(&mut file, 4)?;
        if !matches!(magic, 0 | MAGIC) || !(SMALLEST_HEADER_BYTES..=offset).contains(&header_length) {
            return Err(io::Error::other("it does not start as a BGEN file does"));
        }
        if samples > MAX_SAMPLES || variants > MAX_VARIANTS {
            return Err(io::Error::other(format!(
                "its {samples} samples or {variants} variants are past the limits of {MAX_SAMPLES} and {MAX_VARIANTS}"
            )));
        }
        let first_variant = 4 + offset as u64;
        if first_variant + SMALLEST_VARIANT_BYTES * variants as u64 > file_size {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        // The flags are the last four bytes of the header, which itself starts at byte 4.
        file.seek(SeekFrom::Start(header_length as u64))?;
        let flags = read_number(&mut file, 4)?;
        let compression = compression(flags)?;
        let has_names = flags & HAS_SAMPLE_NAMES != 0;
        let sample_names = if has_names { Some(read_sample_names(&mut file, samples)?) } else { None };
        Ok(Self { samples, variants, first_variant, compression, sample_names })
    }
}

/// Also refuses any layout but 2, which is that of BGEN 1.2 and 1.3.
fn compression(flags: usize) -> io::Result<Compression> {
    let layout = (flags >> 2) & 15;
    match (layout, flags & 3) {
        (2, 0) => Ok(Compression::None),
        (2, 1) => Ok(Compression::Zlib),
        (2, 2) => Ok(Compression::Zstd),
        (0 | 1, _) => Err(io::Error::other("it is BGEN 1.0 or 1.1; rewrite it as 1.2, or with plink2 --make-pgen")),
        _ => Err(io::Error::other("its layout or its compression is not in the specification")),
    }
}

fn read_sample_names(file: &mut impl Read, samples: usize) -> io::Result<Vec<Text>> {
    let _block_length = read_number(file, 4)?;
    if read_number(file, 4)? != samples {
        return Err(io::Error::other("it has two different numbers of samples"));
    }
    let mut names = Vec::new();
    for _ in 0..samples {
        let length = read_number(file, 2)?;
        names.push(string(append(file, length, &mut Vec::new())?));
    }
    Ok(names)
}
