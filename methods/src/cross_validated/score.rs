//! Scores of the cross-validated methods: how well two risk groups differ, on any set of samples.

use fearless_simd::dispatch;
use stats::{
    bits::{self, Values},
    confusion::Confusion,
    isa::Isa,
    outcome::Outcome,
    regression::NullModel,
    survival::{self, Timeline},
};

use crate::{
    rule::{CaseStatus, ZERO},
    score_kind::ScoreKind,
};

/// Far below any real variance of a standardised trait. It gives two groups that are each constant a finite t.
const LEAST_VARIANCE: f64 = 1e-12;

/// A score, with what it needs to know of each sample.
#[derive(Debug)]
pub enum Score {
    Table(CaseStatus),
    WeightedAccuracy {
        residuals: Vec<f64>,
        /// The sizes of the positive residuals, with 0 for the others.
        positive: Values,
        /// And of the negative ones.
        negative: Values,
    },
    LogRank(Timeline),
    T {
        /// The standardised trait.
        values: Values,
        squares: Values,
    },
}

/// What a score gives for one model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScoreValue {
    Table(Confusion),
    /// It is `None` when a class is absent.
    Number(Option<f64>),
}

fn mapped(values: &[f64], map: impl Fn(f64) -> f64) -> Vec<f64> {
    values.iter().copied().map(map).collect()
}

impl Score {
    /// `fitted` holds the residuals of a rule that fits them once.
    pub fn new(kind: ScoreKind, outcome: &Outcome, fitted: Option<&[f64]>) -> Self {
        match (kind, outcome, fitted) {
            (ScoreKind::CcrAndLr | ScoreKind::Ccr | ScoreKind::Lr, Outcome::Binary { cases, .. }, _) => {
                Self::Table(CaseStatus::new(cases))
            }
            (ScoreKind::Accuracy, _, Some(residuals)) => {
                let cases: Vec<bool> = residuals.iter().map(|&residual| residual > ZERO).collect();
                Self::Table(CaseStatus::new(&cases))
            }
            (ScoreKind::WeightedAccuracy, _, Some(residuals)) => {
                let residuals = mapped(residuals, |residual| if residual.abs() > ZERO { residual } else { 0.0 });
                let positive = Values::new(&mapped(&residuals, |residual| residual.max(0.0)));
                let negative = Values::new(&mapped(&residuals, |residual| (-residual).max(0.0)));
                Self::WeightedAccuracy { residuals, positive, negative }
            }
            (ScoreKind::LogRank, Outcome::Survival(lifetimes), _) => Self::LogRank(Timeline::new(lifetimes)),
            (ScoreKind::T, Outcome::Quantitative(values), _) => {
                let values = NullModel::of_mean(values, |_| true).residuals;
                Self::T { values: Values::new(&values), squares: Values::new(&mapped(&values, |value| value * value)) }
            }
            (
                ScoreKind::CcrAndLr
                | ScoreKind::Ccr
                | ScoreKind::Lr
                | ScoreKind::Accuracy
                | ScoreKind::WeightedAccuracy
                | ScoreKind::LogRank
                | ScoreKind::T,
                ..,
            ) => unreachable!("a job's score suits its trait and its rule"),
        }
    }

    /// Scores `high` against the rest of `members`.
    pub fn of(&self, isa: Isa, members: &[u64], high: &[u64]) -> ScoreValue {
        let high = bits::intersection(high, members);
        let low: Vec<u64> = members.iter().zip(&high).map(|(members, high)| members & !high).collect();
        match self {
            Self::Table(status) => {
                ScoreValue::Table(Confusion { high: status.count(isa, &high), low: status.count(isa, &low) })
            }
            Self::WeightedAccuracy { positive, negative, .. } => {
                let share_in = |sizes: &Values, group: &[u64]| {
                    let all = sizes.sum(isa, members);
                    (all > 0.0).then(|| sizes.sum(isa, group) / all)
                };
                let rates = share_in(positive, &high).zip(share_in(negative, &low));
                ScoreValue::Number(rates.map(|(sensitivity, specificity)| (sensitivity + specificity) / 2.0))
            }
            Self::LogRank(timeline) => {
                ScoreValue::Number(Some(dispatch!(isa.level(), _ => survival::log_rank(timeline, members, &high))))
            }
            Self::T { values, squares } => {
                let total = |group: &[u64]| GroupTotal {
                    size: bits::count_both(isa, group, group).into(),
                    sum: values.sum(isa, group),
                };
                ScoreValue::Number(Some(t_statistic(total(&high), total(&low), squares.sum(isa, members))))
            }
        }
    }
}

struct GroupTotal {
    size: f64,
    sum: f64,
}

/// Student's t with a pooled variance, or 0 where it is not defined. `squares` is the sum over both groups.
fn t_statistic(high: GroupTotal, low: GroupTotal, squares: f64) -> f64 {
    let samples = high.size + low.size;
    if high.size == 0.0 || low.size == 0.0 || samples < 3.0 {
        return 0.0;
    }
    let within = squares - high.sum * high.sum / high.size - low.sum * low.sum / low.size;
    let variance = (within / (samples - 2.0)).max(LEAST_VARIANCE);
    (high.sum / high.size - low.sum / low.size) / (variance * (1.0 / high.size + 1.0 / low.size)).sqrt()
}
