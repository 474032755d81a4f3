//! Lanczos's method, which needs only products with a matrix, and never the matrix itself.

use nalgebra::DMatrix;

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Orthonormal vectors in whose coordinates a symmetric matrix is tridiagonal.
pub struct Basis {
    vectors: Vec<Vec<f64>>,
    diagonal: Vec<f64>,
    off_diagonal: Vec<f64>,
    /// The direction of the next vector, and its length.
    next: Vec<f64>,
    pub next_length: f64,
}

impl Basis {
    /// An empty basis, whose first vector will have the direction of `start`.
    pub fn new(start: Vec<f64>) -> Self {
        let next_length = dot(&start, &start).sqrt();
        Self { vectors: Vec::new(), diagonal: Vec::new(), off_diagonal: Vec::new(), next: start, next_length }
    }

    pub fn size(&self) -> usize {
        self.vectors.len()
    }

    pub fn extend(&mut self, product: impl Fn(&[f64]) -> Vec<f64>) {
        let last: Vec<f64> = self.next.iter().map(|value| value / self.next_length).collect();
        self.next = product(&last);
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

    pub fn tridiagonal(&self) -> DMatrix<f64> {
        let entry = |row: usize, column: usize| match row.abs_diff(column) {
            0 => self.diagonal[row],
            1 => self.off_diagonal[row.min(column)],
            _ => 0.0,
        };
        DMatrix::from_fn(self.vectors.len(), self.vectors.len(), entry)
    }

    /// The vector that has these coordinates.
    pub fn combination(&self, coordinates: &[f64]) -> Vec<f64> {
        let value = |sample: usize| self.vectors.iter().zip(coordinates).map(|(vector, x)| vector[sample] * x).sum();
        (0..self.next.len()).map(value).collect()
    }
}
