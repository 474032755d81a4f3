//! Making sets, counting them and going through their members.

use fearless_simd::dispatch;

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
    if let Some(last) = set.last_mut() {
        *last >>= samples.wrapping_neg() % 64;
    }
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

/// Moves bit k to bit 2 k.
#[inline]
pub fn spread(half: u32) -> u64 {
    let mut word = u64::from(half);
    for shift in [16, 8, 4, 2, 1] {
        let low_halves = u64::MAX / ((1 << shift) + 1);
        word = (word | word << shift) & low_halves;
    }
    word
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
