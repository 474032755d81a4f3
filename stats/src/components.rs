//! Principal components by Lanczos's method.

use crate::lanczos::Basis;
pub use crate::lanczos::dot;

/// Less than this share of the total variance is rounding error.
const TOLERANCE: f64 = 1e-12;
/// A component that stands a tenth above the next grows by exp(4 sqrt(0.1)) in each step, and so shows within this many
/// even from a start that holds only 1e-12 of it.
const FEWEST_STEPS: usize = 24;
/// Convergence is checked after this many steps at a time, since each check costs an eigendecomposition.
const STEPS_PER_CHECK: usize = 8;

/// Which components are wanted.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    pub count: usize,
    /// Those with no more than this share of the variance are left out.
    pub least_share: f64,
    /// The error that is allowed in each, as a share of the variance.
    pub error: f64,
}

impl Wanted {
    /// The first `count`, or as many as have any variance, to within rounding.
    pub fn first(count: usize) -> Self {
        Self { count, least_share: 1e3 * TOLERANCE, error: TOLERANCE }
    }
}

pub struct Component {
    /// Each sample's score, scaled to a sum of squares of 1.
    pub scores: Vec<f64>,
    /// Its share of the variance.
    pub share: f64,
}

/// A matrix X with a row for each sample, and with centred columns.
pub trait CentredMatrix {
    /// The sum of the squares of its entries.
    fn total_squares(&self) -> f64;

    /// X X' times a vector that has a value for each sample.
    fn gram_product(&self, vector: &[f64]) -> Vec<f64>;
}

/// The leading components. `start` is any random vector.
pub fn leading(matrix: &impl CentredMatrix, start: &[f64], wanted: Wanted) -> Vec<Component> {
    let total = matrix.total_squares();
    let mut basis = Basis::new(matrix.gram_product(start));
    if basis.next_length == 0.0 {
        return Vec::new();
    }
    loop {
        basis.extend(|vector| matrix.gram_product(vector));
        let size = basis.size();
        let is_exhausted = basis.next_length <= TOLERANCE * total || size == start.len();
        if !is_exhausted && (size < wanted.count || !size.is_multiple_of(STEPS_PER_CHECK)) {
            continue;
        }
        let eigen = basis.tridiagonal().symmetric_eigen();
        let mut best: Vec<usize> = (0..size).filter(|&k| eigen.eigenvalues[k] > wanted.least_share * total).collect();
        best.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        best.truncate(wanted.count);
        let error = |k: usize| basis.next_length * eigen.eigenvectors[(size - 1, k)].abs();
        let has_all = best.len() == wanted.count || size >= FEWEST_STEPS;
        if is_exhausted || has_all && best.iter().all(|&k| error(k) <= wanted.error * total) {
            let component = |k: usize| Component {
                scores: basis.combination(eigen.eigenvectors.column(k).as_slice()),
                share: eigen.eigenvalues[k] / total,
            };
            return best.into_iter().map(component).collect();
        }
    }
}
