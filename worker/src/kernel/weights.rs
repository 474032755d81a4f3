//! Integer sample weights, broken into sets of samples that the adder can count.
//!
//! A weight is a sum of a few amounts, so its sum over a cell is a sum of amounts times counts. Those gather in
//! 16-bit *tallies*, so a weight is cut, by its digits and then by samples, into as many as never overflow.

use std::{collections::BTreeMap, ops::Range};

use fearless_simd::prelude::*;

use super::{PAGE, Tallies, VECTORS};

/// The samples of a stretch that add one amount to a tally.
#[derive(Debug)]
pub struct Term {
    pub amount: i16,
    pub samples: Vec<u64>,
}

impl Term {
    fn size(&self) -> usize {
        self.samples.iter().map(|word| word.count_ones() as usize).sum()
    }

    fn cost(&self) -> usize {
        self.size() + TERM_COST
    }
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

#[derive(Debug, Default)]
pub struct Weights {
    pub(super) samples: usize,
    /// In the order of their samples. Every tally has at least one.
    pub(super) steps: Vec<Step>,
    /// Each tally counts in units of 2 to this power.
    pub(super) shifts: Vec<u32>,
    /// Each weight's tallies.
    tallies: Vec<Range<usize>>,
    /// The number of terms in all steps, and the number that an average sample is in.
    pub(super) terms: usize,
    pub(super) terms_per_sample: f64,
    /// Whether small sums may be left as bytes, for a reader that uses only [`super::Tallies::pairs`].
    pub may_be_bytes: bool,
}

const CAPACITY: u32 = i16::MAX as u32;
/// Beginning and ending a term's lists takes about as long as this many more samples in it would.
const TERM_COST: usize = 200;

impl Weights {
    pub fn new(samples: usize, columns: &[Vec<i32>]) -> Self {
        let mut weights = Self { samples, ..Self::default() };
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
        let on_page = |page: usize| part.start.max(page * PAGE)..part.end.min((page + 1) * PAGE);
        let pages = part.start / PAGE..part.end.div_ceil(PAGE).max(part.start / PAGE + 1);
        let typical = on_page(pages.start.midpoint(pages.end - 1));
        let cost = |&bits: &u32| terms(digits, typical.clone(), bits).iter().map(Term::cost).sum::<usize>();
        let bits = (1..=width).min_by_key(cost).expect("a digit has a bit");
        for page in pages {
            let samples = on_page(page);
            let (words, terms) = (samples.start / 64..samples.end.div_ceil(64), terms(digits, samples, bits));
            self.terms += terms.len().max(1);
            self.terms_per_sample += terms.iter().map(Term::size).sum::<usize>() as f64 / self.samples as f64;
            self.steps.push(Step { tally: self.shifts.len(), page, words, terms });
        }
    }

    /// A weight's sum, from the sums of all tallies.
    #[inline(always)]
    pub fn total(&self, weight: usize, totals: &[i32]) -> i32 {
        self.tallies[weight].clone().map(|tally| totals[tally] << self.shifts[tally]).sum()
    }

    /// A weight's sums for the strip of tails that holds lane `first`, from the counters of all tallies.
    #[inline(always)]
    pub fn sums<S: Simd, V: SimdInt<S, Element = i32>, const LANES: usize>(
        &self,
        simd: S,
        weight: usize,
        Tallies { counters, are_bytes }: Tallies,
        first: usize,
    ) -> [V; VECTORS] {
        debug_assert!(!are_bytes);
        let (tallies, mut sums) = (self.tallies[weight].clone(), [V::splat(simd, 0); VECTORS]);
        for (counters, shift) in counters[tallies.clone()].iter().zip(&self.shifts[tallies]) {
            for (sums, lanes) in sums.iter_mut().zip(counters.strip::<LANES>(first)) {
                *sums += V::from_fn(simd, |lane| lanes[lane].into()) << (shift % 32);
            }
        }
        sums
    }
}

/// Cuts the digits of a stretch of samples into pieces of `bits` bits, and gathers the samples by each piece's value.
fn terms(digits: &[i32], samples: Range<usize>, bits: u32) -> Vec<Term> {
    let (words, mut sets) = (samples.start / 64..samples.end.div_ceil(64), BTreeMap::new());
    for sample in samples {
        let mut rest = digits[sample].abs();
        while rest != 0 {
            let piece = rest & ((1 << bits) - 1) << (rest.trailing_zeros() / bits * bits);
            let set = sets.entry(digits[sample].signum() * piece).or_insert_with(|| vec![0; words.len()]);
            set[sample / 64 - words.start] |= 1 << (sample % 64);
            rest -= piece;
        }
    }
    sets.into_iter().map(|(amount, samples)| Term { amount: amount as i16, samples }).collect()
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
