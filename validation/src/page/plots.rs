//! Plots the detection rates of a power study.

use report::figure::{Axis, Figure, Mark, Panel, Style};

use super::rows::Rows;
use crate::data::Detection;

fn method_style(index: usize) -> Style {
    Style::series(index).points_only()
}

pub fn figure(description: &str, methods: &[&str], panels: Vec<Panel>) -> Figure {
    let legend = methods.iter().enumerate().map(|(index, &method)| (method.into(), method_style(index))).collect();
    Figure { description: description.into(), legend, panels, columns: 2, size: [380.0, 170.0] }
}

/// Plots a series for each method. `tick_of` gives a row's tick on the x axis, and rows with the same tick are
/// averaged.
pub fn panel(rows: &Rows, title: &str, x_label: &str, methods: &[&str], tick_of: fn(&Detection) -> String) -> Panel {
    let mut ticks = Vec::new();
    for tick in rows.iter().map(tick_of) {
        if !ticks.contains(&tick) {
            ticks.push(tick);
        }
    }
    let mut marks = Vec::new();
    for (index, method) in methods.iter().enumerate() {
        // The methods stand side by side at each tick, so that their points do not overlap.
        let offset = 0.5 * ((index as f64 + 0.5) / methods.len() as f64 - 0.5);
        let mut points = Vec::new();
        for (x, tick) in ticks.iter().enumerate() {
            let rates = rows.filter(|row| tick_of(row) == *tick).detected(method);
            points.push([x as f64 + offset, rates.mean()]);
        }
        marks.push(Mark::Series(method_style(index), points));
    }
    Panel::new(title, Axis::of_names(x_label, ticks), Axis::covering("Share detected", [0.0, 1.0]), marks)
}

/// A panel with a tick for each combination of allele frequency and heritability.
pub fn panel_by_heritability(rows: &Rows, title: &str, methods: &[&str]) -> Panel {
    let tick_of = |row: &Detection| format!("{}, {}", row.maf, row.heritability);
    panel(&rows.sorted_by_model(), title, "Allele frequency, heritability", methods, tick_of)
}
