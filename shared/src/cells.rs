//! A model's cells: the samples with each combination of genotypes.

use crate::{bits, chunk::Calls, model::MAX_ORDER};

pub const MAX_CELLS: usize = 3usize.pow(MAX_ORDER as u32);

/// Which cells are high risk, one bit a cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Labels(pub u128);

impl Labels {
    pub fn from_fn(cells: usize, is_high: impl Fn(usize) -> bool) -> Self {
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

/// Disjoint sets of samples, numbered in base 3 with the first variant as the leading digit.
#[derive(Clone, Debug)]
pub struct Cells {
    sets: Vec<u64>,
    called: Vec<u64>,
}

impl Cells {
    pub fn new(samples: usize, variants: &[Calls]) -> Self {
        let words = bits::words(samples);
        let mut called = vec![u64::MAX; words];
        called[words - 1] >>= 64 * words - samples;
        let mut sets = vec![0; words * 3usize.pow(variants.len() as u32)];
        sets[..words].copy_from_slice(&called);
        // Each variant, from the last, splits the cells so far in three. The first third is split in place.
        let mut filled = words;
        for calls in variants.iter().rev() {
            let [low, high] = calls.planes().map(|plane| &plane[..words]);
            let (none, rest) = sets.split_at_mut(filled);
            let (one, two) = rest.split_at_mut(filled);
            for ((none, one), two) in
                none.chunks_exact_mut(words).zip(one.chunks_exact_mut(words)).zip(two.chunks_exact_mut(words))
            {
                for word in 0..words {
                    let (set, low, high) = (none[word], low[word], high[word]);
                    (none[word], one[word], two[word]) = (set & !(low | high), set & low & !high, set & high & !low);
                }
            }
            called.iter_mut().zip(calls.with_code(crate::chunk::MISSING)).for_each(|(set, missing)| *set &= !missing);
            filled *= 3;
        }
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
            high.iter_mut().zip(set).for_each(|(high, word)| *high |= word);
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
        assert_eq!(genotypes_of(7, 2).collect::<Vec<_>>(), [2, 1]);
    }
}
