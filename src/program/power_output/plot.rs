//! The plot in `power.svg`.

use report::{
    figure::{Axis, Figure, Mark, Panel, Style},
    text,
};

use super::row::{Measure, PowerRow};

/// Plots one series for each method. The x axis has either the sample sizes or the disease models, whichever are more
/// numerous, and the other kind get a panel each. A study of the null model alone shows its false positives.
pub fn figure(rows: &[PowerRow]) -> Figure {
    let plot = Plot::new(rows);
    let methods = plot.methods();
    let ticks = plot.ticks();
    let titles = distinct(rows.iter().map(|row| plot.title_of(row)));
    let width = (8.0 * (ticks.len() * (methods.len() + 1)) as f64).max(360.0);
    Figure {
        description: format!("{}, with 95% intervals", plot.y_label),
        legend: methods.into_iter().enumerate().map(|(index, method)| (method, plot.style(index))).collect(),
        panels: titles.iter().map(|title| plot.panel(title)).collect(),
        columns: if width > 500.0 { 1 } else { 2 },
        size: [width, 220.0],
    }
}

struct Plot<'a> {
    rows: &'a [PowerRow],
    measure: Measure,
    y_label: &'static str,
    /// Whether the x axis has the sample sizes. If not, it has the disease models.
    by_size: bool,
}

impl<'a> Plot<'a> {
    fn new(rows: &'a [PowerRow]) -> Self {
        let sizes = distinct(rows.iter().map(|row| row.samples));
        let models = distinct(rows.iter().map(|row| model_label(row, rows)));
        let by_size = sizes.len() > models.len();
        if rows.iter().any(PowerRow::is_planted) {
            Self { rows, measure: Measure::Detected, y_label: "Share detected", by_size }
        } else {
            Self { rows, measure: Measure::Significant, y_label: "Share with a significant model", by_size }
        }
    }

    fn methods(&self) -> Vec<String> {
        distinct(self.rows.iter().map(|row| row.contender.name()))
    }

    fn ticks(&self) -> Vec<String> {
        distinct(self.rows.iter().map(|row| self.tick_of(row)))
    }

    /// The title of the panel that a row is drawn in.
    fn title_of(&self, row: &PowerRow) -> String {
        if self.by_size { model_label(row, self.rows) } else { format!("{} samples", row.samples) }
    }

    /// The tick of the x axis that a row is drawn at.
    fn tick_of(&self, row: &PowerRow) -> String {
        if self.by_size { row.samples.to_string() } else { model_label(row, self.rows) }
    }

    /// Sample sizes are joined by lines. Disease models have no order, so they are not.
    fn style(&self, method_index: usize) -> Style {
        let style = Style::series(method_index);
        if self.by_size { style } else { style.points_only() }
    }

    fn panel(&self, title: &str) -> Panel {
        let methods = self.methods();
        let ticks = self.ticks();
        let mut marks = Vec::new();
        for (index, method) in methods.iter().enumerate() {
            // The methods stand side by side at each tick, so that their intervals do not overlap.
            let offset = 0.5 * ((index as f64 + 0.5) / methods.len() as f64 - 0.5);
            let mut intervals = Vec::new();
            let mut points = Vec::new();
            for row in self.rows.iter().filter(|row| row.contender.name() == *method && self.title_of(row) == title) {
                let Some(rate) = row.rate(self.measure) else { continue };
                let tick = self.tick_of(row);
                let x = ticks.iter().position(|other| *other == tick).unwrap_or(0) as f64 + offset;
                intervals.push([x, rate.low, rate.high]);
                points.push([x, rate.share]);
            }
            marks.push(Mark::Strokes(self.style(index), intervals));
            marks.push(Mark::Series(self.style(index), points));
        }
        let x_axis = Axis::of_names(if self.by_size { "Samples" } else { "Model" }, ticks);
        Panel::new(title, x_axis, Axis::covering(self.y_label, [0.0, 1.0]), marks)
    }
}

/// The name of a row's disease model, with its allele frequency and heritability if another model has the same name.
fn model_label(row: &PowerRow, rows: &[PowerRow]) -> String {
    let model = &row.model;
    let is_ambiguous = rows.iter().any(|other| other.model.name == model.name && other.model != *model);
    if is_ambiguous {
        format!("{}, MAF {}, h\u{b2} {}", model.name, model.frequency, text::number(model.heritability(), 2))
    } else {
        model.name.clone()
    }
}

/// The different values, in the order in which they first occur.
fn distinct<T: PartialEq>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for value in values {
        if !seen.contains(&value) {
            seen.push(value);
        }
    }
    seen
}
