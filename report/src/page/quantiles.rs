//! The QQ plot of the test of interaction.

use findings::{Inflation, QuantilePoint, Quantiles};
use maud::Html;

use super::figures::Figures;
use crate::{
    figure::{Axis, Figure, Mark, Panel, Style},
    text::counted,
};

const SIZE: [f64; 2] = [330.0, 330.0];

/// As in `1.02 ± 0.03`.
pub fn inflation_in_words(Inflation { factor, sampling_error }: Inflation) -> String {
    match sampling_error {
        Some(error) => format!("{factor:.2} \u{b1} {error:.2}"),
        None => format!("{factor:.2}"),
    }
}

fn coordinates(points: Vec<QuantilePoint>) -> Vec<[f64; 2]> {
    points.into_iter().map(|point| [point.expected, point.observed]).collect()
}

/// There is none where no pair has a test.
pub fn draw(quantiles: &Quantiles, figures: &mut Figures) -> Option<Html> {
    let inflation = inflation_in_words(quantiles.inflation()?);
    let listed = coordinates(quantiles.listed_points());
    let sampled = coordinates(quantiles.sampled_points());
    let all = || listed.iter().chain(&sampled).chain([&[0.0, 0.0]]);
    let x = Axis::with_room("Expected \u{2212}log\u{2081}\u{2080} p", all().map(|&[x, _]| x));
    let y = Axis::with_room("Observed \u{2212}log\u{2081}\u{2080} p", all().map(|&[_, y]| y).chain([x.range[1]]));

    let listed_style = Style::series(0).points_only();
    let sampled_style = Style::series(2).points_only();
    let mut legend = vec![("Listed pairs".to_owned(), listed_style)];
    let mut caption =
        "The test of interaction over all pairs, against chance. \u{3bb} is its inflation factor.".to_owned();
    if let Some(size) = quantiles.sample_size() {
        legend.push(("Sampled pairs".into(), sampled_style));
        caption += &format!(
            " It comes from a sample of {}, and has a 95% interval. Pairs between it and the list are not drawn.",
            counted(size, "pair")
        );
    }
    let marks = vec![
        Mark::Series(sampled_style, sampled),
        Mark::Series(listed_style, listed),
        Mark::Series(Style::GUIDE, x.range.map(|end| [end, end]).to_vec()),
        Mark::Note([0.0, 0.95 * y.range[1]], format!("\u{3bb} = {inflation}")),
    ];
    let figure = Figure::single("A QQ plot of the test of interaction", legend, Panel::new("", x, y, marks), SIZE);
    Some(figures.add("qq", figure.svg(), &caption))
}
