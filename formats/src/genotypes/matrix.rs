//! Genotypes from a file that has a row for each sample. They are held whole, at two bits a call.

use rayon::prelude::*;
use shared::study::Variant;

use super::{
    alleles::{Alleles, SampleRow},
    batches,
    codes::{self, HardCalls, Packed},
    dosages::Remainders,
    reader::{Content, Reader, Record, Sink, Wants},
};
use crate::error::Error;

/// This many variants are transposed together, because their codes fill one cache line of each row.
const STRIPE: usize = 256;

#[derive(Default)]
pub struct Matrix {
    pub variants: Vec<Variant>,
    /// Each variant's alleles, as learnt from its calls. It is empty for a format that lists the alleles.
    pub alleles: Vec<Alleles>,
    /// What each variant's dosages add to its calls. It is empty for a format that has none.
    pub remainders: Vec<Remainders>,
    /// Each sample's codes.
    pub rows: Vec<Packed>,
    /// The number of doubtful calls in the whole file.
    pub doubtful: u32,
}

/// Transposes 32 x 32 codes in place, by swapping the off-diagonal quarters of ever smaller squares.
fn transpose(block: &mut [u64; 32]) {
    for distance in [16, 8, 4, 2, 1] {
        let low_halves = u64::MAX / ((1 << (2 * distance)) + 1);
        for (upper, lower) in block.chunks_exact_mut(2 * distance).map(|rows| rows.split_at_mut(distance)) {
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let change = ((*upper >> (2 * distance)) ^ *lower) & low_halves;
                *upper ^= change << (2 * distance);
                *lower ^= change;
            }
        }
    }
}

/// Appends the codes of up to 32 samples to each variant's. The variants start at one word of the samples' rows.
pub fn extend_columns(columns: &mut [Packed], rows: &[Packed], first_word: usize) {
    for (word, columns) in (first_word..).zip(columns.chunks_mut(32)) {
        let mut block = std::array::from_fn(|sample| rows.get(sample).map_or(u64::MAX, |row| row[word]));
        transpose(&mut block);
        for (column, codes) in columns.iter_mut().zip(block) {
            column.push(codes);
        }
    }
}

impl Matrix {
    /// Adds the next samples' rows.
    pub fn add(&mut self, mut rows: Vec<SampleRow>) {
        for row in &mut rows {
            row.resolve(&mut self.alleles);
        }
        let packed_rows: Vec<HardCalls> = rows.par_iter().map(|row| codes::pack(&row.codes)).collect();
        for row in packed_rows {
            self.rows.push(row.packed);
            self.doubtful = self.doubtful.saturating_add(row.doubtful);
        }
    }

    /// The codes of each variant in the stripe that starts at `first`, which must be a multiple of 32.
    fn columns(&self, first: usize) -> Vec<Packed> {
        let count = STRIPE.min(self.variants.len() - first);
        let mut columns: Vec<Packed> = (0..count).map(|_| Vec::with_capacity(self.rows.len().div_ceil(32))).collect();
        for rows in self.rows.chunks(32) {
            extend_columns(&mut columns, rows, first / 32);
        }
        columns
    }

    fn record(&self, index: usize, packed: Packed, wants: &Wants) -> Record {
        let variant = self.variants[index].clone();
        // Only the total of doubtful calls is known, and only the total is reported, so the first variant carries it.
        let calls = HardCalls { doubtful: if index == 0 { self.doubtful } else { 0 }, ..packed.into() };
        let calls = self.remainders.get(index).copied().unwrap_or_default().measure(calls, self.rows.len());
        let mut record = match self.alleles.get(index) {
            Some(alleles) if alleles.are_known() => alleles.record(variant, calls, self.rows.len()),
            _ => Record { variant, content: calls.into() },
        };
        if !wants(index, &record.variant) {
            record.content = Content::NotWanted;
        }
        record
    }
}

impl Reader for Matrix {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        let stripe_starts: Vec<usize> = (0..self.variants.len()).step_by(STRIPE).collect();
        let stripes_per_batch = batches::batch_size(self.rows.len()).div_ceil(STRIPE);
        for batch in stripe_starts.chunks(stripes_per_batch) {
            let columns = batch.par_iter().flat_map_iter(|&first| (first..).zip(self.columns(first)));
            sink(columns.map(|(index, packed)| self.record(index, packed, wants)).collect())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::{codes::code_of, *};

    proptest! {
        #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn transposing_swaps_rows_and_columns(block in any::<[u64; 32]>()) {
            let mut transposed = block;
            transpose(&mut transposed);
            for row in 0..32 {
                for column in 0..32 {
                    prop_assert_eq!(code_of(&transposed, 32 * row + column), code_of(&block, 32 * column + row));
                }
            }
        }
    }
}
