//! Charts as SVG: panels of marks on two axes, under one legend.

mod axis;
mod layout;
mod mark;
mod panel;
mod style;
mod svg;

pub use self::{
    axis::Axis,
    layout::Figure,
    mark::{Bar, Mark},
    panel::Panel,
    style::Style,
    svg::{CHARACTER, INK, document, label, px, segment, upright, width_of},
};
