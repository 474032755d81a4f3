//! What groups that are near to having no finite effect can add to a model's exact statistic.

use shared::margin::PIVOT_ROOT;
use stats::regression::{Likelihood, NullModel};

use super::columns::GroupSums;

/// How near a group of samples is to having no finite effect.
///
/// Such a group is reported by its likelihood ratio, which is up to twice its score statistic: for a group that has no
/// events and expected E, they are 2 E and E. A group's term of the score statistic is therefore multiplied by
/// 1 + x^4, where x is its U / V as a share of the value that separation gives, and at most 1. Any power gives 2 at
/// separation, and the fourth leaves an ordinary group's term all but unchanged.
#[derive(Clone, Copy, Debug, Default)]
pub struct SeparationScale {
    /// Turns a positive U / V into x. It is 0 where only a group without events is separated.
    pub upward: f32,
    /// Turns a negative one into x.
    pub downward: f32,
}

impl SeparationScale {
    pub(super) fn new(null: &NullModel, events: &[bool]) -> Self {
        match null.likelihood {
            Likelihood::Linear | Likelihood::LogRank => Self::default(),
            Likelihood::Cox => Self { upward: 0.0, downward: -1.0 },
            // A group of cases has U / V of at least 1, and a group of controls of at most -1.
            Likelihood::Logistic => Self { upward: 1.0, downward: -1.0 },
            Likelihood::LogNormal => {
                let over_censored = |values: &[f64]| -> f64 {
                    values.iter().zip(events).filter(|(_, event)| !**event).map(|(value, _)| value).sum()
                };
                let ratio = over_censored(&null.weights) / over_censored(&null.residuals).min(-f64::MIN_POSITIVE);
                Self { upward: 0.0, downward: ratio as f32 }
            }
        }
    }

    /// The x^4 of a group with this U / V.
    fn gain(self, rate: f64) -> f64 {
        let nearness = (rate * f64::from(self.upward)).max(rate * f64::from(self.downward)).min(1.0);
        (nearness * nearness) * (nearness * nearness)
    }

    /// What a contrast's groups may add to its exact statistic. `surplus_share` is the share that counts of what a
    /// group with a surplus of events would have by itself.
    pub(super) fn total_gain(self, sums: &[GroupSums], surplus_share: f64) -> f64 {
        let overall_rate = overall_rate(sums);
        let mut gain = 0.0;
        for group in sums.iter().filter(|group| group.weight > 0.0) {
            let rate = group.residual / group.weight - overall_rate;
            let by_separation = rate * rate * group.weight * self.gain(rate);
            gain += by_separation.max(surplus_share * standing_alone(rate, group.weight));
        }
        gain
    }
}

/// To reach [`PIVOT_ROOT`], a contrast must move the linear predictors by that over the root of its variance. This is
/// the fourth power of that move, as in [`SeparationScale`], and at most 1.
pub fn nonlinearity(variance: f64) -> f64 {
    let square = (PIVOT_ROOT * PIVOT_ROOT / variance).min(1.0);
    square * square
}

/// Wald's statistic of a group with a surplus of events, were it tested by itself: O ln^2(O / E), for E = V and O = U +
/// V. For a few early events that is far below their U^2 / V. It is weighted by x^4 as in [`SeparationScale`], which
/// leaves out an ordinary group.
fn standing_alone(rate: f64, weight: f64) -> f64 {
    if rate <= 0.0 {
        return 0.0;
    }
    let log_ratio = libm::log1p(rate);
    let surplus = SeparationScale { upward: 1.0, downward: 0.0 };
    weight * (1.0 + rate) * log_ratio * log_ratio * surplus.gain(rate)
}

fn overall_rate(sums: &[GroupSums]) -> f64 {
    let residual: f64 = sums.iter().map(|group| group.residual).sum();
    let weight: f64 = sums.iter().map(|group| group.weight).sum();
    residual / weight.max(f64::MIN_POSITIVE)
}
