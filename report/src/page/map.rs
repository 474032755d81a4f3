//! The genome against itself, with a point for each reported pair.

use findings::{Findings, Flag, Reported};
use maud::Html;
use shared::separation;

use super::{
    chromosomes::{BORDER, Layout},
    figures::Figures,
};
use crate::{
    figure::{Figure, Mark, Panel, Style},
    text::count,
};

const SIDE: f64 = 440.0;
/// The figure has this many pairs at most, which keeps the page small.
const MOST_PAIRS: usize = 3000;

/// How a model stands, from the least notable to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Reported,
    /// Its test of interaction survives correction, but it is not called an interaction.
    Removed,
    Interaction,
}

impl Standing {
    fn of(findings: &Findings, model: &Reported) -> Self {
        if findings.is_interaction(model) {
            Self::Interaction
        } else if findings.has(model, Flag::MainEffects) {
            Self::Reported
        } else {
            Self::Removed
        }
    }

    fn key(self) -> (String, Style) {
        match self {
            Self::Reported => ("No interaction".into(), Style::FAINT),
            Self::Removed => ("Local, fragile or confounded".into(), Style::series(2).points_only()),
            Self::Interaction => ("Interaction".into(), Style::series(1).points_only()),
        }
    }
}

/// The models must have at least two variants.
pub fn draw(findings: &Findings, figures: &mut Figures) -> Html {
    let layout = Layout::new(&findings.study, SIDE);
    let mut pairs = Vec::new();
    for model in &findings.models {
        let standing = Standing::of(findings, model);
        for (&first, &second) in separation::pairs(model.model.variants()) {
            let [a, b] = [first, second].map(|place| layout.x(place));
            pairs.push((standing, [a.min(b), a.max(b)]));
        }
    }
    let all_pairs = pairs.len();
    pairs.sort_by_key(|&(standing, _)| std::cmp::Reverse(standing));
    pairs.truncate(MOST_PAIRS);

    let axis = layout.axis();
    let mut marks = vec![
        Mark::Strokes(BORDER, layout.borders().map(|end| [end, f64::MIN, f64::MAX]).collect()),
        Mark::Rules(BORDER, layout.borders().collect()),
        Mark::Series(Style::GUIDE, axis.range.map(|end| [end, end]).to_vec()),
    ];
    let mut legend = Vec::new();
    for standing in [Standing::Reported, Standing::Removed, Standing::Interaction] {
        let above: Vec<[f64; 2]> = pairs.iter().filter(|pair| pair.0 == standing).map(|&(_, point)| point).collect();
        if above.is_empty() {
            continue;
        }
        let (name, style) = standing.key();
        if standing == Standing::Interaction {
            marks.push(Mark::Series(style, above.iter().map(|&[x, y]| [y, x]).collect()));
        }
        marks.push(Mark::Series(style, above));
        legend.insert(0, (name, style));
    }
    let panel = Panel { has_grid: false, ..Panel::new("", axis.clone(), axis, marks) };
    let figure = Figure::single("The reported pairs, on a map of the genome against itself", legend, panel, [SIDE; 2]);
    let shown = if all_pairs > MOST_PAIRS { format!("the best {}", count(MOST_PAIRS as u64)) } else { "all".into() };
    let caption = format!(
        "The genome against itself. Above the diagonal are {shown} reported pairs, and below it only the interactions."
    );
    figures.add("map", figure.svg(), &caption)
}
