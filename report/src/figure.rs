//! Charts as SVG: panels of marks on two axes, under one legend.

mod axis;
mod mark;
mod style;

pub use axis::Axis;
pub use mark::Mark;
use maud::{Markup, html};
pub use style::Style;

use self::mark::Frame;
use crate::text;

pub const INK: &str = "#1a1a1a";
const GRID: &str = "#e6e6e6";
/// About the width of a character, for the layout.
pub const CHARACTER: f64 = 6.8;
const LEGEND_ROW: f64 = 20.0;

#[derive(Clone, Debug)]
pub struct Panel {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub marks: Vec<Mark>,
    /// Rows under the x axis, each with a name and a cell for each tick.
    pub rows: Vec<(String, Vec<String>)>,
}

#[derive(Clone, Debug)]
pub struct Figure {
    /// For those who cannot see it.
    pub description: String,
    pub legend: Vec<(String, Style)>,
    pub panels: Vec<Panel>,
    pub columns: usize,
    /// Of each panel's plotting area.
    pub size: [f64; 2],
}

/// A coordinate, to a tenth of a pixel.
pub fn px(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

/// `anchor` is `start`, `middle` or `end`.
pub fn label(x: f64, y: f64, anchor: &str, words: &str) -> Markup {
    html! { text x=(px(x)) y=(px(y)) text-anchor=(anchor) { (text::printable(words)) } }
}

/// Words that read upwards, centred on a point.
pub fn upright(x: f64, y: f64, words: &str) -> Markup {
    html! { g transform={ "translate(" (px(x)) " " (px(y)) ") rotate(-90)" } { (label(0.0, 0.0, "middle", words)) } }
}

pub fn segment([x1, y1]: [f64; 2], [x2, y2]: [f64; 2], colour: &str) -> Markup {
    html! { line x1=(px(x1)) y1=(px(y1)) x2=(px(x2)) y2=(px(y2)) stroke=(colour) {} }
}

pub fn width_of(words: &str) -> f64 {
    CHARACTER * words.chars().count() as f64
}

/// A whole drawing, which serves both as a file and inside a page.
pub fn document([width, height]: [f64; 2], description: &str, body: Markup) -> Markup {
    let (width, height) = (width.ceil(), height.ceil());
    html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
            role="img" font-family="Helvetica, Arial, sans-serif" font-size="12" fill=(INK) {
            title { (text::printable(description)) }
            rect width=(width) height=(height) fill="white" {}
            (body)
        }
    }
}

impl Panel {
    pub fn new(title: &str, x: Axis, y: Axis, marks: Vec<Mark>) -> Self {
        Self { title: title.into(), x, y, marks, rows: Vec::new() }
    }

    /// Whether the x axis has labels too long to stand side by side.
    fn slants(&self, width: f64) -> bool {
        self.x.widest_tick() * self.x.ticks.len() as f64 > width
    }

    /// The room under the plotting area for the ticks' labels.
    fn tick_room(&self, width: f64) -> f64 {
        if self.slants(width) { 18.0 + 0.65 * self.x.widest_tick() } else { 20.0 }
    }

    /// Left, top and bottom.
    fn margins(&self, width: f64) -> [f64; 3] {
        let names = self.rows.iter().map(|(name, _)| width_of(name) + 26.0).fold(0.0, f64::max);
        let slanted = if self.slants(width) { 0.65 * self.x.widest_tick() } else { 0.0 };
        let rows = if self.rows.is_empty() { 0.0 } else { 4.0 + 16.0 * self.rows.len() as f64 };
        let top = if self.title.is_empty() { 12.0 } else { 28.0 };
        [(34.0 + self.y.widest_tick()).max(names).max(slanted), top, self.tick_room(width) + 26.0 + rows]
    }

    fn draw(&self, [width, height]: [f64; 2]) -> Markup {
        let (frame, below) = (Frame { x: &self.x, y: &self.y, size: [width, height] }, height + self.tick_room(width));
        html! {
            g font-weight="bold" { (label(0.0, -11.0, "start", &self.title)) }
            @for (value, words) in &self.y.ticks {
                (segment([0.0, frame.y(*value)], [width, frame.y(*value)], GRID))
                (segment([-4.0, frame.y(*value)], [0.0, frame.y(*value)], INK))
                (label(-7.0, frame.y(*value) + 4.0, "end", words))
            }
            @for (value, words) in &self.x.ticks {
                (segment([frame.x(*value), height], [frame.x(*value), height + 4.0], INK))
                @if self.slants(width) {
                    g transform={ "translate(" (px(frame.x(*value) + 3.0)) " " (height + 14.0) ") rotate(-45)" } {
                        (label(0.0, 0.0, "end", words))
                    }
                } @else {
                    (label(frame.x(*value), height + 17.0, "middle", words))
                }
            }
            (segment([0.0, 0.0], [0.0, height], INK))
            (segment([0.0, height], [width, height], INK))
            (label(width / 2.0, below + 15.0, "middle", &self.x.label))
            (upright(-18.0 - self.y.widest_tick(), height / 2.0, &self.y.label))
            @for mark in &self.marks { (mark.draw(&frame)) }
            @for (row, (name, cells)) in self.rows.iter().enumerate() {
                @let y = below + 35.0 + 16.0 * row as f64;
                (label(-22.0, y, "end", name))
                @for ((value, _), cell) in self.x.ticks.iter().zip(cells) { (label(frame.x(*value), y, "middle", cell)) }
            }
        }
    }
}

impl Figure {
    pub fn single(description: &str, legend: Vec<(String, Style)>, panel: Panel, size: [f64; 2]) -> Self {
        Self { description: description.into(), legend, panels: vec![panel], columns: 1, size }
    }

    pub fn svg(&self) -> Markup {
        let margins = self.panels.iter().map(|panel| panel.margins(self.size[0]));
        let [left, top, bottom] = margins.fold([0.0; 3], |most, own| [0, 1, 2].map(|k| own[k].max(most[k])));
        let (across, down) = (left + self.size[0] + 22.0, top + self.size[1] + bottom);
        let width = across * self.columns.min(self.panels.len()).max(1) as f64;

        let (mut keys, mut x, mut y) = (Vec::new(), left, 0.0);
        for (name, style) in &self.legend {
            let own = 42.0 + width_of(name);
            if keys.is_empty() || x + own > width + 10.0 {
                (x, y) = (left, y + LEGEND_ROW);
            }
            keys.push(html! { (style.key(x, y - 8.0)) (label(x + 29.0, y - 4.0, "start", name)) });
            x += own;
        }
        let body = html! {
            @for key in keys { (key) }
            @for (index, panel) in self.panels.iter().enumerate() {
                @let (column, row) = ((index % self.columns) as f64, (index / self.columns) as f64);
                g transform={ "translate(" (px(left + across * column)) " " (px(y + top + down * row)) ")" } {
                    (panel.draw(self.size))
                }
            }
        };
        document([width, y + down * self.panels.len().div_ceil(self.columns) as f64], &self.description, body)
    }
}
