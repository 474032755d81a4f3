//! Transposing matrices of bits, and rearranging their columns.

use fearless_simd::{dispatch, prelude::*, u64x8};

use super::set::words;
use crate::isa::Isa;

/// Eight 64 x 64 bit matrices, side by side.
pub type Matrices = [[u64; 8]; 64];

/// The columns of eight matrices together.
const COLUMNS: usize = 512;

/// Transposes each matrix in place, by swapping ever smaller off-diagonal blocks. No result depends on the instruction
/// set, so this takes the widest.
pub fn transpose(matrices: &mut Matrices) {
    dispatch!(Isa::best().level(), simd => {
        for width in [32, 16, 8, 4, 2, 1] {
            let low_halves = u64::MAX / ((1 << width) + 1);
            for block in matrices.chunks_exact_mut(2 * width) {
                let (upper, lower) = block.split_at_mut(width);
                for (upper, lower) in upper.iter_mut().zip(lower) {
                    let a = u64x8::load_array_ref(simd, upper);
                    let b = u64x8::load_array_ref(simd, lower);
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
    let mut gathered = vec![0; rows.len() * width];
    let mut transposed = Transposed::new(rows.first().map_or(0, |row| row.len()));
    for (rows, gathered) in rows.chunks(64).zip(gathered.chunks_mut(64 * width.max(1))) {
        transposed.load(rows);
        for (first, columns) in (0..).step_by(8).zip(columns.chunks(COLUMNS)) {
            let mut matrices = [[u64::MAX; 8]; 64];
            transposed.select(columns, &mut matrices);
            transpose(&mut matrices);
            for (row, words) in gathered.chunks_exact_mut(width).zip(&matrices) {
                copy_eight(words, &mut row[first..]);
            }
        }
    }
    gathered
}

/// Up to 64 rows of bits, held as a word for each column.
struct Transposed {
    row_words: usize,
    /// The last is all ones, and stands for the columns that the rows lack.
    matrices: Vec<Matrices>,
}

impl Transposed {
    fn new(row_words: usize) -> Self {
        Self { row_words, matrices: vec![[[u64::MAX; 8]; 64]; row_words.div_ceil(8) + 1] }
    }

    fn load(&mut self, rows: &[&[u64]]) {
        for (first, matrices) in (0..self.row_words).step_by(8).zip(&mut self.matrices) {
            for (words, row) in matrices.iter_mut().zip(rows) {
                copy_eight(&row[first..], words);
            }
            transpose(matrices);
        }
    }

    /// Copies the words of up to [`COLUMNS`] columns, 64 to each matrix.
    fn select(&self, columns: &[u32], selected: &mut Matrices) {
        let all_words = self.matrices.as_flattened().as_flattened();
        for (matrix, columns) in columns.chunks(64).enumerate() {
            for (words, &column) in selected.iter_mut().zip(columns) {
                words[matrix % 8] = all_words[self.place(column as usize)];
            }
        }
    }

    /// The place of a column's word among all the matrices' words.
    #[inline(always)]
    fn place(&self, column: usize) -> usize {
        if column >= 64 * self.row_words {
            return COLUMNS * self.row_words.div_ceil(8);
        }
        let first = column - column % COLUMNS;
        let row = column % 64;
        let matrix = column / 64 % 8;
        first + 8 * row + matrix
    }
}

/// Copies eight words, or as many as both slices have.
#[inline(always)]
fn copy_eight(from: &[u64], to: &mut [u64]) {
    match (from.first_chunk::<8>(), to.first_chunk_mut()) {
        (Some(from), Some(to)) => *to = *from,
        _ => {
            for (to, from) in to.iter_mut().zip(from) {
                *to = *from;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::bits::contains;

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
    }
}
