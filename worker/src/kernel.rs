//! The counting kernel: sums of integer sample weights over the cells of 512 models at once.
//!
//! The models share a head and take their tails from one chunk. The chunk is transposed into a [`Block`], in which
//! each sample has a row of 512 bits for each genotype. Adding up the rows of the samples in one cell of the head
//! counts that cell against every tail, with nothing summed across lanes. The head's largest cell and the tail's
//! genotype 0 are never counted: they follow from the margins.

mod adder;
mod block;
mod head;
mod tables;
#[cfg(test)]
mod tests;
mod weights;

use block::Block;
use fearless_simd::dispatch;
pub use head::Head;
use shared::{
    chunk::{CHUNK, Chunk},
    isa::Isa,
};
pub use tables::{Counted, Shape, Tables};
pub use weights::Weights;

/// Samples whose rows are read together. A page of rows fits a second-level cache.
const PAGE: usize = 4096;

/// The tail's codes that are counted: genotypes 1 and 2, and missing.
const PLANES: usize = 3;

/// One tally's sum for each tail. The padding keeps the same lanes of different tallies in different cache sets.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub struct Counters([i16; CHUNK], [i16; 32]);

impl Counters {
    /// The `LANES` sums from `first` on, which is a multiple of that.
    #[inline(always)]
    pub fn lanes<const LANES: usize>(&self, first: usize) -> &[i16; LANES] {
        &self.0.as_chunks().0[first / LANES % (CHUNK / LANES)]
    }
}

/// A head's sums against a block, by row of the head, plane of the tail, and tally.
#[derive(Clone, Debug, Default)]
pub struct Sums(Vec<Counters>);

/// Counts each head against the block. The heads take turns on each stretch of rows, while it is in cache.
pub fn count(isa: Isa, block: &Block, heads: &[Head], sums: &mut [Sums]) {
    for (head, Sums(counters)) in heads.iter().zip(sums.iter_mut()) {
        counters.resize(counters.len().max(head.rows() * PLANES * head.tallies()), Counters([0; CHUNK], [0; 32]));
    }
    dispatch!(isa.level(), simd => {
        for step in 0..heads.first().map_or(0, Head::steps) {
            for plane in 0..block.planes() {
                for (head, Sums(counters)) in heads.iter().zip(sums.iter_mut()) {
                    head.add_step(simd, step, plane, block, counters);
                }
            }
        }
    });
}

/// A block with its margins: the sums over all samples, as if against a head of one cell.
#[derive(Debug)]
pub struct Tails {
    pub block: Block,
    totals: Vec<i32>,
    margins: Sums,
}

impl Tails {
    pub fn new(isa: Isa, weights: &Weights, chunk: &Chunk) -> Self {
        let (block, everyone, mut margins) = (Block::new(chunk), Head::everyone(isa, weights), Sums::default());
        count(isa, &block, std::slice::from_ref(&everyone), std::slice::from_mut(&mut margins));
        Self { block, totals: everyone.totals(0).to_vec(), margins }
    }
}
