//! Random draws. They use `libm`, so that a seed gives the same bits on every machine.

use rand::{Rng, RngExt};

pub fn exponential(random: &mut impl Rng) -> f64 {
    -libm::log(1.0 - random.random::<f64>())
}

/// Draws from the standard normal distribution, by the Box-Muller transform.
pub fn normal(random: &mut impl Rng) -> f64 {
    let radius = (2.0 * exponential(random)).sqrt();
    let angle = std::f64::consts::TAU * random.random::<f64>();
    radius * libm::cos(angle)
}

pub fn logistic(random: &mut impl Rng) -> f64 {
    libm::log(exponential(random) / exponential(random))
}

/// Draws an index with a chance in proportion to its weight.
pub fn weighted(random: &mut impl Rng, weights: &[f64]) -> usize {
    let mut remainder = random.random::<f64>() * weights.iter().sum::<f64>();
    // Whatever rounding leaves over must go to an index that has some weight.
    let last = weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(0);
    for (index, weight) in weights[..last].iter().enumerate() {
        remainder -= weight;
        if remainder < 0.0 {
            return index;
        }
    }
    last
}

/// Draws 64 independent bits, each of which is set with the given chance. The chance is cut to 32 binary digits.
///
/// Each bit says whether a uniform number is below the chance. The 64 comparisons are made together, one binary digit
/// at a time. Each digit decides half of the comparisons that remain, so about eight random words serve all 64.
#[inline]
pub fn bernoulli_bits(random: &mut impl Rng, chance: f64) -> u64 {
    let mut chance_digits = (chance * 2f64.powi(32)) as u32;
    let mut below = 0;
    let mut undecided = u64::MAX;
    while undecided != 0 && chance_digits != 0 {
        let uniform_digits = random.next_u64();
        // The arithmetic shift copies the chance's leading digit into all 64 bits.
        let chance_digit = (chance_digits as i32 >> 31) as u64;
        below |= undecided & chance_digit & !uniform_digits;
        undecided &= !(chance_digit ^ uniform_digits);
        chance_digits <<= 1;
    }
    below
}

#[cfg(test)]
mod tests {
    use shared::random::{Purpose, stream};

    use super::*;

    #[test]
    fn the_number_of_set_bits_is_binomial() {
        let random = &mut stream(1, Purpose::Fixture, 0);
        assert_eq!(bernoulli_bits(random, 0.0), 0);
        assert_eq!(bernoulli_bits(random, 1.0), u64::MAX);
        for chance in [0.001, 0.05, 1.0 / 3.0, 0.5, 0.9] {
            let counts: Vec<f64> = (0..40_000).map(|_| bernoulli_bits(random, chance).count_ones().into()).collect();
            let (mean, spread) = stats::mean_and_spread(&counts);
            let expected_spread = (64.0 * chance * (1.0 - chance)).sqrt();
            let standard_error = expected_spread / (counts.len() as f64).sqrt();
            assert!((mean - 64.0 * chance).abs() < 4.0 * standard_error, "{mean} at {chance}");
            assert!((spread / expected_spread - 1.0).abs() < 0.04, "{spread} at {chance}");
        }
    }
}
