//! The elements that every drawing is made of, in pixels.

use maud::{Html, html};

use crate::text;

pub const INK: &str = "#1a1a1a";
/// The layout takes a character to be about this wide.
pub const CHARACTER: f64 = 6.8;
const LONGEST_DESCRIPTION: usize = 300;

/// A coordinate, to a tenth of a pixel.
pub fn px(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

/// `anchor` is `start`, `middle` or `end`.
pub fn label(x: f64, y: f64, anchor: &str, words: &str) -> Html {
    html! { text x=(px(x)) y=(px(y)) text-anchor=(anchor) { (text::printable(words)) } }
}

/// Words that read upwards, centred on a point.
pub fn upright(x: f64, y: f64, words: &str) -> Html {
    html! { g transform={ "translate(" (px(x)) " " (px(y)) ") rotate(-90)" } { (label(0.0, 0.0, "middle", words)) } }
}

pub fn segment([x1, y1]: [f64; 2], [x2, y2]: [f64; 2], colour: &str) -> Html {
    html! { line x1=(px(x1)) y1=(px(y1)) x2=(px(x2)) y2=(px(y2)) stroke=(colour) {} }
}

pub fn width_of(words: &str) -> f64 {
    CHARACTER * words.chars().count() as f64
}

/// A whole drawing, which serves both as a file and inside a page.
pub fn document([width, height]: [f64; 2], description: &str, body: Html) -> Html {
    let width = width.ceil();
    let height = height.ceil();
    html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
            role="img" font-family="Helvetica, Arial, sans-serif" font-size="12" fill=(INK) {
            title { (text::fitted(description, LONGEST_DESCRIPTION)) }
            rect width=(width) height=(height) fill="white" {}
            (body)
        }
    }
}
