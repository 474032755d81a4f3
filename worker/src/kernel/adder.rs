//! Adds rows of bits with carry-save adders, which keep each of the 512 counts spread over eight vectors of bits.

#![allow(unsafe_code)]

use fearless_simd::prelude::*;

use super::{Counters, block::Row};

/// Lists are padded to a multiple of this.
pub const GROUP: usize = 8;
/// The longest list whose counts fit eight bits.
pub const LONGEST_LIST: usize = 240;
/// A list's entries count in eighths of a row, the largest unit that an x86 address can scale by for free.
pub const STRIDE: usize = 8;

/// What a list's counts do to the counters.
#[derive(Clone, Copy, Debug)]
pub struct Effect {
    pub amount: i16,
    /// Whether they replace the counters' values, in place of adding to them.
    pub fresh: bool,
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn ternary<const TABLE: i32>(avx512: Avx512, a: &[u16], b: &[u16], c: &[u16]) -> [u16; 32] {
        let load = |words| fearless_simd::u16x32::from_slice(avx512, words).into();
        let result = std::arch::x86_64::_mm512_ternarylogic_epi32::<TABLE>(load(a), load(b), load(c));
        fearless_simd::u16x32::simd_from(avx512, result).to_array()
    }
);

/// The sum and the carry of three bits.
#[inline(always)]
fn full_add<S: Simd>(simd: S, a: S::u16s, b: S::u16s, c: S::u16s) -> (S::u16s, S::u16s) {
    // The compiler does not find the two-instruction form. Taking the carry from the sum spares copying a register.
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        let sum = ternary::<0x96>(avx512, a.as_slice(), b.as_slice(), c.as_slice());
        let carry = ternary::<0xb2>(avx512, b.as_slice(), &sum, c.as_slice());
        return (S::u16s::from_slice(simd, &sum), S::u16s::from_slice(simd, &carry));
    }
    let odd = a ^ b;
    (odd ^ c, (a & b) | (odd & c))
}

/// Adds a group of rows to the three low bits of the counts, and returns the carry into the fourth.
///
/// # Safety
/// As for [`add`], and `first_word` must leave a whole vector within a row.
#[inline(always)]
unsafe fn add_group<S: Simd>(
    simd: S,
    rows: &[Row],
    first_word: usize,
    group: &[u16; GROUP],
    bits: &mut [S::u16s; 8],
) -> S::u16s {
    let mut row = [bits[0]; GROUP];
    for (row, entry) in row.iter_mut().zip(group) {
        // SAFETY: the pointer comes from a reference. A plain read would be merged into a vector load, and taking
        // the entries out of that again costs more than the additions do.
        let entry = unsafe { std::ptr::read_volatile(entry) };
        debug_assert!(usize::from(entry) % STRIDE == 0 && usize::from(entry) / STRIDE < rows.len());
        // SAFETY: the caller vouches that the entry names a row of `rows`, and that the words lie within it.
        let words = unsafe {
            let start = rows.as_ptr().byte_add(usize::from(entry) * (size_of::<Row>() / STRIDE));
            std::slice::from_raw_parts(start.cast::<u16>().add(first_word), S::u16s::LEN)
        };
        *row = S::u16s::from_slice(simd, words);
    }
    // The running counts enter last, so that one group need not wait for another.
    let (ones_a, twos_a) = full_add(simd, row[0], row[1], row[2]);
    let (ones_b, twos_b) = full_add(simd, row[3], row[4], row[5]);
    let (ones, twos_c) = full_add(simd, ones_a, ones_b, row[6]);
    let (twos, fours_a) = full_add(simd, twos_a, twos_b, twos_c);
    let (twos_d, fours_b, eights);
    (bits[0], twos_d) = full_add(simd, bits[0], ones, row[7]);
    (bits[1], fours_b) = full_add(simd, bits[1], twos, twos_d);
    (bits[2], eights) = full_add(simd, bits[2], fours_a, fours_b);
    eights
}

/// Counts, for each bit position, the listed rows that have it set.
///
/// # Safety
/// Each entry of `list` must be [`STRIDE`] times an index into `rows`.
#[inline(always)]
pub unsafe fn add<S: Simd>(simd: S, rows: &[Row], list: &[[u16; GROUP]], effect: Effect, counters: &mut Counters) {
    debug_assert!(list.len() * GROUP <= LONGEST_LIST);
    let (pairs, odd) = list.as_chunks::<2>();
    for first_word in (0..32).step_by(S::u16s::LEN) {
        let mut bits = [S::u16s::splat(simd, 0); 8];
        if let [group] = odd {
            // SAFETY: the caller vouches for the list, and `first_word` steps through a row by whole vectors.
            bits[3] = unsafe { add_group(simd, rows, first_word, group, &mut bits) };
        }
        for [first, second] in pairs {
            // SAFETY: as above.
            let eights = unsafe {
                [
                    add_group(simd, rows, first_word, first, &mut bits),
                    add_group(simd, rows, first_word, second, &mut bits),
                ]
            };
            let mut carry;
            (bits[3], carry) = full_add(simd, bits[3], eights[0], eights[1]);
            for bit in &mut bits[4..] {
                (*bit, carry) = (*bit ^ carry, *bit & carry);
            }
        }
        store::<S>(simd, bits, first_word, effect, counters);
    }
}

/// Turns eight vectors of bits into bytes, by transposing each 8 x 8 bit matrix that they hold.
#[inline(always)]
fn to_bytes<S: Simd>(bits: &mut [S::u16s; 8]) {
    #[inline(always)]
    fn swap_blocks<S: Simd>(bits: &mut [S::u16s; 8], width: usize, low_halves: u16) {
        for pair in 0..4 {
            let upper = pair / width * 2 * width + pair % width;
            let change = ((bits[upper] >> width as u32) ^ bits[upper + width]) & low_halves;
            bits[upper] ^= change << width as u32;
            bits[upper + width] ^= change;
        }
    }
    swap_blocks::<S>(bits, 4, 0x0f0f);
    swap_blocks::<S>(bits, 2, 0x3333);
    swap_blocks::<S>(bits, 1, 0x5555);
}

#[inline(always)]
fn store<S: Simd>(simd: S, mut bits: [S::u16s; 8], first_word: usize, effect: Effect, counters: &mut Counters) {
    to_bytes::<S>(&mut bits);
    let mut counts = [S::i16s::splat(simd, 0); 16];
    for (bit, bytes) in bits.into_iter().enumerate() {
        (counts[bit], counts[8 + bit]) = ((bytes & 0xff).bitcast(), (bytes >> 8).bitcast());
    }
    if effect.amount != 1 {
        for count in &mut counts {
            *count *= effect.amount;
        }
    }
    let lanes = counters.0.as_chunks_mut::<32>().0;
    if !effect.fresh {
        for bit in 0..16 {
            counts[bit] += S::i16s::from_slice(simd, &lanes[bit][first_word..][..S::i16s::LEN]);
        }
    }
    for bit in 0..16 {
        counts[bit].store_slice(&mut lanes[bit][first_word..][..S::i16s::LEN]);
    }
}
