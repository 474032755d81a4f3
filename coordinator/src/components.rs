//! Principal components of allele counts, by Lanczos's method, which needs no matrix of samples or of variants.
//!
//! Counts are centred and not scaled, as by default in R's `prcomp`. A missing call takes its variant's mean.

use nalgebra::DMatrix;
use rand::RngExt;
use rayon::prelude::*;
use shared::{
    bits::{self, Values},
    chunk::Calls,
    isa::Isa,
    random::{self, Purpose},
};

/// As a share of the total variance: the error allowed in a component, and the least variance that is not zero.
const TOLERANCE: f64 = 1e-12;

pub struct Component {
    /// Each sample's score, scaled to a sum of squares of 1.
    pub scores: Vec<f64>,
    /// Its share of the variance.
    pub share: f64,
}

/// The centred counts.
struct Matrix<'a> {
    isa: Isa,
    samples: usize,
    /// Each variant's calls, and the centred value of each genotype.
    variants: Vec<(Calls<'a>, [f64; 3])>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl<'a> Matrix<'a> {
    /// Also returns the total sum of squares.
    fn new(isa: Isa, samples: usize, variants: &[Calls<'a>]) -> (Self, f64) {
        let mut total = 0.0;
        let mut centre = |&calls: &Calls<'a>| {
            let counts = calls.counts().map(f64::from);
            let mean = dot(&counts, &[0.0, 1.0, 2.0]) / counts.iter().sum::<f64>();
            let centred = [0.0, 1.0, 2.0].map(|count| count - mean);
            total += dot(&counts, &centred.map(|value| value * value));
            (calls, centred)
        };
        let variants = variants.iter().map(&mut centre).collect();
        (Self { isa, samples, variants }, total)
    }

    /// X X' v. Each sum runs in one order, whatever the number of threads.
    fn times(&self, vector: &[f64]) -> Vec<f64> {
        let values = Values::new(vector);
        let by_code = |(calls, centred): &(Calls, [f64; 3])| {
            let sums = calls.sums(self.isa, &values);
            let loading = dot(&sums, centred);
            [centred[0] * loading, centred[1] * loading, centred[2] * loading, 0.0]
        };
        let by_code: Vec<[f64; 4]> = self.variants.par_iter().map(by_code).collect();
        let mut product = vec![0.0; 64 * bits::words(self.samples)];
        product.par_chunks_mut(64).enumerate().for_each(|(word, product)| {
            for ((calls, _), by_code) in self.variants.iter().zip(&by_code) {
                let [low, high] = calls.planes().map(|plane| plane[word]);
                for (bit, sum) in product.iter_mut().enumerate() {
                    *sum += by_code[(low >> bit & 1 | (high >> bit & 1) << 1) as usize];
                }
            }
        });
        product.truncate(self.samples);
        product
    }
}

/// The first `count` components, or as many as have any variance.
pub fn leading(isa: Isa, samples: usize, variants: &[Calls], count: usize) -> Vec<Component> {
    let (matrix, total) = Matrix::new(isa, samples, variants);
    let mut random = random::stream(0, Purpose::Components, 0);
    let mut next = matrix.times(&(0..samples).map(|_| random.random::<f64>() - 0.5).collect::<Vec<_>>());
    let (mut basis, mut diagonal, mut beside): (Vec<Vec<f64>>, _, _) = (Vec::new(), Vec::new(), Vec::new());
    let mut norm = dot(&next, &next).sqrt();
    if norm == 0.0 {
        return Vec::new();
    }
    loop {
        let last: Vec<f64> = next.iter().map(|x| x / norm).collect();
        next = matrix.times(&last);
        diagonal.push(dot(&next, &last));
        basis.push(last);
        // Two rounds against the whole basis keep it orthogonal to rounding.
        for vector in basis.iter().chain(&basis) {
            let overlap = dot(&next, vector);
            next.iter_mut().zip(vector).for_each(|(next, x)| *next -= overlap * x);
        }
        norm = dot(&next, &next).sqrt();
        beside.push(norm);

        let (size, exhausted) = (basis.len(), norm <= TOLERANCE * total || basis.len() == samples);
        if !exhausted && (size < count || size % 8 != 0) {
            continue;
        }
        let entry = |row: usize, column: usize| match row.abs_diff(column) {
            0 => diagonal[row],
            1 => beside[row.min(column)],
            _ => 0.0,
        };
        let eigen = DMatrix::from_fn(size, size, entry).symmetric_eigen();
        let mut best: Vec<usize> = (0..size).filter(|&k| eigen.eigenvalues[k] > 1e3 * TOLERANCE * total).collect();
        best.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        best.truncate(count);
        if exhausted || best.iter().all(|&k| norm * eigen.eigenvectors[(size - 1, k)].abs() <= TOLERANCE * total) {
            let score = |k: usize, sample: usize| {
                basis.iter().enumerate().map(|(j, vector)| vector[sample] * eigen.eigenvectors[(j, k)]).sum()
            };
            let component = |k| Component {
                scores: (0..samples).map(|sample| score(k, sample)).collect(),
                share: eigen.eigenvalues[k] / total,
            };
            return best.into_iter().map(component).collect();
        }
    }
}
