//! How surprising a contrast of a quantity's residuals is, given their own distribution.
//!
//! A linear model's test assumes normal residuals. A scan tries millions of groups, and some small one will hold the
//! few extreme values of a skewed or heavy-tailed trait, which normal theory takes for overwhelming evidence. The
//! saddlepoint statistic 2 (t T - K(t)), with K the cumulant generating function of the contrast T under resampling of
//! the residuals, is read against chi-square like a likelihood ratio, but follows the real tails.

use crate::mean_and_spread;

/// The sorted residuals are merged into runs of at most this share of their distance from the nearer end.
const COARSENESS: usize = 16;
/// Normal theory stands unless it overstates the statistic by more than this much, which halves a p-value, and by
/// more than this share.
const MATERIAL: f64 = 1.4;
const MATERIAL_SHARE: f64 = 0.03;

/// Samples that have one coefficient in a contrast.
#[derive(Clone, Copy, Debug)]
pub struct Group {
    pub size: f64,
    pub coefficient: f64,
    /// The sum of their residuals.
    pub sum: f64,
}

/// Standardised values, each with its probability.
struct Distribution(Vec<(f64, f64)>);

impl Distribution {
    fn new(sorted: &[f64], mean: f64, spread: f64) -> Self {
        let (mut atoms, mut rest) = (Vec::new(), sorted);
        while !rest.is_empty() {
            let run;
            (run, rest) = rest.split_at(1 + (sorted.len() - rest.len()).min(rest.len() - 1) / COARSENESS);
            atoms.push(((super::mean(run) - mean) / spread, run.len() as f64 / sorted.len() as f64));
        }
        Self(atoms)
    }

    /// The cumulant generating function and its first two derivatives.
    fn cumulants(&self, t: f64) -> [f64; 3] {
        let largest = (t * self.0[0].0).max(t * self.0[self.0.len() - 1].0);
        let (mut total, mut first, mut second) = (0.0, 0.0, 0.0);
        for &(value, probability) in &self.0 {
            let weight = probability * libm::exp(t * value - largest);
            (total, first, second) = (total + weight, first + weight * value, second + weight * value * value);
        }
        [largest + libm::log(total), first / total, second / total - (first / total) * (first / total)]
    }
}

/// The saddlepoint statistic of a contrast, where it is materially below the normal one. The coefficients must sum to
/// zero over the samples, whose residuals are `sorted`.
pub fn discounted(sorted: &[f64], groups: &[Group]) -> Option<f64> {
    let (mean, spread) = mean_and_spread(sorted);
    let scale = groups.iter().map(|group| group.size * group.coefficient * group.coefficient).sum::<f64>().sqrt();
    let z = groups.iter().map(|group| group.coefficient * group.sum).sum::<f64>() / (scale * spread);
    let (distribution, material) =
        (Distribution::new(sorted, mean, spread), z * z - MATERIAL.max(MATERIAL_SHARE * z * z));
    if !material.is_finite() {
        return None;
    }

    // The statistic is the maximum over t of a concave function, found by Newton's method within a bracket.
    let (mut t, mut below, mut above, mut best) = (z.abs(), 0.0, f64::INFINITY, 0.0f64);
    for _ in 0..60 {
        let [mut value, mut slope, mut curvature] = [t * z.abs(), z.abs(), 0.0];
        for group in groups {
            let coefficient = z.signum() * group.coefficient / scale;
            let [k, first, second] = distribution.cumulants(t * coefficient);
            value -= group.size * k;
            slope -= group.size * coefficient * first;
            curvature += group.size * coefficient * coefficient * second;
        }
        best = best.max(2.0 * value);
        if best >= material || slope * slope < 1e-10 * curvature {
            break;
        }
        *(if slope > 0.0 { &mut below } else { &mut above }) = t;
        let newton = t + slope / curvature;
        t = if newton > below && newton < above.min(4.0 * t) { newton } else { below.midpoint(above).min(4.0 * t) };
    }
    (best < material).then_some(best)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The contrast of `inside` samples, whose residuals sum to `sum`, with the rest.
    fn split(sorted: &[f64], inside: f64, sum: f64) -> Option<f64> {
        let (size, total) = (sorted.len() as f64, sorted.iter().sum::<f64>());
        let outside = Group { size: size - inside, coefficient: -inside / size, sum: total - sum };
        discounted(sorted, &[Group { size: inside, coefficient: 1.0 - inside / size, sum }, outside])
    }

    #[test]
    fn a_lone_outlier_is_as_surprising_as_drawing_it() {
        // Normal theory gives 999. Of 1,000 draws with a chance of 1 / 1,000, the one picked in advance is the one hit.
        let sorted: Vec<f64> = (0..1000).map(|sample| f64::from(sample == 999)).collect();
        let statistic = split(&sorted, 1.0, 1.0).unwrap();
        assert!((statistic + 2.0 * (0.001 * 0.999f64.powi(999)).ln()).abs() < 0.01, "{statistic}");
    }

    #[test]
    fn light_tails_leave_normal_theory_alone() {
        let sorted: Vec<f64> = (0..1000).map(f64::from).collect();
        assert_eq!(
            [split(&sorted, 3.0, 2994.0), split(&sorted, 400.0, 230_000.0), split(&sorted, 400.0, 199_800.0)],
            [None; 3]
        );
    }
}
