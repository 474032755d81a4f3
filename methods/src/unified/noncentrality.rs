//! The statistics of models under permutation, whose mean gives the non-centrality.
//!
//! Each permuted model gets a score test, and one in [`PROBE_SPACING`] is fitted as well. The fitted ones give the
//! ratio of the two statistics, which corrects the others. Where they disagree too much for that, all are fitted.

use std::ops::Range;

use rand::seq::index;
use shared::{
    chunk::{Calls, Chunk},
    random::{self, Purpose},
};
use stats::{
    isa::Isa,
    outcome::Outcome,
    regression::{LANES, ModelTerms, PerfectFit, Precision},
    select,
    survival::Lifetimes,
};

use super::{analysis::Unified, definition::Definition, options::UnifiedOptions};
use crate::{
    null_fit::{NullFits, Phenotypes},
    score_test::ScoreTest,
};

/// A fit takes about as long as this many score tests.
const PROBE_SPACING: usize = 20;
/// Fewer fits than this cannot show that the score tests agree with them.
const FEWEST_PROBES: usize = 16;
/// The null mean of W depends on the cohort's size by a share of about one over the events in a cell. With this many
/// events, a cell that holds 3% of the samples has 250, and that share is below the 0.45% error of 20,000 permuted
/// models. A larger cohort is therefore represented by a seeded sample that has this many.
const ENOUGH_EVENTS: usize = 8192;

/// What the statistics will be averaged over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mean {
    /// All models and permutations. The correction is unbiased, and its error comes from the number of fits.
    Pooled,
    /// Each model's permutations. The correction is shared between models, so it may be out for any one of them by as
    /// much as the two statistics disagree.
    PerModel,
}

#[derive(Debug)]
pub struct PermutedModels {
    seed: u64,
    order: usize,
    /// The samples that stand for the cohort, ascending.
    samples: Vec<u32>,
    strata: Vec<u32>,
    unified: Unified,
    score_test: ScoreTest,
}

/// For each permutation, each model's statistic, unless it has no test.
type Statistics = Vec<Vec<Option<f64>>>;

/// The events, the smaller of the cases and the controls, or the samples of a quantitative trait.
fn events(outcome: &Outcome) -> usize {
    let count = |status: &[bool]| status.iter().filter(|&&status| status).count();
    match outcome {
        Outcome::Survival(Lifetimes { events, .. }) => count(events),
        Outcome::Binary { cases, .. } => count(cases).min(cases.len() - count(cases)),
        Outcome::Quantitative(values) => values.len(),
    }
}

/// The cohort whose genotypes are permuted, and the method that is run on it.
#[derive(Clone, Copy, Debug)]
pub struct NullDesign<'a> {
    pub definition: Definition,
    pub options: &'a UnifiedOptions,
    pub order: usize,
    pub seed: u64,
    pub phenotypes: Phenotypes<'a>,
    pub fits: &'a NullFits,
    /// The groups that permutations keep to. It is empty where there is one.
    pub strata: &'a [u32],
}

impl NullDesign<'_> {
    /// Whether a sample stands for the cohort. A sample's covariates explain a little more or less than the cohort's
    /// do, which moves the mean by more than a pooled mean's own error. Each batch of permutations then needs a fresh
    /// draw.
    pub fn is_sampled(self) -> bool {
        events(self.phenotypes.outcome) > ENOUGH_EVENTS
    }
}

impl PermutedModels {
    /// `draw` chooses the sample that stands for the cohort, where there is one.
    pub fn new(isa: Isa, design: NullDesign, draw: u32) -> Self {
        if design.is_sampled()
            && let Ok(of_sample) = Self::of_sample(isa, design, draw)
        {
            return of_sample;
        }
        let everyone = (0..design.phenotypes.outcome.samples() as u32).collect();
        Self::of_design(isa, design, everyone)
    }

    fn of_sample(isa: Isa, design: NullDesign, draw: u32) -> Result<Self, PerfectFit> {
        let Phenotypes { outcome, covariates } = design.phenotypes;
        let mut random = random::stream(design.seed, Purpose::NullSamples, draw);
        let size = outcome.samples() * ENOUGH_EVENTS / events(outcome);
        let drawn = index::sample(&mut random, outcome.samples(), size);
        let mut samples: Vec<u32> = drawn.iter().map(|sample| sample as u32).collect();
        samples.sort_unstable();

        let outcome = outcome.select(&samples);
        let covariates: Vec<Vec<f64>> = covariates.iter().map(|values| select(values, &samples)).collect();
        let strata = if design.strata.is_empty() { Vec::new() } else { select(design.strata, &samples) };
        let phenotypes = Phenotypes { outcome: &outcome, covariates: &covariates };
        let fits = design.definition.fit_null(isa, design.options, phenotypes)?;
        Ok(Self::of_design(isa, NullDesign { phenotypes, fits: &fits, strata: &strata, ..design }, samples))
    }

    fn of_design(isa: Isa, design: NullDesign, samples: Vec<u32>) -> Self {
        let NullDesign { definition, options, order, seed, phenotypes, fits, strata } = design;
        let unified = Unified::new(isa, definition, options, order, phenotypes, fits);
        let score_test = unified.score_test(phenotypes.outcome);
        Self { seed, order, samples, strata: strata.to_vec(), unified, score_test }
    }

    /// `variants` gives the variants of a permutation's models, one model after another. The error that the score
    /// tests add to the mean is no larger than that of the permutations themselves.
    pub fn statistics<'a>(
        &self,
        permutations: Range<u32>,
        mean: Mean,
        variants: impl Fn(u32) -> Vec<Calls<'a>>,
    ) -> Statistics {
        let mut scores = Statistics::new();
        let mut probes = BatchedFits::new(&self.unified);
        let mut probe_scores = Vec::new();
        for permutation in permutations.clone() {
            let chunk = self.permuted(permutation, &variants(permutation));
            let variants: Vec<Calls> = chunk.variants().collect();
            let mut row = Vec::new();
            for (number, model) in variants.chunks(self.order).enumerate() {
                let (cells, labels) = self.unified.label(model);
                let score =
                    self.score_test.contrast(&cells, labels).map(|contrast| self.score_test.adjusted(&contrast));
                if (permutation as usize + number).is_multiple_of(PROBE_SPACING) {
                    probes.push(self.unified.terms(model, &cells, labels));
                    probe_scores.push(score);
                }
                row.push(score);
            }
            scores.push(row);
        }
        let averaged = match mean {
            Mean::Pooled => PROBE_SPACING,
            Mean::PerModel => permutations.len(),
        };
        match correction(&probe_scores, &probes.finish(), averaged) {
            Some(ratio) => {
                for score in scores.iter_mut().flatten().flatten() {
                    *score *= ratio;
                }
                scores
            }
            None => self.fitted(permutations, variants),
        }
    }

    /// As [`Self::statistics`], with every model fitted.
    pub fn fitted<'a>(&self, permutations: Range<u32>, variants: impl Fn(u32) -> Vec<Calls<'a>>) -> Statistics {
        let mut fits = BatchedFits::new(&self.unified);
        let mut models = 1;
        for permutation in permutations {
            let chunk = self.permuted(permutation, &variants(permutation));
            let variants: Vec<Calls> = chunk.variants().collect();
            models = variants.len() / self.order;
            for model in variants.chunks(self.order) {
                let (cells, labels) = self.unified.label(model);
                fits.push(self.unified.terms(model, &cells, labels));
            }
        }
        fits.finish().chunks(models).map(<[_]>::to_vec).collect()
    }

    /// Moving the genotypes one way is the same as moving each sample's trait and covariates the other, and leaves the
    /// samples in the order that the regression needs.
    fn permuted(&self, permutation: u32, variants: &[Calls]) -> Chunk {
        let sources = random::permutation(self.seed, permutation, self.samples.len(), &self.strata);
        Chunk::permuted(variants, &select(&self.samples, &sources))
    }
}

/// The ratio of the fitted statistics to the score tests. It is `None` if what the ratio leaves unexplained could be
/// more than the error of a mean of `averaged` statistics, or if the two disagree on which models have a test.
fn correction(scores: &[Option<f64>], fitted: &[Option<f64>], averaged: usize) -> Option<f64> {
    if scores.iter().zip(fitted).any(|(score, fitted)| score.is_some() != fitted.is_some()) {
        return None;
    }
    let scores: Vec<f64> = scores.iter().flatten().copied().collect();
    let fitted: Vec<f64> = fitted.iter().flatten().copied().collect();
    if fitted.len() < FEWEST_PROBES {
        return None;
    }
    let (mean, spread) = stats::mean_and_spread(&fitted);
    let ratio = mean / stats::mean(&scores);
    let errors: Vec<f64> = scores.iter().zip(&fitted).map(|(score, fitted)| fitted - ratio * score).collect();
    let (_, disagreement) = stats::mean_and_spread(&errors);
    // Two standard errors of the correction must be within one of the mean.
    (2.0 * disagreement * (averaged as f64).sqrt() <= spread).then_some(ratio)
}

/// Fits models in batches as they come, and keeps only their statistics.
struct BatchedFits<'a> {
    unified: &'a Unified,
    waiting: Vec<ModelTerms>,
    statistics: Vec<Option<f64>>,
}

impl<'a> BatchedFits<'a> {
    fn new(unified: &'a Unified) -> Self {
        Self { unified, waiting: Vec::new(), statistics: Vec::new() }
    }

    fn push(&mut self, model: ModelTerms) {
        self.waiting.push(model);
        if self.waiting.len() == 8 * LANES {
            self.fit_waiting();
        }
    }

    fn fit_waiting(&mut self) {
        let tests = self.unified.regression().test(&self.waiting, false, Precision::Rough);
        self.statistics.extend(tests.iter().map(|test| test.map(|test| test.statistic)));
        self.waiting.clear();
    }

    fn finish(mut self) -> Vec<Option<f64>> {
        self.fit_waiting();
        self.statistics
    }
}
