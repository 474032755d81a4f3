//! The counting kernel: sums of integer sample weights over the cells of 512 models at once.
//!
//! The models share a head and take their tails from one chunk. The chunk is transposed into a [`Block`], in which
//! each sample has a row of 512 bits for each genotype. Adding up the rows of the samples in one cell of the head
//! counts that cell against every tail, with nothing summed across lanes. The head's largest cell and the tail's
//! genotype 0 are never counted: they follow from the margins.

mod adder;
mod block;
mod head;
mod weights;

use std::ops::{Add, Sub};

pub use block::Block;
use fearless_simd::dispatch;
pub use head::Head;
use shared::{chunk::CHUNK, isa::Isa};
pub use weights::{Tally, Weights};

/// Samples whose rows are read together. A page of rows fits a second-level cache.
const PAGE: usize = 2048;

/// The tail's codes that are counted: genotypes 1 and 2, and missing.
pub const PLANES: usize = 3;

/// One sum for each tail. The padding keeps the same lanes of different counters in different cache sets.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub struct Counters(pub [i16; CHUNK], [i16; 32]);

/// A head's sums against a block, by tally, row of the head and plane of the tail.
#[derive(Clone, Debug, Default)]
pub struct Sums {
    rows: usize,
    counters: Vec<Counters>,
}

impl Sums {
    #[inline(always)]
    pub fn get(&self, tally: usize, row: usize, plane: usize) -> &Counters {
        &self.counters[(tally * self.rows + row) * PLANES + plane]
    }
}

/// Counts each head against the block. The heads take turns on each stretch of rows, while it is in cache.
pub fn count(isa: Isa, block: &Block, heads: &[Head], sums: &mut [Sums]) {
    for (head, sums) in heads.iter().zip(sums.iter_mut()) {
        sums.rows = head.rows();
        let needed = head.tallies() * sums.rows * PLANES;
        if sums.counters.len() < needed {
            sums.counters.resize(needed, Counters([0; CHUNK], [0; 32]));
        }
    }
    dispatch!(isa.level(), simd => {
        for step in 0..heads.first().map_or(0, Head::steps) {
            for (head, sums) in heads.iter().zip(sums.iter_mut()) {
                head.add_step(simd, step, block, &mut sums.counters);
            }
        }
    });
}

/// A block with its margins: the sums over all samples, as if against a head of one cell.
#[derive(Debug)]
pub struct Tails {
    pub block: Block,
    pub everyone: Head,
    pub margins: Sums,
}

impl Tails {
    pub fn new(isa: Isa, weights: &Weights, chunk: &shared::chunk::Chunk) -> Self {
        let (block, everyone) = (Block::new(chunk), [Head::everyone(isa, weights)]);
        let mut margins = [Sums::default()];
        count(isa, &block, &everyone, &mut margins);
        let ([everyone], [margins]) = (everyone, margins);
        Self { block, everyone, margins }
    }
}

/// Which sums a head and a block have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The head's counted cells, which are its first rows.
    pub cells: usize,
    /// Whether the head has a last row, for the samples that it lacks a call for.
    pub head_missing: bool,
    pub tail_missing: bool,
}

impl Shape {
    pub fn of(head: &Head, block: &Block) -> Self {
        let head_missing = head.has_missing();
        Self { cells: head.rows() - usize::from(head_missing), head_missing, tail_missing: block.has_missing() }
    }

    /// The rows that [`Grid::new`] reads: the head's, and then the margins.
    #[inline(always)]
    pub fn rows(self) -> usize {
        self.cells + usize::from(self.head_missing) + 1
    }

    #[inline(always)]
    pub fn planes(self) -> usize {
        PLANES - usize::from(!self.tail_missing)
    }
}

/// Where the sums of one of a [`Shape`]'s rows are.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    head: &'a Head,
    sums: &'a Sums,
    row: usize,
}

impl<'a> Source<'a> {
    #[inline(always)]
    pub fn of(row: usize, shape: Shape, head: &'a Head, sums: &'a Sums, tails: &'a Tails) -> Self {
        if row + 1 < shape.rows() {
            Self { head, sums, row }
        } else {
            Self { head: &tails.everyone, sums: &tails.margins, row: 0 }
        }
    }

    /// A tally's sum over the row, for `LANES` tails with the plane's code.
    #[inline(always)]
    pub fn lanes<const LANES: usize>(self, tally: usize, plane: usize, first: usize) -> &'a [i16; LANES] {
        &self.sums.get(tally, self.row, plane).0.as_chunks().0[first / LANES % (CHUNK / LANES)]
    }

    /// A tally's sum over the whole row.
    #[inline(always)]
    pub fn total(self, tally: usize) -> i32 {
        self.head.total(tally, self.row)
    }
}

/// Completes a table of cells from the sums that were counted. `sum(row, plane)` gives one of them, or for plane
/// [`PLANES`] the row's total.
pub struct Grid<V, F> {
    shape: Shape,
    sum: F,
    /// The sums by the tail's genotype, over the samples that the model has calls for.
    by_tail: [V; 3],
}

impl<V: Copy + Add<Output = V> + Sub<Output = V>, F: Fn(usize, usize) -> V> Grid<V, F> {
    #[inline(always)]
    pub fn new(shape: Shape, sum: F) -> Self {
        let mut by_tail = Self::row(shape, &sum, shape.rows() - 1);
        if shape.head_missing {
            by_tail = Self::less(by_tail, Self::row(shape, &sum, shape.cells));
        }
        Self { shape, sum, by_tail }
    }

    #[inline(always)]
    fn row(shape: Shape, sum: &F, row: usize) -> [V; 3] {
        let (one, two) = (sum(row, 0), sum(row, 1));
        let called = if shape.tail_missing { sum(row, PLANES) - sum(row, 2) } else { sum(row, PLANES) };
        [called - one - two, one, two]
    }

    #[inline(always)]
    fn less(a: [V; 3], b: [V; 3]) -> [V; 3] {
        [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
    }

    /// The sum over the samples that the model has calls for.
    #[inline(always)]
    pub fn called(&self) -> V {
        self.by_tail[0] + self.by_tail[1] + self.by_tail[2]
    }

    /// Visits each cell's sum, in an order that depends on the head alone.
    #[inline(always)]
    pub fn for_each_cell(&self, mut visit: impl FnMut(V)) {
        let mut largest = self.by_tail;
        for row in 0..self.shape.cells {
            let row = Self::row(self.shape, &self.sum, row);
            largest = Self::less(largest, row);
            for cell in row {
                visit(cell);
            }
        }
        for cell in largest {
            visit(cell);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use rand::RngExt;
    use shared::{
        chunk::Chunk,
        random::{Purpose, stream},
    };

    use super::*;

    /// Checks every cell of every lane against a loop over the samples.
    fn check(seed: u64, samples: usize, variants: usize, order: usize, missing: f64, largest_weight: i32) {
        let mut random = stream(seed, Purpose::Simulation, 0);
        let mut call = |_| if random.random_bool(missing) { 3 } else { [0, 0, 0, 1, 1, 2][random.random_range(0..6)] };
        let codes: Vec<Vec<u8>> = (0..variants).map(|_| (0..samples).map(&mut call).collect()).collect();
        let signed: Vec<i32> = (0..samples).map(|_| random.random_range(-largest_weight..=largest_weight)).collect();
        let columns = [signed, (0..samples).map(|s| i32::from(s > samples / 3)).collect(), vec![0; samples]];
        let (chunk, weights) = (Chunk::from_codes(samples, &codes), Weights::new(samples, &columns));
        let head_calls: Vec<_> = chunk.variants().take(order - 1).collect();

        for isa in Isa::available() {
            let (tails, heads) = (Tails::new(isa, &weights, &chunk), [Head::new(isa, &weights, &head_calls)]);
            let mut sums = [Sums::default()];
            // The second count must owe nothing to the first.
            (0..2).for_each(|_| count(isa, &tails.block, &heads, &mut sums));
            let shape = Shape::of(&heads[0], &tails.block);
            for (tail, (weight, column)) in (0..variants).flat_map(|t| columns.iter().enumerate().map(move |w| (t, w)))
            {
                let grid = Grid::new(shape, |row, plane| {
                    let source = Source::of(row, shape, &heads[0], &sums[0], &tails);
                    let of = |t: usize| {
                        if plane == PLANES { source.total(t) } else { source.lanes::<1>(t, plane, tail)[0].into() }
                    };
                    weights.tallies(weight).iter().map(|tally| of(tally.index) << tally.shift).sum::<i32>()
                });
                let mut found = Vec::new();
                grid.for_each_cell(|sum| found.push(sum));
                let mut expected = vec![0; 3usize.pow(order as u32)];
                for sample in 0..samples {
                    let calls: Vec<usize> = (0..order - 1).chain([tail]).map(|v| codes[v][sample].into()).collect();
                    if !calls.contains(&3) {
                        expected[calls.iter().fold(0, |cell, call| 3 * cell + call)] += column[sample];
                    }
                }
                assert_eq!(grid.called(), expected.iter().sum::<i32>());
                let by_row = |cells: &[i32]| {
                    let mut rows = cells.as_chunks::<3>().0.to_vec();
                    rows.sort_unstable();
                    rows
                };
                assert_eq!(by_row(&found), by_row(&expected), "{} tail {tail} weight {weight}", isa.name());
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn cell_sums_match_a_plain_loop(
            seed: u64, samples in 1usize..2500, variants in 3usize..=CHUNK, order in 1usize..=4,
            missing in prop::sample::select(vec![0.0, 0.0002, 0.2]), largest_weight in 1..3000,
        ) {
            check(seed, samples, variants, order, missing, largest_weight);
        }
    }

    #[test]
    fn cells_may_hold_more_than_sixteen_bits_of_samples() {
        check(1, 450_000, 3, 2, 0.01, 100);
    }
}
