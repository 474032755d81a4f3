//! Principal components by Lanczos's method, which needs only products with the matrix, and never the matrix itself.

use nalgebra::DMatrix;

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

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Orthonormal vectors in whose coordinates X X' is tridiagonal.
struct Basis {
    vectors: Vec<Vec<f64>>,
    diagonal: Vec<f64>,
    off_diagonal: Vec<f64>,
    /// The direction of the next vector, and its length.
    next: Vec<f64>,
    next_length: f64,
}

impl Basis {
    fn extend(&mut self, matrix: &impl CentredMatrix) {
        let last: Vec<f64> = self.next.iter().map(|value| value / self.next_length).collect();
        self.next = matrix.gram_product(&last);
        self.diagonal.push(dot(&self.next, &last));
        self.vectors.push(last);
        // Two rounds against the whole basis keep it orthogonal to within rounding.
        for vector in self.vectors.iter().chain(&self.vectors) {
            let overlap = dot(&self.next, vector);
            for (next, value) in self.next.iter_mut().zip(vector) {
                *next -= overlap * value;
            }
        }
        self.next_length = dot(&self.next, &self.next).sqrt();
        self.off_diagonal.push(self.next_length);
    }

    fn tridiagonal(&self) -> DMatrix<f64> {
        let entry = |row: usize, column: usize| match row.abs_diff(column) {
            0 => self.diagonal[row],
            1 => self.off_diagonal[row.min(column)],
            _ => 0.0,
        };
        DMatrix::from_fn(self.vectors.len(), self.vectors.len(), entry)
    }

    /// The vector that has these coordinates.
    fn combination(&self, coordinates: &[f64]) -> Vec<f64> {
        let value = |sample: usize| self.vectors.iter().zip(coordinates).map(|(vector, x)| vector[sample] * x).sum();
        (0..self.next.len()).map(value).collect()
    }
}

/// The leading components. `start` is any random vector.
pub fn leading(matrix: &impl CentredMatrix, start: &[f64], wanted: Wanted) -> Vec<Component> {
    let total = matrix.total_squares();
    let next = matrix.gram_product(start);
    let next_length = dot(&next, &next).sqrt();
    if next_length == 0.0 {
        return Vec::new();
    }
    let mut basis = Basis { vectors: Vec::new(), diagonal: Vec::new(), off_diagonal: Vec::new(), next, next_length };
    loop {
        basis.extend(matrix);
        let size = basis.vectors.len();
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
