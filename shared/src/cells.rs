//! A model's cells: the samples with each combination of genotypes.

use fearless_simd::dispatch;
use stats::{bits, isa::Isa};

use crate::{
    chunk::{Calls, MISSING},
    model::MAX_ORDER,
};

pub const MAX_CELLS: usize = 3usize.pow(MAX_ORDER as u32);

/// Which cells are high risk, one bit a cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Labels(pub u128);

impl Labels {
    pub fn from_fn(cells: usize, mut is_high: impl FnMut(usize) -> bool) -> Self {
        Self((0..cells).fold(0, |labels, cell| labels | u128::from(is_high(cell)) << cell))
    }

    pub fn is_high(self, cell: usize) -> bool {
        self.0 >> cell & 1 == 1
    }
}

/// The genotypes that make up a cell, one for each variant of the model.
pub fn genotypes_of(cell: usize, order: usize) -> impl Iterator<Item = usize> {
    (0..order as u32).rev().map(move |digit| cell / 3usize.pow(digit) % 3)
}

/// Sets `set` to the samples of one cell. It has a word for every 64 samples.
pub fn fill_one(samples: usize, variants: &[Calls], cell: usize, set: &mut [u64]) {
    dispatch!(Isa::best().level(), _ => {
        bits::fill(samples, set);
        for (calls, genotype) in variants.iter().zip(genotypes_of(cell, variants.len())) {
            for (word, with_genotype) in set.iter_mut().zip(calls.with_code(genotype)) {
                *word &= with_genotype;
            }
        }
    });
}

/// Moves the samples of `none` that have genotype 1 or 2 to those sets. All have calls.
#[inline(always)]
fn split([low, high]: [&[u64]; 2], none: &mut [u64], one: &mut [u64], two: &mut [u64]) {
    for (((none, one), two), (low, high)) in none.iter_mut().zip(one).zip(two).zip(low.iter().zip(high)) {
        let unsplit = *none;
        *none = unsplit & !(low | high);
        *one = unsplit & low;
        *two = unsplit & high;
    }
}

/// Disjoint sets of samples, numbered in base 3 with the first variant as the leading digit.
#[derive(Clone, Debug)]
pub struct Cells {
    sets: Vec<u64>,
    called: Vec<u64>,
}

impl Cells {
    /// No result depends on the instruction set, so this takes the widest.
    pub fn new(samples: usize, variants: &[Calls]) -> Self {
        let words = bits::words(samples);
        let mut called = bits::all(samples);
        let mut sets = vec![u64::MAX; words * 3usize.pow(variants.len() as u32)];
        dispatch!(Isa::best().level(), _ => {
            for calls in variants {
                for (word, missing) in called.iter_mut().zip(calls.with_code(MISSING)) {
                    *word &= !missing;
                }
            }
            sets[..words].copy_from_slice(&called);
            // Each variant, from the last, splits the cells so far in three. The first third is split in place.
            let mut filled = words;
            for calls in variants.iter().rev() {
                let (none, rest) = sets.split_at_mut(filled);
                let (one, two) = rest.split_at_mut(filled);
                for first in (0..filled).step_by(words) {
                    split(calls.planes(), &mut none[first..][..words], &mut one[first..], &mut two[first..]);
                }
                filled *= 3;
            }
        });
        Self { sets, called }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u64]> {
        self.sets.chunks_exact(self.called.len())
    }

    pub fn get(&self, cell: usize) -> &[u64] {
        &self.sets[cell * self.called.len()..][..self.called.len()]
    }

    /// The samples with a call at every variant.
    pub fn called(&self) -> &[u64] {
        &self.called
    }

    /// The number of cells that hold a sample.
    pub fn occupied(&self) -> u32 {
        self.iter().filter(|set| set.iter().any(|&word| word != 0)).count() as u32
    }

    /// The samples in high-risk cells.
    pub fn high_risk(&self, labels: Labels) -> Vec<u64> {
        let mut high = vec![0; self.called.len()];
        for (_, set) in self.iter().enumerate().filter(|(cell, _)| labels.is_high(*cell)) {
            for (high, word) in high.iter_mut().zip(set) {
                *high |= word;
            }
        }
        high
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chunk::Chunk;

    #[test]
    fn a_sample_with_a_missing_call_is_in_no_cell() {
        let chunk = Chunk::from_codes(4, &[vec![0, 1, 2, 3], vec![2, 3, 1, 0]]);
        let cells = Cells::new(4, &[chunk.calls(0), chunk.calls(1)]);
        assert_eq!(cells.iter().map(|set| set[0]).collect::<Vec<_>>(), [0, 0, 0b001, 0, 0, 0, 0, 0b100, 0]);
        assert_eq!((cells.called(), cells.occupied()), (&[0b101][..], 2));
        assert_eq!(cells.high_risk(Labels(1 << 7 | 1)), [0b100]);
        for cell in 0..9 {
            let mut set = [0];
            fill_one(4, &[chunk.calls(0), chunk.calls(1)], cell, &mut set);
            assert_eq!(set, cells.get(cell));
        }
        assert_eq!(genotypes_of(7, 2).collect::<Vec<_>>(), [2, 1]);
    }
}
