//! Scores of the cross-validated methods: how well two risk groups differ, on any set of samples.

use std::ops::Range;

use fearless_simd::dispatch;

use super::rule::ZERO;
use crate::{
    bits::{self, Values},
    isa::Isa,
    job::{Job, Outcome},
    method::ScoreKind,
    regression::NullModel,
    stats::{
        confusion::{Confusion, Counts},
        survival,
    },
};

/// The cases and the controls.
#[derive(Clone, Debug)]
pub struct Classes {
    pub cases: Vec<u64>,
    pub controls: Vec<u64>,
}

impl Classes {
    pub fn new(cases: &[bool]) -> Self {
        let of = |class| bits::set_of(cases.len(), |sample| cases[sample] == class);
        Self { cases: of(true), controls: of(false) }
    }

    pub fn within(&self, samples: &[u64]) -> Self {
        Self { cases: bits::intersection(&self.cases, samples), controls: bits::intersection(&self.controls, samples) }
    }

    pub fn count(&self, isa: Isa, samples: &[u64]) -> Counts {
        let count = |class| bits::count_both(isa, class, samples);
        Counts { cases: count(&self.cases), controls: count(&self.controls) }
    }
}

#[derive(Debug)]
pub enum Score {
    Table(Classes),
    /// Each sample's residual, and the sizes of the positive and of the negative ones.
    WeightedAccuracy {
        residuals: Vec<f64>,
        sizes: [Values; 2],
    },
    LogRank(Vec<Range<usize>>),
    /// The standardised trait, and its squares.
    T([Values; 2]),
}

/// What a score gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Table(Confusion),
    /// `None` when a class is absent.
    Number(Option<f64>),
}

impl Score {
    /// `fitted` holds the residuals of a method that fits them once.
    pub(super) fn new(job: &Job, fitted: Option<&[f64]>) -> Self {
        match (fitted, &job.outcome) {
            (Some(residuals), _) if job.method.score == ScoreKind::WeightedAccuracy => {
                let residuals: Vec<f64> = residuals.iter().map(|&r| if r.abs() > ZERO { r } else { 0.0 }).collect();
                let sizes = |sign: f64| Values::new(&residuals.iter().map(|r| (sign * r).max(0.0)).collect::<Vec<_>>());
                Self::WeightedAccuracy { sizes: [1.0, -1.0].map(sizes), residuals }
            }
            (Some(residuals), _) => Self::Table(Classes::new(&residuals.iter().map(|&r| r > ZERO).collect::<Vec<_>>())),
            (None, Outcome::Binary(cases)) => Self::Table(Classes::new(cases)),
            (None, Outcome::Survival { times, events }) => Self::LogRank(survival::event_groups(times, events)),
            (None, Outcome::Quantitative(values)) => {
                let values = NullModel::of_mean(values, |_| true).residuals;
                Self::T([Values::new(&values), Values::new(&values.iter().map(|x| x * x).collect::<Vec<_>>())])
            }
        }
    }

    /// Scores `high` against the rest of `members`.
    pub(super) fn of(&self, isa: Isa, members: &[u64], high: &[u64]) -> Value {
        let high = bits::intersection(high, members);
        let low: Vec<u64> = members.iter().zip(&high).map(|(members, high)| members & !high).collect();
        match self {
            Self::Table(classes) => {
                Value::Table(Confusion { high: classes.count(isa, &high), low: classes.count(isa, &low) })
            }
            Self::WeightedAccuracy { sizes: [positive, negative], .. } => {
                let rate = |sizes: &Values, right: &[u64]| {
                    let all = sizes.sum(isa, members);
                    (all > 0.0).then(|| sizes.sum(isa, right) / all)
                };
                Value::Number(rate(positive, &high).zip(rate(negative, &low)).map(|(a, b)| (a + b) / 2.0))
            }
            Self::LogRank(groups) => {
                Value::Number(Some(dispatch!(isa.level(), _ => survival::log_rank(groups, members, &high))))
            }
            Self::T([values, squares]) => {
                let [(n1, sum1), (n0, sum0)] =
                    [&high, &low].map(|group| (f64::from(bits::count_both(isa, group, group)), values.sum(isa, group)));
                if n1 == 0.0 || n0 == 0.0 || n1 + n0 < 3.0 {
                    return Value::Number(Some(0.0));
                }
                // The floor, far below any real variance, gives groups that are each constant a finite t.
                let within = squares.sum(isa, members) - sum1 * sum1 / n1 - sum0 * sum0 / n0;
                let variance = (within / (n1 + n0 - 2.0)).max(1e-12);
                Value::Number(Some((sum1 / n1 - sum0 / n0) / (variance * (1.0 / n1 + 1.0 / n0)).sqrt()))
            }
        }
    }
}
