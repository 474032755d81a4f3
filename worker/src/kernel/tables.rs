//! From the kernel's sums to each cell's sum, on each view's training samples.
//!
//! Everything is in wrapping 32-bit integers, so only a cell's own sum has to fit, and no subtraction rounds.

use fearless_simd::{i32x16, prelude::*};

use super::{Counters, Head, PLANES, Sums, Tails};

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

    /// The head's rows, and then the margins.
    #[inline(always)]
    fn rows(self) -> usize {
        self.head_cells + usize::from(self.head_missing) + 1
    }

    #[inline(always)]
    pub fn cells(self) -> usize {
        3 * (self.head_cells + 1)
    }

    #[inline(always)]
    pub fn is_complete(self) -> bool {
        !self.head_missing && !self.tail_missing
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

    /// Each tally's counters for one row and plane.
    #[inline(always)]
    fn counters(self, shape: Shape, row: usize, plane: usize) -> &'a [Counters] {
        let (Sums(counters), row) = if row + 1 < shape.rows() { (self.sums, row) } else { (&self.tails.margins, 0) };
        &counters[(row * PLANES + plane) * self.head.tallies()..][..self.head.tallies()]
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Lanes([i32; 16]);

/// A row's sum for each plane, and then its total.
type Row = [Lanes; PLANES + 1];

/// One quantity's sums for a vector of models, from each part of the samples.
#[derive(Debug, Default)]
pub struct Tables {
    /// For each row: each part's sums, then zeros, and then the sums over all parts.
    rows: Vec<Row>,
}

impl Tables {
    /// Begins a head. `total` gives a part's sum from the totals of all tallies over one row.
    #[inline(always)]
    pub fn begin<S: Simd>(
        &mut self,
        simd: S,
        shape: Shape,
        counted: Counted,
        total: impl Fn(&[i32], usize) -> i32x16<S>,
    ) {
        self.rows.resize(self.rows.len().max(shape.rows() * (shape.parts + 2)), Row::default());
        for row in 0..shape.rows() {
            let totals = if row + 1 < shape.rows() { counted.head.totals(row) } else { &counted.tails.totals };
            self.fill(
                simd,
                shape,
                row,
                PLANES,
                #[inline(always)]
                |part| total(totals, part),
            );
        }
    }

    /// Moves to another vector of models. `sum` gives a part's sums from all tallies' counters for one row and plane.
    #[inline(always)]
    pub fn load<S: Simd>(
        &mut self,
        simd: S,
        shape: Shape,
        counted: Counted,
        sum: impl Fn(&[Counters], usize) -> i32x16<S>,
    ) {
        for row in 0..shape.rows() {
            for plane in 0..PLANES - usize::from(!shape.tail_missing) {
                let counters = counted.counters(shape, row, plane);
                self.fill(
                    simd,
                    shape,
                    row,
                    plane,
                    #[inline(always)]
                    |part| sum(counters, part),
                );
            }
        }
    }

    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, shape: Shape, row: usize, plane: usize, value: impl Fn(usize) -> i32x16<S>) {
        let (parts, rest) = self.rows[row * (shape.parts + 2)..][..shape.parts + 2].split_at_mut(shape.parts);
        let mut whole = i32x16::splat(simd, 0);
        for (part, sums) in parts.iter_mut().enumerate() {
            let value = value(part);
            value.store_array(&mut sums[plane].0);
            whole += value;
        }
        whole.store_array(&mut rest[1][plane].0);
    }

    /// The cells without one part, or with all parts if `left_out` is their number.
    #[inline(always)]
    pub fn grid<S: Simd>(&self, simd: S, shape: Shape, left_out: usize) -> Grid<'_, S> {
        let zero = i32x16::splat(simd, 0);
        let mut grid = Grid { simd, shape, tables: self, left_out, by_tail: [zero; 3] };
        grid.by_tail = grid.row(shape.rows() - 1);
        if shape.head_missing {
            grid.by_tail = less(grid.by_tail, grid.row(shape.head_cells));
        }
        grid
    }
}

#[inline(always)]
fn less<S: Simd>(a: [i32x16<S>; 3], b: [i32x16<S>; 3]) -> [i32x16<S>; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

pub struct Grid<'a, S: Simd> {
    simd: S,
    shape: Shape,
    tables: &'a Tables,
    left_out: usize,
    /// The sums by the tail's genotype, over the samples that the model has calls for.
    by_tail: [i32x16<S>; 3],
}

impl<S: Simd> Grid<'_, S> {
    #[inline(always)]
    fn sum(&self, row: usize, plane: usize) -> i32x16<S> {
        let (parts, rows) = (self.shape.parts, &self.tables.rows);
        let (whole, part) = (&rows[row * (parts + 2) + parts + 1], &rows[row * (parts + 2) + self.left_out]);
        i32x16::load_array_ref(self.simd, &whole[plane].0) - i32x16::load_array_ref(self.simd, &part[plane].0)
    }

    #[inline(always)]
    fn row(&self, row: usize) -> [i32x16<S>; 3] {
        let (one, two, total) = (self.sum(row, 0), self.sum(row, 1), self.sum(row, PLANES));
        let called = if self.shape.tail_missing { total - self.sum(row, 2) } else { total };
        [called - one - two, one, two]
    }

    /// The sum over all the view's samples.
    #[inline(always)]
    pub fn total(&self) -> i32x16<S> {
        self.sum(self.shape.rows() - 1, PLANES)
    }

    /// The sum over those that the model has calls for.
    #[inline(always)]
    pub fn called(&self) -> i32x16<S> {
        self.by_tail[0] + self.by_tail[1] + self.by_tail[2]
    }

    /// Visits each cell's sum, in the order that [`Head::visit_of`] gives.
    #[inline(always)]
    pub fn for_each_cell(&self, mut visit: impl FnMut(i32x16<S>)) {
        let mut largest = self.by_tail;
        for row in 0..self.shape.head_cells {
            let row = self.row(row);
            largest = less(largest, row);
            for cell in row {
                visit(cell);
            }
        }
        for cell in largest {
            visit(cell);
        }
    }
}
