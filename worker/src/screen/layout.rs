//! The two ways in which the table screen holds counts of cases and controls in a vector.

use fearless_simd::{f32x16, f64x8, i32x8, i32x16, prelude::*};

use crate::kernel::{ByStatus, Strip, Tallies, VECTORS, Weights, dot};

/// Some of a table's samples.
pub struct Group<F> {
    /// Cases x all controls - controls x all cases.
    pub excess: F,
    /// Cases + controls.
    pub size: F,
}

/// A way to hold the cases and controls of several models in one vector, such that adding vectors adds counts.
pub trait Layout<S: Simd>: Copy {
    const LANES: usize;
    type Float: SimdFloat<S>;
    /// A table's totals, prepared for [`Self::excess_and_size`] and [`Self::add_if_high`].
    type Ratio: Copy;

    fn float(simd: S, value: f64) -> Self::Float;
    fn splat(simd: S, cases: i32, controls: i32) -> i32x16<S>;
    fn load(simd: S, weights: &Weights, tallies: Tallies, fold: usize, first: usize) -> Strip<S>;
    fn floats(counts: i32x16<S>) -> ByStatus<Self::Float>;
    fn ratio(totals: i32x16<S>) -> Self::Ratio;
    fn excess_and_size(counts: i32x16<S>, ratio: Self::Ratio) -> Group<Self::Float>;
    /// Adds `cell` in the lanes where its excess is not negative.
    fn add_if_high(sum: i32x16<S>, cell: i32x16<S>, ratio: Self::Ratio) -> i32x16<S>;
}

/// Cases and controls as the halves of one integer, so that one multiply-add labels a cell.
#[derive(Clone, Copy)]
pub struct Packed;

/// For larger counts: eight models' cases, and then their controls. The products are exact in doubles.
#[derive(Clone, Copy)]
pub struct Wide;

impl<S: Simd> Layout<S> for Packed {
    const LANES: usize = 16;
    type Float = f32x16<S>;
    type Ratio = i32x16<S>;

    #[inline(always)]
    fn float(simd: S, value: f64) -> Self::Float {
        f32x16::splat(simd, value as f32)
    }

    #[inline(always)]
    fn splat(simd: S, cases: i32, controls: i32) -> i32x16<S> {
        i32x16::splat(simd, controls << 16 | cases)
    }

    #[inline(always)]
    fn load(simd: S, _: &Weights, tallies: Tallies, fold: usize, first: usize) -> Strip<S> {
        tallies.pairs(simd, fold, first)
    }

    #[inline(always)]
    fn floats(counts: i32x16<S>) -> ByStatus<Self::Float> {
        ByStatus { cases: (counts & 0xffff).to_float(), controls: (counts >> 16).to_float() }
    }

    #[inline(always)]
    fn ratio(totals: i32x16<S>) -> Self::Ratio {
        totals >> 16 | -totals << 16
    }

    #[inline(always)]
    fn excess_and_size(counts: i32x16<S>, ratio: Self::Ratio) -> Group<Self::Float> {
        Group {
            excess: dot(counts, ratio).to_float(),
            size: dot(counts, i32x16::splat(counts.simd, 0x1_0001)).to_float(),
        }
    }

    #[inline(always)]
    fn add_if_high(sum: i32x16<S>, cell: i32x16<S>, ratio: Self::Ratio) -> i32x16<S> {
        sum + (cell & !(dot(cell, ratio) >> 31))
    }
}

impl<S: Simd> Layout<S> for Wide {
    const LANES: usize = 8;
    type Float = f64x8<S>;
    type Ratio = ByStatus<f64x8<S>>;

    #[inline(always)]
    fn float(simd: S, value: f64) -> Self::Float {
        f64x8::splat(simd, value)
    }

    #[inline(always)]
    fn splat(simd: S, cases: i32, controls: i32) -> i32x16<S> {
        i32x8::splat(simd, cases).combine(i32x8::splat(simd, controls))
    }

    #[inline(always)]
    fn load(simd: S, weights: &Weights, tallies: Tallies, fold: usize, first: usize) -> Strip<S> {
        let cases = weights.sums::<S, i32x8<S>, 8>(simd, 2 * fold, tallies, first);
        let controls = weights.sums::<S, i32x8<S>, 8>(simd, 2 * fold + 1, tallies, first);
        let mut strip = [i32x16::splat(simd, 0); VECTORS];
        for vector in 0..VECTORS {
            strip[vector] = cases[vector].combine(controls[vector]);
        }
        strip
    }

    #[inline(always)]
    fn floats(counts: i32x16<S>) -> ByStatus<Self::Float> {
        let simd = counts.simd;
        let counts = counts.to_array();
        ByStatus {
            cases: f64x8::from_fn(simd, |lane| counts[lane].into()),
            controls: f64x8::from_fn(simd, |lane| counts[8 + lane].into()),
        }
    }

    #[inline(always)]
    fn ratio(totals: i32x16<S>) -> Self::Ratio {
        Self::floats(totals)
    }

    #[inline(always)]
    fn excess_and_size(counts: i32x16<S>, all: Self::Ratio) -> Group<Self::Float> {
        let ByStatus { cases, controls } = Self::floats(counts);
        Group { excess: cases * all.controls - controls * all.cases, size: cases + controls }
    }

    #[inline(always)]
    fn add_if_high(sum: i32x16<S>, cell: i32x16<S>, ratio: Self::Ratio) -> i32x16<S> {
        let low = Self::excess_and_size(cell, ratio).excess.simd_lt(0.0);
        low.narrow(low).select(sum, sum + cell)
    }
}
