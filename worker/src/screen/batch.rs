//! What a screen on the CPU takes in and gives out.

use std::ops::Range;

use stats::bits;

use crate::kernel::{Amounts, Counted, TableBuffer};

/// The models of one head and one chunk.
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
    pub found: Vec<Candidate>,
    /// From the checked screen only: the two sums of each cell of each candidate, numbered with the head's variants
    /// first.
    pub cells: Vec<Amounts>,
    /// The same for the last vector of models that had a candidate, in the order in which a grid visits them.
    pub visited: Vec<Amounts<[i32; 16]>>,
}

impl Search {
    pub fn clear(&mut self) {
        self.found.clear();
        self.cells.clear();
    }
}
