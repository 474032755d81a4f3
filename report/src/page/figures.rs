//! The figures of a page, each of which is also saved as a file.

use maud::{Markup, html};

use crate::text::printable;

/// The number of significant digits on a page.
pub const DIGITS: usize = 3;

/// Each figure's file name, and its SVG.
#[derive(Default)]
pub struct Figures(pub Vec<(String, String)>);

impl Figures {
    pub fn add(&mut self, stem: &str, svg: Markup, caption: &str) -> Markup {
        let name = format!("{stem}.svg");
        let figure = html! { figure { (svg) figcaption { (printable(caption)) " " span.file { "figures/" (name) } } } };
        self.0.push((name, svg.0));
        figure
    }
}
