//! Hard calls from a BGEN variant's probabilities, in layout 2.
//!
//! A sample has one value for each copy of the chromosome. Phased, each is that copy's chance of the first allele.
//! Unphased, they are the chances of having only the first allele, then one fewer of it, and so on.

use crate::genotypes::{
    Packed, Problem,
    bytes::{Bytes, number_in},
    codes::{self, DOUBTFUL, MISSING},
};

/// At the highest ploidy, and 32 bits a value.
pub fn most_bytes(samples: usize) -> usize {
    10 + samples * (1 + 63 * 4)
}

/// The call of a dosage in the units of the file, where `one` is a chance of 1.
fn call(dosage: u64, one: u64) -> u8 {
    codes::hard_call(dosage.min(2 * one) as f64 / one as f64)
}

/// For any ploidy and any number of bits.
fn plain(ploidies: &[u8], values: &[u8], bits: usize, is_phased: bool) -> Vec<u8> {
    let (one, mut next) = ((1 << bits) - 1, 0);
    let value = |k: usize| number_in(&values[k * bits / 8..(k * bits + bits).div_ceil(8)]) >> (k * bits % 8) & one;
    let code = |&byte: &u8| {
        let (first, ploidy) = (next, usize::from(byte & 63));
        next += ploidy;
        match ploidy {
            _ if byte >= 128 => MISSING,
            0 => MISSING,
            1 => call(2 * value(first), one),
            2 => call((2 - u64::from(is_phased)) * value(first) + value(first + 1), one),
            _ => DOUBTFUL,
        }
    };
    ploidies.iter().map(code).collect()
}

/// For diploid samples with whole bytes. The dosages at which the call changes are found once, and the rest is
/// comparisons of integers.
fn diploid<const BYTES: usize>(ploidies: &[u8], values: &[u8], is_phased: bool) -> Vec<u8> {
    let one = (1 << (8 * BYTES)) - 1;
    let first_where = |[mut low, mut high]: [u64; 2], holds: &dyn Fn(u8) -> bool| {
        while low < high {
            let middle = low.midpoint(high);
            if holds(call(middle, one)) { high = middle } else { low = middle + 1 }
        }
        low as u32
    };
    let [none_below, one_from] =
        [first_where([0, one / 2], &|code| code != 0), first_where([one / 2, one], &|code| code == 1)];
    let [one_below, two_from] =
        [first_where([one, 3 * one / 2], &|code| code != 1), first_where([3 * one / 2, 2 * one], &|code| code == 2)];
    let code = |(&ploidy, pair): (&u8, &[[u8; BYTES]; 2])| {
        let dosage = ((number_in(&pair[0]) as u32) << u32::from(!is_phased)) + number_in(&pair[1]) as u32;
        let is_doubtful = (dosage >= none_below) & (dosage < one_from) | (dosage >= one_below) & (dosage < two_from);
        let code = if is_doubtful { DOUBTFUL } else { u8::from(dosage >= one_from) + u8::from(dosage >= two_from) };
        if ploidy >= 128 { MISSING } else { code }
    };
    ploidies.iter().zip(values.as_chunks::<BYTES>().0.as_chunks::<2>().0).map(code).collect()
}

pub fn calls(mut data: Bytes, samples: usize) -> Result<(Packed, u32), Problem> {
    let (claimed, alleles, _) = (data.number(4)?, data.number(2)?, data.take(2)?);
    let (ploidies, phased, bits) = (data.take(samples)?, data.number(1)?, data.number(1)?);
    if claimed != samples || !(1..=2).contains(&alleles) || phased > 1 || !(1..=32).contains(&bits) {
        return Err("is damaged: its data does not fit its samples and alleles".into());
    } else if alleles == 1 {
        return Ok(codes::pack(&vec![MISSING; samples]));
    }
    let count = ploidies.iter().map(|ploidy| u32::from(ploidy & 63)).sum::<u32>() as usize;
    let (values, are_diploid) =
        (data.take((count * bits).div_ceil(8))?, ploidies.iter().fold(0, |all, ploidy| all | ploidy & 63 ^ 2) == 0);
    Ok(codes::pack(&match bits {
        8 if are_diploid => diploid::<1>(ploidies, values, phased == 1),
        16 if are_diploid => diploid::<2>(ploidies, values, phased == 1),
        _ => plain(ploidies, values, bits, phased == 1),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_path_agrees_with_the_plain_one_at_every_dosage() {
        let ploidies: Vec<u8> = (0..1 << 16).map(|sample| if sample % 999 == 0 { 130 } else { 2 }).collect();
        let bytes: Vec<u8> = (0..=u16::MAX).flat_map(u16::to_le_bytes).collect();
        for is_phased in [false, true] {
            assert_eq!(diploid::<1>(&ploidies, &bytes, is_phased), plain(&ploidies, &bytes, 8, is_phased));
            for first in [0, 1, 32_768, u16::MAX] {
                let wide: Vec<u8> =
                    (0..=u16::MAX).flat_map(|second| [first, second]).flat_map(u16::to_le_bytes).collect();
                assert!(diploid::<2>(&ploidies, &wide, is_phased) == plain(&ploidies, &wide, 16, is_phased));
            }
        }
    }

    #[test]
    fn any_ploidy_and_width_is_read() {
        // Three bits a value, lowest first: a haploid 7; a diploid 0, 7; a triploid; a missing diploid; a diploid 7, 0.
        let values = 0b000_111_000_000_000_000_000_111_000_111_u32.to_le_bytes();
        assert_eq!(plain(&[1, 2, 3, 130, 2], &values, 3, false), [2, 1, DOUBTFUL, MISSING, 2]);
    }
}
