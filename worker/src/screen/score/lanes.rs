//! The first two tiers, for one vector of models on one view: the X that each needs, and the most that it can have.

use std::ops::{Add, Mul};

use fearless_simd::{f32x16, prelude::*};

use super::{
    DEPLETED, EMPTY, PINNED, SETTLED_WEIGHT,
    null::{Collapse, Column, Null, View},
};
use crate::kernel::{Head, Room, Shape};

/// The statistic may exceed X by this factor, plus r + `FEW_EVENTS` r^2, where r is 1 over the root of the events.
const MARGIN: f32 = 1.01;
const FEW_EVENTS: f32 = 12.0;
/// The most by which the rounded weights of a group exceed its real ones.
const WEIGHT_ROUNDING: f32 = 1.0 / 32.0;
/// A group's variance falls by its squared correlation with the covariates, and by about X over the events.
/// Both are allowed for this many times over.
const LOST_VARIANCE: f32 = 2.0;
/// With missing calls, the statistic may gain this times r times one more than X of the samples that lack them.
const REFIT: f32 = 5.0;
/// A group's squared correlation with time, as its share of the risk sets changes, is about
/// X plus this, over the events.
const CHANCE_TURNOVER: f32 = 8.0;
/// What that lets missing calls add to the statistic is allowed for at about five standard deviations.
const HAZARD_DRIFT: f32 = 7.0;
/// Near this squared correlation, a group and the covariates together may single out samples with no finite effect.
const ENTANGLED: f32 = 0.3;
/// The error in a small statistic is not in proportion to it. It may gain half of what the cutoff lacks of this.
const LOW_CUTOFF: f32 = 12.0;
/// A few samples far from the null model can hold it in place, and once a model frees or drops them, nothing about
/// the rest is near quadratic. The statistic may gain the fourth power of their X over this.
const OUTLYING: f32 = 8.0;
/// Main effects with no more X than this are near enough to quadratic that nine tenths of it comes off.
const ADDITIVE: f32 = 10.0;

/// The search of one vector of models on one view. Each array has a value for each cell, and then for the samples in
/// none.
pub struct Lanes<'a, S: Simd, const N: usize> {
    pub simd: S,
    pub shape: Shape,
    pub null: &'a Null,
    pub view: &'a View,
    pub head: &'a Head,
    /// One for each column.
    pub rooms: &'a mut [Room],
    /// Its place in their strips.
    pub vector: usize,
    pub residuals: [f32x16<S>; N],
    pub weights: [f32x16<S>; N],
    /// Each cell's deviance if it is collapsed, and otherwise 0.
    pub deviances: [f32x16<S>; N],
    pub other: [f32x16<S>; N],
}

/// A squared correlation with the covariates, raised steeply once it is large.
#[inline(always)]
pub fn with_entanglement<V: Copy + Add<Output = V> + Mul<Output = V> + Mul<f32, Output = V>>(correlation: V) -> V {
    let square = correlation * correlation * (1.0 / (ENTANGLED * ENTANGLED));
    correlation + square * square * 0.5
}

impl<S: Simd, const N: usize> Lanes<'_, S, N> {
    /// Fills `other` with a column's sums, in its own units.
    #[inline(always)]
    fn read(&mut self, column: Column) {
        let table = self.rooms[column.index].table(self.simd, self.shape);
        let (grid, mut next) = (table.grid(self.vector, self.view.left_out.filter(|_| self.shape.parts > 1)), 0);
        let sums = &mut self.other;
        grid.for_each_cell(
            #[inline(always)]
            |sum| {
                sums[next] = sum.to_float();
                next += 1;
            },
        );
        sums[next] = (grid.total() - grid.called()).to_float();
    }

    /// The number of cells, and one more if some samples can be in none.
    #[inline(always)]
    fn groups(&self) -> usize {
        self.shape.cells() + usize::from(!self.shape.is_complete())
    }

    /// Fills the residuals, the weights and the deviances.
    #[inline(always)]
    fn read_cells(&mut self) {
        let (null, zero, cells) = (self.null, f32x16::splat(self.simd, 0.0), self.shape.cells());
        self.read(null.residual);
        for cell in 0..self.groups() {
            self.residuals[cell] = self.other[cell] * (null.residual.step * self.view.scale);
        }
        self.read(null.weight);
        for cell in 0..self.groups() {
            self.weights[cell] = self.other[cell] * null.weight.step;
        }
        match &null.collapse {
            Collapse::Never => {}
            Collapse::Depleted => {
                for cell in 0..self.groups() {
                    let weight = self.weights[cell];
                    self.residuals[cell] -= weight;
                    self.deviances[cell] =
                        self.residuals[cell].simd_le(weight * -DEPLETED).select(weight + weight, zero);
                }
            }
            Collapse::Lacking { classes, deviance } => {
                self.read(*deviance);
                for cell in 0..cells {
                    self.deviances[cell] = self.other[cell] * deviance.step;
                }
                let mut fewest = [zero + 1.0; N];
                for &(class, _) in classes {
                    self.read(class);
                    for (fewest, members) in fewest[..cells].iter_mut().zip(&self.other) {
                        *fewest = fewest.min(*members);
                    }
                }
                for (deviance, fewest) in self.deviances[..cells].iter_mut().zip(&fewest) {
                    *deviance = fewest.simd_gt(0.0).select(zero, *deviance);
                }
            }
        }
    }

    /// The most that a group's squared correlation with the covariates can be: the sum of the cells'.
    #[inline(always)]
    fn correlation(&mut self) -> f32x16<S> {
        let zero = f32x16::splat(self.simd, 0.0);
        if self.null.loadings.is_empty() {
            return zero;
        }
        let (mut squares, mut explained) = ([zero; N], zero);
        for &column in &self.null.loadings {
            self.read(column);
            for (square, &sum) in squares[..self.groups()].iter_mut().zip(&self.other) {
                *square = (sum * (column.step * column.step)).mul_add(sum, *square);
            }
        }
        for (&square, &weight) in squares[..self.groups()].iter().zip(&self.weights) {
            explained += square / (weight + EMPTY);
        }
        let root = explained.sqrt() + self.null.loading_slack;
        root * root
    }

    /// The lanes that may reach the cutoff, and the fields of their [`super::Need`].
    #[inline(always)]
    pub fn search(
        &mut self,
        [drift, loss, blur]: [f32x16<S>; 3],
        cutoff: f32,
        adjust_main: bool,
    ) -> (u64, [f32x16<S>; 4]) {
        let (zero, one, cells, view) =
            (f32x16::splat(self.simd, 0.0), f32x16::splat(self.simd, 1.0), self.shape.cells(), self.view);
        self.read_cells();
        // A cell of a few early events has a huge term, but bends the likelihood of the rest no more than they can.
        let most_spent = if self.null.estimates_variance { 1e20 } else { 4.0 };
        let [mut all_cells, mut collapsed, mut outlying, mut total, mut spent] = [zero; 5];
        for cell in 0..cells {
            let (residual, weight) = (self.residuals[cell], self.weights[cell]);
            let term = view.term(residual, weight);
            all_cells += term;
            total += weight;
            spent += term.min((weight + residual.abs()) * most_spent);
            collapsed += self.deviances[cell];
            outlying += self.deviances[cell].min(term);
        }
        let per_event = one / (total * self.null.events_per_weight + EMPTY);
        let noise = per_event.sqrt();

        // The share of the simple variance that is sure to remain, and what the statistic may gain besides.
        let (mut room, mut gain) = (one * view.room, one * (0.5 * (LOW_CUTOFF - cutoff)).max(0.0));
        if !self.shape.is_complete() {
            let (residual, weight) = (self.residuals[cells], self.weights[cells]);
            let missing = (residual * residual / (weight + EMPTY)).min((weight + residual.abs()) * most_spent);
            gain += (missing + 1.0) * noise * REFIT + drift * drift;
            outlying += missing + drift * drift;
            spent += missing;
            if let Collapse::Depleted = self.null.collapse {
                // The baseline hazard moves too, and with it the score of a group whose share of the risk sets changes.
                gain += (weight / (total + weight) * per_event * (cutoff * (cutoff + CHANCE_TURNOVER))).sqrt()
                    * HAZARD_DRIFT;
            }
            if self.null.estimates_variance {
                room = room.min((one - loss) * (total + weight) / (total + EMPTY));
            }
        }
        let outlying = outlying * outlying * (1.0 / (OUTLYING * OUTLYING));
        let scale = one * cutoff / (noise + per_event * FEW_EVENTS + MARGIN);
        let uncorrelated = scale * (room - spent * per_event * LOST_VARIANCE) - gain - outlying * outlying;
        let (per_correlation, correlation) =
            (scale * LOST_VARIANCE / (one - blur).max(EMPTY), with_entanglement(self.correlation()));

        let needed = (uncorrelated - per_correlation * correlation) * (1.0 - WEIGHT_ROUNDING);
        let root = (needed.max(0.0).sqrt() - view.slack).max(0.0);
        let needed = root * root;
        let (mut passes, mut separates) = (!all_cells.simd_lt(needed), !collapsed.simd_lt(needed));
        if adjust_main {
            // Beside main effects, S can single out any contrast of cells, and some of them may be collapsed.
            passes = !(all_cells + collapsed - self.additive()).simd_lt(needed);
        } else if (passes | separates).any_true() {
            separates &= self.order_cells().simd_lt(collapsed * 0.5 + SETTLED_WEIGHT);
            passes &= !self.best_split().simd_lt(needed);
        }
        ((passes | separates).to_bitmask(), [uncorrelated, per_correlation, correlation, needed])
    }

    /// A part of X that the allele counts of the head's last variant and of the tail are sure to take from S.
    #[inline(always)]
    fn additive(&self) -> f32x16<S> {
        let zero = f32x16::splat(self.simd, 0.0);
        let [mut u, mut ua, mut ub, mut w, mut wa, mut wb, mut waa, mut wbb, mut wab] = [zero; 9];
        for cell in 0..self.shape.cells() {
            let (residual, weight) = (self.residuals[cell], self.weights[cell]);
            let (a, b) = ((self.head.cell_of(cell) / 3 % 3) as f32, (cell % 3) as f32);
            (u, ua, ub) = (u + residual, ua + residual * a, ub + residual * b);
            (w, wa, wb) = (w + weight, wa + weight * a, wb + weight * b);
            (waa, wbb, wab) = (waa + weight * (a * a), wbb + weight * (b * b), wab + weight * (a * b));
        }
        let (mean_a, mean_b) = (wa / (w + EMPTY), wb / (w + EMPTY));
        let (score_a, own_a, shared) = (ua - u * mean_a, waa - wa * mean_a, wab - wa * mean_b);
        let slope = shared / (own_a + EMPTY);
        let (score_b, own_b) = (ub - u * mean_b - slope * score_a, wbb - wb * mean_b - slope * shared);
        let taken = score_a * score_a / own_a + score_b * score_b / own_b;
        own_a.min(own_b).simd_ge(PINNED).select(taken.min(ADDITIVE) * 0.9, zero)
    }

    /// Fills `other` with each cell's U / E. Where the rule labels by these same residuals, a cell whose sign is
    /// beyond doubt goes to its end of the order. Returns the weight that is sure to be low risk and is not collapsed.
    #[inline(always)]
    fn order_cells(&mut self) -> f32x16<S> {
        let (zero, slack) = (f32x16::splat(self.simd, 0.0), self.view.slack + 1e-3);
        let mut settled = zero;
        for cell in 0..self.shape.cells() {
            let (residual, weight) = (self.residuals[cell], self.weights[cell]);
            self.other[cell] = residual / (weight + EMPTY);
            if self.null.labels_by_residuals {
                let doubt = (weight.sqrt() + slack) * slack;
                self.other[cell] = residual.abs().simd_gt(doubt).select(residual * f32::INFINITY, self.other[cell]);
                settled += (residual.simd_lt(-doubt) & self.deviances[cell].simd_le(0.0)).select(weight, zero);
            }
        }
        settled
    }

    /// The largest X of any cut of the cells' order.
    #[inline(always)]
    fn best_split(&self) -> f32x16<S> {
        let (zero, cells) = (f32x16::splat(self.simd, 0.0), self.shape.cells());
        let (residuals, weights, rates) = (&self.residuals[..cells], &self.weights[..cells], &self.other[..cells]);
        let (mut all, mut best) = ([zero; 2], zero);
        for cell in 0..cells {
            all = [all[0] + residuals[cell], all[1] + weights[cell]];
        }
        for cut in 0..cells {
            let [mut residual, mut weight] = [zero; 2];
            for cell in 0..cells {
                let above = rates[cell].simd_ge(rates[cut]);
                (residual, weight) =
                    (above.select(residual + residuals[cell], residual), above.select(weight + weights[cell], weight));
            }
            best = best.max(self.view.term(residual, weight) + self.view.term(all[0] - residual, all[1] - weight));
        }
        best
    }
}
