//! From the kernel's sums to each cell's sum, on each view's training samples.
//!
//! Everything is in wrapping 32-bit integers, so only a cell's own sum has to fit, and no subtraction rounds.

use std::ops::Range;

use fearless_simd::{i32x16, prelude::*};

use super::{
    block::PLANES,
    count::{Sums, Tails},
    counters::{Strip, Tallies, VECTORS},
    head::Head,
};

/// One head's sums against one chunk.
#[derive(Clone, Copy)]
pub struct Counted<'a> {
    pub head: &'a Head,
    pub sums: &'a Sums,
    pub tails: &'a Tails,
}

/// Which sums a head and a block have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The cells of the head's base. Each has the same rows.
    pub base_cells: usize,
    /// The counted cells of the head's own variants, which are the first of those rows.
    pub own_cells: usize,
    /// Whether there is a further row, for the samples that those variants lack a call for.
    pub head_missing: bool,
    pub tail_missing: bool,
    /// The parts of the samples that are summed apart: the folds, or else one.
    pub parts: usize,
}

impl Shape {
    /// The usual shapes. Passing one by name lets the compiler unroll the loops over it.
    #[inline(always)]
    pub const fn pair(missing: bool, parts: usize) -> Self {
        Self { base_cells: 1, own_cells: 2, head_missing: missing, tail_missing: missing, parts }
    }

    #[inline(always)]
    pub const fn triple(missing: bool, parts: usize) -> Self {
        Self { base_cells: 3, ..Self::pair(missing, parts) }
    }

    /// In each cell of the base, the row of its margins, which comes after the head's rows.
    #[inline(always)]
    fn margin_row(self) -> usize {
        self.own_cells + usize::from(self.head_missing)
    }

    /// A row's index among those of all the base's cells.
    #[inline(always)]
    fn index_of(self, base_cell: usize, row: usize) -> usize {
        base_cell * (self.margin_row() + 1) + row
    }

    #[inline(always)]
    pub fn is_complete(self) -> bool {
        !self.head_missing && !self.tail_missing
    }

    /// The part that a view leaves out. Without folds, the one part is never left out.
    #[inline(always)]
    pub fn left_out(self, view: usize) -> Option<usize> {
        (self.parts > 1 && view < self.parts).then_some(view)
    }

    #[inline(always)]
    fn planes(self) -> usize {
        PLANES - usize::from(!self.tail_missing)
    }

    /// Where the parts of one of a table's sums are.
    #[inline(always)]
    fn parts_of(self, sum: usize) -> Range<usize> {
        sum * (self.parts + 1)..(sum + 1) * (self.parts + 1)
    }
}

impl<'a> Counted<'a> {
    pub fn shape(self, parts: usize) -> Shape {
        Shape {
            base_cells: self.head.base_cells(),
            own_cells: self.head.own_cells(),
            head_missing: self.head.has_missing(),
            tail_missing: self.tails.block.has_missing(),
            parts,
        }
    }

    #[inline(always)]
    fn totals(self, shape: Shape, base_cell: usize, row: usize) -> &'a [i32] {
        let rows = shape.margin_row();
        if row < rows { self.head.totals(base_cell * rows + row) } else { &self.tails.totals[base_cell] }
    }

    #[inline(always)]
    fn tallies(self, shape: Shape, base_cell: usize, row: usize, plane: usize) -> Tallies<'a> {
        let tallies = self.head.tallies();
        let rows = shape.margin_row();
        if row < rows {
            let counters = &self.sums.0[((base_cell * rows + row) * PLANES + plane) * tallies..][..tallies];
            Tallies { counters, are_bytes: self.head.has_bytes }
        } else {
            let counters = &self.tails.margins.0[(base_cell * PLANES + plane) * tallies..][..tallies];
            Tallies { counters, are_bytes: self.tails.has_bytes }
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Lanes([i32; 16]);

/// The memory for one weight's [`Table`].
#[derive(Debug, Default)]
pub struct TableBuffer {
    totals: Vec<[Lanes; 1]>,
    sums: Vec<[Lanes; VECTORS]>,
}

/// One weight's sums for a strip of models. Each comes from every part of the samples, and lastly from all parts.
pub struct Table<'a, S> {
    simd: S,
    shape: Shape,
    /// By row. In place of each part's, they have the sum over the other parts.
    totals: &'a mut [[Lanes; 1]],
    /// By row and plane.
    sums: &'a mut [[Lanes; VECTORS]],
}

/// Stores each part's value, and then their sum.
#[inline(always)]
fn fill<S: Simd, const N: usize>(
    simd: S,
    parts: usize,
    sums: &mut [[Lanes; N]],
    value: impl Fn(usize) -> [i32x16<S>; N],
) {
    let sums = &mut sums[..parts + 1];
    let mut whole = [i32x16::splat(simd, 0); N];
    for (part, sums) in sums[..parts].iter_mut().enumerate() {
        let value = value(part);
        for vector in 0..N {
            if parts > 1 {
                value[vector].store_array(&mut sums[vector].0);
            }
            whole[vector] += value[vector];
        }
    }
    for vector in 0..N {
        whole[vector].store_array(&mut sums[parts][vector].0);
    }
}

impl TableBuffer {
    /// Begins a head. `total` gives a part's sum from the totals of all tallies over one row.
    #[inline(always)]
    pub fn begin<S: Simd>(
        &mut self,
        simd: S,
        shape: Shape,
        counted: Counted,
        total: impl Fn(&[i32], usize) -> i32x16<S>,
    ) -> Table<'_, S> {
        let length = shape.parts_of(shape.index_of(shape.base_cells, 0)).start;
        self.totals.resize(self.totals.len().max(length), Default::default());
        self.sums.resize(PLANES * self.totals.len(), Default::default());
        for base_cell in 0..shape.base_cells {
            for row in 0..shape.margin_row() + 1 {
                let totals = counted.totals(shape, base_cell, row);
                let sums = &mut self.totals[shape.parts_of(shape.index_of(base_cell, row))];
                fill(
                    simd,
                    shape.parts,
                    sums,
                    #[inline(always)]
                    |part| [total(totals, part)],
                );
                // These serve every strip, so each part is taken from the whole at once.
                let whole = i32x16::load_array_ref(simd, &sums[shape.parts][0].0);
                for [part] in &mut sums[..shape.parts] {
                    (whole - i32x16::load_array_ref(simd, &part.0)).store_array(&mut part.0);
                }
            }
        }
        Table { simd, shape, totals: &mut self.totals[..length], sums: &mut self.sums[..shape.planes() * length] }
    }
}

impl<S: Simd> Table<'_, S> {
    /// Moves to another strip of models. `sum` gives a part's sums from the tallies of one row and plane.
    #[inline(always)]
    pub fn load(&mut self, counted: Counted, sum: impl Fn(Tallies, usize) -> Strip<S>) {
        let Self { simd, shape, .. } = *self;
        for base_cell in 0..shape.base_cells {
            for row in 0..shape.margin_row() + 1 {
                for plane in 0..shape.planes() {
                    let tallies = counted.tallies(shape, base_cell, row, plane);
                    fill(
                        simd,
                        shape.parts,
                        &mut self.sums[shape.parts_of(shape.index_of(base_cell, row) * shape.planes() + plane)],
                        #[inline(always)]
                        |part| sum(tallies, part),
                    );
                }
            }
        }
    }

    /// One vector's cells without one of several parts, or with all parts.
    #[inline(always)]
    pub fn grid(&self, vector: usize, left_out: Option<usize>) -> Grid<'_, S> {
        Grid { simd: self.simd, shape: self.shape, totals: self.totals, sums: self.sums, vector, left_out }
    }
}

/// The sums over some samples, by their calls at the tail.
#[derive(Clone, Copy)]
struct ByTail<S: Simd> {
    /// Over those with any call.
    called: i32x16<S>,
    /// Over those with genotype 1.
    one: i32x16<S>,
    /// Over those with genotype 2.
    two: i32x16<S>,
}

impl<S: Simd> ByTail<S> {
    #[inline(always)]
    fn less(self, other: Self) -> Self {
        Self { called: self.called - other.called, one: self.one - other.one, two: self.two - other.two }
    }
}

/// The cells of one vector of a [`Table`]'s models, on one view.
pub struct Grid<'a, S: Simd> {
    simd: S,
    shape: Shape,
    totals: &'a [[Lanes; 1]],
    sums: &'a [[Lanes; VECTORS]],
    vector: usize,
    left_out: Option<usize>,
}

impl<S: Simd> Grid<'_, S> {
    #[inline(always)]
    fn total_of(&self, index: usize) -> i32x16<S> {
        let totals = &self.totals[self.shape.parts_of(index)];
        i32x16::load_array_ref(self.simd, &totals[self.left_out.unwrap_or(self.shape.parts)][0].0)
    }

    #[inline(always)]
    fn sum_of(&self, index: usize, plane: usize) -> i32x16<S> {
        let sums = &self.sums[self.shape.parts_of(index * self.shape.planes() + plane)];
        let vector = self.vector % VECTORS;
        let whole = i32x16::load_array_ref(self.simd, &sums[self.shape.parts][vector].0);
        match self.left_out {
            Some(part) => whole - i32x16::load_array_ref(self.simd, &sums[part][vector].0),
            None => whole,
        }
    }

    #[inline(always)]
    fn row(&self, base_cell: usize, row: usize) -> ByTail<S> {
        let index = self.shape.index_of(base_cell, row);
        let total = self.total_of(index);
        let called = if self.shape.tail_missing { total - self.sum_of(index, 2) } else { total };
        ByTail { called, one: self.sum_of(index, 0), two: self.sum_of(index, 1) }
    }

    /// The sums over those samples of a base's cell that the head has calls for.
    #[inline(always)]
    fn with_calls(&self, base_cell: usize) -> ByTail<S> {
        let margins = self.row(base_cell, self.shape.margin_row());
        if self.shape.head_missing { margins.less(self.row(base_cell, self.shape.own_cells)) } else { margins }
    }

    /// The sum over all the view's samples that the base has calls for.
    #[inline(always)]
    pub fn total(&self) -> i32x16<S> {
        let mut total = i32x16::splat(self.simd, 0);
        for base_cell in 0..self.shape.base_cells {
            total += self.total_of(self.shape.index_of(base_cell, self.shape.margin_row()));
        }
        total
    }

    /// The sum over those that the model has calls for.
    #[inline(always)]
    pub fn called(&self) -> i32x16<S> {
        let mut called = i32x16::splat(self.simd, 0);
        for base_cell in 0..self.shape.base_cells {
            called += self.with_calls(base_cell).called;
        }
        called
    }

    /// Visits each cell's sum, in the order that [`Head::visits`] gives.
    #[inline(always)]
    pub fn for_each_cell(&self, mut visit: impl FnMut(i32x16<S>)) {
        for base_cell in 0..self.shape.base_cells {
            let mut rest = self.with_calls(base_cell);
            for row in 0..self.shape.own_cells + 1 {
                let [none, one, two] = self.take_cells(base_cell, row, &mut rest);
                visit(none);
                visit(one);
                visit(two);
            }
        }
    }

    /// The same, beside the cells of another weight.
    #[inline(always)]
    pub fn for_each_cell_beside(&self, other: &Self, mut visit: impl FnMut([i32x16<S>; 2])) {
        for base_cell in 0..self.shape.base_cells {
            let mut rest = self.with_calls(base_cell);
            let mut other_rest = other.with_calls(base_cell);
            for row in 0..self.shape.own_cells + 1 {
                let cells = self.take_cells(base_cell, row, &mut rest);
                let other_cells = other.take_cells(base_cell, row, &mut other_rest);
                visit([cells[0], other_cells[0]]);
                visit([cells[1], other_cells[1]]);
                visit([cells[2], other_cells[2]]);
            }
        }
    }

    /// The three cells of a row, which it takes from `rest`. What is left after the counted rows is the largest.
    #[inline(always)]
    fn take_cells(&self, base_cell: usize, row: usize, rest: &mut ByTail<S>) -> [i32x16<S>; 3] {
        let sums = if row < self.shape.own_cells { self.row(base_cell, row) } else { *rest };
        *rest = rest.less(sums);
        [sums.called - sums.one - sums.two, sums.one, sums.two]
    }
}
