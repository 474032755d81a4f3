//! Summaries and transformations of one array.

/// The values at the given indexes.
pub fn select<T: Clone>(values: &[T], indexes: &[u32]) -> Vec<T> {
    indexes.iter().map(|&index| values[index as usize].clone()).collect()
}

/// Rounds a score to the 8 decimals at which scores are compared, so that ties are ties.
pub fn rounded(score: f64) -> f64 {
    // Adding zero turns -0 into +0, which would otherwise sort apart from it.
    (score * 1e8).round() / 1e8 + 0.0
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The normal quantile of each value's rank. Equal values share their middle rank.
pub fn normal_scores(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let score = |value: &f64| {
        let below = sorted.partition_point(|other| other < value);
        let up_to = sorted.partition_point(|other| other <= value);
        let twice_the_rank = below + up_to;
        -std::f64::consts::SQRT_2 * statrs::function::erf::erfc_inv(twice_the_rank as f64 / values.len() as f64)
    };
    values.iter().map(score).collect()
}

/// The chi-square on one degree of freedom that this share of values exceed.
pub fn chi_square_exceeded_by(share: f64) -> f64 {
    2.0 * statrs::function::erf::erfc_inv(share.min(1.0)).powi(2)
}

/// The mean and the root mean square deviation.
pub fn mean_and_spread(values: &[f64]) -> (f64, f64) {
    let mean = mean(values);
    let largest = values.iter().fold(f64::MIN_POSITIVE, |largest, value| (value - mean).abs().max(largest));
    let squares: f64 = values.iter().map(|value| (value - mean) / largest).map(|scaled| scaled * scaled).sum();
    (mean, largest * (squares / values.len() as f64).sqrt())
}

/// The mean cube of the standardised values.
pub fn skewness(values: &[f64]) -> f64 {
    let (centre, spread) = mean_and_spread(values);
    let cubes: Vec<f64> = values.iter().map(|value| ((value - centre) / spread).powi(3)).collect();
    mean(&cubes)
}

pub fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn median_averages_the_middle_two() {
        assert_eq!([vec![3.0, 1.0, 2.0], vec![4.0, 1.0], vec![]].map(median), [Some(2.0), Some(2.5), None]);
    }
}
