//! One plot of a figure: its axes, its marks, and any rows of text beneath it.

use maud::{Html, html};

use super::{
    axis::Axis,
    mark::{Frame, Mark},
    svg::{INK, label, px, segment, upright, width_of},
};

const GRID: &str = "#e6e6e6";

#[derive(Clone, Debug)]
pub struct Panel {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub marks: Vec<Mark>,
    /// Whether each tick of the y axis has a line across the panel.
    pub has_grid: bool,
    /// Rows under the x axis, each with a name and a cell for each tick.
    pub rows: Vec<(String, Vec<String>)>,
}

/// The space around a plotting area, in pixels.
#[derive(Clone, Copy, Default)]
pub(super) struct Margins {
    pub left: f64,
    pub top: f64,
    pub bottom: f64,
}

impl Margins {
    pub fn max(self, other: Self) -> Self {
        Self { left: self.left.max(other.left), top: self.top.max(other.top), bottom: self.bottom.max(other.bottom) }
    }
}

impl Panel {
    pub fn new(title: &str, x: Axis, y: Axis, marks: Vec<Mark>) -> Self {
        Self { title: title.into(), x, y, marks, has_grid: true, rows: Vec::new() }
    }

    /// Whether the x axis has labels too long to stand side by side.
    fn slants(&self, width: f64) -> bool {
        self.x.widest_tick() * self.x.ticks.len() as f64 > width
    }

    /// The height that the ticks' labels take under the plotting area.
    fn tick_height(&self, width: f64) -> f64 {
        if self.slants(width) { 18.0 + 0.65 * self.x.widest_tick() } else { 20.0 }
    }

    pub(super) fn margins(&self, width: f64) -> Margins {
        let names = self.rows.iter().map(|(name, _)| width_of(name) + 26.0).fold(0.0, f64::max);
        let slanted = if self.slants(width) { 0.65 * self.x.widest_tick() } else { 0.0 };
        let rows = if self.rows.is_empty() { 0.0 } else { 4.0 + 16.0 * self.rows.len() as f64 };
        let top = if self.title.is_empty() { 12.0 } else { 28.0 };
        let left = (34.0 + self.y.widest_tick()).max(names).max(slanted);
        Margins { left, top, bottom: self.tick_height(width) + 26.0 + rows }
    }

    pub(super) fn draw(&self, [width, height]: [f64; 2]) -> Html {
        let frame = Frame { x: &self.x, y: &self.y, size: [width, height] };
        let below = height + self.tick_height(width);
        html! {
            g font-weight="bold" { (label(0.0, -11.0, "start", &self.title)) }
            @for (value, words) in &self.y.ticks {
                @if self.has_grid { (segment([0.0, frame.y(*value)], [width, frame.y(*value)], GRID)) }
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
                @for ((value, _), cell) in self.x.ticks.iter().zip(cells) {
                    (label(frame.x(*value), y, "middle", cell))
                }
            }
        }
    }
}
