//! What is drawn in a panel, in the units of its axes.

use maud::{Html, html};

use super::{
    axis::Axis,
    style::Style,
    svg::{label, px, segment},
};

#[derive(Clone, Debug)]
pub enum Mark {
    Series(Style, Vec<[f64; 2]>),
    /// Vertical strokes, each an x and its two ends.
    Strokes(Style, Vec<[f64; 3]>),
    /// Faint lines right across the panel, each at a y.
    Rules(Style, Vec<f64>),
    Bars(Style, Vec<Bar>),
    /// Words beside a point, on the side that has more room.
    Note([f64; 2], String),
}

/// A bar that rises from the foot of its panel.
#[derive(Clone, Copy, Debug)]
pub struct Bar {
    pub left: f64,
    pub right: f64,
    pub top: f64,
}

/// Maps the axes' units to pixels.
pub(super) struct Frame<'a> {
    pub x: &'a Axis,
    pub y: &'a Axis,
    pub size: [f64; 2],
}

impl Frame<'_> {
    pub fn x(&self, value: f64) -> f64 {
        self.size[0] * self.x.share(value)
    }

    pub fn y(&self, value: f64) -> f64 {
        self.size[1] * (1.0 - self.y.share(value))
    }
}

impl Mark {
    /// A guide right across a panel.
    pub fn level(y: f64) -> Self {
        Self::Series(Style::GUIDE, vec![[f64::MIN, y], [f64::MAX, y]])
    }

    pub(super) fn draw(&self, frame: &Frame) -> Html {
        match self {
            Self::Series(style, points) => {
                style.draw(&points.iter().map(|&[x, y]| [frame.x(x), frame.y(y)]).collect::<Vec<_>>())
            }
            Self::Strokes(style, strokes) => html! {
                @for &[x, low, high] in strokes {
                    (segment([frame.x(x), frame.y(low)], [frame.x(x), frame.y(high)], style.colour))
                }
            },
            Self::Rules(style, levels) => html! {
                @for &y in levels { (segment([0.0, frame.y(y)], [frame.size[0], frame.y(y)], style.colour)) }
            },
            Self::Bars(style, bars) => html! {
                @for &Bar { left, right, top } in bars {
                    rect x=(px(frame.x(left))) y=(px(frame.y(top))) width=(px(frame.x(right) - frame.x(left)))
                        height=(px(frame.size[1] - frame.y(top))) fill=(style.colour)
                        stroke="white" stroke-width="0.5" {}
                }
            },
            Self::Note([x, y], words) if frame.x.share(*x) > 0.5 => {
                label(frame.x(*x) - 7.0, frame.y(*y) + 4.0, "end", words)
            }
            Self::Note([x, y], words) => label(frame.x(*x) + 7.0, frame.y(*y) + 4.0, "start", words),
        }
    }
}
