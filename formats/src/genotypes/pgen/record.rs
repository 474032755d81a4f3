//! The main data track of a .pgen record, which holds the hard calls.

use stats::bits;

use crate::{
    error::Problem,
    genotypes::{
        bytes::{Bytes, number_in},
        codes::{self, LOW_BITS, Packed},
    },
};

// The record types. All but the first end with a list of the samples that differ from what the type implies.
const UNCOMPRESSED: u8 = 0;
const ONE_BIT: u8 = 1;
const LD_COMPRESSED: u8 = 2;
const LD_COMPRESSED_INVERTED: u8 = 3;
const MOSTLY_REFERENCE: u8 = 4;
const MOSTLY_ALTERNATE: u8 = 6;
const MOSTLY_MISSING: u8 = 7;

/// A difference list is stored in groups of this many samples.
const GROUP: usize = 64;

/// How a record is stored.
#[derive(Clone, Copy)]
pub enum RecordType {
    /// It has the calls alone, in the codes of a .bed.
    Bed,
    /// The low three bits describe the calls, and the others say which tracks follow them.
    Pgen(u8),
}

impl RecordType {
    /// Whether the record holds differences from a *base*: the last record that is not LD-compressed.
    pub fn is_ld_compressed(self) -> bool {
        matches!(self, Self::Pgen(bits) if matches!(bits & 7, LD_COMPRESSED | LD_COMPRESSED_INVERTED))
    }
}

/// Reads the calls, and leaves `bytes` at the next track. `base` holds the calls of the last record that was not
/// LD-compressed, and is empty if there is none.
pub fn decode(record_type: RecordType, bytes: &mut Bytes, samples: usize, base: &[u64]) -> Result<Packed, Problem> {
    let RecordType::Pgen(bits) = record_type else { return Ok(codes::from_bed(bytes.take(samples.div_ceil(4))?)) };
    let compression = bits & 7;
    let mut calls = match compression {
        UNCOMPRESSED => return Ok(codes::words(bytes.take(samples.div_ceil(4))?)),
        ONE_BIT => decode_one_bit(bytes, samples)?,
        LD_COMPRESSED | LD_COMPRESSED_INVERTED if !base.is_empty() => base.to_vec(),
        MOSTLY_REFERENCE | MOSTLY_ALTERNATE | MOSTLY_MISSING => {
            let common_code = u64::from(compression & 3);
            vec![common_code * LOW_BITS; samples.div_ceil(32)]
        }
        _ => return Err(format!("is damaged: it cannot be of type {compression}")),
    };
    read_difflist(bytes, samples, true, |sample, code| codes::set(&mut calls, sample, code))?;
    if compression == LD_COMPRESSED_INVERTED {
        codes::flip(&mut calls);
    }
    Ok(calls)
}

/// One byte gives the two commonest codes, as the lower one and the step to the higher. A bit for each sample then
/// chooses between them.
fn decode_one_bit(bytes: &mut Bytes, samples: usize) -> Result<Packed, Problem> {
    let common_codes = bytes.number(1)? as u64;
    let lower = common_codes >> 2;
    let step = common_codes & 3;
    if step == 0 || lower + step > 3 {
        return Err("is damaged: its two commonest genotypes are not valid".into());
    }
    let choices = bytes.take(samples.div_ceil(8))?;
    Ok(choices.chunks(4).map(|four| lower * LOW_BITS + step * bits::spread(number_in(four) as u32)).collect())
}

/// Reads what the specification calls a *difflist*: some samples, each perhaps with a code. The first sample of each
/// group is given by its index, and every other by its distance from the one before.
pub fn read_difflist(
    bytes: &mut Bytes,
    samples: usize,
    has_codes: bool,
    mut visit: impl FnMut(usize, u8),
) -> Result<(), Problem> {
    let count = bytes.varint()?;
    if count == 0 {
        return Ok(());
    }
    let groups = count.div_ceil(GROUP);
    // PLINK makes an index wide enough to hold the number of samples, so it takes two bytes at exactly 256.
    let index_bytes = samples.ilog2() as usize / 8 + 1;
    let group_starts = bytes.take(groups * index_bytes)?;
    bytes.skip(groups - 1)?; // The groups' sizes in bytes.
    let new_codes = bytes.take(if has_codes { count.div_ceil(4) } else { 0 })?;
    let mut sample = 0;
    for entry in 0..count {
        if entry % GROUP == 0 {
            sample = number_in(&group_starts[entry / GROUP * index_bytes..][..index_bytes]) as usize;
        } else {
            sample += bytes.varint()?;
        }
        if sample >= samples {
            return Err("is damaged: it has a call for a sample past the last".into());
        }
        visit(sample, new_codes.get(entry / 4).map_or(0, |four| four >> (2 * (entry % 4))));
    }
    Ok(())
}
