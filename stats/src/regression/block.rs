//! Arithmetic on the columns of a block of samples, with a value for each lane or one value for all.
//!
//! Each sum takes its terms in the order of the samples, so how the columns are grouped changes no bit.

use fearless_simd::{f64x8, prelude::*};

use super::lanes::Lanes;

/// With this many samples, the columns of 16 terms fit a first-level cache of 32 KiB.
pub const BLOCK: usize = 32;
/// The columns that are worked on together. Their sums hide the latency of an addition, and fit AVX2's registers.
const TOGETHER: usize = 4;

/// A column that all lanes share.
pub type Shared = [f64; BLOCK];
pub type Block = [Lanes; BLOCK];

pub const ZEROS: Block = [Lanes::ZERO; BLOCK];

/// A value for each sample, with the last block filled up.
pub fn in_blocks<T: Copy + Default>(values: &[T]) -> Vec<[T; BLOCK]> {
    values
        .chunks(BLOCK)
        .map(|block| std::array::from_fn(|index| block.get(index).copied().unwrap_or_default()))
        .collect()
}

pub trait Column {
    fn at<S: Simd>(&self, simd: S, sample: usize) -> f64x8<S>;
}

impl Column for Shared {
    #[inline(always)]
    fn at<S: Simd>(&self, simd: S, sample: usize) -> f64x8<S> {
        f64x8::splat(simd, self[sample])
    }
}

impl Column for Block {
    #[inline(always)]
    fn at<S: Simd>(&self, simd: S, sample: usize) -> f64x8<S> {
        self[sample].load(simd)
    }
}

pub struct Ones;

impl Column for Ones {
    #[inline(always)]
    fn at<S: Simd>(&self, simd: S, _: usize) -> f64x8<S> {
        f64x8::splat(simd, 1.0)
    }
}

/// Calls `$work` on each group of some columns, with the number in the group as its last generic argument. It takes the
/// index of the group's first column, the group, and then the other arguments.
macro_rules! in_groups {
    ($columns:expr, $work:ident($($argument:expr),*)) => {
        let (groups, rest) = $columns.as_chunks::<TOGETHER>();
        for (index, group) in groups.iter().enumerate() {
            $work(TOGETHER * index, group.each_ref(), $($argument),*);
        }
        let first = TOGETHER * groups.len();
        match rest {
            [a] => $work(first, [a], $($argument),*),
            [a, b] => $work(first, [a, b], $($argument),*),
            [a, b, c] => $work(first, [a, b, c], $($argument),*),
            _ => {}
        }
    };
}

/// Adds each column times its coefficient to `sums`.
#[inline(always)]
pub fn add_multiples<S: Simd>(simd: S, columns: &[impl Column], coefficients: &[Lanes], sums: &mut Block) {
    #[inline(always)]
    fn add<S: Simd, const N: usize>(
        first: usize,
        columns: [&impl Column; N],
        simd: S,
        coefficients: &[Lanes],
        sums: &mut Block,
    ) {
        let coefficients = load::<S, N>(simd, &coefficients[first..]);
        for (sample, stored) in sums.iter_mut().enumerate() {
            let mut sum = stored.load(simd);
            for k in 0..N {
                sum += coefficients[k] * columns[k].at(simd, sample);
            }
            stored.store(sum);
        }
    }
    in_groups!(columns, add(simd, coefficients, sums));
}

/// Adds to each column's sum the products of its values, those of `factor` and the weights.
#[inline(always)]
pub fn add_products<S: Simd>(
    simd: S,
    weights: &Block,
    factor: &impl Column,
    columns: &[impl Column],
    sums: &mut [Lanes],
) {
    #[inline(always)]
    fn add<S: Simd, const N: usize>(
        first: usize,
        columns: [&impl Column; N],
        simd: S,
        weights: &Block,
        factor: &impl Column,
        stored: &mut [Lanes],
    ) {
        let stored = &mut stored[first..][..N];
        let mut sums = load::<S, N>(simd, stored);
        for (sample, weight) in weights.iter().enumerate() {
            let weight = weight.load(simd) * factor.at(simd, sample);
            for k in 0..N {
                sums[k] += weight * columns[k].at(simd, sample);
            }
        }
        for k in 0..N {
            stored[k].store(sums[k]);
        }
    }
    in_groups!(columns, add(simd, weights, factor, sums));
}

/// Carries each column's running sum of weighted values on through a block. `running` holds the sums at each sample of
/// the block before, and gets those of this one. They start afresh at the samples whose bits are set in `restarts`.
#[inline(always)]
pub fn accumulate<S: Simd>(simd: S, weights: &Block, restarts: u32, columns: &[impl Column], running: &mut [Block]) {
    #[inline(always)]
    fn add<S: Simd, const N: usize>(
        first: usize,
        columns: [&impl Column; N],
        simd: S,
        weights: &Block,
        restarts: u32,
        running: &mut [Block],
    ) {
        let running = &mut running[first..][..N];
        let mut sums = [f64x8::splat(simd, 0.0); N];
        for k in 0..N {
            sums[k] = running[k].at(simd, BLOCK - 1);
        }
        for (sample, weight) in weights.iter().enumerate() {
            let weight = weight.load(simd);
            if restarts >> sample & 1 == 1 {
                std::hint::cold_path();
                sums = [f64x8::splat(simd, 0.0); N];
            }
            for k in 0..N {
                sums[k] += weight * columns[k].at(simd, sample);
                running[k][sample].store(sums[k]);
            }
        }
    }
    in_groups!(columns, add(simd, weights, restarts, running));
}

#[inline(always)]
fn load<S: Simd, const N: usize>(simd: S, stored: &[Lanes]) -> [f64x8<S>; N] {
    let mut vectors = [f64x8::splat(simd, 0.0); N];
    for (vector, stored) in vectors.iter_mut().zip(&stored[..N]) {
        *vector = stored.load(simd);
    }
    vectors
}
