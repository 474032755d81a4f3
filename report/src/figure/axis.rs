//! An axis: its range and its ticks.

use crate::text;

#[derive(Clone, Debug)]
pub struct Axis {
    pub label: String,
    pub range: [f64; 2],
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Covers the values, and ends on round numbers.
    pub fn covering(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let range = finite.map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let [low, high] = range.unwrap_or([0.0, 1.0]);
        let slack = if high - low > 1e-7 * high.abs() { 0.0 } else { 0.02 * high.abs().max(0.5) };
        let (low, high) = (low - slack, high + slack);
        let power = 10f64.powi(((high - low) / 5.0).log10().floor() as i32);
        let step =
            power * [1.0, 2.0, 5.0].into_iter().find(|step| (high - low) / (step * power) < 7.01).unwrap_or(10.0);
        let [first, last] = [(low / step + 1e-9).floor(), (high / step - 1e-9).ceil()];
        let ticks = (first as i64..=last as i64).map(|k| k as f64 * step).map(|value| (value, text::number(value, 9)));
        Self { label: label.into(), range: [first * step, last * step], ticks: ticks.collect() }
    }

    /// As [`Self::covering`], with no value on an end.
    pub fn with_room(label: &str, values: impl Iterator<Item = f64>) -> Self {
        let [low, high] = values
            .filter(|value| value.is_finite())
            .fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| [low.min(value), high.max(value)]);
        Self::covering(
            label,
            [low - 0.03 * (high - low), high + 0.03 * (high - low)]
                .map(|end| if low >= 0.0 { end.max(0.0) } else { end }),
        )
    }

    /// Each name stands at its index.
    pub fn of_names(label: &str, names: impl IntoIterator<Item = String>) -> Self {
        let ticks: Vec<_> = (0..).map(f64::from).zip(names).collect();
        Self { label: label.into(), range: [-0.5, ticks.len() as f64 - 0.5], ticks }
    }

    /// A value's share of the way along, held to the ends.
    pub fn share(&self, value: f64) -> f64 {
        ((value - self.range[0]) / (self.range[1] - self.range[0])).clamp(0.0, 1.0)
    }

    pub fn widest_tick(&self) -> f64 {
        self.ticks.iter().map(|(_, words)| super::width_of(words)).fold(0.0, f64::max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_cover_any_values() {
        let ticks = |values: &[f64]| {
            Axis::covering("", values.iter().copied())
                .ticks
                .into_iter()
                .map(|tick| tick.1)
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(ticks(&[0.0, 1.0]), "0 0.2 0.4 0.6 0.8 1");
        assert_eq!(ticks(&[-13.0, 27.0, f64::INFINITY]), "-20 -10 0 10 20 30");
        assert_eq!(ticks(&[50.0]), "49 49.5 50 50.5 51");
        assert_eq!(ticks(&[]), ticks(&[0.0, 1.0]));
    }
}
