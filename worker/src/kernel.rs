//! The counting kernel: sums of integer sample weights over the cells of 512 models at once.
//!
//! The models share a head and take their tails from one chunk. The chunk is transposed into a [`Block`], in which
//! each sample has a row of 512 bits for each genotype. Adding up the rows of the samples in one cell of the head
//! counts that cell against every tail, with nothing summed across lanes. The head's largest cell and the tail's
//! genotype 0 are never counted: they follow from the margins.

mod adder;
mod block;
mod counters;
mod head;
mod pairs;
mod tables;
#[cfg(test)]
mod tests;
mod weights;

use block::{Block, Row};
use counters::Counters;
pub use counters::{Strip, Tallies, VECTORS};
use fearless_simd::dispatch;
pub use head::Head;
pub use pairs::{PairGrid, PairTable};
use shared::chunk::Chunk;
use stats::isa::Isa;
pub use tables::{Counted, Shape, Table, TableBuffer};
pub use weights::Weights;

/// Samples whose rows are read together. A page of rows fits a second-level cache.
const PAGE: usize = 4096;
/// A block of this many pages stays in the caches from one head to the next.
const CACHED_PAGES: usize = 2;

/// The tail's codes that are counted: genotypes 1 and 2, and missing.
const PLANES: usize = 3;

/// A head's sums against a block, by row of the head, plane of the tail, and tally.
#[derive(Clone, Debug, Default)]
pub struct Sums(Vec<Counters>);

/// Counts each head against the block. The heads take turns on each stretch of rows, while it is in cache.
pub fn count(isa: Isa, block: &Block, heads: &[Head], sums: &mut [Sums]) {
    for (head, Sums(counters)) in heads.iter().zip(sums.iter_mut()) {
        counters.resize(counters.len().max(head.rows() * PLANES * head.tallies()), Counters::ZERO);
    }
    let is_cached = block.pages() <= CACHED_PAGES;
    dispatch!(isa.level(), simd => {
        // Only AVX-512 has registers enough for two planes' counts.
        let paired = if is_cached && Isa::of(simd).is_avx512() { 2 } else { 0 };
        for step in 0..heads.first().map_or(0, Head::steps) {
            if paired > 0 {
                for (head, Sums(counters)) in heads.iter().zip(sums.iter_mut()) {
                    head.add_step::<_, 2>(simd, step, 0, block, counters);
                }
            }
            for plane in paired..block.planes() {
                // The heads share out fetching the next stretch from memory.
                let next = if plane + 1 < block.planes() { (step, plane + 1) } else { (step + 1, 0) };
                let next = if is_cached { &[] } else { heads[0].stretch(next.0, next.1, block) };
                let mut shares = next.chunks(next.len().div_ceil(heads.len()).max(1));
                for (head, Sums(counters)) in heads.iter().zip(sums.iter_mut()) {
                    shares.next().into_iter().flatten().for_each(Row::prefetch);
                    head.add_step::<_, 1>(simd, step, plane, block, counters);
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
    has_bytes: bool,
}

impl Tails {
    pub fn new(isa: Isa, weights: &Weights, chunk: &Chunk) -> Self {
        let (block, everyone, mut margins) = (Block::new(chunk), Head::everyone(isa, weights), Sums::default());
        count(isa, &block, std::slice::from_ref(&everyone), std::slice::from_mut(&mut margins));
        Self { block, totals: everyone.totals(0).to_vec(), margins, has_bytes: everyone.has_bytes }
    }
}
