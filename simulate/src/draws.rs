//! Random draws, with the same bits on every machine.

use rand::{Rng, RngExt};

pub fn exponential(random: &mut impl Rng) -> f64 {
    -libm::log(1.0 - random.random::<f64>())
}

pub fn normal(random: &mut impl Rng) -> f64 {
    (2.0 * exponential(random)).sqrt() * libm::cos(std::f64::consts::TAU * random.random::<f64>())
}

pub fn logistic(random: &mut impl Rng) -> f64 {
    libm::log(exponential(random) / exponential(random))
}

/// An index, with a chance in proportion to its weight.
pub fn weighted(random: &mut impl Rng, weights: &[f64]) -> usize {
    let mut rest = random.random::<f64>() * weights.iter().sum::<f64>();
    let last = weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(0);
    let is_reached = |weight: &f64| {
        rest -= weight;
        rest < 0.0
    };
    weights[..last].iter().position(is_reached).unwrap_or(last)
}

/// 64 independent bits, each set with a chance that is given to 32 binary places.
///
/// Each bit compares a uniform number with the chance, one binary place at a time. Each place decides half of those
/// that are left, so about eight random words serve all 64.
#[inline]
pub fn coins(random: &mut impl Rng, chance: f64) -> u64 {
    let (mut places, mut below, mut undecided) = ((chance * 2f64.powi(32)) as u32, 0, u64::MAX);
    while undecided != 0 && places != 0 {
        let (digits, place) = (random.next_u64(), (places as i32 >> 31) as u64);
        below |= undecided & place & !digits;
        undecided &= !(place ^ digits);
        places <<= 1;
    }
    below
}

#[cfg(test)]
mod tests {
    use shared::random::{Purpose, stream};

    use super::*;

    #[test]
    fn coins_are_binomial() {
        let random = &mut stream(1, Purpose::Fixture, 0);
        assert_eq!([coins(random, 0.0), coins(random, 1.0)], [0, u64::MAX]);
        for chance in [0.001, 0.05, 1.0 / 3.0, 0.5, 0.9] {
            let counts: Vec<f64> = (0..40_000).map(|_| coins(random, chance).count_ones().into()).collect();
            let ((mean, spread), expected) =
                (shared::stats::mean_and_spread(&counts), (64.0 * chance * (1.0 - chance)).sqrt());
            assert!((mean - 64.0 * chance).abs() < 4.0 * expected / 200.0, "{mean} at {chance}");
            assert!((spread / expected - 1.0).abs() < 0.04, "{spread} at {chance}");
        }
    }
}
