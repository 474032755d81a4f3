//! Puts the samples in a few classes, each with one rounded residual and one rounded weight. The kernel then adds each
//! sample once, however many covariates the null model has.

use stats::regression::NullModel;

use super::{
    runs::Runs,
    sample_kinds::{Kind, Kinds},
};
use crate::kernel::Amounts;

/// The mean size of the rounded weights, and of the rounded residuals. The kernel sums a page of 4,096 samples in 16
/// bits, which allows up to 16. The residuals need a bit for their sign, but the positive and the negative ones are
/// half each.
const MEAN_AMOUNT: f64 = 15.0;

/// What a screen needs of its classes.
#[derive(Clone, Copy, Debug)]
pub struct ClassNeeds {
    /// There are as few classes as lose no more than this share of the residuals' variance.
    pub tolerated_loss: f64,
    /// A chi-square that the scan's cutoffs will pass.
    pub least_cutoff: f64,
    /// Whether they must also suit the test of interaction, to which every cell adds by itself.
    pub counts_every_cell: bool,
}

#[derive(Clone, Debug)]
pub struct Classes {
    /// Each sample's rounded residual and rounded weight.
    pub amounts: Vec<Amounts>,
    /// The real size of a unit of each.
    pub units: Amounts<f64>,
    /// The most by which a weight under one unit has been rounded up, as a real weight.
    pub most_added_weight: f64,
}

impl Classes {
    /// `status` is empty for a quantitative trait.
    pub fn new(null: &NullModel, status: &[bool], needs: ClassNeeds) -> Self {
        let ClassNeeds { tolerated_loss, least_cutoff, counts_every_cell } = needs;
        let NullModel { residuals, weights, .. } = null;
        let has_equal_weights = weights.iter().all(|&weight| weight == weights[0]);
        let weight_unit = unit(weights, if has_equal_weights { 1.0 } else { MEAN_AMOUNT });
        let sorter = Kinds { null, status, least_cutoff, weight_unit, counts_every_cell };
        let mut kinds: Vec<Kind> = (0..residuals.len()).map(|sample| sorter.of(sample)).collect();
        for (sample, _) in null.influential_samples() {
            kinds[sample] = Kind::Influential;
        }

        let residual_unit = unit(residuals, MEAN_AMOUNT);
        let mut amounts = vec![Amounts::ZERO; residuals.len()];
        for members in divide(residuals, &kinds, tolerated_loss) {
            let mean =
                |values: &[f64]| members.iter().map(|&sample| values[sample]).sum::<f64>() / members.len() as f64;
            let residual = (mean(residuals) / residual_unit).round() as i32;
            let weight = (mean(weights) / weight_unit).round() as i32;
            let rounded = sorter.adjusted(kinds[members[0]], &members, Amounts { residual, weight });
            for sample in members {
                amounts[sample] = rounded;
            }
        }
        // This keeps the total weight, which rounding has moved.
        let rounded_total: f64 = amounts.iter().map(|amounts| f64::from(amounts.weight)).sum();
        let units = Amounts { residual: residual_unit, weight: weights.iter().sum::<f64>() / rounded_total.max(1.0) };
        let added =
            |(amounts, weight): (&Amounts, &f64)| (f64::from(amounts.weight.min(1)) * units.weight - weight).max(0.0);
        let most_added_weight = amounts.iter().zip(weights).map(added).fold(0.0, f64::max);
        Self { amounts, units, most_added_weight }
    }

    pub fn residual(&self, sample: usize) -> f64 {
        f64::from(self.amounts[sample].residual) * self.units.residual
    }
}

/// The samples of each class. A class has samples of one kind, and an extreme value has a class to itself.
fn divide(residuals: &[f64], kinds: &[Kind], tolerated_loss: f64) -> Vec<Vec<usize>> {
    let mut sorted: Vec<usize> = (0..residuals.len()).collect();
    sorted.sort_by(|&a, &b| kinds[a].cmp(&kinds[b]).then(residuals[a].total_cmp(&residuals[b])));
    let (ordinary, extreme) = sorted.split_at(sorted.partition_point(|&sample| kinds[sample] != Kind::Extreme));

    let mut runs = Runs::new(sorted.iter().map(|&sample| residuals[sample]));
    let mut start = 0;
    for same_kind in ordinary.chunk_by(|&a, &b| kinds[a] == kinds[b]) {
        runs.classes.push(start..start + same_kind.len());
        start += same_kind.len();
    }
    runs.divide(tolerated_loss, |first, second| kinds[sorted[first]] == kinds[sorted[second]]);

    let mut classes: Vec<Vec<usize>> = runs.classes.into_iter().map(|class| sorted[class].to_vec()).collect();
    classes.extend(extreme.iter().map(|&sample| vec![sample]));
    classes
}

/// The unit in which the values have this mean size, unless the largest would then pass 15 bits.
fn unit(values: &[f64], mean_size: f64) -> f64 {
    let sizes = || values.iter().map(|value| value.abs());
    let largest = sizes().fold(f64::MIN_POSITIVE, f64::max);
    (sizes().sum::<f64>() / values.len() as f64 / mean_size).max(largest / f64::from(i16::MAX))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use stats::regression::Likelihood;

    use super::*;

    fn classes_of(null: &NullModel, status: &[bool], tolerated_loss: f64, least_cutoff: f64) -> Classes {
        Classes::new(null, status, ClassNeeds { tolerated_loss, least_cutoff, counts_every_cell: false })
    }

    #[test]
    fn sixteen_classes_keep_99_percent_of_a_normal_variance() {
        let values = stats::normal_scores(&(0..4000).map(f64::from).collect::<Vec<_>>());
        let null = NullModel::of_mean(&values, |_| true);
        let classes = classes_of(&null, &[], 0.0105, 20.0);
        let lost: f64 = (0..4000).map(|sample| (null.residuals[sample] - classes.residual(sample)).powi(2)).sum();
        // Max's tables give 0.0095 for the best 16 levels.
        assert!(lost / 4000.0 < 0.011, "{lost}");
        assert_eq!(classes.amounts.iter().collect::<BTreeSet<_>>().len(), 16);
        assert!(classes.amounts.iter().all(|amounts| amounts.weight == 1));
    }

    #[test]
    fn each_extreme_value_is_right_to_half_a_unit() {
        let mut values = stats::normal_scores(&(0..2000).map(f64::from).collect::<Vec<_>>());
        values.extend([12.0, 14.0, 15.0, 18.0, -13.0, -16.0]);
        let null = NullModel::of_mean(&values, |_| true);
        let classes = classes_of(&null, &[], 0.2, 20.0);
        assert!(
            (2000..2006)
                .all(|sample| (null.residuals[sample] - classes.residual(sample)).abs() <= classes.units.residual / 2.0)
        );
    }

    #[test]
    fn a_sample_that_was_censored_at_once_adds_no_weight_to_its_cell() {
        let weights: Vec<f64> = (0..100).map(|sample| f64::from(sample) / 50.0).collect();
        let residuals = weights.iter().map(|weight| -weight).collect();
        let null =
            NullModel { residuals, weights, loadings: Vec::new(), likelihood: Likelihood::Cox, weight_growth: 1.0 };
        // At a cutoff of 7.7, an event is surprising where under 1 / exp(2.77) = 0.062 were expected.
        let classes = classes_of(&null, &[false; 100], 0.05, 7.7);
        assert_eq!(classes.amounts[..4], [Amounts::ZERO; 4]);
        assert!(classes.amounts[4].weight > 0);
    }

    /// With one class for all the early events, a group of two or three of the earliest fell far short of its exact
    /// statistic, and its model was lost.
    #[test]
    fn a_group_of_a_few_early_events_has_a_rough_statistic_that_is_no_lower_than_its_exact_one() {
        let wald: fn(f64) -> f64 = |expected| libm::log(expected).powi(2);
        let log_rank: fn(f64) -> f64 = |expected| (1.0 - expected).powi(2) / expected;
        let screens =
            [(Likelihood::Cox, wald, false), (Likelihood::Cox, wald, true), (Likelihood::LogRank, log_rank, false)];
        for (likelihood, exact, counts_every_cell) in screens {
            for (events_in_ten, least_cutoff) in [(7, 21.0), (10, 21.0), (7, 33.0), (10, 33.0)] {
                // Times are exponential.
                let weight = |rank| -0.1 * events_in_ten as f64 * libm::log(1.0 - f64::from(rank) / 3500.0);
                let weights: Vec<f64> = (1..3500).map(weight).collect();
                let events: Vec<bool> = (0..weights.len()).map(|sample| sample % 10 < events_in_ten).collect();
                let residuals = events.iter().zip(&weights).map(|(&event, weight)| f64::from(event) - weight).collect();
                let null = NullModel {
                    residuals,
                    weights: weights.clone(),
                    loadings: Vec::new(),
                    likelihood,
                    weight_growth: 1.0,
                };
                let classes =
                    Classes::new(&null, &events, ClassNeeds { tolerated_loss: 0.012, least_cutoff, counts_every_cell });
                let few_reach_cutoff = |weight: f64| weight < 1.0 && 10.0 * exact(weight) > least_cutoff;
                for sample in (0..weights.len()).filter(|&sample| events[sample] && few_reach_cutoff(weights[sample])) {
                    let weight = f64::from(classes.amounts[sample].weight) * classes.units.weight;
                    let rough = classes.residual(sample).powi(2) / weight;
                    // A class shares one residual, which is within a tenth of each member's.
                    assert!(rough > 0.81 * exact(weights[sample]), "{likelihood:?}: {rough} at {}", weights[sample]);
                }
            }
        }
    }

    /// Their class's mean weight hid the early events that shared a cell with them, and the scan had to be repeated.
    #[test]
    fn in_the_interaction_list_no_early_sample_gets_much_more_weight_than_it_has() {
        let weights: Vec<f64> = (1..3500).map(|rank| -0.7 * libm::log(1.0 - f64::from(rank) / 3500.0)).collect();
        let events: Vec<bool> = (0..weights.len()).map(|sample| sample % 10 < 7).collect();
        let residuals = events.iter().zip(&weights).map(|(&event, weight)| f64::from(event) - weight).collect();
        let null = NullModel {
            residuals,
            weights: weights.clone(),
            loadings: Vec::new(),
            likelihood: Likelihood::Cox,
            weight_growth: 1.0,
        };
        let needs = ClassNeeds { tolerated_loss: 0.008, least_cutoff: 21.0, counts_every_cell: true };
        let classes = Classes::new(&null, &events, needs);
        for sample in 0..weights.len() {
            let rounded = f64::from(classes.amounts[sample].weight) * classes.units.weight;
            // The grader takes this much back for each event.
            let taken = if events[sample] { classes.most_added_weight } else { 0.0 };
            assert!(rounded - taken < 1.6 * weights[sample], "{rounded} for {}", weights[sample]);
        }
        assert!(classes.most_added_weight < classes.units.weight);
    }

    #[test]
    fn an_event_where_almost_none_was_expected_has_no_weight() {
        let weights = vec![0.001, 0.5, 1.0, 0.001];
        let residuals = vec![0.999, 0.5, -1.0, -0.001];
        let null =
            NullModel { residuals, weights, loadings: Vec::new(), likelihood: Likelihood::Cox, weight_growth: 1.0 };
        let classes = classes_of(&null, &[true, true, false, false], 0.0, 20.0);
        assert_eq!(
            classes.amounts,
            [[24, 0], [12, 20], [-24, 40], [0, 0]].map(|[residual, weight]| Amounts { residual, weight })
        );
    }
}
