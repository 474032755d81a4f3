//! The rules by which two methods' rates are compared.

use std::fmt;

use super::claim::Verdict;

/// Two mean rates are alike if they differ by less than this.
pub const ALIKE: f64 = 0.03;

/// One method's rate in each of several settings. Rates that are compared must list their settings in the same order.
pub struct Rates(pub Vec<f64>);

impl Rates {
    pub fn settings(&self) -> usize {
        self.0.len()
    }

    pub fn mean(&self) -> f64 {
        stats::mean(&self.0)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (self.mean() - other.mean()).abs() < ALIKE
    }

    /// The number of settings in which this rate is the lower of the two.
    pub fn settings_below(&self, other: &Self) -> usize {
        self.differences(other).into_iter().filter(|&difference| difference < 0.0).count()
    }

    /// Judges the claim that these rates are the higher. A clear lead is two standard errors of the paired differences.
    pub fn exceeds(&self, other: &Self) -> Verdict {
        let (mean, spread) = stats::mean_and_spread(&self.differences(other));
        let margin = 2.0 * spread / (self.settings() as f64 - 1.0).sqrt();
        self.verdict_on_lead(other, mean > margin)
    }

    /// Judges the same claim where there are too few settings for a standard error. A lead is clear unless the rates
    /// are alike.
    pub fn exceeds_in_few_settings(&self, other: &Self) -> Verdict {
        self.verdict_on_lead(other, !self.is_like(other))
    }

    fn verdict_on_lead(&self, other: &Self, is_clear: bool) -> Verdict {
        if self.mean() <= other.mean() {
            Verdict::Disagrees
        } else if is_clear {
            Verdict::Agrees
        } else {
            Verdict::Leans
        }
    }

    fn differences(&self, other: &Self) -> Vec<f64> {
        assert_eq!(self.settings(), other.settings());
        self.0.iter().zip(&other.0).map(|(rate, other_rate)| rate - other_rate).collect()
    }
}

/// Shows the mean over the settings.
impl fmt::Display for Rates {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:.3}", self.mean())
    }
}
