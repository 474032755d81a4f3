//! Genotypes from a file that has a row for each sample. They are held whole, at two bits a call.

use rayon::prelude::*;
use shared::study::Variant;

use super::{
    Content, Packed, Reader, Record, Sink, Wants,
    alleles::{self, Alleles, Row},
    codes,
};
use crate::error::Error;

/// The words of each row that are taken together: a cache line.
const WORDS: usize = 8;

#[derive(Default)]
pub struct Matrix {
    pub variants: Vec<Variant>,
    /// Where calls were spelt in alleles, each variant's. Otherwise empty.
    pub alleles: Vec<Alleles>,
    /// Each sample's codes.
    pub rows: Vec<Packed>,
    pub doubtful: u32,
}

/// Transposes 32 x 32 codes in place.
fn transpose(block: &mut [u64; 32]) {
    for distance in [16, 8, 4, 2, 1] {
        let low_halves = u64::MAX / ((1 << (2 * distance)) + 1);
        for (upper, lower) in block.chunks_exact_mut(2 * distance).map(|rows| rows.split_at_mut(distance)) {
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let change = (*upper >> (2 * distance) ^ *lower) & low_halves;
                *upper ^= change << (2 * distance);
                *lower ^= change;
            }
        }
    }
}

impl Matrix {
    /// Takes the next samples' rows.
    pub fn add(&mut self, mut rows: Vec<Row>) {
        rows.iter_mut().for_each(|row| row.settle(&mut self.alleles));
        for (packed, doubtful) in rows.par_iter().map(|row| codes::pack(&row.codes)).collect::<Vec<_>>() {
            self.rows.push(packed);
            self.doubtful = self.doubtful.saturating_add(doubtful);
        }
    }

    /// The codes of the variants from `first`, which starts a word of every row.
    fn columns(&self, first: usize) -> Vec<Packed> {
        let count = (32 * WORDS).min(self.variants.len() - first);
        let mut columns: Vec<Packed> = (0..count).map(|_| Vec::with_capacity(self.rows.len().div_ceil(32))).collect();
        for rows in self.rows.chunks(32) {
            for (word, columns) in (first / 32..).zip(columns.chunks_mut(32)) {
                let mut block = std::array::from_fn(|k| rows.get(k).map_or(u64::MAX, |row| row[word]));
                transpose(&mut block);
                columns.iter_mut().zip(block).for_each(|(column, codes)| column.push(codes));
            }
        }
        columns
    }
}

impl Reader for Matrix {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        let starts: Vec<usize> = (0..self.variants.len()).step_by(32 * WORDS).collect();
        for starts in starts.chunks(super::batch_size(self.rows.len()).div_ceil(32 * WORDS)) {
            let record = |(index, calls): (usize, Packed)| {
                let (variant, doubtful) = (self.variants[index].clone(), if index == 0 { self.doubtful } else { 0 });
                let mut record = match self.alleles.get(index).filter(|own| own.are_known()) {
                    Some(own) => alleles::record(variant, own, (calls, doubtful), self.rows.len()),
                    None => Record { variant, content: Content::Calls(calls, doubtful) },
                };
                if !wants(index, &record.variant) {
                    record.content = Content::NotWanted;
                }
                record
            };
            sink(starts.par_iter().flat_map_iter(|&first| (first..).zip(self.columns(first)).map(record)).collect())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::{super::code_of, *};

    proptest! {
        #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn transposing_swaps_rows_and_columns(block in any::<[u64; 32]>()) {
            let mut turned = block;
            transpose(&mut turned);
            prop_assert!((0..1024).all(|k| code_of(&turned, k) == code_of(&block, k % 32 * 32 + k / 32)));
        }
    }
}
