//! A set's members as a list of offsets, written with vectors.

use fearless_simd::{mask16x32, prelude::*, u16x8, u16x32};

use crate::isa::Isa;

/// The positions of each byte's set bits.
static POSITIONS: [[u16; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < 256 {
        let mut rest = byte;
        let mut next = 0;
        while rest != 0 {
            table[byte][next] = rest.trailing_zeros() as u16;
            rest &= rest - 1;
            next += 1;
        }
        byte += 1;
    }
    table
};

/// Lists `first + stride * sample` for each sample of a set, and returns their number. `list` needs 64 spare entries.
#[inline(always)]
pub fn list<S: Simd>(simd: S, set: impl Iterator<Item = u64>, first: u16, stride: u16, list: &mut [u16]) -> usize {
    let mut length = 0;
    if Isa::of(simd).is_avx512() {
        let mut entries = u16x32::from_fn(simd, |lane| lane as u16) * stride + first;
        for word in set {
            for half in [word as u32, (word >> 32) as u32] {
                entries.compress(mask16x32::from_bitmask(simd, half.into())).store_slice(&mut list[length..][..32]);
                length += half.count_ones() as usize;
                entries += 32 * stride;
            }
        }
        return length;
    }
    let mut first = u16x8::splat(simd, first);
    for word in set {
        let list = &mut list[length..][..64];
        let mut next = 0;
        for byte in word.to_le_bytes() {
            let positions = u16x8::load_array_ref(simd, &POSITIONS[usize::from(byte)]);
            (positions * stride + first).store_slice(&mut list[next..][..8]);
            next += byte.count_ones() as usize;
            first += 8 * stride;
        }
        length += next;
    }
    length
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::bits::members;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_list_has_the_members(
            set in vec(prop_oneof![Just(0), Just(u64::MAX), any::<u64>()], 0..40),
            stride in 1u16..9,
        ) {
            let plain: Vec<u16> = members(&set).map(|sample| 5 + stride * sample as u16).collect();
            for isa in Isa::available() {
                let mut found = vec![0; plain.len() + 64];
                let length = dispatch!(isa.level(), simd => list(simd, set.iter().copied(), 5, stride, &mut found));
                prop_assert_eq!(&found[..length], &plain[..]);
            }
        }
    }
}
