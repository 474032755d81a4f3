//! One result of a power study, and the rates that it gives.

use crate::power::{Contender, Tally, interval};
use simulate::Penetrance;

/// How one method did on one disease model at one sample size.
#[derive(Clone, Debug)]
pub struct PowerRow {
    pub model: Penetrance,
    pub samples: usize,
    pub variants: usize,
    pub contender: Contender,
    pub tally: Tally,
}

/// A way of counting a replicate as a success. The fields of [`Tally`] define them.
#[derive(Clone, Copy, Debug)]
pub(super) enum Measure {
    Detected,
    First,
    EveryFold,
    Significant,
    Interaction,
}

impl Measure {
    pub const ALL: [Self; 5] = [Self::Detected, Self::First, Self::EveryFold, Self::Significant, Self::Interaction];

    pub fn column_name(self) -> &'static str {
        match self {
            Self::Detected => "detected",
            Self::First => "first",
            Self::EveryFold => "cvc5",
            Self::Significant => "significant",
            Self::Interaction => "interaction",
        }
    }
}

/// A share of the replicates, with its 95% confidence interval.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rate {
    pub share: f64,
    pub low: f64,
    pub high: f64,
}

impl PowerRow {
    /// This is false for the null model, which has no variants to find.
    pub(super) fn is_planted(&self) -> bool {
        self.model.order() > 0
    }

    pub(super) fn is_cross_validated(&self) -> bool {
        self.contender.method.has_folds()
    }

    /// Returns `None` if the measure does not apply to this disease model or this method.
    pub(super) fn rate(&self, measure: Measure) -> Option<Rate> {
        let has_p_value = self.contender.method.has_p() || self.contender.permutations > 0;
        let hits = match measure {
            Measure::Detected if self.is_planted() => self.tally.detected,
            Measure::First if self.is_planted() => self.tally.first,
            Measure::EveryFold if self.is_planted() && self.is_cross_validated() => self.tally.every_fold,
            Measure::Significant if has_p_value => self.tally.significant,
            Measure::Interaction if self.contender.method.is_interaction() => self.tally.interaction,
            _ => return None,
        };
        let [low, high] = interval(hits, self.tally.replicates);
        Some(Rate { share: f64::from(hits) / f64::from(self.tally.replicates), low, high })
    }
}
