//! What a screen on the CPU takes in and gives out.

use std::ops::Range;

use fearless_simd::prelude::*;
use stats::bits;

use crate::kernel::{Amounts, Counted, PairGrid, TableBuffer};

/// The models of one head and one chunk.
#[derive(Clone)]
pub struct Batch<'a> {
    pub counted: Counted<'a>,
    /// The lanes that hold models.
    pub lanes: Range<usize>,
    pub views: Range<usize>,
}

impl Batch<'_> {
    /// The first lane of each stretch of `width` lanes that holds a model.
    #[inline(always)]
    pub fn stretches(&self, width: usize) -> impl Iterator<Item = usize> + use<> {
        (self.lanes.start / width * width..self.lanes.end).step_by(width)
    }

    /// The lanes that hold models, among those that `mask` picks from `first` on.
    #[inline(always)]
    pub fn picked(&self, first: usize, mask: u64) -> impl Iterator<Item = usize> {
        bits::ones(mask).map(move |bit| first + bit).filter(|lane| self.lanes.contains(lane))
    }
}

/// A model that may reach a view's cutoff.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub lane: usize,
    pub view: usize,
}

/// The last batch's candidates, and the buffers that a search reuses from one batch to the next.
#[derive(Debug, Default)]
pub struct Search {
    pub buffers: [TableBuffer; 2],
    pub found: Found,
}

impl Search {
    pub fn clear(&mut self) {
        self.found.candidates.clear();
        self.found.cells.clear();
    }
}

#[derive(Debug, Default)]
pub struct Found {
    pub candidates: Vec<Candidate>,
    /// From the checked screens only: the two sums of each cell of each candidate, numbered with the head's variants
    /// first.
    pub cells: Vec<Amounts>,
    /// The same for the last vector of models that had a candidate, in the order in which a grid visits them.
    visited: Vec<Amounts<[i32; 16]>>,
}

impl Found {
    /// Keeps the models that `passed` picks from lane `first` on.
    #[inline(always)]
    pub fn keep(&mut self, batch: &Batch, view: usize, first: usize, passed: u64) {
        self.candidates.extend(batch.picked(first, passed).map(|lane| Candidate { lane, view }));
    }

    /// The same, and their cells from the grid of the vector that starts at that lane.
    #[inline(always)]
    pub fn keep_with_cells<S: Simd>(
        &mut self,
        batch: &Batch,
        grid: &PairGrid<S>,
        view: usize,
        first: usize,
        passed: u64,
    ) {
        self.visited.clear();
        grid.for_each_cell(
            #[inline(always)]
            |[residual, weight]| {
                self.visited.push(Amounts { residual: residual.to_array(), weight: weight.to_array() })
            },
        );
        self.keep_visited(batch, view, first, passed);
    }

    #[inline(never)]
    fn keep_visited(&mut self, batch: &Batch, view: usize, first: usize, passed: u64) {
        self.keep(batch, view, first, passed);
        for lane in batch.picked(first, passed) {
            let visits = batch.counted.head.visits().iter().map(|&visit| &self.visited[usize::from(visit)]);
            let place = lane - first;
            self.cells
                .extend(visits.map(|sums| Amounts { residual: sums.residual[place], weight: sums.weight[place] }));
        }
    }
}
