//! How a series looks. Each differs from the others in colour, dash and shape, so that it reads in grey too.

use maud::{Html, html};

use super::svg::px;

/// From Okabe and Ito's palette for colour-blind readers.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00", "#56b4e9"];
const DASHES: [&str; 5] = ["none", "6 3", "1.5 2.5", "8 3 1.5 3", "3 3"];
/// A circle, a triangle, a square, a diamond and a fallen triangle, as paths from their centres.
const SHAPES: [&str; 5] = [
    "m-3 0a3 3 0 0 0 6 0a3 3 0 0 0-6 0z",
    "m0-4l3.7 6.6h-7.4z",
    "m-2.7-2.7h5.4v5.4h-5.4z",
    "m0-4l4 4-4 4-4-4z",
    "m0 4l3.7-6.6h-7.4z",
];

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub colour: &'static str,
    pub dash: Option<&'static str>,
    pub shape: Option<&'static str>,
}

impl Style {
    /// A line to read the data against.
    pub const GUIDE: Self = Self { colour: "#666666", dash: Some("4 3"), shape: None };
    /// Marks that are only there for context.
    pub const FAINT: Self = Self { colour: "#a6a6a6", dash: None, shape: Some(SHAPES[0]) };

    pub fn series(index: usize) -> Self {
        Self {
            colour: COLOURS[index % COLOURS.len()],
            dash: Some(DASHES[index % DASHES.len()]),
            shape: Some(SHAPES[index % SHAPES.len()]),
        }
    }

    pub fn line_only(self) -> Self {
        Self { shape: None, ..self }
    }

    pub fn points_only(self) -> Self {
        Self { dash: None, ..self }
    }

    /// The line through some points, and the shape at each, as far as the style has them.
    pub fn draw(self, points: &[[f64; 2]]) -> Html {
        let mut coordinates: Vec<String> = points.iter().map(|[x, y]| format!("{} {}", px(*x), px(*y))).collect();
        coordinates.dedup();
        if coordinates.is_empty() {
            return html! {};
        }
        html! {
            @if let Some(dash) = self.dash {
                polyline points=(coordinates.join(" ")) fill="none" stroke=(self.colour)
                    stroke-width="1.6" stroke-dasharray=(dash) {}
            }
            @if let Some(shape) = self.shape {
                path d={ @for point in &coordinates { "M" (point) (shape) } } fill=(self.colour) {}
            }
        }
    }

    /// A sample for the legend.
    pub fn key(self, x: f64, y: f64) -> Html {
        html! { (self.line_only().draw(&[[x, y], [x + 24.0, y]])) (self.points_only().draw(&[[x + 12.0, y]])) }
    }
}
