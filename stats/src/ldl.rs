//! The L D L' factorisation of an information matrix, which sets aside the terms that add no information.

#[derive(Clone, Debug, Default)]
pub struct Ldl {
    terms: usize,
    /// Row-major, below the diagonal. The column of a term that was set aside is zero.
    lower: Vec<f64>,
    pivots: Vec<f64>,
}

impl Ldl {
    /// Factors the symmetric matrix whose lower triangle `entry(row, column)` gives. A term whose information
    /// beyond the earlier terms is at most `tolerance` is set aside.
    pub fn new(terms: usize, tolerance: f64, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut lower = vec![0.0; terms * terms];
        let mut pivots = vec![0.0; terms];
        for row in 0..terms {
            for column in 0..=row {
                let known = (0..column).map(|k| lower[row * terms + k] * lower[column * terms + k] * pivots[k]);
                let rest = entry(row, column) - known.sum::<f64>();
                if column == row && rest > tolerance {
                    pivots[row] = rest;
                } else if column < row && pivots[column] > 0.0 {
                    lower[row * terms + column] = rest / pivots[column];
                }
            }
        }
        Self { terms, lower, pivots }
    }

    /// Each term's information beyond the terms before it; 0 for one that was set aside.
    pub fn pivots(&self) -> &[f64] {
        &self.pivots
    }

    pub fn rank(&self) -> usize {
        self.pivots.iter().filter(|&&pivot| pivot > 0.0).count()
    }

    /// Maps a score to coordinates in which the terms are uncorrelated and have unit information.
    pub fn whiten(&self, mut vector: Vec<f64>) -> Vec<f64> {
        for row in 0..self.terms {
            vector[row] -= (0..row).map(|k| self.lower[row * self.terms + k] * vector[k]).sum::<f64>();
        }
        self.divide_by_roots(&mut vector);
        vector
    }

    /// The quadratic form of the inverse matrix.
    pub fn norm(&self, vector: Vec<f64>) -> f64 {
        self.whiten(vector).iter().map(|x| x * x).sum()
    }

    /// Solves the system, with 0 for the terms that were set aside.
    pub fn solve(&self, vector: Vec<f64>) -> Vec<f64> {
        let mut vector = self.whiten(vector);
        self.divide_by_roots(&mut vector);
        for row in (0..self.terms).rev() {
            vector[row] -= (row + 1..self.terms).map(|k| self.lower[k * self.terms + row] * vector[k]).sum::<f64>();
        }
        vector
    }

    fn divide_by_roots(&self, vector: &mut [f64]) {
        for (x, &pivot) in vector.iter_mut().zip(&self.pivots) {
            *x = if pivot > 0.0 { *x / pivot.sqrt() } else { 0.0 };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solves_around_a_redundant_term() {
        // The second term is twice the first.
        let matrix = [[4.0, 8.0, 2.0], [8.0, 16.0, 4.0], [2.0, 4.0, 10.0]];
        let ldl = Ldl::new(3, 1e-9, |row, column| matrix[row][column]);
        assert_eq!(ldl.pivots(), [4.0, 0.0, 9.0]);
        assert_eq!(ldl.rank(), 2);
        assert_eq!(ldl.solve(vec![8.0, 16.0, 22.0]), [1.0, 0.0, 2.0]);
        assert_eq!(ldl.norm(vec![8.0, 16.0, 22.0]), 52.0);
    }
}
