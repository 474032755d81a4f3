//! What the kernels are handed, and what they give back. `cuda/task.cuh` has the same structs.
//!
//! A variant is named by its index among a tile's chunks, laid end to end. A *sum* holds two amounts in one integer:
//! the cases or the residual in its upper half, and the controls or the weight in its lower half.

use bytemuck::{Pod, Zeroable};
use shared::folds::MAX_FOLDS;

pub const MAX_VIEWS: usize = MAX_FOLDS + 1;
/// The view that marks a candidate for the interaction list.
pub const LIST_VIEW: u32 = MAX_VIEWS as u32;

/// One matrix instruction takes a step of this many samples, at a group of 8 variants.
pub const STEP: usize = 256;
/// A variant's calls in one step take this many bytes.
pub const STEP_BYTES: usize = STEP / 4;
/// The kernels for short segments read one step beyond a chunk's last group.
pub const SPARE_BYTES: usize = 8 * STEP_BYTES;

/// The samples of one class, which fill a whole number of steps.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Segment {
    /// What each sample adds to a sum.
    pub amounts: u64,
    /// There is at least one.
    pub steps: Range,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Layout {
    /// The address of the segments, which go by fold.
    pub segments: u64,
    pub steps: u32,
    /// Each fold is left out of the view of its number. The last view is the whole sample.
    pub folds: u32,
    /// The segments of each fold, which has at least one, and then all of them.
    pub segments_of: [Range; MAX_VIEWS],
    /// The sum over all of each view's samples.
    pub totals: [u64; MAX_VIEWS],
}

/// The sums over the samples that have genotype 1 at a variant, and genotype 2.
pub type Margin = [u64; 2];

/// The addresses of an arranged chunk.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Chunk {
    pub calls: u64,
    pub margins: u64,
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Head {
    /// The first variant of a triple's head. A pair's head has only the other.
    pub base: u32,
    pub variant: u32,
    /// No earlier variant makes a model with it.
    pub first_tail: u32,
    /// Its rough inflation in the method's screen, and in the list's.
    pub inflation: f32,
    pub list_inflation: f32,
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Tail {
    pub inflation: f32,
    pub list_inflation: f32,
}

/// A view's cutoffs in the table screen. A candidate reaches one of them.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct TableBar {
    pub youden: f32,
    pub lr: f32,
}

/// The three passes are those of the worker's screens, where their constants are explained.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct TablePass {
    pub is_on: u32,
    pub case_error: f32,
    pub control_error: f32,
    pub bars: [TableBar; MAX_VIEWS],
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct RoughBar {
    pub chi_square: f32,
    pub per_unit: f32,
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct RoughPass {
    pub is_on: u32,
    /// The scale of the allowance for separation.
    pub upward: f32,
    pub downward: f32,
    pub bars: [RoughBar; MAX_VIEWS],
}

/// The two halves of a sum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Amounts {
    pub upper: i32,
    pub lower: i32,
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ListPass {
    pub is_on: u32,
    /// What a unit of each half of the counted sums adds to the list's own.
    pub of_upper: Amounts,
    pub of_lower: Amounts,
    /// The scale of a cell's shortfall.
    pub upward: f32,
    pub downward: f32,
    pub factor: f32,
    pub variance_per_unit: f32,
    pub highest: f32,
    pub step: f32,
    pub lowest: f32,
}

impl ListPass {
    /// The list's own sum, from one that was counted.
    pub fn amounts_of(&self, counted: Amounts) -> Amounts {
        Amounts {
            upper: counted.upper * self.of_upper.upper + counted.lower * self.of_lower.upper,
            lower: counted.upper * self.of_upper.lower + counted.lower * self.of_lower.lower,
        }
    }
}

/// By default each is off.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Passes {
    pub table: TablePass,
    pub rough: RoughPass,
    pub list: ListPass,
}

/// A model that has passed on a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct Candidate {
    /// Its head's index among the tile's.
    pub head: u32,
    pub tail: u32,
    pub view: u32,
}

/// The addresses at which candidates are kept.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Findings {
    pub count: u64,
    pub candidates: u64,
    pub cells: u64,
    pub capacity: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Range {
    pub start: u32,
    pub end: u32,
}

/// The size of a kernel's blocks.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Block {
    pub threads: u32,
    pub heads: u32,
    pub tails: u32,
}

/// One launch's work.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Task {
    pub layout: Layout,
    /// The addresses of all the tile's chunks, heads and tails.
    pub chunks: u64,
    pub all_heads: u64,
    pub all_tails: u64,
    pub findings: Findings,
    pub heads: Range,
    pub tails: Range,
    pub views: Range,
    pub passes: Passes,
}

impl From<std::ops::Range<u32>> for Range {
    fn from(range: std::ops::Range<u32>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::PTX;

    #[test]
    fn the_kernels_take_structs_of_these_sizes() {
        for (kernel, bytes) in [("pairs_packed", size_of::<Task>()), ("arrange", size_of::<Layout>())] {
            assert!(PTX.contains(&format!(".b8 {kernel}_param_0[{bytes}]")), "{kernel}");
        }
    }
}
