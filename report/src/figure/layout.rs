//! A whole figure: its panels in a grid, under one legend.

use maud::{Html, html};

use super::{
    panel::{Margins, Panel},
    style::Style,
    svg::{document, label, px, width_of},
};

const LEGEND_ROW: f64 = 20.0;

#[derive(Clone, Debug)]
pub struct Figure {
    /// The text for readers who cannot see the figure.
    pub description: String,
    pub legend: Vec<(String, Style)>,
    pub panels: Vec<Panel>,
    pub columns: usize,
    /// The width and height of each panel's plotting area.
    pub size: [f64; 2],
}

/// An entry of the legend. It starts at `x`, in the row that ends at `bottom`.
struct LegendEntry<'a> {
    name: &'a str,
    style: Style,
    x: f64,
    bottom: f64,
}

impl Figure {
    pub fn single(description: &str, legend: Vec<(String, Style)>, panel: Panel, size: [f64; 2]) -> Self {
        Self { description: description.into(), legend, panels: vec![panel], columns: 1, size }
    }

    /// Sets the legend's entries in rows that start at `left`, and wrap at the figure's width.
    fn legend_entries(&self, left: f64, figure_width: f64) -> Vec<LegendEntry<'_>> {
        let mut entries = Vec::new();
        let mut x = left;
        let mut bottom = 0.0;
        for (name, style) in &self.legend {
            let entry_width = 42.0 + width_of(name);
            if entries.is_empty() || x + entry_width > figure_width + 10.0 {
                x = left;
                bottom += LEGEND_ROW;
            }
            entries.push(LegendEntry { name, style: *style, x, bottom });
            x += entry_width;
        }
        entries
    }

    pub fn svg(&self) -> Html {
        let [plot_width, plot_height] = self.size;
        let margins = self.panels.iter().map(|panel| panel.margins(plot_width)).fold(Margins::default(), Margins::max);
        let column_width = margins.left + plot_width + 22.0;
        let row_height = margins.top + plot_height + margins.bottom;
        let width = column_width * self.columns.min(self.panels.len()).max(1) as f64;
        let legend = self.legend_entries(margins.left, width);
        let legend_height = legend.last().map_or(0.0, |entry| entry.bottom);
        let height = legend_height + row_height * self.panels.len().div_ceil(self.columns) as f64;
        let body = html! {
            @for entry in legend {
                (entry.style.key(entry.x, entry.bottom - 8.0))
                (label(entry.x + 29.0, entry.bottom - 4.0, "start", entry.name))
            }
            @for (index, panel) in self.panels.iter().enumerate() {
                @let x = margins.left + column_width * (index % self.columns) as f64;
                @let y = legend_height + margins.top + row_height * (index / self.columns) as f64;
                g transform={ "translate(" (px(x)) " " (px(y)) ")" } { (panel.draw(self.size)) }
            }
        };
        document([width, height], &self.description, body)
    }
}
