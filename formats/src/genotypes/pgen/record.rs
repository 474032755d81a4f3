//! The main data track of a .pgen record.

use crate::genotypes::{
    Packed, Problem,
    bytes::{Bytes, number_in},
    codes::{self, LOW_BITS},
};

const GROUP: usize = 64;

/// Whether a record of this type holds differences from the last record that does not.
pub fn is_relative(kind: u8) -> bool {
    matches!(kind, 2 | 3)
}

/// Applies a *difflist*: samples, each with its code.
fn patch(calls: &mut [u64], mut bytes: Bytes, samples: usize) -> Result<(), Problem> {
    let count = bytes.varint()?;
    if count == 0 {
        return Ok(());
    }
    // PLINK sizes a sample's number to hold the count of samples, and so takes two bytes at exactly 256.
    let (groups, width) = (count.div_ceil(GROUP), samples.ilog2() as usize / 8 + 1);
    let (firsts, _sizes, values) =
        (bytes.take(groups * width)?, bytes.take(groups - 1)?, bytes.take(count.div_ceil(4))?);
    let mut sample = 0;
    for k in 0..count {
        sample = if k % GROUP == 0 {
            number_in(&firsts[k / GROUP * width..][..width]) as usize
        } else {
            sample + bytes.varint()?
        };
        if sample >= samples {
            return Err("is damaged: it has a call for a sample past the last".into());
        }
        codes::set(calls, sample, values[k / 4] >> (2 * (k % 4)));
    }
    Ok(())
}

/// `base` is the last record that was not relative, and is empty if there is none.
pub fn decode(kind: u8, record: &[u8], samples: usize, base: &[u64]) -> Result<Packed, Problem> {
    let mut bytes = Bytes(record);
    let mut calls = match kind {
        0 => return Ok(codes::words(bytes.take(samples.div_ceil(4))?)),
        1 => {
            // Two common codes, as the lower one and their difference, and then a bit for each sample.
            let common = bytes.number(1)? as u64;
            let (lower, step) = (common >> 2, common & 3);
            if step == 0 || lower + step > 3 {
                return Err("is damaged: it names no two genotypes".into());
            }
            let word = |bits: &[u8]| lower * LOW_BITS + step * shared::bits::spread(number_in(bits) as u32);
            bytes.take(samples.div_ceil(8))?.chunks(4).map(word).collect()
        }
        2 | 3 if !base.is_empty() => base.to_vec(),
        4 | 6 | 7 => vec![u64::from(kind & 3) * LOW_BITS; samples.div_ceil(32)],
        _ => return Err(format!("is damaged: it cannot be of type {kind}")),
    };
    patch(&mut calls, bytes, samples)?;
    if kind == 3 {
        codes::flip(&mut calls);
    }
    Ok(calls)
}
