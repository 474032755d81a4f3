//! Two sums for each cell of a strip of models, from the two weights that each part of the samples has.

use fearless_simd::{i32x16, prelude::*};

use super::{
    tables::{Counted, Grid, Shape, Table, TableBuffer},
    weights::Weights,
};

/// Where `IS_PACKED`, the two share an integer and so are added up together. The second is its low half, and is never
/// negative, so it borrows nothing from the first.
pub struct PairTable<'a, S, const IS_PACKED: bool> {
    simd: S,
    weights: &'a Weights,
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
        weights: &'a Weights,
        counted: Counted<'a>,
        [first, second]: &'a mut [TableBuffer; 2],
    ) -> Self {
        let total = |column: usize| {
            #[inline(always)]
            move |totals: &[i32], part: usize| {
                let sum = weights.total(2 * part + column, totals);
                i32x16::splat(simd, if IS_PACKED { sum << 16 | weights.total(2 * part + 1, totals) } else { sum })
            }
        };
        let first = first.begin(simd, shape, counted, total(0));
        let second = if IS_PACKED { None } else { Some(second.begin(simd, shape, counted, total(1))) };
        Self { simd, weights, counted, first, second }
    }

    /// Moves to the strip that starts at a lane.
    #[inline(always)]
    pub fn load(&mut self, lane: usize) {
        let Self { simd, weights, counted, .. } = *self;
        if IS_PACKED {
            self.first.load(
                counted,
                #[inline(always)]
                |tallies, part| tallies.pairs(simd, part, lane),
            );
            return;
        }
        let Some(second) = &mut self.second else { return };
        self.first.load(
            counted,
            #[inline(always)]
            |tallies, part| weights.sums::<S, _, 16>(simd, 2 * part, tallies, lane),
        );
        second.load(
            counted,
            #[inline(always)]
            |tallies, part| weights.sums::<S, _, 16>(simd, 2 * part + 1, tallies, lane),
        );
    }

    /// One vector's cells without one of several parts, or with all parts.
    #[inline(always)]
    pub fn grid(&self, vector: usize, left_out: Option<usize>) -> PairGrid<'_, S> {
        let second = match &self.second {
            Some(second) if !IS_PACKED => Some(second.grid(vector, left_out)),
            _ => None,
        };
        PairGrid { first: self.first.grid(vector, left_out), second }
    }
}

pub struct PairGrid<'a, S: Simd> {
    first: Grid<'a, S>,
    /// `None` where the first holds both sums.
    second: Option<Grid<'a, S>>,
}

#[inline(always)]
fn unpack<S: Simd>(both: i32x16<S>) -> [i32x16<S>; 2] {
    [both >> 16, both & 0xffff]
}

impl<S: Simd> PairGrid<'_, S> {
    /// The sums over the samples that the model has calls for.
    #[inline(always)]
    pub fn called(&self) -> [i32x16<S>; 2] {
        match &self.second {
            Some(second) => [self.first.called(), second.called()],
            None => unpack(self.first.called()),
        }
    }

    /// Visits each cell's sums, in the order that [`super::Head::visit_of`] gives.
    #[inline(always)]
    pub fn for_each_cell(&self, mut visit: impl FnMut([i32x16<S>; 2])) {
        match &self.second {
            Some(second) => self.first.for_each_cell_beside(second, visit),
            None => self.first.for_each_cell(
                #[inline(always)]
                |both| visit(unpack(both)),
            ),
        }
    }
}
