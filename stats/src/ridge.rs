//! Ridge regression on many terms, whose effects are taken as random with one variance.
//!
//! With scores s and information A at no effect, and a variance t, the effects' best prediction is (A + I / t)^-1 s.
//! Twice the log-likelihood of t is t s' (I + t A)^-1 s - ln |I + t A|. That is exact, and restricted, for a linear
//! model with unit residual variance, and is Laplace's approximation for the others.

use nalgebra::{DMatrix, DVector};

use crate::lanczos::{Basis, dot};

/// A next vector this short, beside the matrix's own size, is rounding error.
const EXHAUSTED: f64 = 1e-10;

/// A vector's view of a matrix A: a few values that stand for A's eigenvalues, and the vector's part at each.
pub struct Spectrum {
    basis: Basis,
    values: Vec<f64>,
    vectors: DMatrix<f64>,
    parts: Vec<f64>,
}

impl Spectrum {
    /// Takes up to `steps` products with A. The vector must not be 0.
    pub fn new(product: impl Fn(&[f64]) -> Vec<f64>, vector: &[f64], steps: usize) -> Self {
        let mut basis = Basis::new(vector.to_vec());
        loop {
            basis.extend(&product);
            if basis.size() == steps || basis.next_length <= EXHAUSTED * basis.tridiagonal().norm() {
                break;
            }
        }
        let eigen = basis.tridiagonal().symmetric_eigen();
        let length = dot(vector, vector).sqrt();
        Self {
            basis,
            values: eigen.eigenvalues.iter().map(|value| value.max(0.0)).collect(),
            parts: eigen.eigenvectors.row(0).iter().map(|share| length * share).collect(),
            vectors: eigen.eigenvectors,
        }
    }

    /// v' f(A) v, by Gauss's quadrature.
    fn quadratic_form(&self, function: impl Fn(f64) -> f64) -> f64 {
        self.values.iter().zip(&self.parts).map(|(&value, part)| function(value) * part * part).sum()
    }

    /// (A + I / variance)^-1 v.
    pub fn shrunk(&self, variance: f64) -> Vec<f64> {
        let parts = self.values.iter().zip(&self.parts).map(|(value, part)| variance * part / (1.0 + variance * value));
        self.basis.combination((&self.vectors * DVector::from_vec(parts.collect())).as_slice())
    }
}

/// For a linear model, whose residual variance is estimated too: its residuals before any effect.
#[derive(Clone, Copy, Debug)]
pub struct Residuals {
    pub squares: f64,
    pub freedom: f64,
}

/// The most likely variance up to `largest`, or its ratio to the residual variance where there are `residuals`.
///
/// `probes` are of vectors whose mean outer product is I, so that their quadratic forms average to a trace.
pub fn variance(scores: &Spectrum, probes: &[Spectrum], residuals: Option<Residuals>, largest: f64) -> f64 {
    let slope = |variance: f64| {
        let unexplained = |residuals: Residuals| {
            let explained = scores.quadratic_form(|value| variance / (1.0 + variance * value));
            (residuals.squares - explained) / residuals.freedom
        };
        let of_probe = |probe: &Spectrum| probe.quadratic_form(|value| value / (1.0 + variance * value));
        let trace = crate::mean(&probes.iter().map(of_probe).collect::<Vec<_>>());
        scores.quadratic_form(|value| (1.0 + variance * value).powi(-2)) / residuals.map_or(1.0, unexplained) - trace
    };
    let mut low = 0.0;
    let mut high = largest;
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = f64::midpoint(low, high);
        if slope(middle) > 0.0 { low = middle } else { high = middle }
    }
    low
}
