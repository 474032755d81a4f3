//! Integer sample weights, broken into sets of samples that the adder can count.
//!
//! A weight's sum over a cell is the sum over its bits of that bit's value times a count. The counts gather in
//! 16-bit *tallies*, so a weight is cut, by its digits and then by samples, into as many as never overflow.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{Counters, PAGE};

/// The samples of a stretch that add one amount to a tally.
#[derive(Debug)]
pub struct Term {
    pub amount: i16,
    pub samples: Vec<u64>,
}

/// What one tally takes from one page.
#[derive(Debug)]
pub struct Step {
    pub tally: usize,
    pub page: usize,
    /// The words of the sample sets that the terms cover.
    pub words: Range<usize>,
    pub terms: Vec<Term>,
}

#[derive(Debug)]
pub struct Weights {
    pub(super) samples: usize,
    /// In the order of their samples. Every tally has at least one.
    pub(super) steps: Vec<Step>,
    /// Each tally counts in units of 2 to this power.
    pub(super) shifts: Vec<u32>,
    /// Each weight's tallies.
    tallies: Vec<Range<usize>>,
}

const CAPACITY: u32 = i16::MAX as u32;

impl Weights {
    pub fn new(samples: usize, columns: &[Vec<i32>]) -> Self {
        let mut weights = Self { samples, steps: Vec::new(), shifts: Vec::new(), tallies: Vec::new() };
        // The widest digit whose average sums to about one tally.
        let digit_bits = (2 * CAPACITY as usize / samples).clamp(2, 1 << 14).ilog2();
        for column in columns {
            let bits = column.iter().map(|weight| weight.unsigned_abs()).max().unwrap_or(0).max(1).ilog2() + 1;
            let (first, mut shift) = (weights.shifts.len(), 0);
            while shift < bits {
                // High digits are mostly zero, so all that are left may fit one tally.
                let rest: u64 = column.iter().map(|weight| u64::from(weight.unsigned_abs() >> shift)).sum();
                let width = if rest <= CAPACITY.into() { bits - shift } else { digit_bits };
                let digit =
                    |weight: &i32| weight.signum() * (weight.unsigned_abs() >> shift & ((1 << width) - 1)) as i32;
                let digits: Vec<i32> = column.iter().map(digit).collect();
                for part in parts(&digits) {
                    weights.add(&digits, part, width);
                    weights.shifts.push(shift);
                }
                shift += width;
            }
            weights.tallies.push(first..weights.shifts.len());
        }
        weights.steps.sort_by_key(|step| step.words.start);
        weights
    }

    /// Adds the steps of the next tally, which sums the digits in `part`.
    fn add(&mut self, digits: &[i32], part: Range<usize>, width: u32) {
        for page in part.start / PAGE..part.end.div_ceil(PAGE).max(part.start / PAGE + 1) {
            let samples = part.start.max(page * PAGE)..part.end.min((page + 1) * PAGE);
            let words = samples.start / 64..samples.end.div_ceil(64);
            let mut terms = Vec::new();
            for (sign, bit) in [1, -1].into_iter().flat_map(|sign| (0..width).map(move |bit| (sign, bit))) {
                let has_bit = |s: usize| samples.contains(&s) && (sign * digits[s]).max(0) >> bit & 1 == 1;
                let set = shared::bits::set_of(64 * words.len(), |offset| has_bit(64 * words.start + offset));
                if set.iter().any(|&word| word != 0) {
                    terms.push(Term { amount: (sign << bit) as i16, samples: set });
                }
            }
            self.steps.push(Step { tally: self.shifts.len(), page, words, terms });
        }
    }

    /// A weight's sum, from the sums of all tallies.
    #[inline(always)]
    pub fn total(&self, weight: usize, totals: &[i32]) -> i32 {
        self.tallies[weight].clone().map(|tally| totals[tally] << self.shifts[tally]).sum()
    }

    /// A weight's sums for the tails from `first` on, from the counters of all tallies.
    #[inline(always)]
    pub fn sums<S: Simd, V: SimdInt<S, Element = i32>, const LANES: usize>(
        &self,
        simd: S,
        weight: usize,
        counters: &[Counters],
        first: usize,
    ) -> V {
        // Every weight has a first tally, which counts in units of 1.
        let Range { start, end } = self.tallies[weight];
        let lanes = counters[start].lanes::<LANES>(first);
        let mut sums = V::from_fn(simd, |lane| lanes[lane].into());
        for (counters, shift) in counters[start + 1..end].iter().zip(&self.shifts[start + 1..end]) {
            let lanes = counters.lanes::<LANES>(first);
            sums += V::from_fn(simd, |lane| lanes[lane].into()) << (shift % 32);
        }
        sums
    }
}

/// Stretches of samples that cover the non-zero digits, over each of which their sizes sum to at most a tally.
fn parts(digits: &[i32]) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let (mut part, mut sum) = (0..0, 0);
    for (sample, size) in digits.iter().map(|digit| digit.unsigned_abs()).enumerate().filter(|(_, size)| *size > 0) {
        if sum + size > CAPACITY {
            parts.push(part.clone());
            sum = 0;
        }
        part = if sum == 0 { sample } else { part.start }..sample + 1;
        sum += size;
    }
    parts.push(part);
    parts
}
