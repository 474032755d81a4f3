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

/// Puts two vectors of sums into the low and the high halves of 32-bit lanes.
#[inline(always)]
fn zipped<S: Simd>(low: i16x32<S>, high: i16x32<S>) -> [u16x32<S>; 2] {
    let (front, back) = low.interleave(high);
    [front.bitcast(), back.bitcast()]
}

impl Tallies<'_> {
    /// One tally's vector of words, or of twice as many bytes.
    #[inline(always)]
    fn vector<S: Simd>(self, simd: S, tally: usize, vector: usize) -> i16x32<S> {
        i16x32::load_array_ref(simd, &self.counters[tally].0.as_chunks().0[vector])
    }

    /// Tallies `2 pair` and the next, as the low and high halves of the strip that holds lane `first`.
    #[inline(always)]
    pub fn pairs<S: Simd>(self, simd: S, pair: usize, first: usize) -> Strip<S> {
        let both = Self { counters: &self.counters.as_chunks::<2>().0[pair], ..self };
        let strip = first / 64 % (CHUNK / 64);
        let zipped = {
            #[inline(always)]
            |vector: usize| zipped(both.vector(simd, 0, vector), both.vector(simd, 1, vector))
        };
        let [a, b, c, d] = if self.are_bytes {
            let [front, back] = zipped(strip);
            [front & 0xff, back & 0xff, front >> 8, back >> 8]
        } else {
            let [first, second] = zipped(2 * strip);
            let [third, fourth] = zipped(2 * strip + 1);
            [first, second, third, fourth]
        };
        [a.bitcast(), b.bitcast(), c.bitcast(), d.bitcast()]
    }

    /// One tally's sums for the strip that holds lane `first`.
    #[inline(always)]
    pub fn words<S: Simd>(self, simd: S, tally: usize, first: usize) -> [i16x32<S>; 2] {
        let strip = first / 64 % (CHUNK / 64);
        if self.are_bytes {
            let bytes: u16x32<S> = self.vector(simd, tally, strip).bitcast();
            [(bytes & 0xff).bitcast(), (bytes >> 8).bitcast()]
        } else {
            [self.vector(simd, tally, 2 * strip), self.vector(simd, tally, 2 * strip + 1)]
        }
    }

    /// As [`Self::pairs`], from all the tallies. Those whose index has a `bit` set are added up in the high halves, and
    /// the others in the low ones. The number of tallies must be a multiple of twice that bit.
    #[inline(always)]
    pub fn pairs_by_bit<S: Simd>(self, simd: S, bit: usize, first: usize) -> Strip<S> {
        let mut low = [i16x32::splat(simd, 0); 2];
        let mut high = low;
        for index in 0..self.counters.len() / 2 {
            // This puts a 0 into the index at that bit.
            let tally = index + (index & !(bit - 1));
            let of_low = self.words(simd, tally, first);
            let of_high = self.words(simd, tally + bit, first);
            for vector in 0..2 {
                low[vector] += of_low[vector];
                high[vector] += of_high[vector];
            }
        }
        let [a, b] = zipped(low[0], high[0]);
        let [c, d] = zipped(low[1], high[1]);
        [a.bitcast(), b.bitcast(), c.bitcast(), d.bitcast()]
    }
}

/// What [`Tallies::pairs_by_bit`] makes of the tallies' totals.
#[inline(always)]
pub fn total_by_bit(totals: &[i32], bit: usize) -> i32 {
    let mut both = 0;
    for (tally, total) in totals.iter().enumerate() {
        both += if tally & bit == 0 { *total } else { total << 16 };
    }
    both
}
