//! Calls as two-bit codes: 0 to 2 count the variant's first allele, and 3 is missing.

pub const MISSING: u8 = shared::chunk::MISSING as u8;
/// Unpacked only: a call that was there, and is made missing.
pub const DOUBTFUL: u8 = MISSING | 4;
/// The low bit of each code in a word.
pub const LOW_BITS: u64 = u64::MAX / 3;

/// 32 codes to a word, the first lowest. The bits after the last may be anything.
pub type Packed = Vec<u64>;

pub fn code_of(packed: &[u64], index: usize) -> u8 {
    (packed[index / 32] >> (2 * (index % 32))) as u8 & 3
}

pub fn set(packed: &mut [u64], index: usize, code: u8) {
    let (word, shift) = (&mut packed[index / 32], 2 * (index % 32));
    *word = *word & !(3 << shift) | u64::from(code & 3) << shift;
}

/// Takes bytes as they are, eight to a word.
pub fn words(bytes: &[u8]) -> Vec<u64> {
    let (whole, rest) = bytes.as_chunks::<8>();
    let last = (!rest.is_empty()).then(|| rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)));
    whole.iter().map(|&bytes| u64::from_le_bytes(bytes)).chain(last).collect()
}

/// Packs one code to a byte, and counts the doubtful ones.
pub fn pack(codes: &[u8]) -> (Packed, u32) {
    let squeeze = |eight: u64| {
        let pairs = eight & 0x0303_0303_0303_0303;
        let fours = (pairs | pairs >> 6) & 0x000f_000f_000f_000f;
        // The multiplication gathers the four groups in the top 16 bits.
        fours.wrapping_mul(0x0001_0010_0100_1000) >> 48
    };
    let packed = words(codes)
        .chunks(4)
        .map(|four| four.iter().rev().fold(0, |word, &eight| word << 16 | squeeze(eight)))
        .collect();
    (packed, codes.iter().map(|&code| u32::from(code >> 2)).sum())
}

/// Counts the other allele.
pub fn flip(packed: &mut [u64]) {
    packed.iter_mut().for_each(|word| *word ^= (!*word & LOW_BITS) << 1);
}

/// From the codes of a .bed: 00 for two of the first allele, 01 for missing, 10 for one, and 11 for none.
pub fn from_bed(bytes: &[u8]) -> Packed {
    let mut words = words(bytes);
    words.iter_mut().for_each(|word| *word = (*word ^ *word >> 1) & LOW_BITS | !*word & !LOW_BITS);
    words
}

/// PLINK 2's hard call: the nearest whole number if that is within 0.1, after rounding to 1 / 16384 as it does.
pub fn hard_call(dosage: f64) -> u8 {
    let (units, nearest) = ((dosage * 16384.0 + 0.5) as u32, (dosage + 0.5) as u8);
    if units.abs_diff(16384 * u32::from(nearest)) <= 1638 { nearest } else { DOUBTFUL }
}

/// The hard call of a dosage that a file gives, which rounding may have taken a little out of range.
pub fn checked_hard_call(dosage: f64) -> Option<u8> {
    (-0.01..=2.01).contains(&dosage).then(|| hard_call(dosage.clamp(0.0, 2.0)))
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn packing_and_flipping_match_plain_loops(codes in vec(select(vec![0, 1, 2, MISSING, DOUBTFUL]), 0..100)) {
            let (mut packed, doubtful) = pack(&codes);
            prop_assert_eq!(doubtful as usize, codes.iter().filter(|&&code| code == DOUBTFUL).count());
            prop_assert!(codes.iter().enumerate().all(|(k, code)| code_of(&packed, k) == code & 3));
            flip(&mut packed);
            prop_assert!(codes.iter().enumerate().all(|(k, &code)| code_of(&packed, k) == 2u8.checked_sub(code).unwrap_or(MISSING)));
        }
    }

    #[test]
    fn a_dosage_is_called_within_a_tenth() {
        assert_eq!([0.0, 0.1, 0.9, 1.1, 1.9, 2.0].map(hard_call), [0, 0, 1, 1, 2, 2]);
        assert_eq!([0.1001, 0.5, 0.899, 1.101, 1.899].map(hard_call), [DOUBTFUL; 5]);
    }
}
