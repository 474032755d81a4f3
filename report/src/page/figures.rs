//! The figures of a page, each of which is also saved as a file.

use maud::{Html, html};

use crate::text::printable;

/// The number of significant digits on a page.
pub const DIGITS: usize = 3;

/// A longer name is cut, as an ID can spell out a whole insertion. The tables have it in full.
pub const LONGEST_NAME: usize = 60;

pub struct FigureFile {
    pub name: String,
    pub svg: String,
}

#[derive(Default)]
pub struct Figures {
    pub files: Vec<FigureFile>,
}

impl Figures {
    pub fn add(&mut self, stem: &str, svg: Html, caption: &str) -> Html {
        let name = format!("{stem}.svg");
        let figure = html! { figure { (svg) figcaption { (printable(caption)) " " span.file { "figures/" (name) } } } };
        self.files.push(FigureFile { name, svg: svg.into_string() });
        figure
    }
}
