//! The screen for regressions, log-rank tests and t tests.
//!
//! With U and E a group's sums of the null model's residuals and weights, the score test of two groups is about
//! X = the sum of U^2 / E. The screen goes in four tiers, each tighter and dearer than the last:
//!
//! 1. X over all cells, which no split into two groups exceeds, whatever the rule;
//! 2. X of the best split, which is a cut of the cells ordered by U / E, because X is convex;
//! 3. the same among the splits that remain as the cells are labelled, the largest first;
//! 4. once the cells are labelled, X of the model's own split, from unrounded sums.
//!
//! The statistic can exceed X, so the X that a model needs is the cutoff less an allowance for each cause: variance
//! taken by the covariates and the baseline hazard, a large effect, few events, outliers, and what the missing calls
//! remove. A group with no finite effect is reported by its likelihood ratio, which can be twice X, so the cells that
//! could form one (the *collapsed* cells) are bounded by their deviance.
//!
//! The allowances for rounding and for the covariates are bounds. The other constants are not: they come from the
//! leading terms of the statistics, and the tests hold them to every model of many awkward cohorts.

mod confirm;
mod gaps;
mod label;
mod lanes;
mod loadings;
mod main_effects;
mod null;

use fearless_simd::{dispatch, f32x16, i32x16, prelude::*};
pub use gaps::{Gap, Gaps};
use shared::{
    analysis::Analysis,
    cells::MAX_CELLS,
    isa::Isa,
    job::{Job, MAX_FOLDS},
};

use self::{
    lanes::Lanes,
    null::{Null, View},
};
use super::{Batch, Candidate, Search};
use crate::kernel::{Shape, VECTORS, Weights};

/// A cell with this share fewer events than expected could be part of a group that outlives all others.
const DEPLETED: f32 = 0.6;
/// A group with this much more weight outside the collapsed cells than half their deviance has a finite effect.
const SETTLED_WEIGHT: f32 = 5.0;
/// A main effect with this much information is little moved by a few samples.
const PINNED: f32 = 50.0;
/// Keeps an empty cell from dividing zero by zero.
const EMPTY: f32 = 1e-9;

/// The X that a candidate needs to reach its cutoff.
#[derive(Clone, Copy, Debug, Default)]
pub struct Need {
    /// If its groups have no correlation with the covariates.
    uncorrelated: f32,
    /// What each unit of squared correlation takes off that.
    per_correlation: f32,
    /// The most that the squared correlation can be, for any contrast of the cells.
    correlation: f32,
    /// What X from the rounded sums needs.
    rounded: f32,
    /// Where its cells' rounded sums start in the search's list.
    first_cell: usize,
}

/// The sums over one cell of a candidate, or over one of its groups.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cell {
    residual: f32,
    weight: f32,
    /// 0 unless it is collapsed.
    deviance: f32,
}

#[derive(Debug)]
pub struct ScoreScreen {
    null: Null,
    order: usize,
    adjust_main: bool,
}

impl ScoreScreen {
    pub fn new(job: &Job, analysis: &Analysis) -> Self {
        Self { null: Null::new(job, analysis), order: job.space.order(), adjust_main: job.adjust_main }
    }

    pub fn weights(&self) -> &Weights {
        &self.null.weights
    }

    /// A candidate's rounded cells, from those of all candidates.
    fn cells_of<'a>(&self, candidate: &Candidate, rounded: &'a [Cell]) -> &'a [Cell] {
        &rounded[candidate.need.first_cell..][..3usize.pow(self.order as u32)]
    }

    /// The first two tiers.
    pub fn search(&self, isa: Isa, batch: &Batch, cutoff: &dyn Fn(usize) -> f64, search: &mut Search) {
        let (shape, pair) = (batch.counted.shape(self.null.parts), Shape::pair);
        dispatch!(isa.level(), simd => match shape {
            _ if shape == pair(false, 1) => self.search_with::<_, 10>(simd, pair(false, 1), batch, cutoff, search),
            _ if shape == pair(true, 1) => self.search_with::<_, 10>(simd, pair(true, 1), batch, cutoff, search),
            _ if shape == pair(false, shape.parts) => {
                self.search_with::<_, 10>(simd, pair(false, shape.parts), batch, cutoff, search)
            }
            _ if shape == pair(true, shape.parts) => {
                self.search_with::<_, 10>(simd, pair(true, shape.parts), batch, cutoff, search)
            }
            _ => self.search_with::<_, { MAX_CELLS + 1 }>(simd, shape, batch, cutoff, search),
        });
    }

    /// `N` is more than the number of cells.
    #[inline(always)]
    fn search_with<S: Simd, const N: usize>(
        &self,
        simd: S,
        shape: Shape,
        batch: &Batch,
        cutoff: &dyn Fn(usize) -> f64,
        search: &mut Search,
    ) {
        let (null, Search { rooms, found, cells }) = (&self.null, search);
        let Null { weights, columns, .. } = null;
        rooms.resize_with(*columns, Default::default);
        for (column, room) in rooms.iter_mut().enumerate() {
            room.begin(
                simd,
                shape,
                batch.counted,
                #[inline(always)]
                |totals, part| i32x16::splat(simd, weights.total(part * columns + column, totals)),
            );
        }
        let mut cutoffs = [0.0; MAX_FOLDS + 1];
        batch.views.clone().for_each(|view| cutoffs[view] = cutoff(view) as f32);
        let zeros = [f32x16::splat(simd, 0.0); N];
        let (view, [residuals, weights, deviances, other]) = (&null.views[0], [zeros; 4]);
        let mut lanes = Lanes {
            simd,
            shape,
            null,
            view,
            head: batch.counted.head,
            rooms,
            vector: 0,
            residuals,
            weights,
            deviances,
            other,
        };
        for first in batch.stretches(16) {
            lanes.vector = first / 16 % VECTORS;
            if lanes.vector == 0 || first <= batch.lanes.start {
                for (column, room) in lanes.rooms.iter_mut().enumerate() {
                    room.table(simd, shape).load(
                        batch.counted,
                        #[inline(always)]
                        |tallies, part| null.weights.sums::<S, _, 16>(simd, part * columns + column, tallies, first),
                    );
                }
            }
            let gap = batch.tail_gaps.plus(simd, first, batch.head_gap);
            for view in batch.views.clone() {
                lanes.view = &null.views[view];
                let (passed, needs) = lanes.search(gap, cutoffs[view], self.adjust_main);
                if passed == 0 {
                    continue;
                }
                let sums = [lanes.residuals, lanes.weights, lanes.deviances];
                for lane in batch.picked(first, passed) {
                    let [uncorrelated, per_correlation, correlation, rounded] =
                        [0, 1, 2, 3].map(|k| needs[k][lane - first]);
                    let need = Need { uncorrelated, per_correlation, correlation, rounded, first_cell: cells.len() };
                    found.push(Candidate { lane, view, need });
                    cells.extend((0..shape.cells()).map(|cell| {
                        let visit = batch.counted.head.visit_of(cell);
                        let of = |k: usize| sums[k][visit][lane - first];
                        Cell { residual: of(0), weight: of(1), deviance: of(2) }
                    }));
                }
            }
        }
    }
}

impl View {
    /// A group's part of X, with its weight lowered where its events are far from those expected.
    #[inline(always)]
    fn term<S: Simd, V: SimdFloat<S, Element = f32>>(&self, residual: V, weight: V) -> V {
        let lowered = weight - (residual * self.per_excess).max(residual * -self.per_deficit);
        residual * residual / (lowered * self.ties).max(EMPTY)
    }
}
