//! Two sums for each cell of a strip of models, from the two weights that each part of the samples has.

use fearless_simd::{i16x32, i32x16, prelude::*};

use super::{
    amounts::{Amounts, ByStatus},
    counters::{Strip, Tallies, VECTORS, total_by_bit},
    tables::{Counted, Grid, Shape, Table, TableBuffer},
    weights::Weights,
};

/// What the kernel has counted, and how that gives the two sums.
#[derive(Clone, Copy)]
pub struct PairSource<'a> {
    pub weights: &'a Weights,
    /// Where it has counted each fold's cases and controls for another screen, the amounts that a case and a control
    /// add. The table then has one part, with all the folds.
    pub statuses: Option<ByStatus<Amounts>>,
}

impl<'a> PairSource<'a> {
    /// The two weights are the ones that were counted.
    #[inline(always)]
    pub fn own(weights: &'a Weights) -> Self {
        Self { weights, statuses: None }
    }

    /// The weights that make up a part's first sum, or its second.
    #[inline(always)]
    fn weights_of(self, part: usize, column: usize) -> impl Iterator<Item = usize> {
        let parts = if self.statuses.is_some() { 0..self.weights.count() / 2 } else { part..part + 1 };
        parts.map(move |part| 2 * part + column)
    }

    #[inline(always)]
    fn total(self, part: usize, column: usize, totals: &[i32]) -> i32 {
        self.weights_of(part, column).map(|weight| self.weights.total(weight, totals)).sum()
    }

    #[inline(always)]
    fn sums<S: Simd>(self, simd: S, part: usize, column: usize, tallies: Tallies, lane: usize) -> Strip<S> {
        let mut strip = [i32x16::splat(simd, 0); VECTORS];
        for weight in self.weights_of(part, column) {
            let sums: Strip<S> = self.weights.sums::<S, _, 16>(simd, weight, tallies, lane);
            for vector in 0..VECTORS {
                strip[vector] += sums[vector];
            }
        }
        strip
    }
}

/// Where `IS_PACKED`, the two share an integer and so are added up together. Its low half is never negative, so it
/// borrows nothing from the high one.
pub struct PairTable<'a, S, const IS_PACKED: bool> {
    simd: S,
    source: PairSource<'a>,
    counted: Counted<'a>,
    first: Table<'a, S>,
    /// `None` where they are packed.
    second: Option<Table<'a, S>>,
}

impl<'a, S: Simd, const IS_PACKED: bool> PairTable<'a, S, IS_PACKED> {
    #[inline(always)]
    pub fn new(
        simd: S,
        shape: Shape,
        source: PairSource<'a>,
        counted: Counted<'a>,
        [first, second]: &'a mut [TableBuffer; 2],
    ) -> Self {
        let total = |column: usize| {
            #[inline(always)]
            move |totals: &[i32], part: usize| {
                let sum = match source.statuses {
                    _ if !IS_PACKED => source.total(part, column, totals),
                    Some(_) => total_by_bit(totals, 1),
                    None => totals[2 * part + 1] << 16 | totals[2 * part],
                };
                i32x16::splat(simd, sum)
            }
        };
        let first = first.begin(simd, shape, counted, total(0));
        let second = if IS_PACKED { None } else { Some(second.begin(simd, shape, counted, total(1))) };
        Self { simd, source, counted, first, second }
    }

    /// Moves to the strip that starts at a lane.
    #[inline(always)]
    pub fn load(&mut self, lane: usize) {
        let Self { simd, source, counted, .. } = *self;
        if IS_PACKED {
            self.first.load(
                counted,
                #[inline(always)]
                |tallies, part| match source.statuses {
                    Some(_) => tallies.pairs_by_bit(simd, 1, lane),
                    None => tallies.pairs(simd, part, lane),
                },
            );
            return;
        }
        let Some(second) = &mut self.second else { return };
        self.first.load(
            counted,
            #[inline(always)]
            |tallies, part| source.sums(simd, part, 0, tallies, lane),
        );
        second.load(
            counted,
            #[inline(always)]
            |tallies, part| source.sums(simd, part, 1, tallies, lane),
        );
    }

    /// One vector's cells without one of several parts, or with all parts.
    #[inline(always)]
    pub fn grid(&self, vector: usize, left_out: Option<usize>) -> PairGrid<'_, S> {
        let second = match &self.second {
            Some(second) if !IS_PACKED => Some(second.grid(vector, left_out)),
            _ => None,
        };
        PairGrid { first: self.first.grid(vector, left_out), second, statuses: self.source.statuses }
    }
}

pub struct PairGrid<'a, S: Simd> {
    first: Grid<'a, S>,
    /// `None` where the first holds both sums.
    second: Option<Grid<'a, S>>,
    statuses: Option<ByStatus<Amounts>>,
}

/// In each lane, the sum of the products of the two low halves and of the two high halves.
#[inline(always)]
pub fn dot<S: Simd>(a: i32x16<S>, b: i32x16<S>) -> i32x16<S> {
    a.bitcast::<i16x32<S>>().pairwise_dot_product(b.bitcast::<i16x32<S>>())
}

impl<S: Simd> PairGrid<'_, S> {
    #[inline(always)]
    fn of_packed(&self, both: i32x16<S>) -> [i32x16<S>; 2] {
        let Some(ByStatus { cases, controls }) = self.statuses else { return [both >> 16, both & 0xffff] };
        let residuals = i32x16::splat(both.simd, controls.residual << 16 | cases.residual & 0xffff);
        let weights = i32x16::splat(both.simd, controls.weight << 16 | cases.weight);
        [dot(both, residuals), dot(both, weights)]
    }

    #[inline(always)]
    fn of_two(&self, [first, second]: [i32x16<S>; 2]) -> [i32x16<S>; 2] {
        let Some(ByStatus { cases, controls }) = self.statuses else { return [first, second] };
        [first * cases.residual + second * controls.residual, first * cases.weight + second * controls.weight]
    }

    /// The sums over the samples that the model has calls for.
    #[inline(always)]
    pub fn called(&self) -> [i32x16<S>; 2] {
        match &self.second {
            Some(second) => self.of_two([self.first.called(), second.called()]),
            None => self.of_packed(self.first.called()),
        }
    }

    /// Visits each cell's sums, in the order that [`super::Head::visits`] gives.
    #[inline(always)]
    pub fn for_each_cell(&self, mut visit: impl FnMut([i32x16<S>; 2])) {
        match &self.second {
            Some(second) => self.first.for_each_cell_beside(
                second,
                #[inline(always)]
                |two| visit(self.of_two(two)),
            ),
            None => self.first.for_each_cell(
                #[inline(always)]
                |both| visit(self.of_packed(both)),
            ),
        }
    }
}
