//! Hard calls from a BGEN variant's probabilities, in layout 2.
//!
//! A sample has one value for each copy of the chromosome. If the data is phased, each value is the probability that
//! this copy has the first allele. If not, the values are the probabilities of having only the first allele, then one
//! fewer of it, and so on.

use crate::{
    error::Problem,
    genotypes::{
        bytes::{Bytes, number_in},
        codes::{self, DOUBTFUL, HardCalls, MISSING},
        dosages::{Remainders, Rounding, UNITS},
    },
};

/// Each sample has a byte with its ploidy in these bits.
const PLOIDY_BITS: u8 = 63;
/// The bit of that byte that marks a missing call.
const MISSING_BIT: u8 = 128;

/// The size of a variant's data at the highest ploidy and 32 bits a value.
pub fn max_bytes(samples: usize) -> usize {
    10 + samples * (1 + 63 * 4)
}

pub fn calls(mut data: Bytes, samples: usize, rounding: Rounding) -> Result<HardCalls, Problem> {
    let claimed_samples = data.number(4)?;
    let alleles = data.number(2)?;
    data.skip(2)?; // The lowest and the highest ploidy.
    let ploidies = data.take(samples)?;
    let phased = data.number(1)?;
    let bits = data.number(1)?;
    if claimed_samples != samples || !(1..=2).contains(&alleles) || phased > 1 || !(1..=32).contains(&bits) {
        return Err("is damaged: its data does not fit its samples and alleles".into());
    }
    if alleles == 1 {
        return Ok(codes::all_missing(samples));
    }
    let is_phased = phased == 1;
    let value_count = ploidies.iter().map(|byte| u32::from(byte & PLOIDY_BITS)).sum::<u32>() as usize;
    let values = data.take((value_count * bits).div_ceil(8))?;
    // This has no early exit, so that it is vectorised.
    let are_diploid = ploidies.iter().fold(0, |differences, byte| differences | ((byte & PLOIDY_BITS) ^ 2)) == 0;
    let mut remainders = Remainders::default();
    let call = |units| rounding.call(units, &mut remainders);
    let codes = match bits {
        8 if are_diploid => diploid_codes::<1>(ploidies, values, is_phased, call),
        16 if are_diploid => diploid_codes::<2>(ploidies, values, is_phased, call),
        _ => general_codes(ploidies, values, bits, is_phased, call),
    };
    Ok(remainders.measure(codes::pack(&codes), samples))
}

/// A dosage in which `one` is a probability of 1, in the units of every format.
#[inline(always)]
fn in_units(dosage: u64, one: u64) -> u32 {
    ((dosage.min(2 * one) * u64::from(UNITS) + one / 2) / one) as u32
}

/// Codes samples of any ploidy, whose values have any number of bits.
fn general_codes(
    ploidies: &[u8],
    values: &[u8],
    bits: usize,
    is_phased: bool,
    mut call: impl FnMut(u32) -> u8,
) -> Vec<u8> {
    let one = (1 << bits) - 1;
    let value = |index: usize| {
        let start = index * bits;
        (number_in(&values[start / 8..(start + bits).div_ceil(8)]) >> (start % 8)) & one
    };
    // The first value of an unphased diploid sample is the probability of two copies.
    let first_weight = if is_phased { 1 } else { 2 };
    let mut codes = vec![MISSING; ploidies.len()];
    let mut first = 0;
    for (code, &byte) in codes.iter_mut().zip(ploidies) {
        let ploidy = usize::from(byte & PLOIDY_BITS);
        if byte & MISSING_BIT == 0 {
            *code = match ploidy {
                0 => MISSING,
                1 => call(in_units(2 * value(first), one)),
                2 => call(in_units(first_weight * value(first) + value(first + 1), one)),
                _ => DOUBTFUL,
            };
        }
        first += ploidy;
    }
    codes
}

/// Codes diploid samples whose values are whole bytes.
fn diploid_codes<const BYTES: usize>(
    ploidies: &[u8],
    values: &[u8],
    is_phased: bool,
    mut call: impl FnMut(u32) -> u8,
) -> Vec<u8> {
    let code = |(&ploidy, [first, second]): (&u8, &[[u8; BYTES]; 2])| {
        let dosage = (number_in(first) << u32::from(!is_phased)) + number_in(second);
        let is_missing = ploidy >= MISSING_BIT;
        // A whole dosage adds nothing to the remainders, so a missing one needs no branch.
        let code = call(if is_missing { 0 } else { in_units(dosage, (1 << (8 * BYTES)) - 1) });
        if is_missing { MISSING } else { code }
    };
    let (values, _) = values.as_chunks::<BYTES>();
    let (pairs, _) = values.as_chunks::<2>();
    ploidies.iter().zip(pairs).map(code).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(units: u32) -> u8 {
        Rounding::new(0.1).call(units, &mut Remainders::default())
    }

    #[test]
    fn the_fast_path_agrees_with_the_general_one_at_every_dosage() {
        let ploidies: Vec<u8> = (0..1 << 16).map(|sample| if sample % 999 == 0 { 130 } else { 2 }).collect();
        let bytes: Vec<u8> = (0..=u16::MAX).flat_map(u16::to_le_bytes).collect();
        for is_phased in [false, true] {
            assert_eq!(
                diploid_codes::<1>(&ploidies, &bytes, is_phased, call),
                general_codes(&ploidies, &bytes, 8, is_phased, call)
            );
            for first in [0, 1, 32_768, u16::MAX] {
                let wide: Vec<u8> =
                    (0..=u16::MAX).flat_map(|second| [first, second]).flat_map(u16::to_le_bytes).collect();
                assert!(
                    diploid_codes::<2>(&ploidies, &wide, is_phased, call)
                        == general_codes(&ploidies, &wide, 16, is_phased, call)
                );
            }
        }
    }

    #[test]
    fn any_ploidy_and_width_is_read() {
        // Three bits a value, lowest first: a haploid 7; a diploid 0, 7; a triploid; a missing diploid; a diploid 7, 0.
        let values = 0b000_111_000_000_000_000_000_111_000_111_u32.to_le_bytes();
        assert_eq!(general_codes(&[1, 2, 3, 130, 2], &values, 3, false, call), [2, 1, DOUBTFUL, MISSING, 2]);
    }
}
