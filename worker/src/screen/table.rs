//! The screen for scores of a 2 x 2 table: CCR, LR and balanced accuracy.
//!
//! It labels the cells by case ratio, exactly, for 16 models at once. That gives MDR's own table, and no labelling
//! has a higher balanced accuracy, so it also bounds the methods that label by other rules.
//!
//! LR is bounded without a logarithm. With x = (observed - expected) / expected, each entry of the table adds
//! 2 expected ((1 + x) ln(1 + x) - x), and that is at most expected x^2 for x >= 0, and expected x^2 / (1 + x / 2)
//! below. So LR is at most Pearson's statistic over 1 - |x| / 2, for the more depleted entry.

use std::ops::{Add, Sub};

use fearless_simd::{dispatch, f32x16, f64x8, i16x16, i16x32, i32x16, prelude::*};
use shared::{isa::Isa, job::Job, pareto::Point};

use super::{
    Candidate, Counted,
    quantise::{self, Quantised},
};
use crate::kernel::{Grid, PLANES, Shape, Source, Tally, Weights};

/// Cutoffs are lowered by this share, which is far more than the rounding of a dozen single-precision operations.
const TOLERANCE: f64 = 1e-5;

#[derive(Debug)]
pub struct TableScreen {
    /// For each fold, the tallies of its cases and of its controls.
    folds: Vec<[Vec<Tally>; 2]>,
    /// The total size of the rounding errors in the cases' weights and in the controls'.
    errors: [f64; 2],
    /// Whether each class is one tally a fold, and sums to at most 15 bits over all folds.
    packs: bool,
}

/// The cases and the controls of several models.
trait Counts<S: Simd>: Copy + Add<Output = Self> + Sub<Output = Self> {
    const LANES: usize;
    type Float: SimdFloat<S>;

    fn float(simd: S, value: f64) -> Self::Float;
    fn splat(simd: S, cases: i32, controls: i32) -> Self;
    fn load(simd: S, source: Source, fold: &[Vec<Tally>; 2], plane: usize, first: usize) -> Self;
    fn floats(self) -> [Self::Float; 2];
    /// Prepares a table's totals for the two methods below.
    fn ratio(self) -> Self;
    /// Cases x all controls - controls x all cases, and cases + controls.
    fn excess_and_size(self, ratio: Self) -> [Self::Float; 2];
    /// Adds `cell` in the lanes where its excess is not negative.
    fn add_if_high(self, cell: Self, ratio: Self) -> Self;
}

/// Cases and controls as the halves of one integer, so that one multiply-add labels a cell.
#[derive(Clone, Copy)]
struct Packed<S: Simd>(i32x16<S>);

/// For larger counts. Their products are exact in doubles.
#[derive(Clone, Copy)]
struct Wide<S: Simd>([f64x8<S>; 2]);

macro_rules! lanewise {
    ($($Operation:ident $operation:ident),*) => {$(
        impl<S: Simd> $Operation for Packed<S> {
            type Output = Self;

            #[inline(always)]
            fn $operation(self, other: Self) -> Self {
                Self(self.0.$operation(other.0))
            }
        }

        impl<S: Simd> $Operation for Wide<S> {
            type Output = Self;

            #[inline(always)]
            fn $operation(self, other: Self) -> Self {
                Self([self.0[0].$operation(other.0[0]), self.0[1].$operation(other.0[1])])
            }
        }
    )*};
}

lanewise!(Add add, Sub sub);

impl<S: Simd> Packed<S> {
    #[inline(always)]
    fn dot(self, other: i32x16<S>) -> i32x16<S> {
        self.0.bitcast::<i16x32<S>>().pairwise_dot_product(other.bitcast::<i16x32<S>>())
    }
}

impl<S: Simd> Counts<S> for Packed<S> {
    const LANES: usize = 16;
    type Float = f32x16<S>;

    #[inline(always)]
    fn float(simd: S, value: f64) -> Self::Float {
        f32x16::splat(simd, value as f32)
    }

    #[inline(always)]
    fn splat(simd: S, cases: i32, controls: i32) -> Self {
        Self(i32x16::splat(simd, controls << 16 | cases))
    }

    #[inline(always)]
    fn load(simd: S, source: Source, fold: &[Vec<Tally>; 2], plane: usize, first: usize) -> Self {
        let cases = i16x16::load_array_ref(simd, source.lanes(fold[0][0].index, plane, first));
        let controls = i16x16::load_array_ref(simd, source.lanes(fold[1][0].index, plane, first));
        Self(cases.combine(cases).zip_low(controls.combine(controls)).bitcast())
    }

    #[inline(always)]
    fn floats(self) -> [Self::Float; 2] {
        [(self.0 & 0xffff).to_float(), (self.0 >> 16).to_float()]
    }

    #[inline(always)]
    fn ratio(self) -> Self {
        Self(self.0 >> 16 | -self.0 << 16)
    }

    #[inline(always)]
    fn excess_and_size(self, ratio: Self) -> [Self::Float; 2] {
        [self.dot(ratio.0).to_float(), self.dot(i32x16::splat(self.0.simd, 0x1_0001)).to_float()]
    }

    #[inline(always)]
    fn add_if_high(self, cell: Self, ratio: Self) -> Self {
        Self(cell.dot(ratio.0).simd_lt(0).select(self.0, self.0 + cell.0))
    }
}

impl<S: Simd> Counts<S> for Wide<S> {
    const LANES: usize = 8;
    type Float = f64x8<S>;

    #[inline(always)]
    fn float(simd: S, value: f64) -> Self::Float {
        f64x8::splat(simd, value)
    }

    #[inline(always)]
    fn splat(simd: S, cases: i32, controls: i32) -> Self {
        Self([f64x8::splat(simd, cases.into()), f64x8::splat(simd, controls.into())])
    }

    #[inline(always)]
    fn load(simd: S, source: Source, fold: &[Vec<Tally>; 2], plane: usize, first: usize) -> Self {
        let mut sums = Self::splat(simd, 0, 0);
        for (sum, tallies) in sums.0.iter_mut().zip(fold) {
            for tally in tallies {
                let lanes = source.lanes::<8>(tally.index, plane, first);
                *sum += f64x8::from_fn(simd, |lane| lanes[lane].into()) * f64::from(1 << tally.shift);
            }
        }
        sums
    }

    #[inline(always)]
    fn floats(self) -> [Self::Float; 2] {
        self.0
    }

    #[inline(always)]
    fn ratio(self) -> Self {
        self
    }

    #[inline(always)]
    fn excess_and_size(self, Self(all): Self) -> [Self::Float; 2] {
        [self.0[0] * all[1] - self.0[1] * all[0], self.0[0] + self.0[1]]
    }

    #[inline(always)]
    fn add_if_high(self, cell: Self, ratio: Self) -> Self {
        let (low, sum) = (cell.excess_and_size(ratio)[0].simd_lt(0.0), self + cell);
        Self([low.select(self.0[0], sum.0[0]), low.select(self.0[1], sum.0[1])])
    }
}

/// A view's cutoffs, as Youden's index 2 CCR - 1 and as LR.
#[derive(Clone, Copy)]
struct Cutoff<F> {
    youden: F,
    lr: F,
}

/// The cutoffs in the units of tables with given totals.
#[derive(Clone, Copy)]
struct Bar<C, F> {
    ratio: C,
    cases: F,
    controls: F,
    excess: F,
    lr: F,
}

impl TableScreen {
    /// A positive value is a case and a negative one a control, weighted by its size.
    pub fn new(job: &Job, values: &[f64]) -> (Self, Weights) {
        let classes = [1.0, -1.0].map(|sign| {
            let sizes: Vec<f64> = values.iter().map(|value| (sign * value).max(0.0)).collect();
            let typical = quantise::typical(&sizes);
            let equal = sizes.iter().all(|&size| size == 0.0 || (size / typical - 1.0).abs() < 1e-9);
            // The error in accuracy is then about a tenth of its standard error.
            let levels = if equal { 1.0 } else { 2.0 * (values.len() as f64).sqrt() };
            let quantised = Quantised::new(&sizes, typical / levels, f64::round);
            let error = quantised.errors(&sizes).iter().map(|error| error.abs()).sum::<f64>() / quantised.step;
            (quantised.values, error)
        });
        let in_fold = |fold: usize, class: &[i32]| {
            class.iter().zip(&job.folds).map(|(&size, &own)| if usize::from(own) == fold { size } else { 0 }).collect()
        };
        let columns: Vec<Vec<i32>> = (0..2 * job.fold_count()).map(|k| in_fold(k / 2, &classes[k % 2].0)).collect();
        let weights = Weights::new(values.len(), &columns);
        let folds =
            (0..job.fold_count()).map(|fold| [0, 1].map(|class| weights.tallies(2 * fold + class).to_vec())).collect();
        let packs = classes.iter().all(|(sizes, _)| sizes.iter().sum::<i32>() <= i16::MAX.into());
        (Self { folds, errors: classes.map(|(_, error)| error), packs }, weights)
    }

    /// `cutoff` gives each view's CCR and LR, one of which a candidate reaches.
    pub fn candidates(&self, isa: Isa, counted: &Counted, cutoff: &dyn Fn(usize) -> Point, found: &mut Vec<Candidate>) {
        // Naming the usual shapes lets the compiler unroll them.
        const COMPLETE: Shape = Shape { cells: 2, head_missing: false, tail_missing: false };
        const INCOMPLETE: Shape = Shape { cells: 2, head_missing: true, tail_missing: true };
        dispatch!(isa.level(), simd => match Shape::of(counted.head, &counted.tails.block) {
            shape if !self.packs => self.search::<_, Wide<_>>(simd, shape, counted, cutoff, found),
            COMPLETE => self.search::<_, Packed<_>>(simd, COMPLETE, counted, cutoff, found),
            INCOMPLETE => self.search::<_, Packed<_>>(simd, INCOMPLETE, counted, cutoff, found),
            shape => self.search::<_, Packed<_>>(simd, shape, counted, cutoff, found),
        });
    }

    #[inline(always)]
    fn search<S: Simd, C: Counts<S>>(
        &self,
        simd: S,
        shape: Shape,
        counted: &Counted,
        cutoff: &dyn Fn(usize) -> Point,
        found: &mut Vec<Candidate>,
    ) {
        let (folds, zero) = (self.folds.len(), C::splat(simd, 0, 0));
        let source = |row| Source::of(row, shape, counted.head, counted.sums, counted.tails);
        // Each view's training counts, by row and plane.
        let mut training = vec![[zero; PLANES + 1]; (folds + 1) * shape.rows()];
        for row in 0..shape.rows() {
            leave_each_out(
                &mut training,
                [folds, shape.rows(), row, PLANES],
                zero,
                #[inline(always)]
                |fold| {
                    let total =
                        |tallies: &Vec<Tally>| tallies.iter().map(|t| source(row).total(t.index) << t.shift).sum();
                    C::splat(simd, total(&self.folds[fold][0]), total(&self.folds[fold][1]))
                },
            );
        }
        let mut bars = Vec::with_capacity(counted.views.len());
        for view in counted.views.clone() {
            let Point(ccr, lr) = cutoff(view);
            let lowered = |cutoff: f64| cutoff * (1.0 - TOLERANCE) - 1e-7;
            // No table has an index of 2, and a finite LR keeps the products below finite.
            let youden = if lowered(lr) > 0.0 { lowered((2.0 * ccr - 1.0).min(2.0)) } else { -1.0 };
            let cutoff = Cutoff { youden: C::float(simd, youden), lr: C::float(simd, lowered(lr).min(1e9)) };
            bars.push((cutoff, self.bar(simd, cutoff, training[(view + 1) * shape.rows() - 1][PLANES])));
        }

        for first in counted.vectors(C::LANES) {
            for row in 0..shape.rows() {
                for plane in 0..shape.planes() {
                    leave_each_out(
                        &mut training,
                        [folds, shape.rows(), row, plane],
                        zero,
                        #[inline(always)]
                        |fold| C::load(simd, source(row), &self.folds[fold], plane, first),
                    );
                }
            }
            for (view, &(cutoff, complete_bar)) in counted.views.clone().zip(&bars) {
                let training = &training[view * shape.rows()..][..shape.rows()];
                let grid = Grid::new(
                    shape,
                    #[inline(always)]
                    |row, plane| training[row][plane],
                );
                let complete = !shape.head_missing && !shape.tail_missing;
                let bar = if complete { complete_bar } else { self.bar(simd, cutoff, grid.called()) };
                let mut high = zero;
                grid.for_each_cell(
                    #[inline(always)]
                    |cell| high = high.add_if_high(cell, bar.ratio),
                );
                let passed = reaches(simd, high, bar);
                if passed != 0 {
                    found.extend(counted.picked(first, passed).map(|lane| Candidate { lane, view, allowance: 1.0 }));
                }
            }
        }
    }

    #[inline(always)]
    fn bar<S: Simd, C: Counts<S>>(&self, simd: S, cutoff: Cutoff<C::Float>, totals: C) -> Bar<C, C::Float> {
        let [cases, controls] = totals.floats();
        let product = cases * controls;
        // Rounded weights move a class's rate by at most their total error over the class's total.
        let rounding = controls * C::float(simd, self.errors[0]) + cases * C::float(simd, self.errors[1]);
        let (excess, lr) = (cutoff.youden * product - rounding, cutoff.lr * product / (cases + controls));
        Bar { ratio: totals.ratio(), cases, controls, excess, lr }
    }
}

/// Fills one entry of each view's training counts from the folds' own counts.
#[inline(always)]
fn leave_each_out<C: Copy + Add<Output = C> + Sub<Output = C>>(
    training: &mut [[C; PLANES + 1]],
    [folds, rows, row, plane]: [usize; 4],
    zero: C,
    held_out: impl Fn(usize) -> C,
) {
    let mut whole = zero;
    for fold in 0..folds {
        let counts = held_out(fold);
        training[fold * rows + row][plane] = counts;
        whole = whole + counts;
    }
    for fold in 0..folds {
        training[fold * rows + row][plane] = whole - training[fold * rows + row][plane];
    }
    training[folds * rows + row][plane] = whole;
}

/// The lanes in which the table with this high-risk group may reach the bar.
#[inline(always)]
fn reaches<S: Simd, C: Counts<S>>(simd: S, high: C, bar: Bar<C, C::Float>) -> u64 {
    // For n samples, each entry is excess / n from its expectation, and the depleted ones expect at least `least` / n.
    let [excess, size] = high.excess_and_size(bar.ratio);
    let rest = bar.cases + bar.controls - size;
    let least = (size * bar.controls).min(rest * bar.cases);
    let needed = bar.lr * size * rest * excess.mul_add(C::float(simd, -0.5), least);
    (excess.simd_ge(bar.excess) | (excess * excess * least).simd_gt(needed)).to_bitmask()
}
