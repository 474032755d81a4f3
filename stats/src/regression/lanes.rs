//! Arithmetic on one number for each model of a batch.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::{f64x8, prelude::*, u64x8};

/// Models fitted side by side. It is the same on every instruction set.
pub const LANES: usize = 8;

/// Linear predictors are held within this, so that the square of a weight or of its inverse is still a double.
pub const LARGEST_PREDICTOR: f64 = 300.0;

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct Lanes(pub [f64; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub fn of<S: Simd>(vector: f64x8<S>) -> Self {
        Self(vector.to_array())
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, vector: f64x8<S>) {
        vector.store_array(&mut self.0);
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }
}

#[inline(always)]
pub fn bounded<S: Simd>(predictor: f64x8<S>) -> f64x8<S> {
    predictor.max(-LARGEST_PREDICTOR).min(LARGEST_PREDICTOR)
}

/// The exponential of a bounded predictor, to within two units in the last place.
#[inline(always)]
pub fn exp<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    // Adding 1.5 x 2^52 rounds to an integer, and leaves it in the low bits.
    const ROUNDER: f64 = 6_755_399_441_055_744.0;
    // ln 2 in two parts, the first short enough that its product with the exponent is exact.
    const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
    const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
    const TAYLOR: [f64; 14] = {
        let mut terms = [1.0; 14];
        let mut k = 1;
        while k < terms.len() {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    let shifted = x * LOG2_E + ROUNDER;
    let exponent = shifted - ROUNDER;
    let rest = x - exponent * LN_2_HIGH - exponent * LN_2_LOW;
    // Estrin's scheme has a third of the dependent steps of Horner's. The two leading terms come last, for their
    // accuracy.
    let square = rest * rest;
    let fourth = square * square;
    let four_terms = {
        #[inline(always)]
        |k: usize| (rest * TAYLOR[k + 1] + TAYLOR[k]) + square * (rest * TAYLOR[k + 3] + TAYLOR[k + 2])
    };
    let higher_terms = (four_terms(2) + fourth * four_terms(6)) + (fourth * fourth) * four_terms(10);
    let sum = (square * higher_terms + rest) + 1.0;
    f64x8::from_bits(sum.to_bits() + (shifted.to_bits() << 52))
}

/// A sum of logarithms, kept as a product so that each lane takes one logarithm in all.
pub struct LogSum<S: Simd> {
    mantissas: f64x8<S>,
    biased_exponents: u64x8<S>,
    factors: u64,
}

impl<S: Simd> LogSum<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { mantissas: f64x8::splat(simd, 1.0), biased_exponents: u64x8::splat(simd, 0), factors: 0 }
    }

    /// Adds the logarithm of a positive number.
    #[inline(always)]
    pub fn add(&mut self, factor: f64x8<S>) {
        let product = (self.mantissas * factor).to_bits();
        self.biased_exponents += product >> 52;
        self.mantissas = f64x8::from_bits(product & ((1u64 << 52) - 1) | 1f64.to_bits());
        self.factors += 1;
    }

    #[inline(always)]
    pub fn total(&self, simd: S) -> f64x8<S> {
        let mut totals = self.mantissas.to_array();
        let exponents = self.biased_exponents.to_array();
        for (total, biased) in totals.iter_mut().zip(exponents) {
            *total = libm::log(*total) + (biased as i64 - 1023 * self.factors as i64) as f64 * LN_2;
        }
        f64x8::load_array(simd, totals)
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::isa::Isa;

    #[test]
    fn exp_matches_the_library_over_its_whole_range() {
        for isa in Isa::available() {
            for step in -3000..=3000 {
                let x = f64::from(step) * 0.099_973;
                let found = dispatch!(isa.level(), simd => exp(f64x8::splat(simd, x))[0]);
                assert!((found / libm::exp(x) - 1.0).abs() < 5e-16, "exp({x})");
            }
        }
    }

    #[test]
    fn a_log_sum_survives_products_beyond_the_doubles() {
        let total = dispatch!(Isa::best().level(), simd => {
            let mut sum = LogSum::new(simd);
            for _ in 0..1000 {
                sum.add(f64x8::splat(simd, 3e100));
            }
            sum.total(simd)[0]
        });
        assert!((total / (1000.0 * libm::log(3e100)) - 1.0).abs() < 1e-14);
    }
}
