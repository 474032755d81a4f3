//! The kinds of sample whose residuals and weights must be rounded in different ways.

use shared::margin::PIVOT_ROOT;
use stats::regression::{Likelihood, NullModel};

use crate::kernel::Amounts;

/// A class's mean weight can be far from a member's, and a group of so few samples does not average that out. In a
/// larger group, weights that are spread evenly from 0 to twice their mean move the root of the statistic by a standard
/// deviation of under 1 / (2 sqrt(3 x 10)), or 9%, and the allowances measure that.
const FEW_SAMPLES: f64 = 10.0;

/// Where every cell counts, one sample in a cell of its own adds its whole deviance to a statistic. A class's mean then
/// stands for its members only if their deviances are close, so samples are put in bands of deviance that are this
/// wide. The first band, which ends at twice this, has all but a twentieth of the samples, and is divided as
/// usual.
const DEVIANCE_BAND: f64 = 2.0;

/// From this many units on, a weight is rounded like any other. Its class's mean is then under half as large again.
pub const LEAST_USUAL_WEIGHT: u32 = 4;

/// Samples that never share a class with those of another kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    WithoutEvent,
    WithEvent,
    /// An event where so few were expected that it could reach the cutoff by itself, as the only high-risk sample. Its
    /// weight is rounded to 0, so that a cell of such samples is always nominated.
    Surprising,
    /// An event of which a few could reach the cutoff together. Its weight is rounded low enough to keep such a group's
    /// rough statistic above its exact one. The highest such weight has this many bits.
    Early {
        weight_bits: u32,
        is_positive: bool,
    },
    /// A sample whose own deviance is in one of the higher bands, where every cell counts. An early event's weight is
    /// about one unit, and is rounded down as far as that, as rounding it up would hide much of that deviance. A late
    /// event and a censored time can have one residual, with weights that differ by 1.
    Outlying {
        band: u32,
        has_event: bool,
        is_positive: bool,
    },
    /// A sample with only a few units of weight under Cox's model, where every cell counts. Its weight, which has this
    /// many bits, is rounded down as far as one unit, as a few such samples may be all the weight of a cell of early
    /// events.
    Light {
        weight_bits: u32,
        has_event: bool,
    },
    /// A sample with next to no weight, and no surprise. It counts for nothing, because rounding its weight up would
    /// hide a surprising event that shares a cell with it.
    Negligible,
    /// A sample that the covariates fit by itself. It has no weight left, and gets the least residual that is not 0, so
    /// that a cell of it alone is always nominated.
    Influential,
    /// A value so many standard deviations out that it can carry a small group's statistic. It is rounded by itself, as
    /// a class of such values would be too coarse.
    Extreme,
}

/// Tells the kinds of a null model's samples apart.
pub struct Kinds<'a> {
    pub null: &'a NullModel,
    pub status: &'a [bool],
    pub least_cutoff: f64,
    pub weight_unit: f64,
    /// Whether every cell adds to the statistic by itself, as in the test of interaction.
    pub counts_every_cell: bool,
}

impl Kinds<'_> {
    /// About the exact statistic of a sample that is the only one at high risk. Like samples add theirs up.
    fn lone_statistic(&self, sample: usize) -> f64 {
        let residual = self.null.residuals[sample].abs();
        let ratio = residual / self.null.weights[sample];
        if self.null.likelihood == Likelihood::LogRank { residual * ratio } else { libm::log1p(ratio).powi(2) }
    }

    /// The band of the deviance that a sample has in a cell of its own.
    fn band(&self, sample: usize) -> u32 {
        let residual = self.null.residuals[sample];
        let weight = self.null.weights[sample];
        let deviance = match self.null.likelihood {
            Likelihood::Linear | Likelihood::LogNormal => residual * residual,
            Likelihood::Logistic => -2.0 * libm::log1p(-residual.abs()),
            Likelihood::Cox | Likelihood::LogRank if residual + weight > 0.5 => -2.0 * (libm::log(weight) + residual),
            Likelihood::Cox | Likelihood::LogRank => 2.0 * weight,
        };
        (deviance / DEVIANCE_BAND) as u32
    }

    /// The highest rounded weight at which a sample's rough statistic is no lower than that.
    fn most_weight(&self, sample: usize) -> u32 {
        (self.null.residuals[sample].powi(2) / self.lone_statistic(sample) / self.weight_unit) as u32
    }

    /// A class's amounts, with a weight that is low enough for each member. That is 0 only where it has to be, since a
    /// cell without weight is always nominated.
    fn kept_low(&self, members: &[usize], residual: i32, weight: i32) -> Amounts {
        let most_weights = members.iter().map(|&sample| self.most_weight(sample) as i32);
        Amounts { residual, weight: most_weights.fold(weight.max(1), i32::min) }
    }

    /// The amounts of a class of one kind, from its members' rounded means. [`Kind`] gives the reason for each.
    pub fn adjusted(&self, kind: Kind, members: &[usize], means: Amounts) -> Amounts {
        let Amounts { residual, weight } = means;
        match kind {
            Kind::WithoutEvent | Kind::WithEvent | Kind::Extreme => {
                Amounts { residual, weight: weight.max(i32::from(residual != 0)) }
            }
            Kind::Early { .. } => self.kept_low(members, residual, weight),
            Kind::Outlying { is_positive: true, .. } if self.null.likelihood == Likelihood::Cox => {
                let weights: Vec<f64> = members.iter().map(|&sample| self.null.weights[sample]).collect();
                self.kept_low(members, residual, (stats::mean(&weights) / self.weight_unit) as i32)
            }
            Kind::Outlying { .. } if self.null.likelihood == Likelihood::Logistic => {
                Amounts { residual, weight: self.kept_low(members, residual, weight).weight.min(weight) }
            }
            Kind::Outlying { .. } => means,
            Kind::Light { weight_bits, has_event: true } => self.kept_low(members, residual, (1 << weight_bits) / 2),
            Kind::Light { weight_bits, has_event: false } => Amounts { residual, weight: (1 << weight_bits) / 2 },
            Kind::Surprising => Amounts { residual, weight: 0 },
            Kind::Negligible => Amounts::ZERO,
            Kind::Influential => Amounts { residual: if residual == 0 { -1 } else { residual }, weight: 0 },
        }
    }

    pub fn of(&self, sample: usize) -> Kind {
        let size = self.null.residuals[sample].abs();
        let weight = self.null.weights[sample];
        // The residual over the weight at which a lone statistic reaches the cutoff.
        let is_log_rank = self.null.likelihood == Likelihood::LogRank;
        let surprising_ratio = if is_log_rank { self.least_cutoff } else { libm::exp(self.least_cutoff.sqrt()) };
        let few_reach_cutoff =
            FEW_SAMPLES * self.lone_statistic(sample) > self.least_cutoff.max(PIVOT_ROOT * PIVOT_ROOT);
        let is_extreme = self.null.likelihood.estimates_variance() && size > PIVOT_ROOT;
        let units = (weight / self.weight_unit) as u32;
        let is_light = self.counts_every_cell && self.null.likelihood == Likelihood::Cox && units < LEAST_USUAL_WEIGHT;
        match self.status.get(sample) {
            Some(_) if size > surprising_ratio * weight => Kind::Surprising,
            status if self.counts_every_cell && !is_extreme && self.band(sample) >= 2 => Kind::Outlying {
                band: self.band(sample),
                has_event: status == Some(&true),
                is_positive: self.null.residuals[sample] > 0.0,
            },
            Some(false) if is_light && units == 0 => Kind::Negligible,
            Some(&has_event) if is_light => Kind::Light { weight_bits: units.bit_width(), has_event },
            Some(_) if size > weight && few_reach_cutoff && self.null.likelihood != Likelihood::LogNormal => {
                Kind::Early {
                    weight_bits: self.most_weight(sample).bit_width(),
                    is_positive: self.null.residuals[sample] > 0.0,
                }
            }
            Some(_) if weight < surprising_ratio.recip().min(self.weight_unit) => Kind::Negligible,
            _ if is_extreme => Kind::Extreme,
            Some(true) => Kind::WithEvent,
            Some(false) | None => Kind::WithoutEvent,
        }
    }
}
