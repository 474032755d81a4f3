//! Runs the adder over a block for several heads.

use std::sync::Arc;

use fearless_simd::dispatch;
use shared::cells::Cells;
use stats::isa::Isa;

use super::{
    block::{Block, PLANES},
    counters::Counters,
    head::Head,
    weights::Weights,
};

/// A block of this many pages stays in the caches from one head to the next.
const CACHED_PAGES: usize = 2;

/// A head's sums against a block, by row of the head, plane of the tail, and tally.
#[derive(Clone, Debug, Default)]
pub struct Sums(pub(super) Vec<Counters>);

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
                let next = if is_cached {
                    &[]
                } else if plane + 1 < block.planes() {
                    heads[0].stretch(step, plane + 1, block)
                } else {
                    heads[0].stretch(step + 1, 0, block)
                };
                let mut shares = next.chunks(next.len().div_ceil(heads.len()).max(1));
                for (head, Sums(counters)) in heads.iter().zip(sums.iter_mut()) {
                    for row in shares.next().unwrap_or_default() {
                        row.prefetch();
                    }
                    head.add_step::<_, 1>(simd, step, plane, block, counters);
                }
            }
        }
    });
}

/// A block with its margins, which are its sums over each cell of a base.
#[derive(Debug)]
pub struct Tails {
    pub block: Arc<Block>,
    /// For each of those cells, each tally's sum over it.
    pub(super) totals: Vec<Vec<i32>>,
    pub(super) margins: Sums,
    pub(super) has_bytes: bool,
}

impl Tails {
    /// `base` comes from [`Head::of_base`].
    pub fn new(isa: Isa, base: &Head, block: Arc<Block>) -> Self {
        let mut margins = Sums::default();
        count(isa, &block, std::slice::from_ref(base), std::slice::from_mut(&mut margins));
        let totals = (0..base.rows()).map(|row| base.totals(row).to_vec()).collect();
        Self { block, totals, margins, has_bytes: base.has_bytes }
    }

    /// For a base without variants, whose one cell holds every sample.
    pub fn of_everyone(isa: Isa, weights: &Weights, block: Arc<Block>) -> Self {
        Self::new(isa, &Head::of_base(isa, weights, &Cells::new(weights.samples, &[])), block)
    }
}
