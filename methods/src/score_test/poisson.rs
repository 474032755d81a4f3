//! Poisson regression of a model's cells' events on their expected numbers. It stands for Cox's model with the baseline
//! hazard and the covariates' effects held fixed, and is closest where the cells that decide it are small.

use super::{
    cell_design::{CellDesign, weighted_product},
    columns::GroupSums,
};

/// No step changes a cell's expected events by more than a factor of e. This many cover both the largest hazard ratio
/// that is reported, e^15, and the emptying of a cell that has no events.
const MOST_STEPS: usize = 30;
/// The fit ends once one more step promises less chi-square than this.
const LEAST_GAIN: f64 = 0.01;

/// The larger of Wald's statistic and the likelihood ratio of the high-risk group, or infinity if the fit does not end.
/// The `variants`' allele counts must already have been fitted to the cells. `indicator` is 1 in a high-risk cell.
pub fn statistic(mut cells: Vec<GroupSums>, variants: usize, indicator: &[f64]) -> f64 {
    let mut effect = 0.0;
    let mut likelihood_ratio = 0.0;
    for _ in 0..MOST_STEPS {
        let design = CellDesign::new(&cells, variants);
        let contrast = design.unexplained(indicator);
        let variance = weighted_product(&cells, &contrast, &contrast);
        let score: f64 = cells.iter().zip(&contrast).map(|(cell, value)| value * cell.residual).sum();
        let effect_step = score / variance.max(f64::MIN_POSITIVE);
        let shifts: Vec<f64> =
            design.newton_step().iter().zip(&contrast).map(|(shift, value)| shift + effect_step * value).collect();
        if weighted_product(&cells, &shifts, &shifts) < LEAST_GAIN {
            return f64::max(likelihood_ratio, effect * effect * variance);
        }

        let occupied = cells.iter().zip(&shifts).filter(|(cell, _)| cell.weight > 0.0);
        let scale = occupied.fold(1.0, |longest: f64, (_, shift)| longest.max(shift.abs())).recip();
        effect += scale * effect_step;
        for (cell, shift) in cells.iter_mut().zip(shifts).filter(|(cell, _)| cell.weight > 0.0) {
            let events = cell.residual + cell.weight;
            let added = cell.grow(scale * shift, 1.0);
            likelihood_ratio += 2.0 * (events * scale * shift - added);
        }
    }
    f64::INFINITY
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells(events_and_expected: [[f64; 2]; 2]) -> Vec<GroupSums> {
        events_and_expected
            .map(|[events, expected]| GroupSums { residual: events - expected, weight: expected })
            .to_vec()
    }

    #[test]
    fn two_early_events_get_walds_statistic() {
        // The rate ratio is (2 / 0.04) / (998 / 999.96), and the variance of its logarithm is 1 / 2 + 1 / 998.
        let wald = libm::log(50.0 * 999.96 / 998.0).powi(2) / (0.5 + 1.0 / 998.0);
        let found = statistic(cells([[998.0, 999.96], [2.0, 0.04]]), 0, &[0.0, 1.0]);
        assert!((found / wald - 1.0).abs() < 0.05, "{found} against {wald}");
    }

    #[test]
    fn a_group_without_events_gets_its_likelihood_ratio() {
        let likelihood_ratio = 2.0 * 1000.0 * libm::log(1000.0 / 990.0);
        let found = statistic(cells([[1000.0, 990.0], [0.0, 10.0]]), 0, &[1.0, 0.0]);
        assert!((found - likelihood_ratio).abs() < 0.05, "{found} against {likelihood_ratio}");
    }
}
