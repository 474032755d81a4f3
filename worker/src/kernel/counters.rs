//! Where the adder leaves its counts, and how they are read.

use fearless_simd::{i16x32, i32x16, prelude::*, u16x32};
use shared::chunk::CHUNK;

/// Vectors of models are read this many at a time, which spreads the cost of finding their counters.
pub const VECTORS: usize = 4;

/// One sum for each of some vectors of models.
pub type Strip<S> = [i32x16<S>; VECTORS];

/// One tally's sum for each tail. As bytes they fill only the first half, where word `w` of each 32 holds lanes `w`
/// and `32 + w` of 64. The padding keeps the same lanes of different tallies in different cache sets.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub struct Counters(pub [i16; CHUNK], [i16; 32]);

impl Counters {
    pub const ZERO: Self = Self([0; CHUNK], [0; 32]);

    /// The strip that holds lane `first`, with `LANES` sums to a vector.
    #[inline(always)]
    pub fn strip<const LANES: usize>(&self, first: usize) -> &[[i16; LANES]; VECTORS] {
        &self.0.as_chunks().0.as_chunks().0[first / (VECTORS * LANES) % (CHUNK / (VECTORS * LANES))]
    }
}

/// Each tally's counters for one row of a head and one plane of a block.
#[derive(Clone, Copy)]
pub struct Tallies<'a> {
    pub(super) counters: &'a [Counters],
    pub(super) are_bytes: bool,
}

impl Tallies<'_> {
    /// Tallies `2 pair` and the next, as the low and high halves of the strip that holds lane `first`.
    #[inline(always)]
    pub fn pairs<S: Simd>(self, simd: S, pair: usize, first: usize) -> Strip<S> {
        let [low, high] = &self.counters.as_chunks().0[pair];
        let strip = first / 64 % (CHUNK / 64);
        let zipped = {
            #[inline(always)]
            |vector: usize| {
                let low = i16x32::load_array_ref(simd, &low.0.as_chunks().0[vector]);
                let (front, back) = low.interleave(i16x32::load_array_ref(simd, &high.0.as_chunks().0[vector]));
                (front.bitcast::<u16x32<S>>(), back.bitcast::<u16x32<S>>())
            }
        };
        let [a, b, c, d] = if self.are_bytes {
            let (front, back) = zipped(strip);
            [front & 0xff, back & 0xff, front >> 8, back >> 8]
        } else {
            let (first, second) = zipped(2 * strip);
            let (third, fourth) = zipped(2 * strip + 1);
            [first, second, third, fourth]
        };
        [a.bitcast(), b.bitcast(), c.bitcast(), d.bitcast()]
    }
}
