//! The tracks of a .pgen record that hold its dosages.

use stats::bits;

use super::record::{RecordType, read_difflist};
use crate::{
    error::Problem,
    genotypes::{
        bytes::Bytes,
        codes::{self, DOUBTFUL, HardCalls, Packed},
        dosages::{Remainders, Rounding, UNITS},
    },
};

const HAS_PHASES: u8 = 1 << 4;
/// These two bits of a record's type say how the samples that have dosages are given.
const DOSAGE_BITS: u8 = 3 << 5;
const BY_DIFFLIST: u8 = 1 << 5;
pub const FOR_EVERY_SAMPLE: u8 = 2 << 5;
const NO_DOSAGE: u16 = u16::MAX;

/// Makes the calls again from any dosages, as PLINK's own are missing where the dosage is uncertain. `bytes` is what
/// follows the calls in the record of a variant that has two alleles.
pub fn apply(
    record_type: RecordType,
    mut bytes: Bytes,
    mut calls: Packed,
    samples: usize,
    rounding: Rounding,
) -> Result<HardCalls, Problem> {
    let type_bits = match record_type {
        RecordType::Pgen(bits) if bits & DOSAGE_BITS != 0 => bits,
        RecordType::Pgen(_) | RecordType::Bed => return Ok(calls.into()),
    };
    if type_bits & HAS_PHASES != 0 {
        skip_phases(&mut bytes, codes::counts(&calls, samples)[1] as usize)?;
    }
    let mut with_dosages = Vec::new();
    match type_bits & DOSAGE_BITS {
        BY_DIFFLIST => read_difflist(&mut bytes, samples, false, |sample, _| with_dosages.push(sample))?,
        FOR_EVERY_SAMPLE => with_dosages.extend(0..samples),
        _ => {
            let set = codes::words(bytes.take(samples.div_ceil(8))?);
            with_dosages.extend(bits::members(&set).take_while(|&sample| sample < samples));
        }
    }
    let (values, _) = bytes.take(2 * with_dosages.len())?.as_chunks::<2>();
    let mut remainders = Remainders::default();
    let mut doubtful = 0;
    for (sample, units) in with_dosages.into_iter().zip(values.iter().copied().map(u16::from_le_bytes)) {
        if units == NO_DOSAGE {
            continue;
        }
        if u32::from(units) > 2 * UNITS {
            return Err("is damaged: it has a dosage above 2".into());
        }
        let code = rounding.call(units.into(), &mut remainders);
        doubtful += u32::from(code == DOUBTFUL);
        codes::set(&mut calls, sample, code);
    }
    Ok(remainders.measure(HardCalls { doubtful, ..calls.into() }, samples))
}

/// After a first bit, the track has a bit for each heterozygote. If that first bit is set, those say which are phased,
/// and their phases follow from the next byte on. Otherwise they are the phases themselves.
fn skip_phases(bytes: &mut Bytes, heterozygotes: usize) -> Result<(), Problem> {
    let first = bytes.take((1 + heterozygotes).div_ceil(8))?;
    if first[0] & 1 == 1 {
        let phased = first.iter().map(|byte| byte.count_ones() as usize).sum::<usize>() - 1;
        bytes.skip(phased.div_ceil(8))?;
    }
    Ok(())
}
