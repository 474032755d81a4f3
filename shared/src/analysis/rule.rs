//! Rules: which cells are high risk, judged on a view's training samples.

use fearless_simd::dispatch;

use super::score::Classes;
use crate::{
    bits,
    cells::{Cells, Labels},
    isa::Isa,
    job::{Job, Outcome},
    method::{Residuals, RuleKind},
    regression::{NullModel, PerfectFit, Regression},
    signs::Signs,
    stats::{
        self,
        confusion::Counts,
        survival::{self, RiskSets},
    },
};

/// A residual, or a sum of them, within this of zero is zero.
pub const ZERO: f64 = 1e-9;

#[derive(Debug)]
pub struct Rule {
    isa: Isa,
    training: Vec<u64>,
    test: CellTest,
}

#[derive(Debug)]
enum CellTest {
    CaseRatio(Classes),
    /// The residuals, which are 0 outside the training samples.
    Sum(Signs),
    /// The training samples' events before their median.
    Median(Vec<u64>),
}

/// The residuals of a method that fits them once, on all samples.
pub fn fitted_residuals(isa: Isa, job: &Job) -> Result<Option<Vec<f64>>, PerfectFit> {
    let RuleKind::Sum(kind) = job.method.rule else { return Ok(None) };
    Ok(match (kind, &job.outcome) {
        (Residuals::Unadjusted, outcome) => Some(Regression::new(isa, outcome, &[])?.residuals()),
        (Residuals::Adjusted, outcome) => Some(Regression::new(isa, outcome, &job.covariates)?.residuals()),
        (Residuals::LogNormal, Outcome::Survival { times, events }) => {
            let residuals = Regression::log_normal(isa, times, events, &job.covariates)?.residuals();
            let mean = stats::mean(&residuals);
            Some(residuals.iter().map(|residual| mean - residual).collect())
        }
        _ => None,
    })
}

impl Rule {
    /// `fitted` is what [`fitted_residuals`] gives for the job.
    pub fn new(isa: Isa, job: &Job, fitted: Option<&[f64]>, training: Vec<u64>) -> Self {
        let trains = |sample| bits::contains(&training, sample);
        let centred = |values: &[f64]| CellTest::Sum(Signs::new(&NullModel::of_mean(values, trains).residuals));
        let test = match (fitted, job.method.rule, &job.outcome) {
            (Some(residuals), ..) => {
                let kept = residuals.iter().enumerate().map(|(s, &residual)| if trains(s) { residual } else { 0.0 });
                CellTest::Sum(Signs::new(&kept.collect::<Vec<_>>()))
            }
            (_, RuleKind::CaseRatio, Outcome::Binary(cases)) => {
                CellTest::CaseRatio(Classes::new(cases).within(&training))
            }
            (.., Outcome::Binary(cases)) => centred(&cases.iter().map(|&case| f64::from(case)).collect::<Vec<_>>()),
            (.., Outcome::Quantitative(values)) => centred(values),
            (_, rule, Outcome::Survival { times, events }) => {
                let risk_sets = RiskSets::new(times, events, training.clone());
                if rule == RuleKind::Median {
                    CellTest::Median(risk_sets.events_before_median().0)
                } else {
                    CellTest::Sum(Signs::new(&risk_sets.residuals()))
                }
            }
        };
        Self { isa, training, test }
    }

    pub fn training(&self) -> &[u64] {
        &self.training
    }

    /// The test of whether one of a model's cells is high risk. A cell with no training samples is not. `called`
    /// gives the samples that the model has calls for, where the rule needs them.
    pub fn for_model<'a, 'c>(&'a self, called: &dyn Fn() -> &'c [u64]) -> impl Fn(&[u64]) -> bool + use<'a> {
        let all = match &self.test {
            CellTest::CaseRatio(classes) => classes.count(self.isa, called()),
            _ => Counts::default(),
        };
        move |cell| {
            cell.iter().zip(&self.training).any(|(cell, training)| cell & training != 0)
                && match &self.test {
                    CellTest::CaseRatio(classes) => {
                        let cell = classes.count(self.isa, cell);
                        u64::from(cell.cases) * u64::from(all.controls)
                            >= u64::from(cell.controls) * u64::from(all.cases)
                    }
                    CellTest::Sum(residuals) => residuals.reaches(self.isa, cell, -ZERO),
                    CellTest::Median(early) => {
                        dispatch!(self.isa.level(), _ => survival::reaches_median(cell, &self.training, early))
                    }
                }
        }
    }

    pub fn label(&self, cells: &Cells) -> Labels {
        let is_high = self.for_model(&|| cells.called());
        Labels::from_fn(cells.iter().len(), |cell| is_high(cells.get(cell)))
    }
}
