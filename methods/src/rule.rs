//! Rules: which cells are high risk, judged on a view's training samples.

mod kind;
mod status;

use fearless_simd::dispatch;
use shared::cells::{Cells, Labels};
use stats::{
    bits,
    confusion::Counts,
    isa::Isa,
    outcome::Outcome,
    regression::NullModel,
    signs::Signs,
    survival::{self, RiskSets, Timeline},
};

pub use self::{
    kind::{Residuals, RuleKind},
    status::CaseStatus,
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
    CaseRatio(CaseStatus),
    /// The residuals, which are 0 outside the training samples.
    Sum(Signs),
    /// The training samples' events before their median.
    Median(Vec<u64>),
}

/// Each sample's residual, or 0 for a sample that is not in training.
fn training_residuals(kind: Residuals, outcome: &Outcome, fitted: Option<&[f64]>, training: &[u64]) -> Vec<f64> {
    let trains = |sample| bits::contains(training, sample);
    match (kind, outcome) {
        (Residuals::Unadjusted | Residuals::Adjusted | Residuals::LogNormal, _) => {
            let fitted = fitted.expect("these residuals come from a regression");
            (0..fitted.len()).map(|sample| if trains(sample) { fitted[sample] } else { 0.0 }).collect()
        }
        (Residuals::Centred, Outcome::Binary { cases, .. }) => {
            let values: Vec<f64> = cases.iter().map(|&case| f64::from(case)).collect();
            NullModel::of_mean(&values, trains).residuals
        }
        (Residuals::Centred, Outcome::Quantitative(values)) => NullModel::of_mean(values, trains).residuals,
        (Residuals::NelsonAalen, Outcome::Survival(lifetimes)) => {
            RiskSets::new(&Timeline::new(lifetimes), training.to_vec()).residuals()
        }
        (Residuals::Centred | Residuals::NelsonAalen, _) => unreachable!("a job's rule suits its trait"),
    }
}

impl Rule {
    /// `fitted` is what [`RuleKind::fitted_residuals`] gives for the job.
    pub fn new(isa: Isa, kind: RuleKind, outcome: &Outcome, fitted: Option<&[f64]>, training: Vec<u64>) -> Self {
        let test = match (kind, outcome) {
            (RuleKind::Sum(residuals), _) => {
                CellTest::Sum(Signs::new(&training_residuals(residuals, outcome, fitted, &training)))
            }
            (RuleKind::CaseRatio, Outcome::Binary { cases, .. }) => {
                CellTest::CaseRatio(CaseStatus::new(cases).within(&training))
            }
            (RuleKind::Median, Outcome::Survival(lifetimes)) => {
                let (early_events, _) =
                    RiskSets::new(&Timeline::new(lifetimes), training.clone()).events_before_median();
                CellTest::Median(early_events)
            }
            (RuleKind::CaseRatio | RuleKind::Median, _) => unreachable!("a job's rule suits its trait"),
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
            CellTest::CaseRatio(status) => status.count(self.isa, called()),
            _ => Counts::default(),
        };
        move |cell| self.has_training_samples(cell) && self.is_high_risk(cell, all)
    }

    #[inline]
    fn has_training_samples(&self, cell: &[u64]) -> bool {
        cell.iter().zip(&self.training).any(|(cell, training)| cell & training != 0)
    }

    /// `all` counts the model's training samples, where the rule compares a cell's cases and controls with theirs.
    #[inline]
    fn is_high_risk(&self, cell: &[u64], all: Counts) -> bool {
        match &self.test {
            CellTest::CaseRatio(status) => {
                let cell = status.count(self.isa, cell);
                u64::from(cell.cases) * u64::from(all.controls) >= u64::from(cell.controls) * u64::from(all.cases)
            }
            CellTest::Sum(residuals) => residuals.reaches(self.isa, cell, -ZERO),
            CellTest::Median(early_events) => {
                dispatch!(self.isa.level(), _ => survival::reaches_median(cell, &self.training, early_events))
            }
        }
    }

    pub fn label(&self, cells: &Cells) -> Labels {
        let is_high = self.for_model(&|| cells.called());
        Labels::from_fn(cells.iter().len(), |cell| is_high(cells.get(cell)))
    }
}
