//! Sets of samples as bits, 64 to a word, and the few operations on them that everything else builds on.

use fearless_simd::{dispatch, f64x8, mask16x32, mask64x8, prelude::*, u16x8, u16x32, u64x8};

use crate::isa::Isa;

/// The number of words that hold one bit for each of `samples`.
pub fn words(samples: usize) -> usize {
    samples.div_ceil(64)
}

/// The set of the samples that `member` accepts.
pub fn set_of(samples: usize, mut member: impl FnMut(usize) -> bool) -> Vec<u64> {
    let mut set = vec![0; words(samples)];
    for sample in 0..samples {
        set[sample / 64] |= u64::from(member(sample)) << (sample % 64);
    }
    set
}

pub fn all(samples: usize) -> Vec<u64> {
    let mut set = vec![0; words(samples)];
    fill(samples, &mut set);
    set
}

/// Makes `set` that of all the samples.
#[inline(always)]
pub fn fill(samples: usize, set: &mut [u64]) {
    set.fill(u64::MAX);
    set.iter_mut().rev().take(1).for_each(|last| *last >>= samples.wrapping_neg() % 64);
}

#[inline]
pub fn contains(set: &[u64], sample: usize) -> bool {
    set[sample / 64] >> (sample % 64) & 1 == 1
}

pub fn intersection(a: &[u64], b: &[u64]) -> Vec<u64> {
    a.iter().zip(b).map(|(a, b)| a & b).collect()
}

/// The positions of a word's set bits, lowest first.
#[inline(always)]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = word.trailing_zeros() as usize;
        word &= word.wrapping_sub(1);
        (position < 64).then_some(position)
    })
}

/// A set's samples, ascending.
pub fn members(set: &[u64]) -> impl Iterator<Item = usize> {
    set.iter().enumerate().flat_map(|(word, &bits)| ones(bits).map(move |bit| 64 * word + bit))
}

/// The positions of each byte's set bits.
static POSITIONS: [[u16; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0);
    while byte < 256 {
        let (mut rest, mut next) = (byte, 0);
        while rest != 0 {
            table[byte][next] = rest.trailing_zeros() as u16;
            (rest, next) = (rest & (rest - 1), next + 1);
        }
        byte += 1;
    }
    table
};

/// Lists `first + stride * sample` for each sample of a set, and returns their number. `list` needs room for 64 more.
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
        let (list, mut next) = (&mut list[length..][..64], 0);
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

/// Moves bit k to bit 2 k.
#[inline]
pub fn spread(half: u32) -> u64 {
    [16, 8, 4, 2, 1].iter().fold(half.into(), |word, shift| (word | word << shift) & (u64::MAX / ((1 << shift) + 1)))
}

/// The number of samples in a set.
pub fn count(set: &[u64]) -> u32 {
    set.iter().map(|word| word.count_ones()).sum()
}

/// The size of the intersection of two sets.
pub fn count_both(isa: Isa, a: &[u64], b: &[u64]) -> u32 {
    dispatch!(isa.level(), _ => {
        let mut count = 0u64;
        for (a, b) in a.iter().zip(b) {
            count = count.wrapping_add(u64::from((a & b).count_ones()));
        }
        count as u32
    })
}

/// One number for each sample, laid out for sums over sets.
#[derive(Clone, Debug)]
pub struct Values {
    words: Vec<Word>,
    total: f64,
}

#[derive(Clone, Debug)]
#[repr(align(64))]
struct Word([f64; 64]);

impl Values {
    pub fn new(values: &[f64]) -> Self {
        let word = |chunk: &[f64]| Word(std::array::from_fn(|bit| chunk.get(bit).copied().unwrap_or(0.0)));
        Self { words: values.chunks(64).map(word).collect(), total: values.iter().sum() }
    }

    pub fn total(&self) -> f64 {
        self.total
    }

    /// The sum over a set. The additions happen in the same order on every instruction set, so the bits agree.
    pub fn sum(&self, isa: Isa, set: &[u64]) -> f64 {
        dispatch!(isa.level(), simd => self.masked_sum(simd, set))
    }

    #[inline(always)]
    fn masked_sum<S: Simd>(&self, simd: S, set: &[u64]) -> f64 {
        let mut sums = [f64x8::splat(simd, 0.0); 4];
        for (word, values) in set.iter().zip(&self.words) {
            let bytes = word.to_le_bytes();
            for (k, values) in values.0.as_chunks::<8>().0.iter().enumerate() {
                let sum = &mut sums[k % 4];
                let members = mask64x8::from_bitmask(simd, u64::from(bytes[k]));
                *sum += members.select(f64x8::from_slice(simd, values), f64x8::splat(simd, 0.0));
            }
        }
        ((sums[0] + sums[1]) + (sums[2] + sums[3])).to_array().iter().sum()
    }
}

/// Eight 64 x 64 bit matrices, side by side.
pub type Matrices = [[u64; 8]; 64];

/// Transposes each matrix in place, by swapping ever smaller off-diagonal blocks. No result depends on the instruction
/// set, so this takes the widest.
pub fn transpose(matrices: &mut Matrices) {
    dispatch!(Isa::best().level(), simd => {
        for width in [32, 16, 8, 4, 2, 1] {
            let low_halves = u64::MAX / ((1 << width) + 1);
            for block in matrices.chunks_exact_mut(2 * width) {
                let (upper, lower) = block.split_at_mut(width);
                for (upper, lower) in upper.iter_mut().zip(lower) {
                    let (a, b) = (u64x8::load_array_ref(simd, upper), u64x8::load_array_ref(simd, lower));
                    let change = ((a >> width as u32) ^ b) & low_halves;
                    (a ^ (change << width as u32)).store_array(upper);
                    (b ^ change).store_array(lower);
                }
            }
        }
    });
}

/// Rearranges the bits of many rows alike: bit `k` of each new row is bit `columns[k]` of the old one, and 1 where
/// the row has no such bit or `columns` has ended. The new rows follow each other in the result.
///
/// Going through the transpose moves 64 rows' bits with each copied word.
pub fn gather(rows: &[&[u64]], columns: &[u32]) -> Vec<u64> {
    let width = words(columns.len());
    let (mut gathered, length) = (vec![0; rows.len() * width], rows.first().map_or(0, |row| row.len()));
    // A word's place among the transposed matrices. One more word, of ones, follows them.
    let (mut by_column, ones) = (vec![[[u64::MAX; 8]; 64]; length.div_ceil(8) + 1], 512 * length.div_ceil(8));
    let place =
        |column: usize| if column < 64 * length { column & !511 | (column & 63) << 3 | column >> 6 & 7 } else { ones };
    for (rows, gathered) in rows.chunks(64).zip(gathered.chunks_mut(64 * width.max(1))) {
        for (first, matrices) in (0..length).step_by(8).zip(&mut by_column) {
            matrices.iter_mut().zip(rows).for_each(|(words, row)| copy_eight(&row[first..], words));
            transpose(matrices);
        }
        let by_column = by_column.as_flattened().as_flattened();
        for (first, columns) in (0..).step_by(8).zip(columns.chunks(512)) {
            let mut matrices = [[u64::MAX; 8]; 64];
            for (lane, columns) in columns.chunks(64).enumerate() {
                matrices
                    .iter_mut()
                    .zip(columns)
                    .for_each(|(words, &column)| words[lane % 8] = by_column[place(column as usize)]);
            }
            transpose(&mut matrices);
            gathered
                .chunks_exact_mut(width)
                .zip(&matrices)
                .for_each(|(row, words)| copy_eight(words, &mut row[first..]));
        }
    }
    gathered
}

/// Or as many as both have.
#[inline(always)]
fn copy_eight(from: &[u64], to: &mut [u64]) {
    match (from.first_chunk::<8>(), to.first_chunk_mut()) {
        (Some(from), Some(to)) => *to = *from,
        _ => to.iter_mut().zip(from).for_each(|(to, from)| *to = *from),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn gather_moves_each_bit(rows in vec(vec(any::<u64>(), 19), 1..140), columns in vec(0u32..1300, 1..1200)) {
            let gathered = gather(&rows.iter().map(Vec::as_slice).collect::<Vec<_>>(), &columns);
            for (row, new) in rows.iter().zip(gathered.chunks(words(columns.len()))) {
                for k in 0..64 * new.len() {
                    let expected = columns.get(k).is_none_or(|&c| c >= 64 * 19 || contains(row, c as usize));
                    prop_assert_eq!(contains(new, k), expected);
                }
            }
        }

        #[test]
        fn a_list_has_the_members(set in vec(prop_oneof![Just(0), Just(u64::MAX), any::<u64>()], 0..40), stride in 1u16..9) {
            let plain: Vec<u16> = members(&set).map(|sample| 5 + stride * sample as u16).collect();
            for isa in Isa::available() {
                let mut found = vec![0; plain.len() + 64];
                let length = dispatch!(isa.level(), simd => list(simd, set.iter().copied(), 5, stride, &mut found));
                prop_assert_eq!(&found[..length], &plain[..]);
            }
        }

        #[test]
        fn sums_and_counts_match_plain_loops(samples in vec((-9.0..9.0, any::<bool>(), any::<bool>()), 1..400)) {
            let values = Values::new(&samples.iter().map(|s| s.0).collect::<Vec<f64>>());
            let (a, b) = (set_of(samples.len(), |s| samples[s].1), set_of(samples.len(), |s| samples[s].2));
            let plain: f64 = samples.iter().filter(|s| s.1).map(|s| s.0).sum();
            for isa in Isa::available() {
                prop_assert!((values.sum(isa, &a) - plain).abs() < 1e-10);
                prop_assert_eq!(values.sum(isa, &a).to_bits(), values.sum(Isa::portable(), &a).to_bits());
                prop_assert_eq!(count_both(isa, &a, &b) as usize, samples.iter().filter(|s| s.1 && s.2).count());
            }
        }
    }
}
