//! Storage for one vector a term, and for sums of their outer products.

use fearless_simd::{f64x8, prelude::*};

/// Arrays stay in registers, and serve the usual small numbers of terms.
pub trait PerTerm<S: Simd>: Sized + AsRef<[f64x8<S>]> + AsMut<[f64x8<S>]> {
    type Square: Square<S, Self>;

    fn zeros(simd: S, terms: usize) -> Self;
    /// Takes the values that all lanes share, and then `value` of each of `own`.
    fn assign<O>(&mut self, simd: S, shared: &[f64], own: &[O], value: impl Fn(&O) -> f64x8<S>);
}

/// A symmetric matrix, held on and below its diagonal. Each entry takes its additions in the order of the calls.
pub trait Square<S: Simd, T> {
    fn zeros(simd: S, terms: usize) -> Self;
    /// Adds `scale * x * x'`.
    fn add_outer(&mut self, scale: f64x8<S>, x: &T);
    fn entry(&mut self, row: usize, column: usize) -> &mut f64x8<S>;
}

/// `sum += scale * x`
#[inline(always)]
pub fn add_scaled<S: Simd, T: PerTerm<S>>(sum: &mut T, scale: f64x8<S>, x: &T) {
    for (sum, x) in sum.as_mut().iter_mut().zip(x.as_ref()) {
        *sum += scale * *x;
    }
}

impl<S: Simd, const TERMS: usize> PerTerm<S> for [f64x8<S>; TERMS] {
    type Square = [Self; TERMS];

    #[inline(always)]
    fn zeros(simd: S, _: usize) -> Self {
        [f64x8::splat(simd, 0.0); TERMS]
    }

    #[inline(always)]
    fn assign<O>(&mut self, simd: S, shared: &[f64], own: &[O], value: impl Fn(&O) -> f64x8<S>) {
        for (term, x) in self.iter_mut().enumerate() {
            *x = if term < shared.len() { f64x8::splat(simd, shared[term]) } else { value(&own[term - shared.len()]) };
        }
    }
}

impl<S: Simd, const TERMS: usize> Square<S, [f64x8<S>; TERMS]> for [[f64x8<S>; TERMS]; TERMS] {
    #[inline(always)]
    fn zeros(simd: S, _: usize) -> Self {
        [[f64x8::splat(simd, 0.0); TERMS]; TERMS]
    }

    #[inline(always)]
    fn add_outer(&mut self, scale: f64x8<S>, x: &[f64x8<S>; TERMS]) {
        for row in 0..TERMS {
            let scaled = scale * x[row];
            for column in 0..row + 1 {
                self[row][column] += scaled * x[column];
            }
        }
    }

    #[inline(always)]
    fn entry(&mut self, row: usize, column: usize) -> &mut f64x8<S> {
        &mut self[row][column]
    }
}

impl<S: Simd> PerTerm<S> for Vec<f64x8<S>> {
    type Square = Queued<S>;

    #[inline(always)]
    fn zeros(simd: S, terms: usize) -> Self {
        vec![f64x8::splat(simd, 0.0); terms]
    }

    #[inline(always)]
    fn assign<O>(&mut self, simd: S, shared: &[f64], own: &[O], value: impl Fn(&O) -> f64x8<S>) {
        let (first, rest) = self.split_at_mut(shared.len());
        for (x, &shared) in first.iter_mut().zip(shared) {
            *x = f64x8::splat(simd, shared);
        }
        for (x, own) in rest.iter_mut().zip(own) {
            *x = value(own);
        }
    }
}

const QUEUE: usize = 8;

/// A matrix in memory. Products wait in a queue, so that an entry is read and written once for several of them.
pub struct Queued<S: Simd> {
    /// Row by row.
    entries: Vec<f64x8<S>>,
    waiting: usize,
    scales: [f64x8<S>; QUEUE],
    /// By term.
    x: Vec<[f64x8<S>; QUEUE]>,
}

impl<S: Simd> Queued<S> {
    /// Adds `N` of the waiting products, from `first` on.
    #[inline(always)]
    fn add<const N: usize>(&mut self, first: usize) {
        let mut entries = &mut self.entries[..];
        for (row, own) in self.x.iter().enumerate() {
            let (sums, mut scaled);
            ((sums, entries), scaled) = (entries.split_at_mut(row + 1), [own[0]; N]);
            for k in 0..N {
                scaled[k] = self.scales[first + k] * own[first + k];
            }
            for (entry, x) in sums.iter_mut().zip(&self.x) {
                let mut sum = *entry;
                for k in 0..N {
                    sum += scaled[k] * x[first + k];
                }
                *entry = sum;
            }
        }
    }
}

impl<S: Simd> Square<S, Vec<f64x8<S>>> for Queued<S> {
    #[inline(always)]
    fn zeros(simd: S, terms: usize) -> Self {
        let zeros = [f64x8::splat(simd, 0.0); QUEUE];
        Self { entries: vec![zeros[0]; terms * (terms + 1) / 2], waiting: 0, scales: zeros, x: vec![zeros; terms] }
    }

    #[inline(always)]
    fn add_outer(&mut self, scale: f64x8<S>, x: &Vec<f64x8<S>>) {
        let place = self.waiting % QUEUE;
        self.scales[place] = scale;
        self.x.iter_mut().zip(x).for_each(|(queue, x)| queue[place] = *x);
        self.waiting = (place + 1) % QUEUE;
        if self.waiting == 0 {
            self.add::<QUEUE>(0);
        }
    }

    #[inline(always)]
    fn entry(&mut self, row: usize, column: usize) -> &mut f64x8<S> {
        for first in 0..std::mem::take(&mut self.waiting) {
            self.add::<1>(first);
        }
        &mut self.entries[row * (row + 1) / 2 + column]
    }
}
