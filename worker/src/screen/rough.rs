//! The first step of the checked screen: a rough statistic for every model, from its cells' rounded sums.
//!
//! With U and V a group's sums of the null model's residuals and weights, the score statistic of some groups is about
//! the sum of U^2 / V. A model's *rough statistic* is that of the best split of its cells in two, which no rule's
//! labels can beat. Under `--adjust-main` it is that of all its cells, less that of the allele counts. Once the model
//! has been labelled, it is that of its own split, if that is lower. Each is raised by its variants' inflations.
//!
//! The statistic of all the cells is never lower, and takes few operations. [`super::pass`] works it out for every
//! model, and [`super::grader`] works out the rough statistic of those that pass.

use fearless_simd::{f32x16, i32x16, prelude::*};
use methods::{
    analysis::Analysis,
    job::Job,
    method::Family,
    score_test::{Inflation, ScoreTest, SeparationScale},
};
use shared::{
    chunk::{CHUNK, Chunk},
    margin::PIVOT_ROOT,
};
use stats::{bits, regression::Likelihood};

use super::classes::{ClassNeeds, Classes};
use crate::kernel::{Amounts, Weights};

/// Keeps a cell with no weight from dividing by zero.
pub const LEAST_WEIGHT: f32 = 1e-9;

/// What a pass must reach is lowered by this share. An approximate reciprocal is out by up to 1.5 x 2^-12, which moves
/// a term by three times that near separation, or 1.1e-3. Rounding a sum of 81 terms moves it by far less.
const TOLERANCE: f64 = 2e-3;

/// The inflations of a chunk's variants.
#[derive(Debug)]
pub struct Inflations {
    pub variants: Vec<Inflation>,
    /// Each variant's rough inflation, side by side so that a vector can load them.
    pub rough: [f32; CHUNK],
}

/// The residual for each unit of weight.
#[inline(always)]
pub fn rate<S: Simd>(residual: f32x16<S>, weight: f32x16<S>) -> f32x16<S> {
    residual / weight.max(LEAST_WEIGHT)
}

/// A group's part of the statistic, where `overall` is the rate of all the groups together. Only a likelihood that can
/// be separated has a scale for that.
#[inline(always)]
pub fn term<S: Simd>(
    residual: i32x16<S>,
    weight: i32x16<S>,
    overall: f32x16<S>,
    separation: Option<SeparationScale>,
) -> f32x16<S> {
    let residual = real(residual) - overall * real(weight);
    term_at_rate(residual, rate(residual, real(weight)), separation)
}

/// The same, from a residual that is net of the overall rate, and from its own rate.
#[inline(always)]
pub fn term_at_rate<S: Simd>(residual: f32x16<S>, rate: f32x16<S>, separation: Option<SeparationScale>) -> f32x16<S> {
    let Some(separation) = separation else { return residual * rate };
    let nearness = (rate * separation.upward).max(rate * separation.downward).min(1.0);
    let square = nearness * nearness;
    residual * rate * (square * square + 1.0)
}

/// What makes a statistic of the rounded amounts a chi-square on one view.
#[derive(Clone, Copy, Debug)]
pub struct ViewScale {
    /// It allows for the amounts' units, and for a variance that differs from the whole sample's.
    pub factor: f64,
    /// Where a model estimates the residual variance anew, a chi-square times this, over the model's rounded weight, is
    /// the share of that variance that it explains. Otherwise it is 0.
    pub variance_per_unit: f64,
}

/// What a model of weight V must satisfy, where X is the statistic of all its cells, raised by its inflation:
/// X >= chi_square (1 - X per_unit / V).
#[derive(Clone, Copy, Debug, Default)]
pub struct Threshold {
    pub chi_square: f32,
    pub per_unit: f32,
}

#[derive(Debug)]
pub struct RoughScreen {
    pub classes: Classes,
    /// Each part's residuals, and then its weights.
    pub weights: Weights,
    /// The scale of the allowance for separation, in the amounts' units.
    pub separation: Option<SeparationScale>,
    /// The null model's growth of a weight with the linear predictor, in the amounts' units.
    pub weight_growth: f32,
    /// The real residual for each unit of weight that a rate of 1 stands for.
    pub rate_unit: f32,
    /// One for each view, as are the scales and the tests' chance correlations.
    pub tests: Vec<ScoreTest>,
    pub scales: Vec<ViewScale>,
    pub chance_correlations: Vec<f64>,
    /// The standard deviation by which rounding moves the root of a statistic, on the view where that is largest.
    pub rounding_deviation: f64,
    pub adjust_main: bool,
    order: usize,
    pub parts: usize,
}

/// The share of the residuals' variance that their classes may lose. More classes make the pass over all models dearer,
/// and the nominees fewer. The allowances are measured for the classes that are used, so this changes no table. These
/// were the quickest on cohorts of 3,488 samples.
fn tolerated_loss(job: &Job) -> f64 {
    match job.method.family {
        // Each fold has lists of its own for every class.
        Family::CrossValidated(_) => 0.012,
        Family::Unified(_) | Family::Interaction if job.space.models() >= 100_000_000 => 0.008,
        Family::Unified(_) | Family::Interaction => 0.002,
    }
}

/// A model's statistic is at least as large as that of one contrast chosen in advance, so even where no variant has an
/// effect the top list ends above this. A list that is long enough to end below 5% is taken to end there, as the
/// allowances alone then admit most models.
fn least_cutoff(job: &Job) -> f64 {
    stats::chi_square_exceeded_by((job.options.top as f64 / job.space.models() as f64).min(0.05))
}

impl RoughScreen {
    /// `tests` has the score test of each view.
    pub fn new(job: &Job, analysis: &Analysis, tests: Vec<ScoreTest>) -> Self {
        let whole = &tests[job.fold_count()];
        // On the risk scale, a disease is regressed as a quantitative trait.
        let status = job.outcome.status().filter(|_| whole.null().likelihood != Likelihood::Linear).unwrap_or_default();
        // A method that has its list's classes can share its count.
        let of_list = match analysis {
            Analysis::Unified(unified) if job.counts_for_list() => Some(unified.regression().null_model_of_cells()),
            _ => None,
        };
        let needs = ClassNeeds {
            tolerated_loss: tolerated_loss(job),
            least_cutoff: least_cutoff(job),
            counts_every_cell: whole.is_of_interactions() || of_list.is_some(),
        };
        let classes = Classes::new(of_list.as_ref().unwrap_or(whole.null()), status, needs);

        let mut scales = Vec::new();
        let mut rounding_deviation = 0f64;
        for (view, test) in tests.iter().enumerate() {
            let Comparison { scale, deviation } = compare(&classes, test, analysis.rule(view).training());
            scales.push(scale);
            rounding_deviation = rounding_deviation.max(deviation);
        }
        let rate_unit = (classes.units.residual / classes.units.weight) as f32;
        let SeparationScale { upward, downward } = whole.separation();
        let separation = SeparationScale { upward: upward * rate_unit, downward: downward * rate_unit };
        Self {
            weights: Weights::of_classes(&job.folds, &classes.amounts),
            separation: (downward != 0.0).then_some(separation),
            weight_growth: whole.null().weight_growth as f32 * rate_unit,
            rate_unit,
            classes,
            chance_correlations: tests.iter().map(ScoreTest::chance_correlation).collect(),
            tests,
            scales,
            rounding_deviation,
            adjust_main: job.options.unified.adjust_main,
            order: job.space.order(),
            parts: job.fold_count().max(1),
        }
    }

    pub fn inflations(&self, chunk: &Chunk) -> Inflations {
        // A view that holds out an extreme value has a variance of its own. Otherwise the whole sample stands for all.
        let whole = self.tests.len() - 1;
        let first = if self.tests[whole].null().likelihood.estimates_variance() { 0 } else { whole };
        let largest = |calls| {
            self.tests[first..]
                .iter()
                .map(|test| test.inflation(calls, self.order))
                .fold(Inflation::default(), Inflation::max)
        };
        let variants: Vec<Inflation> = chunk.variants().map(largest).collect();
        let rough = std::array::from_fn(|variant| variants.get(variant).map_or(0.0, |inflation| inflation.rough));
        Inflations { variants, rough }
    }

    /// Whether a cell has less than one expected event, and yet half the statistic at which a top list usually ends.
    pub fn is_tiny_and_striking(&self, sums: Amounts) -> bool {
        let residual = f64::from(sums.residual) * self.classes.units.residual;
        let weight = f64::from(sums.weight) * self.classes.units.weight;
        weight < 1.0 && residual * residual > weight * PIVOT_ROOT * PIVOT_ROOT / 2.0
    }

    /// The threshold that passes every model whose rough statistic on a view is above `chi_square`.
    pub fn threshold(&self, view: usize, chi_square: f64) -> Threshold {
        let ViewScale { factor, variance_per_unit } = self.scales[view];
        Threshold {
            chi_square: (chi_square / factor * (1.0 - TOLERANCE)) as f32,
            per_unit: (variance_per_unit * factor * (1.0 + TOLERANCE)) as f32,
        }
    }
}

struct Comparison {
    scale: ViewScale,
    /// The standard deviation by which rounding moves the root of a statistic.
    deviation: f64,
}

/// Compares the rounded residuals with a view's exact ones.
fn compare(classes: &Classes, test: &ScoreTest, training: &[u64]) -> Comparison {
    let null = test.null();
    let rounded: Vec<f64> = bits::members(training).map(|sample| classes.residual(sample)).collect();
    let exact: Vec<f64> = bits::members(training).map(|sample| null.residuals[sample]).collect();
    let mean = stats::mean(&rounded);
    let mut slope = 1.0;
    if null.likelihood.estimates_variance() {
        let product = |other: &[f64]| rounded.iter().zip(other).map(|(a, b)| (a - mean) * b).sum::<f64>();
        slope = (product(&exact) / product(&rounded)).max(f64::MIN_POSITIVE.sqrt()).min(1e9);
    }
    let squared_error: f64 = rounded.iter().zip(&exact).map(|(a, b)| (slope * (a - mean) - b).powi(2)).sum();
    let scale = ViewScale {
        factor: (slope * classes.units.residual).powi(2) / classes.units.weight,
        variance_per_unit: if null.likelihood.estimates_variance() { classes.units.weight.recip() } else { 0.0 },
    };
    Comparison { scale, deviation: (squared_error / test.information()).sqrt() }
}

#[inline(always)]
pub fn real<S: Simd>(amounts: i32x16<S>) -> f32x16<S> {
    amounts.to_float()
}
