//! Sums over sets where the samples have only two values, as a disease without covariates gives.

use super::{count_both, set_of};
use crate::isa::Isa;

/// Each value, with the set of samples that have it. Counting those is far quicker than adding.
#[derive(Clone, Debug)]
pub struct TwoValues(Box<[(f64, Vec<u64>); 2]>);

impl TwoValues {
    /// It is `None` where there are more than two different values.
    pub fn of(values: &[f64]) -> Option<Self> {
        let first = *values.first()?;
        let second = values.iter().copied().find(|&value| value != first).unwrap_or(first);
        if values.iter().any(|&value| value != first && value != second) {
            return None;
        }
        let with_first = set_of(values.len(), |sample| values[sample] == first);
        let with_second = set_of(values.len(), |sample| values[sample] != first);
        Some(Self(Box::new([(first, with_first), (second, with_second)])))
    }

    pub fn sum(&self, isa: Isa, set: &[u64]) -> f64 {
        self.0.iter().map(|(value, samples)| value * f64::from(count_both(isa, set, samples))).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_values_or_one_are_summed_by_their_counts_and_three_are_not() {
        let values: Vec<f64> = (0..70).map(|sample| if sample % 7 == 0 { -6.0 } else { 0.5 }).collect();
        let sum = |values: &[f64], set: [u64; 2]| Some(TwoValues::of(values)?.sum(Isa::best(), &set));
        assert_eq!(sum(&values, [0xff, u64::MAX]), Some(2.0 * -6.0 + 12.0 * 0.5));
        assert_eq!(sum(&[0.25; 70], [u64::MAX; 2]), Some(17.5));
        assert_eq!(sum(&[1.0, 2.0, 1.0, 3.0], [1, 0]), None);
    }
}
