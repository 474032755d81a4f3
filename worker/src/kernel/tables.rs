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
    /// The head's counted cells, which are its first rows.
    pub head_cells: usize,
    /// Whether the head has a further row, for the samples that it lacks a call for.
    pub head_missing: bool,
    pub tail_missing: bool,
    /// The parts of the samples that are summed apart: the folds, or else one.
    pub parts: usize,
}

impl Shape {
    /// The usual shapes. Passing one by name lets the compiler unroll the loops over it.
    #[inline(always)]
    pub const fn pair(missing: bool, parts: usize) -> Self {
        Self { head_cells: 2, head_missing: missing, tail_missing: missing, parts }
    }

    #[inline(always)]
    pub const fn triple(missing: bool, parts: usize) -> Self {
        Self { head_cells: 8, ..Self::pair(missing, parts) }
    }

    /// The head's rows, and then the margins.
    #[inline(always)]
    fn rows(self) -> usize {
        self.head_cells + usize::from(self.head_missing) + 1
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
        let head_missing = self.head.has_missing();
        Shape {
            head_cells: self.head.rows() - usize::from(head_missing),
            head_missing,
            tail_missing: self.tails.block.has_missing(),
            parts,
        }
    }

    #[inline(always)]
    fn tallies(self, shape: Shape, row: usize, plane: usize) -> Tallies<'a> {
        let tallies = self.head.tallies();
        if row + 1 < shape.rows() {
            let counters = &self.sums.0[(row * PLANES + plane) * tallies..][..tallies];
            Tallies { counters, are_bytes: self.head.has_bytes }
        } else {
            let counters = &self.tails.margins.0[plane * tallies..][..tallies];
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
    /// By row.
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
        let length = self.totals.len().max(shape.parts_of(shape.rows()).start);
        self.totals.resize(length, Default::default());
        self.sums.resize(PLANES * length, Default::default());
        for row in 0..shape.rows() {
            let totals = if row + 1 < shape.rows() { counted.head.totals(row) } else { &counted.tails.totals };
            fill(
                simd,
                shape.parts,
                &mut self.totals[shape.parts_of(row)],
                #[inline(always)]
                |part| [total(totals, part)],
            );
        }
        let length = shape.parts_of(shape.rows()).start;
        Table { simd, shape, totals: &mut self.totals[..length], sums: &mut self.sums[..shape.planes() * length] }
    }
}

impl<S: Simd> Table<'_, S> {
    /// Moves to another strip of models. `sum` gives a part's sums from the tallies of one row and plane.
    #[inline(always)]
    pub fn load(&mut self, counted: Counted, sum: impl Fn(Tallies, usize) -> Strip<S>) {
        let Self { simd, shape, .. } = *self;
        for row in 0..shape.rows() {
            for plane in 0..shape.planes() {
                let tallies = counted.tallies(shape, row, plane);
                fill(
                    simd,
                    shape.parts,
                    &mut self.sums[shape.parts_of(row * shape.planes() + plane)],
                    #[inline(always)]
                    |part| sum(tallies, part),
                );
            }
        }
    }

    /// One vector's cells without one of several parts, or with all parts.
    #[inline(always)]
    pub fn grid(&self, vector: usize, left_out: Option<usize>) -> Grid<'_, S> {
        let Self { simd, shape, .. } = *self;
        let zero = i32x16::splat(simd, 0);
        let mut grid = Grid {
            simd,
            shape,
            totals: self.totals,
            sums: self.sums,
            vector,
            left_out,
            by_tail: ByTail { called: zero, one: zero, two: zero },
        };
        grid.by_tail = grid.row(shape.rows() - 1);
        if shape.head_missing {
            grid.by_tail = grid.by_tail.less(grid.row(shape.head_cells));
        }
        grid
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
    /// The [`Self::row`] of the samples that the head has calls for.
    by_tail: ByTail<S>,
}

impl<S: Simd> Grid<'_, S> {
    #[inline(always)]
    fn read<const N: usize>(&self, all: &[[Lanes; N]], sum: usize) -> i32x16<S> {
        let sums = &all[self.shape.parts_of(sum)];
        let vector = self.vector % N;
        let whole = i32x16::load_array_ref(self.simd, &sums[self.shape.parts][vector].0);
        match self.left_out {
            Some(part) => whole - i32x16::load_array_ref(self.simd, &sums[part][vector].0),
            None => whole,
        }
    }

    #[inline(always)]
    fn row(&self, row: usize) -> ByTail<S> {
        let total = self.read(self.totals, row);
        let first = row * self.shape.planes();
        let called = if self.shape.tail_missing { total - self.read(self.sums, first + 2) } else { total };
        ByTail { called, one: self.read(self.sums, first), two: self.read(self.sums, first + 1) }
    }

    /// The sum over all the view's samples.
    #[inline(always)]
    pub fn total(&self) -> i32x16<S> {
        self.read(self.totals, self.shape.rows() - 1)
    }

    /// The sum over those that the model has calls for.
    #[inline(always)]
    pub fn called(&self) -> i32x16<S> {
        self.by_tail.called
    }

    /// Visits each cell's sum, in the order that [`Head::visit_of`] gives.
    #[inline(always)]
    pub fn for_each_cell(&self, mut visit: impl FnMut(i32x16<S>)) {
        let mut rest = self.by_tail;
        for row in 0..self.shape.head_cells + 1 {
            let [none, one, two] = self.take_cells(row, &mut rest);
            visit(none);
            visit(one);
            visit(two);
        }
    }

    /// The same, beside the cells of another weight.
    #[inline(always)]
    pub fn for_each_cell_beside(&self, other: &Self, mut visit: impl FnMut([i32x16<S>; 2])) {
        let mut rest = self.by_tail;
        let mut other_rest = other.by_tail;
        for row in 0..self.shape.head_cells + 1 {
            let cells = self.take_cells(row, &mut rest);
            let other_cells = other.take_cells(row, &mut other_rest);
            visit([cells[0], other_cells[0]]);
            visit([cells[1], other_cells[1]]);
            visit([cells[2], other_cells[2]]);
        }
    }

    /// The three cells of a row, which it takes from `rest`. What is left after the counted rows is the largest.
    #[inline(always)]
    fn take_cells(&self, row: usize, rest: &mut ByTail<S>) -> [i32x16<S>; 3] {
        let sums = if row < self.shape.head_cells { self.row(row) } else { *rest };
        *rest = rest.less(sums);
        [sums.called - sums.one - sums.two, sums.one, sums.two]
    }
}
