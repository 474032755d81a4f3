//! How surprising a contrast of a quantitative trait's residuals is, given their own distribution.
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

/// A standardised value, with its probability.
struct Atom {
    value: f64,
    probability: f64,
}

/// The residuals' distribution, in ascending order.
struct Distribution {
    atoms: Vec<Atom>,
}

/// A cumulant generating function at one point, with its first two derivatives.
struct Cumulants {
    value: f64,
    slope: f64,
    curvature: f64,
}

impl Distribution {
    fn new(sorted: &[f64], mean: f64, spread: f64) -> Self {
        let mut atoms = Vec::new();
        let mut start = 0;
        while start < sorted.len() {
            let from_nearer_end = start.min(sorted.len() - 1 - start);
            let run = &sorted[start..][..1 + from_nearer_end / COARSENESS];
            let probability = run.len() as f64 / sorted.len() as f64;
            atoms.push(Atom { value: (crate::mean(run) - mean) / spread, probability });
            start += run.len();
        }
        Self { atoms }
    }

    fn cumulants(&self, t: f64) -> Cumulants {
        // Taking out the largest exponent keeps the exponentials from overflowing.
        let largest = (t * self.atoms[0].value).max(t * self.atoms[self.atoms.len() - 1].value);
        let mut total = 0.0;
        let mut sum = 0.0;
        let mut squares = 0.0;
        for &Atom { value, probability } in &self.atoms {
            let weight = probability * libm::exp(t * value - largest);
            total += weight;
            sum += weight * value;
            squares += weight * value * value;
        }
        let mean = sum / total;
        Cumulants { value: largest + libm::log(total), slope: mean, curvature: squares / total - mean * mean }
    }
}

/// The saddlepoint statistic of a contrast, where it is materially below the normal one. The coefficients must sum to
/// zero over the samples, whose residuals are `sorted`.
pub fn discounted(sorted: &[f64], groups: &[Group]) -> Option<f64> {
    let (mean, spread) = mean_and_spread(sorted);
    let scale = groups.iter().map(|group| group.size * group.coefficient * group.coefficient).sum::<f64>().sqrt();
    let z = groups.iter().map(|group| group.coefficient * group.sum).sum::<f64>() / (scale * spread);
    let distribution = Distribution::new(sorted, mean, spread);
    let material = z * z - MATERIAL.max(MATERIAL_SHARE * z * z);
    if !material.is_finite() {
        return None;
    }

    let standardised = |group: &Group| Group { coefficient: z.signum() * group.coefficient / scale, ..*group };
    let groups: Vec<Group> = groups.iter().map(standardised).collect();
    let statistic = maximise(&distribution, &groups, z.abs(), material);
    (statistic < material).then_some(statistic)
}

/// The statistic is the maximum over t of a concave function, found by Newton's method within a bracket. The contrast
/// must have unit variance, and its value `z` must not be negative. The search stops once it has reached `enough`.
fn maximise(distribution: &Distribution, groups: &[Group], z: f64, enough: f64) -> f64 {
    let mut t = z;
    let mut below = 0.0;
    let mut above = f64::INFINITY;
    let mut best = 0.0f64;
    for _ in 0..60 {
        let mut value = t * z;
        let mut slope = z;
        let mut curvature = 0.0;
        for &Group { size, coefficient, .. } in groups {
            let cumulants = distribution.cumulants(t * coefficient);
            value -= size * cumulants.value;
            slope -= size * coefficient * cumulants.slope;
            curvature += size * coefficient * coefficient * cumulants.curvature;
        }
        best = best.max(2.0 * value);
        if best >= enough || slope * slope < 1e-10 * curvature {
            break;
        }
        if slope > 0.0 {
            below = t;
        } else {
            above = t;
        }
        let newton = t + slope / curvature;
        t = if newton > below && newton < above.min(4.0 * t) { newton } else { below.midpoint(above).min(4.0 * t) };
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The contrast of `inside` samples, whose residuals sum to `sum`, with the rest.
    fn split(sorted: &[f64], inside: f64, sum: f64) -> Option<f64> {
        let size = sorted.len() as f64;
        let total = sorted.iter().sum::<f64>();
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
        assert_eq!(split(&sorted, 3.0, 2994.0), None);
        assert_eq!(split(&sorted, 400.0, 230_000.0), None);
        assert_eq!(split(&sorted, 400.0, 199_800.0), None);
    }
}
