//! Rounds real sample weights to the integers that the kernel sums, and keeps account of the error.
//!
//! The kernel's time goes with the number of digits, so each weight is rounded as coarsely as its use allows.

/// Integers that stand for real weights, in units of `step`.
#[derive(Clone, Debug)]
pub struct Quantised {
    pub values: Vec<i32>,
    pub step: f64,
}

fn total(values: &[f64]) -> f64 {
    values.iter().map(|value| value.abs()).sum()
}

/// The finest step at which any sum of the values still fits 31 bits.
fn finest(values: &[f64]) -> f64 {
    (total(values) / f64::from(1 << 29)).max(1e-12)
}

/// The mean size of the values that are not zero.
pub fn typical(values: &[f64]) -> f64 {
    (total(values) / values.iter().filter(|&&value| value != 0.0).count().max(1) as f64).max(1e-12)
}

impl Quantised {
    pub fn new(values: &[f64], step: f64, round: impl Fn(f64) -> f64) -> Self {
        let step = step.max(finest(values));
        Self { values: values.iter().map(|value| round(value / step) as i32).collect(), step }
    }

    /// Never above the values, and within an eighth of all but the least of them.
    pub fn from_below(values: &[f64]) -> Self {
        let mut quantised = Self::new(values, typical(values) / 128.0, |value| (value + 1e-6).floor());
        for value in quantised.values.iter_mut().filter(|value| **value >= 16) {
            *value &= -1 << (value.ilog2() - 3);
        }
        quantised
    }

    /// The coarsest rounding to a power of two whose [`Self::slack`] is at most `slack`, or else the finest possible.
    pub fn within(slack: f64, values: &[f64], weights: &[f64], round: impl Fn(f64) -> f64 + Copy) -> Self {
        let mut step = 1.0;
        loop {
            let quantised = Self::new(values, step, round);
            if step / 2.0 < finest(values) || quantised.slack(values, weights) <= slack {
                return quantised;
            }
            step /= 2.0;
        }
    }

    pub fn reals(&self) -> impl Iterator<Item = f64> {
        self.values.iter().map(|&value| f64::from(value) * self.step)
    }

    pub fn errors(&self, values: &[f64]) -> Vec<f64> {
        values.iter().zip(self.reals()).map(|(value, rounded)| value - rounded).collect()
    }

    /// The most by which rounding can move the root of the sum, over any disjoint groups, of (sum of values)^2 / (sum
    /// of weights). That root is a norm, and by Cauchy-Schwarz the errors' norm is largest with one sample a group.
    fn slack(&self, values: &[f64], weights: &[f64]) -> f64 {
        let errors = self.errors(values);
        weighted_product(&errors, &errors, weights).sqrt()
    }
}

/// The sum of a b / weight.
pub fn weighted_product(a: &[f64], b: &[f64], weights: &[f64]) -> f64 {
    a.iter().zip(b).zip(weights).map(|((a, b), weight)| a * b / weight.max(1e-15)).sum()
}
