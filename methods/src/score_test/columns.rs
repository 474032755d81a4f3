//! A null model in single precision, laid out for sums over groups of samples.

use fearless_simd::{dispatch, f32x16, mask32x16, prelude::*};
use stats::{bits::TwoValues, isa::Isa, regression::NullModel};

/// The values of the 64 samples that one word of a set covers.
#[derive(Clone, Debug)]
#[repr(align(64))]
struct Word([[f32; 16]; 4]);

/// The sums of the null model's residuals and of its weights over a group of samples: the group's U and V.
#[derive(Clone, Copy, Debug)]
pub struct GroupSums {
    pub residual: f64,
    pub weight: f64,
}

impl GroupSums {
    /// Follows a shift of the group's linear predictor that adds `log_factor` to the logarithm of its weight, and
    /// returns the weight that it gains. `growth` is the null model's [`NullModel::weight_growth`].
    pub fn grow(&mut self, log_factor: f64, growth: f64) -> f64 {
        let added = self.weight * libm::expm1(log_factor);
        self.residual -= added / growth;
        self.weight += added;
        added
    }
}

#[derive(Debug)]
pub struct Columns {
    residuals: Vec<Word>,
    weights: Vec<Word>,
    loadings: Vec<Vec<Word>>,
    /// The residuals and the weights again, where each has only two values.
    two_values: Option<(TwoValues, TwoValues)>,
}

/// A contrast is worked out for this many words at a time, which stay in the first-level cache.
const STRETCH: usize = 32;

fn words(values: &[f64]) -> Vec<Word> {
    let word = |values: &[f64]| {
        let mut word = Word([[0.0; 16]; 4]);
        for (single, &double) in word.0.as_flattened_mut().iter_mut().zip(values) {
            *single = double as f32;
        }
        word
    };
    values.chunks(64).map(word).collect()
}

#[inline(always)]
fn members<S: Simd>(simd: S, word: u64, quarter: usize) -> mask32x16<S> {
    mask32x16::from_bitmask(simd, u64::from((word >> (16 * quarter)) as u16))
}

#[inline(always)]
fn total<S: Simd>(sums: [f32x16<S>; 2]) -> f64 {
    let (low, high) = (sums[0] + sums[1]).split();
    let (low, high) = (low + high).split();
    let four = (low + high).to_array();
    f64::from((four[0] + four[1]) + (four[2] + four[3]))
}

impl Columns {
    pub fn new(null: &NullModel) -> Self {
        Self {
            residuals: words(&null.residuals),
            weights: words(&null.weights),
            loadings: null.loadings.iter().map(|column| words(column)).collect(),
            two_values: TwoValues::of(&null.residuals).zip(TwoValues::of(&null.weights)),
        }
    }

    pub fn sums(&self, isa: Isa, group: &[u64]) -> GroupSums {
        match &self.two_values {
            Some((residuals, weights)) => {
                GroupSums { residual: residuals.sum(isa, group), weight: weights.sum(isa, group) }
            }
            None => dispatch!(isa.level(), simd => self.sums_with(simd, group)),
        }
    }

    #[inline(always)]
    fn sums_with<S: Simd>(&self, simd: S, group: &[u64]) -> GroupSums {
        let zero = f32x16::splat(simd, 0.0);
        // More sums than two of each would not fit AVX2's registers.
        let mut residual_sums = [zero; 2];
        let mut weight_sums = residual_sums;
        for ((&word, residuals), weights) in group.iter().zip(&self.residuals).zip(&self.weights) {
            for quarter in 0..4 {
                let members = members(simd, word, quarter);
                residual_sums[quarter % 2] += members.select(f32x16::load_array_ref(simd, &residuals.0[quarter]), zero);
                weight_sums[quarter % 2] += members.select(f32x16::load_array_ref(simd, &weights.0[quarter]), zero);
            }
        }
        GroupSums { residual: total(residual_sums), weight: total(weight_sums) }
    }

    /// The variance that the covariates take from a contrast, which has one coefficient for each group.
    pub fn squared_loadings(&self, isa: Isa, groups: &[&[u64]], coefficients: &[f64]) -> f64 {
        self.loadings(isa, groups, coefficients).iter().map(|loading| loading * loading).sum()
    }

    /// A contrast's cross-information with each covariate.
    pub fn loadings(&self, isa: Isa, groups: &[&[u64]], coefficients: &[f64]) -> Vec<f64> {
        if self.loadings.is_empty() {
            return Vec::new();
        }
        dispatch!(isa.level(), simd => self.loadings_with(simd, groups, coefficients))
    }

    #[inline(always)]
    fn loadings_with<S: Simd>(&self, simd: S, groups: &[&[u64]], coefficients: &[f64]) -> Vec<f64> {
        let zeros = [f32x16::splat(simd, 0.0); 4];
        let mut products = vec![0.0; self.loadings.len()];
        let mut contrast = [zeros; STRETCH];
        for first in (0..self.weights.len()).step_by(STRETCH) {
            for (word, stored) in (first..self.weights.len()).zip(&mut contrast) {
                let mut values = zeros;
                for (group, &coefficient) in groups.iter().zip(coefficients) {
                    let coefficient = f32x16::splat(simd, coefficient as f32);
                    for (quarter, value) in values.iter_mut().enumerate() {
                        *value = members(simd, group[word], quarter).select(coefficient, *value);
                    }
                }
                *stored = values;
            }
            for (product, column) in products.iter_mut().zip(&self.loadings) {
                let mut sums = zeros;
                for (values, loadings) in contrast.iter().zip(&column[first..]) {
                    for quarter in 0..4 {
                        sums[quarter] += values[quarter] * f32x16::load_array_ref(simd, &loadings.0[quarter]);
                    }
                }
                *product += total([sums[0] + sums[1], sums[2] + sums[3]]);
            }
        }
        products
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
    use stats::{bits, regression::Likelihood};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn sums_match_plain_loops_with_the_same_bits_on_every_instruction_set(
            samples in vec((0usize..3, -1.0..1.0, 0.0..1.0), 1..9000),
        ) {
            let groups: Vec<usize> = samples.iter().map(|&(group, _, _)| group).collect();
            let residuals: Vec<f64> = samples.iter().map(|&(_, residual, _)| residual).collect();
            let weights: Vec<f64> = samples.iter().map(|&(_, _, weight)| weight).collect();
            let sum = |values: &[f64], group| -> f64 {
                (0..values.len()).filter(|&sample| groups[sample] == group).map(|sample| values[sample]).sum()
            };
            let loadings = vec![residuals.clone(), weights.clone()];
            let plain: f64 = loadings.iter().map(|column| (2.0 * sum(column, 0) - sum(column, 1)).powi(2)).sum();
            let null = NullModel { residuals, weights, loadings, likelihood: Likelihood::Cox, weight_growth: 1.0 };
            let columns = Columns::new(&null);
            let first = bits::set_of(samples.len(), |sample| groups[sample] == 0);
            let second = bits::set_of(samples.len(), |sample| groups[sample] == 1);
            let squares = |isa| columns.squared_loadings(isa, &[&first, &second], &[2.0, -1.0]);
            for isa in Isa::available() {
                let sums = columns.sums(isa, &first);
                prop_assert!((sums.residual - sum(&null.residuals, 0)).abs() < 1e-3);
                prop_assert!((sums.weight - sum(&null.weights, 0)).abs() < 1e-3);
                prop_assert!((squares(isa).sqrt() - plain.sqrt()).abs() < 1e-2);
                prop_assert_eq!(sums.residual, columns.sums(Isa::portable(), &first).residual);
                prop_assert_eq!(squares(isa), squares(Isa::portable()));
            }
        }
    }
}
