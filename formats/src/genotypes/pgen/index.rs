//! The header of a .pgen, which gives each record's type and length.

use std::{
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
};

use super::{dosages::FOR_EVERY_SAMPLE, record::RecordType};
use crate::{
    genotypes::{
        bytes::{append, number_in, read_number},
        plink::MAGIC,
    },
    limits::MAX_VARIANTS,
};

/// The magic bytes, the storage mode, the numbers of variants and of samples, and the format byte.
const FIXED_HEADER_BYTES: usize = 12;
/// The index is stored in blocks of this many variants.
const BLOCK: usize = 1 << 16;

#[derive(Clone, Copy)]
pub struct Entry {
    pub record_type: RecordType,
    pub length: u32,
}

struct Index {
    /// The first record's offset from the start of the file.
    start: u64,
    entries: Vec<Entry>,
}

enum Storage {
    /// The file is a .bed, which PLINK 2 also takes for a .pgen.
    Bed,
    /// Every record has the calls, and then this many bytes for each sample.
    FixedWidth {
        dosage_bytes: usize,
    },
    VariableWidth,
}

/// What the header's format byte says about the index.
struct IndexFormat {
    type_bits: usize,
    length_bytes: usize,
    allele_count_bytes: usize,
    /// Whether each variant has a bit that says if its reference allele is provisional.
    has_reference_flags: bool,
}

/// Returns an entry for each variant, and leaves the file at the first record.
pub fn read(file: &mut BufReader<File>, samples: usize) -> io::Result<Vec<Entry>> {
    let file_size = file.get_ref().metadata()?.len();
    let storage = read_storage(file)?;
    if let Storage::Bed = storage {
        return bed_entries(file_size, samples);
    }
    let variants = read_number(file, 4)?;
    let claimed_samples = read_number(file, 4)?;
    let format_byte = read_number(file, 1)?;
    if claimed_samples != samples {
        return Err(io::Error::other(format!(
            "it has {claimed_samples} samples, and the .psam has {samples}, so they do not belong together"
        )));
    }
    if variants > MAX_VARIANTS || variants as u64 > file_size {
        return Err(io::Error::other(format!(
            "it claims {variants} variants, which is more than it holds or than the limit of {MAX_VARIANTS}"
        )));
    }
    let format = IndexFormat::new(format_byte)?;
    let index = match storage {
        Storage::VariableWidth | Storage::Bed => format.read_index(file, variants)?,
        Storage::FixedWidth { dosage_bytes } => {
            let length = samples.div_ceil(4) + dosage_bytes * samples;
            let record_type = RecordType::Pgen(if dosage_bytes > 0 { FOR_EVERY_SAMPLE } else { 0 });
            Index {
                start: (FIXED_HEADER_BYTES + format.flag_bytes(variants)) as u64,
                entries: vec![Entry { record_type, length: length as u32 }; variants],
            }
        }
    };
    let end = index.entries.iter().fold(index.start, |end, entry| end.saturating_add(entry.length.into()));
    if end > file_size {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    file.seek(SeekFrom::Start(index.start))?;
    Ok(index.entries)
}

/// A .bed has only the magic bytes and the storage mode before its records.
fn bed_entries(file_size: u64, samples: usize) -> io::Result<Vec<Entry>> {
    let length = samples.div_ceil(4) as u64;
    let call_bytes = file_size - MAGIC.len() as u64 - 1;
    if !call_bytes.is_multiple_of(length) || call_bytes / length > MAX_VARIANTS as u64 {
        return Err(io::Error::other(format!("it is truncated, or does not hold calls for {samples} samples")));
    }
    Ok(vec![Entry { record_type: RecordType::Bed, length: length as u32 }; (call_bytes / length) as usize])
}

/// Reads the magic bytes and the storage mode.
fn read_storage(file: &mut impl Read) -> io::Result<Storage> {
    let mut start = [0; 3];
    file.read_exact(&mut start)?;
    let Some(&[mode]) = start.strip_prefix(&MAGIC) else {
        return Err(io::Error::other("it does not start as a .pgen does"));
    };
    match mode {
        0x00 => Err(io::Error::other("it is a sample-major PLINK 1 .bed under another name; read it with --bfile")),
        0x01 => Ok(Storage::Bed),
        // These three have calls alone, calls with dosages, and calls with dosages and their phases.
        0x02 => Ok(Storage::FixedWidth { dosage_bytes: 0 }),
        0x03 => Ok(Storage::FixedWidth { dosage_bytes: 2 }),
        0x04 => Ok(Storage::FixedWidth { dosage_bytes: 4 }),
        0x10 | 0x11 => Ok(Storage::VariableWidth),
        0x20 | 0x21 => {
            Err(io::Error::other("its index is in a separate .pgi file; rewrite it with plink2 --make-pgen"))
        }
        _ => Err(io::Error::other(format!("its storage mode {mode:#04x} is not in the specification"))),
    }
}

impl IndexFormat {
    fn new(byte: usize) -> io::Result<Self> {
        if byte & 8 != 0 {
            return Err(io::Error::other("its record types are stored in a way that is not in the specification"));
        }
        Ok(Self {
            type_bits: if byte & 4 == 0 { 4 } else { 8 },
            length_bytes: (byte & 3) + 1,
            allele_count_bytes: (byte >> 4) & 3,
            has_reference_flags: byte >> 6 == 3,
        })
    }

    fn flag_bytes(&self, variants: usize) -> usize {
        if self.has_reference_flags { variants.div_ceil(8) } else { 0 }
    }

    fn read_index(&self, file: &mut impl Read, variants: usize) -> io::Result<Index> {
        // Each block's records have an offset. Only the first is needed, because records are read in order.
        let mut offsets = Vec::new();
        append(file, 8 * variants.div_ceil(BLOCK), &mut offsets)?;
        let start = offsets.get(..8).map_or(0, number_in);
        let mut entries = Vec::new();
        for first in (0..variants).step_by(BLOCK) {
            self.read_block(file, BLOCK.min(variants - first), &mut entries)?;
        }
        Ok(Index { start, entries })
    }

    /// A block has its variants' record types, then their lengths, and then allele counts and flags that are not used.
    fn read_block(&self, file: &mut impl Read, variants: usize, entries: &mut Vec<Entry>) -> io::Result<()> {
        let mut types = Vec::new();
        append(file, (variants * self.type_bits).div_ceil(8), &mut types)?;
        let mut lengths = Vec::new();
        append(file, variants * self.length_bytes, &mut lengths)?;
        append(file, variants * self.allele_count_bytes + self.flag_bytes(variants), &mut Vec::new())?;
        for (variant, length) in lengths.chunks(self.length_bytes).enumerate() {
            let bit = variant * self.type_bits;
            let record_type = RecordType::Pgen((types[bit / 8] >> (bit % 8)) & (u8::MAX >> (8 - self.type_bits)));
            entries.push(Entry { record_type, length: number_in(length) as u32 });
        }
        Ok(())
    }
}
