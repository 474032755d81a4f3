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
mod main_effects;
mod null;

use fearless_simd::{dispatch, f32x16, i32x16, prelude::*};
pub use gaps::{Gap, Gaps};
use shared::{analysis::Analysis, isa::Isa, job::Job};

use self::{
    lanes::Lanes,
    null::{Null, View},
};
use super::{Batch, Candidate, Search};
use crate::kernel::{Shape, Weights};

/// A cell with this share fewer events than expected could be part of a group that outlives all others.
const DEPLETED: f32 = 0.6;
/// A group with this much more weight outside the collapsed cells than half their deviance has a finite effect.
const SETTLED_WEIGHT: f32 = 5.0;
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
        let pair = |missing| Shape::pair(missing, self.null.parts);
        dispatch!(isa.level(), simd => match batch.counted.shape(self.null.parts) {
                    shape if shape == pair(false) => self.search_with(simd, pair(false), batch, cutoff, search),
                    shape if shape == pair(true) => self.search_with(simd, pair(true), batch, cutoff, search),
        shape => self.search_with(simd, shape, batch, cutoff, search),
                });
    }

    #[inline(always)]
    fn search_with<S: Simd>(
        &self,
        simd: S,
        shape: Shape,
        batch: &Batch,
        cutoff: &dyn Fn(usize) -> f64,
        search: &mut Search,
    ) {
        let Null { weights, columns, .. } = &self.null;
        search.tables.resize_with(*columns, Default::default);
        for (column, tables) in search.tables.iter_mut().enumerate() {
            tables.begin(
                simd,
                shape,
                batch.counted,
                #[inline(always)]
                |totals, part| i32x16::splat(simd, weights.total(part * columns + column, totals)),
            );
        }
        let cutoffs: Vec<f32> = batch.views.clone().map(|view| cutoff(view) as f32).collect();
        let mut scratch = vec![f32x16::splat(simd, 0.0); 4 * (shape.cells() + 1)];
        for first in batch.vectors(16) {
            for (column, tables) in search.tables.iter_mut().enumerate() {
                tables.load(
                    simd,
                    shape,
                    batch.counted,
                    #[inline(always)]
                    |counters, part| weights.sums::<S, _, 16>(simd, part * columns + column, counters, first),
                );
            }
            let gap = batch.tail_gaps.plus(simd, first, batch.head_gap);
            for (view, &cutoff) in batch.views.clone().zip(&cutoffs) {
                let (residuals, rest) = scratch.split_at_mut(shape.cells() + 1);
                let (weights, rest) = rest.split_at_mut(shape.cells() + 1);
                let (deviances, rest) = rest.split_at_mut(shape.cells() + 1);
                let (null, tables, other) = (&self.null, &search.tables[..], &mut rest[..shape.cells() + 1]);
                let mut lanes =
                    Lanes { simd, shape, null, view: &null.views[view], tables, residuals, weights, deviances, other };
                let (passed, needs) = lanes.search(gap, cutoff, self.adjust_main);
                for lane in batch.picked(first, passed) {
                    let [uncorrelated, per_correlation, correlation, rounded] =
                        [0, 1, 2, 3].map(|k| needs[k][lane - first]);
                    let need =
                        Need { uncorrelated, per_correlation, correlation, rounded, first_cell: search.cells.len() };
                    search.found.push(Candidate { lane, view, need });
                    for visit in (0..shape.cells()).map(|cell| batch.counted.head.visit_of(cell)) {
                        let of = |values: &[f32x16<S>]| values[visit][lane - first];
                        search.cells.push(Cell {
                            residual: of(lanes.residuals),
                            weight: of(lanes.weights),
                            deviance: of(lanes.deviances),
                        });
                    }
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
