//! Calls as two-bit codes: 0 to 2 count the variant's first allele, and 3 is missing.

use super::bytes::number_in;

pub const MISSING: u8 = shared::chunk::MISSING as u8;
/// A call that the file has, but that is made missing. Packing counts these, and stores them as [`MISSING`].
pub const DOUBTFUL: u8 = MISSING | 4;
/// The bit by which a fast path marks a call that it cannot code, so that the general path is taken.
pub const UNUSUAL: u8 = 8;
/// The low bit of each code in a word.
pub const LOW_BITS: u64 = 0x5555_5555_5555_5555;

/// Codes at 32 to a word, with the first in the lowest bits. The bits after the last code may be anything.
pub type Packed = Vec<u64>;

#[derive(Clone, Debug, PartialEq)]
pub struct HardCalls {
    pub packed: Packed,
    /// How many of the calls were `DOUBTFUL`.
    pub doubtful: u32,
    /// It is `None` unless some dosage is not whole.
    pub imputation: Option<Imputation>,
}

/// What is known of a variant that has dosages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Imputation {
    /// The dosages' variance, as a share of the 2 p (1 - p) that true genotypes would have. This is MaCH's r2.
    pub r2: f64,
    /// Whether the file says which samples have only one copy.
    pub has_ploidy: bool,
}

impl From<Packed> for HardCalls {
    fn from(packed: Packed) -> Self {
        Self { packed, doubtful: 0, imputation: None }
    }
}

pub fn code_of(packed: &[u64], index: usize) -> u8 {
    (packed[index / 32] >> (2 * (index % 32))) as u8 & 3
}

/// Only the low two bits of `code` are used.
pub fn set(packed: &mut [u64], index: usize, code: u8) {
    let word = &mut packed[index / 32];
    let shift = 2 * (index % 32);
    *word = (*word & !(3 << shift)) | (u64::from(code & 3) << shift);
}

/// Joins bytes into little-endian words, and pads the last word with zeros.
pub fn words(bytes: &[u8]) -> Vec<u64> {
    let (whole, rest) = bytes.as_chunks::<8>();
    let last = if rest.is_empty() { None } else { Some(number_in(rest)) };
    whole.iter().map(|&bytes| u64::from_le_bytes(bytes)).chain(last).collect()
}

/// Whether a fast path has coded every call. The loop has no early exit, so that it is vectorised.
pub fn are_all_usual(codes: &[u8]) -> bool {
    codes.iter().fold(0, |all, code| all | code) < UNUSUAL
}

/// Packs codes that take a byte each, and counts the doubtful ones.
pub fn pack(codes: &[u8]) -> HardCalls {
    let pack_word = |four: &[u64]| four.iter().rev().fold(0, |word, &eight| (word << 16) | pack_eight(eight));
    let packed = words(codes).chunks(4).map(pack_word).collect();
    let doubtful = codes.iter().map(|&code| u32::from(code >> 2)).sum();
    HardCalls { packed, doubtful, imputation: None }
}

/// Packs the codes in a word's eight bytes into 16 bits.
#[inline(always)]
fn pack_eight(bytes: u64) -> u64 {
    let codes = bytes & 0x0303_0303_0303_0303;
    let pairs = (codes | (codes >> 6)) & 0x000f_000f_000f_000f;
    // The multiplication gathers the four pairs in the top 16 bits.
    pairs.wrapping_mul(0x0001_0010_0100_1000) >> 48
}

pub fn all_missing(samples: usize) -> HardCalls {
    pack(&vec![MISSING; samples])
}

/// Makes the codes count the other allele, by swapping 0 and 2.
pub fn flip(packed: &mut [u64]) {
    for word in packed {
        *word ^= (!*word & LOW_BITS) << 1;
    }
}

/// Converts the codes of a .bed: 00 for two copies of the first allele, 01 for missing, 10 for one, and 11 for none.
pub fn from_bed(bytes: &[u8]) -> Packed {
    let mut words = words(bytes);
    for word in &mut words {
        let low_bits = (*word ^ (*word >> 1)) & LOW_BITS;
        let high_bits = !*word & !LOW_BITS;
        *word = low_bits | high_bits;
    }
    words
}

/// The number of samples with each of the three genotypes.
pub fn counts(packed: &[u64], samples: usize) -> [u32; 3] {
    let mut counts = [0; 3];
    for (index, word) in packed.iter().enumerate() {
        let real = LOW_BITS >> (64 - 2 * (samples - 32 * index).min(32));
        let low = word & real;
        let high = (word >> 1) & real;
        counts[0] += (real & !low & !high).count_ones();
        counts[1] += (low & !high).count_ones();
        counts[2] += (high & !low).count_ones();
    }
    counts
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn packing_and_flipping_match_plain_loops(codes in vec(select(vec![0, 1, 2, MISSING, DOUBTFUL]), 0..100)) {
            let HardCalls { mut packed, doubtful, .. } = pack(&codes);
            prop_assert_eq!(doubtful as usize, codes.iter().filter(|&&code| code == DOUBTFUL).count());
            for (index, code) in codes.iter().enumerate() {
                prop_assert_eq!(code_of(&packed, index), code & 3);
            }
            flip(&mut packed);
            for (index, &code) in codes.iter().enumerate() {
                prop_assert_eq!(code_of(&packed, index), 2u8.checked_sub(code).unwrap_or(MISSING));
            }
        }
    }
}
