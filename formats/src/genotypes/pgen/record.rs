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

/// Whether a record of this type holds differences from a *base*: the last record that is not LD-compressed.
pub fn is_ld_compressed(record_type: u8) -> bool {
    matches!(record_type, LD_COMPRESSED | LD_COMPRESSED_INVERTED)
}

/// `base` holds the calls of the last record that was not LD-compressed, and is empty if there is none.
pub fn decode(record_type: u8, record: &[u8], samples: usize, base: &[u64]) -> Result<Packed, Problem> {
    let mut bytes = Bytes(record);
    let mut calls = match record_type {
        UNCOMPRESSED => return Ok(codes::words(bytes.take(samples.div_ceil(4))?)),
        ONE_BIT => decode_one_bit(&mut bytes, samples)?,
        LD_COMPRESSED | LD_COMPRESSED_INVERTED if !base.is_empty() => base.to_vec(),
        MOSTLY_REFERENCE | MOSTLY_ALTERNATE | MOSTLY_MISSING => {
            let common_code = u64::from(record_type & 3);
            vec![common_code * LOW_BITS; samples.div_ceil(32)]
        }
        _ => return Err(format!("is damaged: it cannot be of type {record_type}")),
    };
    apply_differences(&mut calls, bytes, samples)?;
    if record_type == LD_COMPRESSED_INVERTED {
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

/// Applies what the specification calls a *difflist*: some samples, each with its code. The first sample of each group
/// is given by its index, and every other by its distance from the one before.
fn apply_differences(calls: &mut [u64], mut bytes: Bytes, samples: usize) -> Result<(), Problem> {
    let count = bytes.varint()?;
    if count == 0 {
        return Ok(());
    }
    let groups = count.div_ceil(GROUP);
    // PLINK makes an index wide enough to hold the number of samples, so it takes two bytes at exactly 256.
    let index_bytes = samples.ilog2() as usize / 8 + 1;
    let group_starts = bytes.take(groups * index_bytes)?;
    bytes.skip(groups - 1)?; // The groups' sizes in bytes.
    let new_codes = bytes.take(count.div_ceil(4))?;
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
        codes::set(calls, sample, new_codes[entry / 4] >> (2 * (entry % 4)));
    }
    Ok(())
}
