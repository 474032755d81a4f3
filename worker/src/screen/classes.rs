//! Puts the samples in a few classes, each with one rounded residual and one rounded weight. The kernel then adds each
//! sample once, however many covariates the null model has.

use std::ops::Range;

use shared::margin::PIVOT_ROOT;
use stats::regression::{Likelihood, NullModel};

/// The mean size of the rounded weights, and of the rounded residuals. The kernel sums a page of 4,096 samples in 16 bits,
/// which allows up to 16. The residuals need a bit for their sign, but the positive and the negative ones are half each.
const MEAN_AMOUNT: f64 = 15.0;

/// A class's mean weight can be far from a member's, and a group of so few samples does not average that out. In a larger
/// group, weights that are spread evenly from 0 to twice their mean move the root of the statistic by a standard deviation
/// of under 1 / (2 sqrt(3 x 10)), or 9%, and the allowances measure that.
const FEW_SAMPLES: f64 = 10.0;

/// With this many, a class has about as many samples in a page as ending its list costs the kernel.
const MOST_CLASSES: usize = 32;

#[derive(Clone, Debug)]
pub struct Classes {
    /// Each sample's rounded residual and rounded weight.
    pub amounts: Vec<[i32; 2]>,
    /// The real size of a unit of each.
    pub units: [f64; 2],
}

/// Samples that never share a class with those of another kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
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
    /// A sample with next to no weight, and no surprise. It counts for nothing, because rounding its weight up would hide
    /// a surprising event that shares a cell with it.
    Negligible,
    /// A sample that the covariates fit by itself. It has no weight left, and gets the least residual that is not 0, so
    /// that a cell of it alone is always nominated.
    Influential,
    /// A value so many standard deviations out that it can carry a small group's statistic. It is rounded by itself, as
    /// a class of such values would be too coarse.
    Extreme,
}

/// Tells the kinds of a null model's samples apart.
struct Kinds<'a> {
    null: &'a NullModel,
    status: &'a [bool],
    least_cutoff: f64,
    weight_unit: f64,
}

impl Kinds<'_> {
    /// About the exact statistic of a sample that is the only one at high risk. Like samples add theirs up.
    fn lone_statistic(&self, sample: usize) -> f64 {
        let residual = self.null.residuals[sample].abs();
        let ratio = residual / self.null.weights[sample];
        if self.null.likelihood == Likelihood::LogRank { residual * ratio } else { libm::log1p(ratio).powi(2) }
    }

    /// The highest rounded weight at which a sample's own rough statistic is no lower than that.
    fn most_weight(&self, sample: usize) -> u32 {
        (self.null.residuals[sample].powi(2) / self.lone_statistic(sample) / self.weight_unit) as u32
    }

    fn of(&self, sample: usize) -> Kind {
        let size = self.null.residuals[sample].abs();
        let weight = self.null.weights[sample];
        // The residual over the weight at which a lone statistic reaches the cutoff.
        let is_log_rank = self.null.likelihood == Likelihood::LogRank;
        let surprising_ratio = if is_log_rank { self.least_cutoff } else { libm::exp(self.least_cutoff.sqrt()) };
        let few_reach_cutoff =
            FEW_SAMPLES * self.lone_statistic(sample) > self.least_cutoff.max(PIVOT_ROOT * PIVOT_ROOT);
        match self.status.get(sample) {
            Some(_) if size > surprising_ratio * weight => Kind::Surprising,
            Some(_) if size > weight && few_reach_cutoff && self.null.likelihood != Likelihood::LogNormal => {
                Kind::Early {
                    weight_bits: self.most_weight(sample).bit_width(),
                    is_positive: self.null.residuals[sample] > 0.0,
                }
            }
            Some(_) if weight < surprising_ratio.recip().min(self.weight_unit) => Kind::Negligible,
            _ if self.null.likelihood.estimates_variance() && size > PIVOT_ROOT => Kind::Extreme,
            Some(true) => Kind::WithEvent,
            Some(false) | None => Kind::WithoutEvent,
        }
    }
}

impl Classes {
    /// `status` is empty for a quantitative trait. There are as few classes as lose no more than `tolerated_loss` of the
    /// residuals' variance. `least_cutoff` is a chi-square that the scan's cutoffs will pass.
    pub fn new(null: &NullModel, status: &[bool], tolerated_loss: f64, least_cutoff: f64) -> Self {
        let NullModel { residuals, weights, .. } = null;
        let has_equal_weights = weights.iter().all(|&weight| weight == weights[0]);
        let weight_unit = unit(weights, if has_equal_weights { 1.0 } else { MEAN_AMOUNT });
        let sorter = Kinds { null, status, least_cutoff, weight_unit };
        let mut kinds: Vec<Kind> = (0..residuals.len()).map(|sample| sorter.of(sample)).collect();
        for (sample, _) in null.influential_samples() {
            kinds[sample] = Kind::Influential;
        }
        let mut sorted: Vec<usize> = (0..residuals.len()).collect();
        sorted.sort_by(|&a, &b| kinds[a].cmp(&kinds[b]).then(residuals[a].total_cmp(&residuals[b])));
        let ordinary = sorted.partition_point(|&sample| kinds[sample] != Kind::Extreme);

        let mut runs = Runs::new(sorted.iter().map(|&sample| residuals[sample]));
        let mut start = 0;
        for same_kind in sorted[..ordinary].chunk_by(|&a, &b| kinds[a] == kinds[b]) {
            runs.classes.push(start..start + same_kind.len());
            start += same_kind.len();
        }
        runs.divide(tolerated_loss, |first, second| kinds[sorted[first]] == kinds[sorted[second]]);

        let residual_unit = unit(residuals, MEAN_AMOUNT);
        let mut amounts = vec![[0; 2]; residuals.len()];
        for class in runs.classes.into_iter().chain((ordinary..sorted.len()).map(|place| place..place + 1)) {
            let members = &sorted[class];
            let mean =
                |values: &[f64]| members.iter().map(|&sample| values[sample]).sum::<f64>() / members.len() as f64;
            let residual = (mean(residuals) / residual_unit).round() as i32;
            let weight = (mean(weights) / weight_unit).round() as i32;
            let rounded = match kinds[members[0]] {
                Kind::WithoutEvent | Kind::WithEvent | Kind::Extreme => {
                    [residual, weight.max(i32::from(residual != 0))]
                }
                Kind::Early { .. } => {
                    let most_weights = members.iter().map(|&sample| sorter.most_weight(sample) as i32);
                    [residual, most_weights.fold(weight.max(1), i32::min)]
                }
                Kind::Surprising => [residual, 0],
                Kind::Negligible => [0, 0],
                Kind::Influential => [if residual == 0 { -1 } else { residual }, 0],
            };
            for &sample in members {
                amounts[sample] = rounded;
            }
        }
        // This keeps the total weight, which rounding has moved.
        let rounded_total: f64 = amounts.iter().map(|[_, weight]| f64::from(*weight)).sum();
        Self { amounts, units: [residual_unit, weights.iter().sum::<f64>() / rounded_total.max(1.0)] }
    }

    pub fn residual(&self, sample: usize) -> f64 {
        f64::from(self.amounts[sample][0]) * self.units[0]
    }
}

/// The unit in which the values have this mean size, unless the largest would then pass 15 bits.
fn unit(values: &[f64], mean_size: f64) -> f64 {
    let sizes = || values.iter().map(|value| value.abs());
    let largest = sizes().fold(f64::MIN_POSITIVE, f64::max);
    (sizes().sum::<f64>() / values.len() as f64 / mean_size).max(largest / f64::from(i16::MAX))
}

/// Runs of sorted values, chosen so that the values lie close to their runs' means.
struct Runs {
    /// The sum of the values before each place.
    sums: Vec<f64>,
    values: Vec<f64>,
    classes: Vec<Range<usize>>,
}

impl Runs {
    fn new(values: impl Iterator<Item = f64>) -> Self {
        let values: Vec<f64> = values.collect();
        let mut sums = vec![0.0];
        for value in &values {
            sums.push(sums[sums.len() - 1] + value);
        }
        Self { sums, values, classes: Vec::new() }
    }

    fn mean(&self, run: Range<usize>) -> f64 {
        (self.sums[run.end] - self.sums[run.start]) / run.len() as f64
    }

    /// The place in a run of the first value above a level.
    fn cut(&self, run: Range<usize>, level: f64) -> usize {
        run.start + self.values[run].partition_point(|&value| value <= level)
    }

    /// The squared error that cutting a run at its mean saves, and the place of that cut.
    fn gain(&self, run: Range<usize>) -> (f64, usize) {
        let mean = self.mean(run.clone());
        let cut = self.cut(run.clone(), mean);
        if cut == run.start || cut == run.end {
            return (0.0, cut);
        }
        let saved =
            |part: Range<usize>| part.len() as f64 * (self.mean(part.clone()) - mean) * (self.mean(part) - mean);
        (saved(run.start..cut) + saved(cut..run.end), cut)
    }

    /// The share of the runs' sum of squares that their means do not account for.
    fn loss(&self) -> f64 {
        let mut total = 0.0;
        let mut kept = 0.0;
        for class in &self.classes {
            total += self.values[class.clone()].iter().map(|value| value * value).sum::<f64>();
            kept += class.len() as f64 * self.mean(class.clone()).powi(2);
        }
        1.0 - kept / total
    }

    /// Cuts the run that gains most until the loss is tolerated, and after each cut settles them by Lloyd's method.
    /// `may_meet` says whether the values at two places may be in one run.
    fn divide(&mut self, tolerated_loss: f64, may_meet: impl Fn(usize, usize) -> bool) {
        while self.classes.len() < MOST_CLASSES && self.loss() > tolerated_loss {
            let gains = self.classes.iter().map(|class| self.gain(class.clone())).enumerate();
            let Some((index, (gain, cut))) = gains.max_by(|(_, a), (_, b)| a.0.total_cmp(&b.0)) else { return };
            if gain <= 0.0 {
                return;
            }
            let whole = self.classes[index].clone();
            self.classes.splice(index..=index, [whole.start..cut, cut..whole.end]);
            // Each round lowers the error, and the last few change it by very little.
            for _ in 0..MOST_CLASSES {
                self.move_cuts(&may_meet);
            }
        }
    }

    /// Moves each cut to halfway between the means on either side of it.
    fn move_cuts(&mut self, may_meet: impl Fn(usize, usize) -> bool) {
        for index in 1..self.classes.len() {
            let lower = self.classes[index - 1].clone();
            let upper = self.classes[index].clone();
            if may_meet(lower.start, upper.start) {
                let level = f64::midpoint(self.mean(lower.clone()), self.mean(upper.clone()));
                let cut = self.cut(lower.start..upper.end, level).clamp(lower.start + 1, upper.end - 1);
                self.classes[index - 1].end = cut;
                self.classes[index].start = cut;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn sixteen_classes_keep_99_percent_of_a_normal_variance() {
        let values = stats::normal_scores(&(0..4000).map(f64::from).collect::<Vec<_>>());
        let null = NullModel::of_mean(&values, |_| true);
        let classes = Classes::new(&null, &[], 0.0105, 20.0);
        let lost: f64 = (0..4000).map(|sample| (null.residuals[sample] - classes.residual(sample)).powi(2)).sum();
        // Max's tables give 0.0095 for the best 16 levels.
        assert!(lost / 4000.0 < 0.011, "{lost}");
        assert_eq!(classes.amounts.iter().collect::<BTreeSet<_>>().len(), 16);
        assert!(classes.amounts.iter().all(|[_, weight]| *weight == 1));
    }

    #[test]
    fn each_extreme_value_is_right_to_half_a_unit() {
        let mut values = stats::normal_scores(&(0..2000).map(f64::from).collect::<Vec<_>>());
        values.extend([12.0, 14.0, 15.0, 18.0, -13.0, -16.0]);
        let null = NullModel::of_mean(&values, |_| true);
        let classes = Classes::new(&null, &[], 0.2, 20.0);
        assert!(
            (2000..2006)
                .all(|sample| (null.residuals[sample] - classes.residual(sample)).abs() <= classes.units[0] / 2.0)
        );
    }

    #[test]
    fn a_sample_that_was_censored_at_once_adds_no_weight_to_its_cell() {
        let weights: Vec<f64> = (0..100).map(|sample| f64::from(sample) / 50.0).collect();
        let residuals = weights.iter().map(|weight| -weight).collect();
        let null =
            NullModel { residuals, weights, loadings: Vec::new(), likelihood: Likelihood::Cox, weight_growth: 1.0 };
        // At a cutoff of 7.7, an event is surprising where under 1 / exp(2.77) = 0.062 were expected.
        let classes = Classes::new(&null, &[false; 100], 0.05, 7.7);
        assert_eq!(classes.amounts[..4], [[0, 0]; 4]);
        assert!(classes.amounts[4][1] > 0);
    }

    /// With one class for all the early events, a group of two or three of the earliest fell far short of its exact
    /// statistic, and its model was lost.
    #[test]
    fn a_group_of_a_few_early_events_has_a_rough_statistic_that_is_no_lower_than_its_exact_one() {
        // Times are exponential, and three samples in ten are censored.
        let weights: Vec<f64> = (1..3500).map(|rank| -0.7 * libm::log(1.0 - f64::from(rank) / 3500.0)).collect();
        let events: Vec<bool> = (0..weights.len()).map(|sample| sample % 10 < 7).collect();
        let residuals: Vec<f64> =
            events.iter().zip(&weights).map(|(&event, weight)| f64::from(event) - weight).collect();
        let wald: fn(f64) -> f64 = |expected| libm::log(expected).powi(2);
        let log_rank: fn(f64) -> f64 = |expected| (1.0 - expected).powi(2) / expected;
        for (likelihood, exact) in [(Likelihood::Cox, wald), (Likelihood::LogRank, log_rank)] {
            let null = NullModel {
                residuals: residuals.clone(),
                weights: weights.clone(),
                loadings: Vec::new(),
                likelihood,
                weight_growth: 1.0,
            };
            let classes = Classes::new(&null, &events, 0.012, 21.0);
            for sample in (0..weights.len()).filter(|&sample| events[sample] && weights[sample] < 0.2) {
                let weight = f64::from(classes.amounts[sample][1]) * classes.units[1];
                let rough = classes.residual(sample).powi(2) / weight;
                // A class shares one residual, which is within a tenth of each member's.
                assert!(rough > 0.81 * exact(weights[sample]), "{likelihood:?}: {rough} at {}", weights[sample]);
            }
        }
    }

    #[test]
    fn an_event_where_almost_none_was_expected_has_no_weight() {
        let weights = vec![0.001, 0.5, 1.0, 0.001];
        let residuals = vec![0.999, 0.5, -1.0, -0.001];
        let null =
            NullModel { residuals, weights, loadings: Vec::new(), likelihood: Likelihood::Cox, weight_growth: 1.0 };
        let classes = Classes::new(&null, &[true, true, false, false], 0.0, 20.0);
        assert_eq!(classes.amounts, [[24, 0], [12, 20], [-24, 40], [0, 0]]);
    }
}
