//! An axis: its range and its ticks.

use super::svg::width_of;
use crate::text;

#[derive(Clone, Debug)]
pub struct Axis {
    pub label: String,
    pub range: [f64; 2],
    pub ticks: Vec<(f64, String)>,
}

/// The least and the greatest of the finite values, if there are any.
fn finite_range(values: impl IntoIterator<Item = f64>) -> Option<[f64; 2]> {
    let mut finite = values.into_iter().filter(|value| value.is_finite());
    let first = finite.next()?;
    Some(finite.fold([first, first], |[low, high], value| [low.min(value), high.max(value)]))
}

/// The distance between ticks: 1, 2 or 5 times a power of ten, such that at most seven cover the span.
fn round_step(span: f64) -> f64 {
    let power = 10f64.powi((span / 5.0).log10().floor() as i32);
    let multiple = [1.0, 2.0, 5.0].into_iter().find(|multiple| span / (multiple * power) < 7.01);
    power * multiple.unwrap_or(10.0)
}

impl Axis {
    /// Covers the values, and ends on round numbers.
    pub fn covering(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let [low, high] = finite_range(values).unwrap_or([0.0, 1.0]);
        // Values that are all but equal would otherwise give the axis no length.
        let slack = if high - low > 1e-7 * high.abs() { 0.0 } else { 0.02 * high.abs().max(0.5) };
        let low = low - slack;
        let high = high + slack;
        let step = round_step(high - low);
        let first = (low / step + 1e-9).floor();
        let last = (high / step - 1e-9).ceil();
        let ticks = (first as i64..=last as i64).map(|k| k as f64 * step).map(|value| (value, text::number(value, 9)));
        Self { label: label.into(), range: [first * step, last * step], ticks: ticks.collect() }
    }

    /// As [`Self::covering`], with no value on an end.
    pub fn with_room(label: &str, values: impl Iterator<Item = f64>) -> Self {
        // With no values, the axis is a short one around zero.
        let Some([low, high]) = finite_range(values) else { return Self::covering(label, [0.0]) };
        let padding = 0.03 * (high - low);
        // The padding must not take an axis of values that are never negative below zero.
        let ends = [low - padding, high + padding].map(|end| if low >= 0.0 { end.max(0.0) } else { end });
        Self::covering(label, ends)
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
        self.ticks.iter().map(|(_, words)| width_of(words)).fold(0.0, f64::max)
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
