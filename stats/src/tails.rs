//! P-values, kept as logarithms because a strong signal's is far below the smallest double.

use std::f64::consts::{LN_2, LN_10, PI, SQRT_2};

/// The half-width of a normal 95% interval.
pub const Z_95: f64 = 1.959_963_984_540_054;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct PValue {
    ln: f64,
}

/// The logarithm of the normal upper tail.
pub fn ln_normal_tail(z: f64) -> f64 {
    if z < 30.0 {
        return libm::log(0.5 * libm::erfc(z / SQRT_2));
    }
    // Laplace's continued fraction for Mills's ratio, exact to rounding this far out.
    let fraction = (1..=12).rev().fold(z, |tail, k| z + f64::from(k) / tail);
    ln_normal_density(z) - libm::log(fraction)
}

pub fn ln_normal_density(z: f64) -> f64 {
    -0.5 * (z * z + libm::log(2.0 * PI))
}

/// The two-sided p-value of a t statistic, given its square.
pub fn student(square: f64, freedom: f64) -> f64 {
    statrs::function::beta::beta_reg(freedom / 2.0, 0.5, freedom / (freedom + square))
}

fn ln_sum(a: f64, b: f64) -> f64 {
    a.max(b) + libm::log1p(libm::exp(-(a - b).abs()))
}

/// The logarithm of an incomplete beta function that is too small for a double, by its series (Abramowitz and Stegun,
/// 26.5.4).
fn ln_small_incomplete_beta(a: f64, b: f64, x: f64) -> f64 {
    let mut sum = 0.0;
    let mut term = 1.0;
    let mut k = 0.0;
    while term > 1e-17 {
        sum += term;
        term = term * x * (a + b + k) / (a + 1.0 + k);
        k += 1.0;
    }
    let ln_beta = libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(a + b);
    a * libm::log(x) + b * libm::log1p(-x) - libm::log(a / sum) - ln_beta
}

impl PValue {
    pub fn new(p: f64) -> Self {
        Self::from_ln(libm::log(p))
    }

    fn from_ln(ln: f64) -> Self {
        Self { ln: ln.min(0.0) }
    }

    /// The upper tail of chi-square, by its finite series for whole degrees of freedom (Abramowitz and Stegun,
    /// 26.4.4 and 26.4.5).
    pub fn chi_square(statistic: f64, degrees: u32) -> Self {
        if statistic <= 0.0 || degrees == 0 {
            return Self::from_ln(0.0);
        }
        let half = statistic / 2.0;
        let first = if degrees % 2 == 1 { LN_2 + ln_normal_tail(statistic.sqrt()) } else { -half };
        let powers = (2 - degrees % 2..degrees).step_by(2).map(|k| f64::from(k) / 2.0);
        Self::from_ln(powers.map(|k| k * libm::log(half) - half - libm::lgamma(k + 1.0)).fold(first, ln_sum))
    }

    /// The upper tail of non-central chi-square on one degree of freedom, as Lee and Lee use it.
    pub fn noncentral(statistic: f64, ncp: f64) -> Self {
        let root = statistic.sqrt();
        let shift = ncp.sqrt();
        Self::from_ln(ln_sum(ln_normal_tail(root - shift), ln_normal_tail(root + shift)))
    }

    /// A p-value for a likelihood ratio that holds however the occupied cells were labelled: the smaller of a
    /// Bonferroni bound over the labellings, and the test of one term a cell. Two cells leave those no slack, and a
    /// rare variant's likelihood ratio runs a little above chi-square, so their p-value is doubled.
    pub fn over_labellings(lr: f64, occupied: u32) -> Self {
        let degrees = occupied.saturating_sub(1);
        let single = Self::chi_square(lr, 1);
        if degrees == 1 {
            return single.times(2.0);
        }
        let labellings = (libm::exp2(f64::from(degrees)) - 1.0).max(1.0);
        Self::from_ln(single.times(labellings).ln.min(Self::chi_square(lr, degrees).ln))
    }

    /// The same for a linear model, whose likelihood ratio is far from chi-square in few samples. The labelled model
    /// leaves a `share` of the residual squares, and `freedom` degrees of freedom.
    pub fn over_linear_labellings(share: f64, freedom: f64, occupied: u32) -> Self {
        let degrees = occupied.saturating_sub(1);
        let single = Self::f_test(share, 1, freedom);
        if degrees <= 1 {
            return single.times(2.0);
        }
        let by_labellings = single.times(libm::exp2(f64::from(degrees)) - 1.0);
        let freedom_of_cells = freedom + 1.0 - f64::from(degrees);
        if freedom_of_cells < 1.0 {
            return by_labellings;
        }
        Self::from_ln(by_labellings.ln.min(Self::f_test(share, degrees, freedom_of_cells).ln))
    }

    /// The F test of `added` terms that leave a `share` of the residual squares, and `freedom` degrees of freedom.
    pub fn f_test(share: f64, added: u32, freedom: f64) -> Self {
        let a = freedom / 2.0;
        let b = f64::from(added) / 2.0;
        let x = share.min(1.0);
        let p = statrs::function::beta::beta_reg(a, b, x);
        Self::from_ln(if p > 1e-290 { libm::log(p) } else { ln_small_incomplete_beta(a, b, x) })
    }

    /// Bonferroni's correction, capped at 1.
    pub fn times(self, tests: f64) -> Self {
        Self::from_ln(self.ln + libm::log(tests))
    }

    pub fn times_ten_to(self, power: f64) -> Self {
        Self::from_ln(self.ln + power * LN_10)
    }

    /// The chi-square on two degrees of freedom that has this p-value. It puts tests of any degrees on one scale.
    pub fn as_chi_square(self) -> f64 {
        -2.0 * self.ln
    }

    pub fn log10(self) -> f64 {
        self.ln / LN_10
    }

    /// The p-value as a double, which may underflow to 0.
    pub fn value(self) -> f64 {
        libm::exp(self.ln)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chi_square_matches_r() {
        // pchisq(statistic, degrees, lower.tail = FALSE, log.p = TRUE)
        for (statistic, degrees, ln) in [
            (3.84, 1, -2.99486222718),
            (0.50, 2, -0.25),
            (12.00, 3, -4.908553479285),
            (30.00, 8, -8.461860176232),
            (1900.00, 1, -954.0011215603),
            (5000.00, 8, -2478.318421197),
            (140.00, 80, -10.16123843714),
            (60.00, 25, -9.165798635655),
        ] {
            assert!((PValue::chi_square(statistic, degrees).ln / ln - 1.0).abs() < 1e-11, "{statistic} on {degrees}");
        }
    }

    #[test]
    fn the_f_test_matches_r() {
        // pbeta(share, freedom / 2, added / 2, log.p = TRUE). R loses the last, which is from quadrature to 30 digits.
        for (share, added, freedom, ln) in
            [(0.97, 4, 791.0, -9.49210611447), (0.4, 4, 3479.0, -1586.93624305), (0.99, 19, 199_973.0, -957.863619942)]
        {
            assert!((PValue::f_test(share, added, freedom).ln / ln - 1.0).abs() < 1e-9, "{share}");
        }
    }

    #[test]
    fn a_linear_model_of_six_samples_gets_the_exact_tail() {
        // On 1 and 4 degrees of freedom, F exceeds its value with the chance 1 - r (3 - r^2) / 2, for r^2 = 1 - share.
        let root = 0.999f64.sqrt();
        let single = 1.0 - root * (3.0 - root * root) / 2.0;
        assert!((PValue::over_linear_labellings(0.001, 4.0, 6).value() / (31.0 * single) - 1.0).abs() < 1e-6);
        // On 2 and 3 degrees it is share^(3 / 2), which is here the smaller.
        assert!((PValue::over_linear_labellings(0.8, 4.0, 3).value() - 0.8f64.powf(1.5)).abs() < 1e-9);
    }

    #[test]
    fn noncentral_matches_r() {
        // pchisq(20, 1, ncp = 3.5, lower.tail = FALSE)
        assert!((PValue::noncentral(20.0, 3.5).value() / 0.00464346178913 - 1.0).abs() < 1e-9);
    }

    #[test]
    fn the_bound_over_labellings_takes_the_smaller_branch() {
        assert_eq!(PValue::over_labellings(60.0, 9), PValue::chi_square(60.0, 1).times(255.0));
        assert_eq!(PValue::over_labellings(9.0, 9), PValue::chi_square(9.0, 8));
        assert_eq!(PValue::over_labellings(9.0, 2), PValue::chi_square(9.0, 1).times(2.0));
        assert_eq!(PValue::over_labellings(0.0, 1).value(), 1.0);
    }
}
