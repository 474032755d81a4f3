//! Adds rows of bits with carry-save adders, which keep each of the 512 counts spread over eight vectors of bits.

#![allow(unsafe_code)]

use fearless_simd::prelude::*;
use stats::isa::Isa;

use super::{block::Row, counters::Counters};

/// Lists are padded to a multiple of this.
pub const GROUP: usize = 8;
/// The longest list whose counts fit eight bits.
pub const LONGEST_LIST: usize = 240;
/// A list's entries count in eighths of a row, the largest unit that an x86 address can scale by for free.
pub const STRIDE: usize = 8;

/// [`GROUP`] entries of 16 bits each, in any order.
#[derive(Clone, Copy, Debug)]
pub struct Group([u64; 2]);

impl Group {
    #[inline(always)]
    pub fn new(entries: [u16; GROUP]) -> Self {
        Self(bytemuck::cast(entries))
    }

    /// AVX-512 waits on its reads, so it takes them four at a time. Narrower vectors wait on the instructions that
    /// would split those up again.
    #[inline(always)]
    fn entries<S: Simd>(&self, simd: S) -> [u16; GROUP] {
        if !Isa::of(simd).is_avx512() {
            return bytemuck::cast_ref::<_, [u16; GROUP]>(&self.0).each_ref().map(read_alone);
        }
        let fours = self.0.each_ref().map(read_alone);
        std::array::from_fn(|k| (fours[k / 4] >> (16 * (k % 4))) as u16)
    }
}

/// Plain reads would be split up, or merged into a vector load, and taking the entries out of that again costs more
/// than the additions do.
#[inline(always)]
fn read_alone<T: Copy>(value: &T) -> T {
    // SAFETY: the pointer comes from a reference.
    unsafe { std::ptr::read_volatile(value) }
}

/// What a list's counts do to the counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Replace their values, times this amount.
    Set(i16),
    Add(i16),
    /// Replace them with bytes, which take half the memory.
    SetBytes,
    /// As `Set`, for two neighbouring tallies, each with its own amount.
    SetTwo([i16; 2]),
    AddTwo([i16; 2]),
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

/// Two bits, as one of them and whether they differ.
#[derive(Clone, Copy)]
struct Pair<S: Simd> {
    bit: S::u16s,
    differs: S::u16s,
}

/// Adds two pairs to `sum`, and returns the two carries as a pair. That takes eight operations, where two full adders
/// would take ten.
#[inline(always)]
fn add_pairs<S: Simd>(sum: &mut S::u16s, a: Pair<S>, b: Pair<S>) -> Pair<S> {
    let first = (a.bit ^ *sum) | a.differs;
    let between = *sum ^ a.differs;
    let second = (b.bit ^ between) & !b.differs;
    *sum = between ^ b.differs;
    Pair { bit: first ^ between, differs: first ^ second }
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
    entries: [u16; GROUP],
    bits: &mut [S::u16s; 8],
) -> S::u16s {
    let mut row = [bits[0]; GROUP];
    for (row, entry) in row.iter_mut().zip(entries) {
        debug_assert!(usize::from(entry) % STRIDE == 0 && usize::from(entry) / STRIDE < rows.len());
        // SAFETY: the caller vouches that the entry names a row of `rows`, and that the words lie within it.
        let words = unsafe {
            let start = rows.as_ptr().byte_add(usize::from(entry) * (size_of::<Row>() / STRIDE));
            std::slice::from_raw_parts(start.cast::<u16>().add(first_word), S::u16s::LEN)
        };
        *row = S::u16s::from_slice(simd, words);
    }
    if !Isa::of(simd).is_avx512() {
        let pair = |k: usize| Pair { bit: row[k], differs: row[k] ^ row[k + 1] };
        let twos = [add_pairs::<S>(&mut bits[0], pair(0), pair(2)), add_pairs::<S>(&mut bits[0], pair(4), pair(6))];
        let Pair { bit: four, differs } = add_pairs::<S>(&mut bits[1], twos[0], twos[1]);
        let eights = ((four ^ bits[2]) & !differs) ^ bits[2];
        bits[2] ^= differs;
        return eights;
    }
    // The running counts enter last, so that one group need not wait for another.
    let (ones_a, twos_a) = full_add(simd, row[0], row[1], row[2]);
    let (ones_b, twos_b) = full_add(simd, row[3], row[4], row[5]);
    let (ones, twos_c) = full_add(simd, ones_a, ones_b, row[6]);
    let (twos, fours_a) = full_add(simd, twos_a, twos_b, twos_c);
    let (ones, twos_d) = full_add(simd, bits[0], ones, row[7]);
    bits[0] = ones;
    let (twos, fours_b) = full_add(simd, bits[1], twos, twos_d);
    bits[1] = twos;
    let (fours, eights) = full_add(simd, bits[2], fours_a, fours_b);
    bits[2] = fours;
    eights
}

/// Counts, for each bit position of one plane or two, the listed rows that have it set. The planes' counters are
/// `spacing` apart.
///
/// # Safety
/// Each entry of `list` must be [`STRIDE`] times an index into each of `planes`.
#[inline(always)]
pub unsafe fn add<S: Simd, const N: usize>(
    simd: S,
    planes: [&[Row]; N],
    list: &[Group],
    effect: Effect,
    counters: &mut [Counters],
    spacing: usize,
) {
    const { assert!(N <= 2) };
    debug_assert!(list.len() * GROUP <= LONGEST_LIST);
    let (pairs, odd) = list.as_chunks::<2>();
    for first_word in (0..32).step_by(S::u16s::LEN) {
        let mut bits = [[S::u16s::splat(simd, 0); 8]; N];
        if let [group] = odd {
            let entries = group.entries(simd);
            for plane in 0..N {
                // SAFETY: the caller vouches for the list, and `first_word` steps through a row by whole vectors.
                bits[plane][3] = unsafe { add_group(simd, planes[plane], first_word, entries, &mut bits[plane]) };
            }
        }
        for pair in pairs {
            let mut eights = [[bits[0][0]; 2]; N];
            for k in 0..2 {
                let entries = pair[k].entries(simd);
                for plane in 0..N {
                    // SAFETY: as above.
                    eights[plane][k] = unsafe { add_group(simd, planes[plane], first_word, entries, &mut bits[plane]) };
                }
            }
            for plane in 0..N {
                let bits = &mut bits[plane];
                let (sum, mut carry) = full_add(simd, bits[3], eights[plane][0], eights[plane][1]);
                bits[3] = sum;
                for bit in &mut bits[4..] {
                    let before = *bit;
                    *bit = before ^ carry;
                    carry &= before;
                }
            }
        }
        // A loop here would not be unrolled, and would put the bits in memory.
        store::<S>(simd, bits[0], first_word, effect, counters);
        if let [_, second] = bits[..] {
            store::<S>(simd, second, first_word, effect, &mut counters[spacing..]);
        }
    }
}

/// Turns eight vectors of bits into bytes, by transposing each 8 x 8 bit matrix that they hold. Where no count passes
/// 15, the last four are zero, which halves the work.
#[inline(always)]
fn to_bytes<S: Simd>(simd: S, bits: &mut [S::u16s; 8]) {
    #[inline(always)]
    fn swap_blocks<S: Simd>(simd: S, bits: &mut [S::u16s], width: usize, low_halves: u16) {
        for pair in 0..bits.len() / 2 {
            let upper = pair / width * 2 * width + pair % width;
            let a = bits[upper];
            let b = bits[upper + width];
            let by = width as u32;
            #[cfg(target_arch = "x86_64")]
            if let Some(avx512) = simd.level().as_avx512() {
                let mask = S::u16s::splat(simd, low_halves);
                let first = ternary::<0xe4>(avx512, a.as_slice(), (b << by).as_slice(), mask.as_slice());
                let second = ternary::<0xe4>(avx512, (a >> by).as_slice(), b.as_slice(), mask.as_slice());
                bits[upper] = S::u16s::from_slice(simd, &first);
                bits[upper + width] = S::u16s::from_slice(simd, &second);
                continue;
            }
            let change = ((a >> by) ^ b) & S::u16s::splat(simd, low_halves);
            bits[upper] = a ^ (change << by);
            bits[upper + width] = b ^ change;
        }
    }
    if (bits[4] | bits[5] | bits[6] | bits[7]).simd_eq(0).all_true() {
        swap_blocks(simd, &mut bits[..4], 2, 0x3333);
        swap_blocks(simd, &mut bits[..4], 1, 0x5555);
        for vector in 0..4 {
            bits[4 + vector] = (bits[vector] >> 4) & 0x0f0f;
            bits[vector] &= 0x0f0f;
        }
        return;
    }
    swap_blocks(simd, bits, 4, 0x0f0f);
    swap_blocks(simd, bits, 2, 0x3333);
    swap_blocks(simd, bits, 1, 0x5555);
}

#[inline(always)]
fn store<S: Simd>(simd: S, mut bits: [S::u16s; 8], first_word: usize, effect: Effect, counters: &mut [Counters]) {
    to_bytes(simd, &mut bits);
    match effect {
        Effect::SetBytes => {
            for (lanes, bytes) in counters[0].0.as_chunks_mut::<32>().0.iter_mut().zip(bits) {
                bytes.bitcast::<S::i16s>().store_slice(&mut lanes[first_word..][..S::i16s::LEN]);
            }
        }
        Effect::Set(amount) => store_words::<S, 1, false>(simd, bits, first_word, [amount], counters),
        Effect::Add(amount) => store_words::<S, 1, true>(simd, bits, first_word, [amount], counters),
        Effect::SetTwo(amounts) => store_words::<S, 2, false>(simd, bits, first_word, amounts, counters),
        Effect::AddTwo(amounts) => store_words::<S, 2, true>(simd, bits, first_word, amounts, counters),
    }
}

/// Widens the counts, and gives each of the first `N` counters their product with its amount.
#[inline(always)]
fn store_words<S: Simd, const N: usize, const ADDS: bool>(
    simd: S,
    bytes: [S::u16s; 8],
    first_word: usize,
    amounts: [i16; N],
    counters: &mut [Counters],
) {
    let counters = &mut counters[..N];
    for (pair, bytes) in bytes.into_iter().enumerate() {
        let counts: [S::i16s; 2] = [(bytes & 0xff).bitcast(), (bytes >> 8).bitcast()];
        for tally in 0..N {
            for (half, count) in counts.into_iter().enumerate() {
                let lanes = &mut counters[tally].0[32 * (2 * pair + half) + first_word..][..S::i16s::LEN];
                let product = count * amounts[tally];
                let value = if ADDS { product + S::i16s::from_slice(simd, lanes) } else { product };
                value.store_slice(lanes);
            }
        }
    }
}
