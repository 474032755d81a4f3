//! The unified methods: label on all samples, then test the high-risk group in a regression.

use super::{
    outliers::Outliers,
    rule::{self, Rule},
};
use crate::{
    bits,
    cells::{Cells, Labels},
    chunk::{Calls, Chunk},
    isa::Isa,
    job::Job,
    method::ScoreKind,
    partial::NullSum,
    random,
    regression::{LANES, PerfectFit, Precision, Regression, Subject},
};

#[derive(Debug)]
pub struct Unified {
    samples: usize,
    seed: u64,
    strata: Vec<u32>,
    adjust_main: bool,
    pub(super) rule: Rule,
    regression: Regression,
    outliers: Option<Outliers>,
}

impl Unified {
    pub(super) fn new(isa: Isa, job: &Job) -> Result<Self, PerfectFit> {
        let covariates =
            if job.method.score == (ScoreKind::Wald { covariates: true }) { &job.covariates[..] } else { &[] };
        let regression = Regression::for_step_two(isa, &job.outcome, covariates, job.aft)?;
        let fitted = rule::fitted_residuals(isa, job)?;
        let rule = Rule::new(isa, job, fitted.as_deref(), bits::all(job.samples()));
        let outliers = Outliers::new(isa, job, &regression);
        Ok(Self {
            samples: job.samples(),
            seed: job.seed,
            strata: job.strata.clone(),
            adjust_main: job.adjust_main,
            rule,
            regression,
            outliers,
        })
    }

    /// Step 2's regression.
    pub fn regression(&self) -> &Regression {
        &self.regression
    }

    /// A statistic below `lr` for the p-value to rest on, where a quantity's extreme values account for the rest.
    pub fn discounted(&self, cells: &Cells, labels: Labels, lr: f64) -> Option<f64> {
        self.outliers.as_ref()?.discounted(cells, labels).filter(|&discounted| discounted < lr)
    }

    /// Step 1.
    pub fn label(&self, variants: &[Calls]) -> (Cells, Labels) {
        let cells = Cells::new(self.samples, variants);
        let labels = self.rule.label(&cells);
        (cells, labels)
    }

    /// A labelled model's terms for step 2.
    pub fn subject(&self, variants: &[Calls], cells: &Cells, labels: Labels) -> Subject {
        let main_effects =
            variants.iter().filter(|_| self.adjust_main).map(|calls| calls.planes().map(<[u64]>::to_vec));
        let indicator = Subject::indicator(cells.high_risk(labels));
        Subject { included: cells.called().to_vec(), terms: main_effects.chain([indicator]).collect() }
    }

    /// Step 1 under one permutation, for the models whose variants follow each other in `variants`.
    ///
    /// Moving the genotypes one way is the same as moving each sample's trait and covariates the other, and leaves
    /// the samples in the order that the regression needs.
    pub fn permuted_subjects(&self, permutation: u32, variants: &[Calls], order: usize) -> Vec<Subject> {
        let permuted =
            Chunk::permuted(variants, &random::permutation(self.seed, permutation, self.samples, &self.strata));
        let variants: Vec<Calls> = permuted.variants().collect();
        let subject = |variants: &[Calls]| {
            let (cells, labels) = self.label(variants);
            self.subject(variants, &cells, labels)
        };
        variants.chunks(order).map(subject).collect()
    }

    /// The sum of the statistics of those subjects that have a test.
    pub fn null_sum(&self, mut subjects: impl Iterator<Item = Subject>) -> NullSum {
        let mut sum = NullSum::default();
        loop {
            let batch: Vec<_> = subjects.by_ref().take(8 * LANES).collect();
            if batch.is_empty() {
                return sum;
            }
            self.regression
                .test(&batch, false, Precision::Rough)
                .into_iter()
                .flatten()
                .for_each(|test| sum.add(test.statistic));
        }
    }
}
