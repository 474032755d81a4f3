//! The screen for regressions, log-rank tests and t tests.
//!
//! With U and E a group's sums of the null model's residuals and weights, the score test of two groups is about
//! X = the sum of U^2 / E. The screen goes in three tiers, each tighter and dearer than the last:
//!
//! 1. X over all cells, which no split into two groups exceeds, whatever the rule;
//! 2. X of the best split, which is a cut of the cells ordered by U / E, because X is convex;
//! 3. once the cells are labelled, X of the model's own split, from unrounded sums.
//!
//! Each multiplies X by the model's *allowance*, for all that makes the statistic exceed X: variance taken by the
//! covariates, a large effect, few events, and what the missing calls remove. A group with no finite effect is
//! reported by its likelihood ratio, which can be twice X, so cells that could form one are bounded by their deviance.

use fearless_simd::{dispatch, f32x16, i32x16, prelude::*};
use shared::{
    bits::{self, Values},
    cells::{self, Cells, Labels},
    isa::Isa,
    job::Job,
    regression::{NullKind, NullModel},
    stats::ldl::Ldl,
};

use super::{
    Candidate, Counted,
    quantise::{self, Quantised},
};
use crate::kernel::{Grid, PLANES, Shape, Source, Weights};

/// The most by which rounding the residuals may move the root of X.
const RESIDUAL_SLACK: f64 = 0.25;
/// The most by which rounding a covariate's loadings may move its correlation with a group.
const LOADING_SLACK: f64 = 0.08;
/// The allowance is at least this, plus `FEW_EVENTS` over the root of the total weight.
const MARGIN: f32 = 1.05;
const FEW_EVENTS: f32 = 2.0;
/// Keeps an empty cell from dividing zero by zero.
const EMPTY: f32 = 1e-9;

/// One of the kernel's weights, and the real size of its unit.
#[derive(Clone, Copy, Debug)]
struct Column {
    weight: usize,
    step: f32,
}

/// When a cell could be part of a group with no finite effect: its residual is at least this many times its weight,
/// downwards and upwards.
#[derive(Clone, Copy, Debug)]
struct Collapse {
    down: f32,
    up: f32,
}

/// One view's null model, as weights for the kernel.
#[derive(Debug)]
struct View {
    residual: Column,
    weight: Column,
    /// Whether `residual` counts events, from which the weights must be taken.
    counts_events: bool,
    /// Rounded up. Without one, a collapsed cell's deviance is twice its weight.
    deviance: Option<Column>,
    /// Where each model estimates a variance anew, the deviance of all samples.
    total_deviance: Option<f32>,
    loadings: Vec<Column>,
    collapse: Collapse,
    residual_slack: f32,
    loading_slack: f32,
    exact_residuals: Values,
    exact_weights: Values,
}

#[derive(Debug)]
pub struct ScoreScreen {
    views: Vec<View>,
    order: usize,
    adjust_main: bool,
}

impl View {
    fn new(model: NullModel, columns: &mut Vec<Vec<i32>>) -> Self {
        let NullModel { residuals, weights, loadings, kind } = model;
        let mut add = |quantised: Quantised| {
            columns.push(quantised.values);
            Column { weight: columns.len() - 1, step: quantised.step as f32 }
        };
        let counts_events = matches!(kind, NullKind::Cox);
        let (residual, weight, residual_slack) = if counts_events {
            // One fine column serves as both weight and residual. Small weights go down, to keep them from doubling.
            let round = |weight: f64| if weight < 16.0 { weight.floor() } else { weight.round() };
            let expected = Quantised::within(RESIDUAL_SLACK, &weights, &weights, round);
            let events: Vec<f64> = residuals.iter().zip(&weights).map(|(residual, weight)| residual + weight).collect();
            let slack = expected.slack(&weights, &weights);
            (Quantised::new(&events, 1.0, f64::round), expected, slack)
        } else {
            let rounded = Quantised::within(RESIDUAL_SLACK, &residuals, &weights, f64::round);
            let slack = rounded.slack(&residuals, &weights);
            (rounded, Quantised::from_below(&weights), slack)
        };

        let rounded: Vec<_> =
            loadings.iter().map(|g| Quantised::within(LOADING_SLACK, g, &weights, f64::round)).collect();
        let errors: Vec<_> =
            rounded.iter().zip(&loadings).map(|(rounded, loadings)| rounded.errors(loadings)).collect();
        // Gershgorin's bound on the largest eigenvalue of the errors' cross products.
        let row_sum =
            |a: &Vec<f64>| errors.iter().map(|b| quantise::weighted_product(a, b, &weights).abs()).sum::<f64>();
        let loading_slack = errors.iter().map(row_sum).fold(0.0, f64::max).sqrt();

        const NEVER: f32 = 1e30;
        let (deviances, free_scale, collapse) = match kind {
            NullKind::Cox | NullKind::LogRank => (None, false, Collapse { down: 0.66, up: NEVER }),
            NullKind::Logistic { deviances } => (Some(deviances), false, Collapse { down: 0.66, up: 0.66 }),
            NullKind::Linear => {
                (Some(residuals.iter().map(|r| r * r).collect()), true, Collapse { down: NEVER, up: NEVER })
            }
            NullKind::LogNormal { deviances } => (Some(deviances), true, Collapse { down: 0.25, up: NEVER }),
        };
        let from_above = |values: &Vec<f64>| Quantised::new(values, quantise::typical(values) / 2.0, f64::ceil);
        Self {
            residual: add(residual),
            weight: add(weight),
            counts_events,
            deviance: deviances.as_ref().map(from_above).map(&mut add),
            total_deviance: deviances.filter(|_| free_scale).map(|deviances| deviances.iter().sum::<f64>() as f32),
            loadings: rounded.into_iter().map(add).collect(),
            collapse,
            residual_slack: residual_slack as f32,
            loading_slack: loading_slack as f32,
            exact_residuals: Values::new(&residuals),
            exact_weights: Values::new(&weights),
        }
    }
}

/// Reads a column's sums for 16 models.
struct Reader<'a, S: Simd> {
    simd: S,
    shape: Shape,
    weights: &'a Weights,
    counted: &'a Counted<'a>,
    first: usize,
}

impl<S: Simd> Reader<'_, S> {
    #[inline(always)]
    fn sum(&self, column: Column, row: usize, plane: usize) -> i32x16<S> {
        let source = Source::of(row, self.shape, self.counted.head, self.counted.sums, self.counted.tails);
        let mut sum = i32x16::splat(self.simd, 0);
        for tally in self.weights.tallies(column.weight) {
            sum += if plane == PLANES {
                i32x16::splat(self.simd, source.total(tally.index) << tally.shift)
            } else {
                let lanes = source.lanes::<16>(tally.index, plane, self.first);
                i32x16::from_fn(self.simd, |lane| lanes[lane].into()) << tally.shift
            };
        }
        sum
    }

    /// Fills `cells` with each cell's sum, and lastly that of the samples in no cell.
    #[inline(always)]
    fn read(&self, column: Column, cells: &mut [f32x16<S>]) {
        let grid = Grid::new(
            self.shape,
            #[inline(always)]
            |row, plane| self.sum(column, row, plane),
        );
        let mut next = 0;
        grid.for_each_cell(
            #[inline(always)]
            |sum| {
                cells[next] = sum.to_float::<f32x16<S>>() * column.step;
                next += 1;
            },
        );
        let missing = self.sum(column, self.shape.rows() - 1, PLANES) - grid.called();
        cells[next] = missing.to_float::<f32x16<S>>() * column.step;
    }
}

/// For each cell and then the samples in none: U, E, 1 / E, and room for one more sum.
struct Sums<'a, S: Simd> {
    residuals: &'a mut [f32x16<S>],
    weights: &'a mut [f32x16<S>],
    inverses: &'a mut [f32x16<S>],
    other: &'a mut [f32x16<S>],
}

impl ScoreScreen {
    /// `models` has one null model for each view.
    pub fn new(job: &Job, models: Vec<NullModel>) -> (Self, Weights) {
        let mut columns = Vec::new();
        let views = models.into_iter().map(|model| View::new(model, &mut columns)).collect();
        (Self { views, order: job.space.order(), adjust_main: job.adjust_main }, Weights::new(job.samples(), &columns))
    }

    /// The first two tiers.
    pub fn candidates(
        &self,
        isa: Isa,
        weights: &Weights,
        counted: &Counted,
        cutoff: &dyn Fn(usize) -> f64,
        found: &mut Vec<Candidate>,
    ) {
        let shape = Shape::of(counted.head, &counted.tails.block);
        let length = 3 * (shape.cells + 1) + 1;
        dispatch!(isa.level(), simd => {
            let mut scratch = vec![f32x16::splat(simd, 0.0); 4 * length];
            let (first_half, second_half) = scratch.split_at_mut(2 * length);
            let ((residuals, cell_weights), (inverses, other)) = (first_half.split_at_mut(length), second_half.split_at_mut(length));
            let mut sums = Sums { residuals, weights: cell_weights, inverses, other };
            for view in counted.views.clone() {
                let cutoff = cutoff(view) as f32;
                for first in counted.vectors(16) {
                    let reader = Reader { simd, shape, weights, counted, first };
                    let (passed, allowances) = self.search(&self.views[view], &reader, &mut sums, cutoff);
                    if passed != 0 {
                        let allowances = allowances.to_array();
                        let candidate = |lane| Candidate { lane, view, allowance: allowances[lane - first] };
                        found.extend(counted.picked(first, passed).map(candidate));
                    }
                }
            }
        });
    }

    /// The lanes that may reach the cutoff, and their allowances.
    #[inline(always)]
    fn search<S: Simd>(&self, view: &View, reader: &Reader<S>, sums: &mut Sums<S>, cutoff: f32) -> (u64, f32x16<S>) {
        let (zero, one) = (f32x16::splat(reader.simd, 0.0), f32x16::splat(reader.simd, 1.0));
        let cells = sums.weights.len() - 1;
        reader.read(view.residual, sums.residuals);
        reader.read(view.weight, sums.weights);
        if let Some(column) = view.deviance {
            reader.read(column, sums.other);
        }

        // A cell of a few early events has a huge term, but bends the likelihood of the rest no more than they can.
        let most_spent = if view.total_deviance.is_some() { 1e20 } else { 4.0 };
        let (mut all_cells, mut collapsed, mut total, mut spent) = (zero, zero, zero, zero);
        for cell in 0..cells + 1 {
            let weight = sums.weights[cell];
            let residual = if view.counts_events { sums.residuals[cell] - weight } else { sums.residuals[cell] };
            let inverse = one / (weight + EMPTY);
            (sums.residuals[cell], sums.inverses[cell]) = (residual, inverse);
            let term = residual * residual * inverse;
            spent += term.min((weight + residual.abs()) * most_spent);
            if cell < cells {
                let deviance = if view.deviance.is_some() { sums.other[cell] } else { weight + weight };
                let collapses =
                    residual.simd_le(weight * -view.collapse.down) | residual.simd_ge(weight * view.collapse.up);
                collapsed += collapses.select(deviance, zero);
                all_cells += term;
                total += weight;
            }
        }
        let per_weight = one / (total + EMPTY);

        // The share of the simple variance that is sure to remain.
        let mut room = one;
        if let Some(deviance) = view.total_deviance {
            room =
                room.min((one - sums.other[cells] / (deviance + EMPTY)) * (total + sums.weights[cells]) * per_weight);
        }
        // No group's squared correlation with the covariates exceeds the sum of the cells'.
        let mut explained = zero;
        for &column in &view.loadings {
            reader.read(column, sums.other);
            for (loading, inverse) in sums.other.iter().zip(sums.inverses.iter()) {
                explained += *loading * *loading * *inverse;
            }
        }
        let correlation = explained.sqrt() + view.loading_slack;
        room -= (correlation * correlation + spent * per_weight) * 2.0;
        let allowance =
            room.simd_gt(0.0).select((per_weight.sqrt() * FEW_EVENTS + MARGIN) / room, zero + f32::INFINITY);

        let needed = (one * cutoff / allowance).sqrt() - view.residual_slack;
        let needed = needed.max(0.0) * needed.max(0.0);
        let (mut passes, separates) = (!all_cells.simd_lt(needed), !collapsed.simd_lt(needed));
        if self.adjust_main {
            // Beside main effects, S can single out any contrast of cells, and some of them may be collapsed.
            passes = !(all_cells * 1.5 + collapsed).simd_lt(needed);
        } else if passes.any_true() {
            passes &= !best_split(reader.simd, sums).simd_lt(needed);
        }
        ((passes | separates).to_bitmask(), allowance)
    }

    /// The third tier.
    pub fn confirms(&self, isa: Isa, candidate: &Candidate, cutoff: f64, cells: &Cells, labels: Labels) -> bool {
        let view = &self.views[candidate.view];
        let sums = |set: &[u64]| (view.exact_residuals.sum(isa, set), view.exact_weights.sum(isa, set));
        let collapses = |&(residual, weight): &(f64, f64)| {
            residual < -f64::from(view.collapse.down) * weight || residual > f64::from(view.collapse.up) * weight
        };
        let needed = cutoff / f64::from(candidate.allowance);
        if self.adjust_main {
            let cells: Vec<_> = cells.iter().map(sums).collect();
            return self.beyond_main_effects(&cells, labels, cells.iter().any(collapses)) >= needed;
        }
        let high = cells.high_risk(labels);
        let low = bits::intersection(cells.called(), &high.iter().map(|word| !word).collect::<Vec<_>>());
        let groups = [sums(&high), sums(&low)];
        let split: f64 =
            groups.iter().map(|(residual, weight)| residual * residual / (weight + f64::from(EMPTY))).sum();
        split >= needed || groups.iter().any(collapses)
    }

    /// The most that X for the labels can be once the allele counts are fitted, from each cell's U and E.
    fn beyond_main_effects(&self, cells: &[(f64, f64)], labels: Labels, collapsed: bool) -> f64 {
        let row = |cell| {
            let counts = cells::genotypes_of(cell, self.order).map(|count| count as f64);
            [1.0].into_iter().chain(counts).chain([f64::from(labels.is_high(cell))]).collect::<Vec<_>>()
        };
        let (rows, terms): (Vec<_>, _) = ((0..cells.len()).map(row).collect(), self.order + 2);
        let information = Ldl::new(terms, 0.0, |a, b| rows.iter().zip(cells).map(|(x, (_, e))| x[a] * x[b] * e).sum());
        if information.pivots().iter().any(|&pivot| pivot < 1.0) {
            return f64::INFINITY;
        }
        let scores =
            information.whiten((0..terms).map(|a| rows.iter().zip(cells).map(|(x, (u, _))| x[a] * u).sum()).collect());
        // The main effects move every cell's weight, and so the score, by an amount that grows with their own size.
        let main: f64 = scores[..terms - 1].iter().map(|score| score * score).sum();
        let root = scores[terms - 1].abs() + 0.3 * main.sqrt();
        root * root * if collapsed { 2.0 } else { 1.3 }
    }
}

/// The largest X of any split of the cells in two.
#[inline(always)]
fn best_split<S: Simd>(simd: S, sums: &mut Sums<S>) -> f32x16<S> {
    let (zero, cells) = (f32x16::splat(simd, 0.0), sums.weights.len() - 1);
    let (residuals, weights, rates) = (&sums.residuals[..cells], &sums.weights[..cells], &mut sums.other[..cells]);
    for cell in 0..cells {
        rates[cell] = residuals[cell] * sums.inverses[cell];
    }
    let mut best = zero;
    for cut in 0..cells {
        let (mut above, mut below) = ([zero, zero + EMPTY], [zero, zero + EMPTY]);
        for cell in 0..cells {
            let is_above = rates[cell].simd_ge(rates[cut]);
            for (k, value) in [residuals[cell], weights[cell]].into_iter().enumerate() {
                above[k] = is_above.select(above[k] + value, above[k]);
                below[k] = is_above.select(below[k], below[k] + value);
            }
        }
        best = best.max(above[0] * above[0] / above[1] + below[0] * below[0] / below[1]);
    }
    best
}
