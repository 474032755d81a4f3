//! The figures of a whole scan: its pairs, its hits across the genome, its folds' winners, and its permutations.

use std::collections::BTreeMap;

use findings::Findings;
use maud::{Html, html};
use methods::{cross_validated::Winner, method::Family, score_kind::ScoreKind};

use super::{
    figures::{DIGITS, Figures},
    genome, map, network, quantiles,
};
use crate::{
    figure::{Axis, Bar, Figure, Mark, Panel, Style},
    text::{self, count, counted},
};

const SIZE: [f64; 2] = [380.0, 230.0];
const BINS: f64 = 40.0;

/// Where a fold's winner stands in the figure of the fronts.
fn winner_point(winner: &Winner, score: ScoreKind) -> Option<[f64; 2]> {
    match score {
        ScoreKind::CcrAndLr => Some([winner.train.score?, winner.train.lr?]),
        ScoreKind::Lr => Some([winner.train.lr?, winner.test.lr?]),
        _ => Some([winner.train.score?, winner.test.score?]),
    }
}

/// Each fold's Pareto set; or, with one objective, its winners' scores in training and held out.
fn fronts(findings: &Findings, score: ScoreKind) -> Figure {
    let has_two_objectives = score == ScoreKind::CcrAndLr;
    let points_of = |winners: &[Winner]| -> Vec<[f64; 2]> {
        winners.iter().filter_map(|winner| winner_point(winner, score)).collect()
    };
    let [x_label, y_label] = if has_two_objectives {
        ["Balanced accuracy (CCR)".into(), "Likelihood ratio".into()]
    } else {
        ["in training", "held out"].map(|side| format!("{}, {side}", findings.job.method.score_name()))
    };
    let all_points = points_of(&findings.winners);
    let x = Axis::with_room(&x_label, all_points.iter().map(|&[x, _]| x));
    let y = Axis::with_room(&y_label, all_points.iter().map(|&[_, y]| y));
    let style = |fold| if has_two_objectives { Style::series(fold) } else { Style::series(fold).points_only() };
    let mut marks = Vec::new();
    for winners in findings.winners.chunk_by(|a, b| a.fold == b.fold) {
        let mut points = points_of(winners);
        points.sort_by(|[a, _], [b, _]| a.total_cmp(b));
        marks.push(Mark::Series(style(winners[0].fold), points));
    }
    let legend = (0..findings.job.fold_count()).map(|fold| (format!("Fold {}", fold + 1), style(fold))).collect();
    let description = if has_two_objectives {
        "Each fold's Pareto front: the models that no other beats on both measures, in training. \
         One point means one clear winner."
    } else {
        "Each fold's winner, scored on its training samples and on those held out."
    };
    Figure::single(description, legend, Panel::new("", x, y, marks), SIZE)
}

/// A bar for each bin of the axis that holds any of the values.
fn histogram(axis: &Axis, values: &[f64]) -> Vec<Bar> {
    let mut counts = BTreeMap::<u32, f64>::new();
    for &value in values {
        *counts.entry((BINS * axis.share(value)) as u32).or_default() += 1.0;
    }
    let [low, high] = axis.range;
    let width = (high - low) / BINS;
    let edge = |bin: u32| low + width * f64::from(bin);
    counts.into_iter().map(|(bin, count)| Bar { left: edge(bin), right: edge(bin + 1), top: count }).collect()
}

/// The best score of each permuted scan, beside that of the real one.
fn null_distribution(findings: &Findings) -> Figure {
    let maxima: Vec<f64> = findings.maxima.iter().copied().filter(|&score| score > f64::MIN).collect();
    let best = findings.models.iter().map(|row| row.score).fold(f64::MIN, f64::max);
    let x_label = format!("{} of the best model", findings.job.method.score_name());
    let x = Axis::with_room(&x_label, maxima.iter().copied().chain([best]));
    let bars = histogram(&x, &maxima);
    let y = Axis::covering("Permutations", bars.iter().map(|bar| 1.1 * bar.top).chain([0.0, 5.0]));
    let observed = Style { dash: Some("none"), shape: None, ..Style::series(1) };
    let note = Mark::Note([best, 0.95 * y.range[1]], format!("Observed: {}", text::number(best, DIGITS)));
    let marks = vec![Mark::Bars(Style::FAINT, bars), Mark::Series(observed, vec![[best, 0.0], [best, f64::MAX]]), note];
    Figure::single("The best score against those of the permuted scans", Vec::new(), Panel::new("", x, y, marks), SIZE)
}

fn side_by_side(drawings: Vec<Html>) -> Html {
    html! { div.figures { @for drawing in drawings { (drawing) } } }
}

/// Which loci pair up, in the interaction list or, where there is none, in the method's own.
fn pairings(findings: &Findings, figures: &mut Figures) -> Vec<Html> {
    let variants = findings.job.space.order() - usize::from(findings.study.exposure().is_some());
    let mut drawings = Vec::from_iter((variants > 1).then(|| map::draw(findings, figures)));
    drawings.extend(findings.quantiles.as_ref().and_then(|quantiles| quantiles::draw(quantiles, figures)));
    drawings.extend(network::draw(findings, figures));
    drawings
}

pub fn of_interaction_list(list: &Findings, figures: &mut Figures) -> Html {
    side_by_side(pairings(list, figures))
}

pub fn of_method(findings: &Findings, figures: &mut Figures) -> Html {
    let models = match findings.models.len() {
        ..=genome::MOST_MODELS => "reported models".to_owned(),
        _ => format!("first {} models", count(genome::MOST_MODELS as u64)),
    };
    let caption = format!("Each variant that is in the {models}, at the best of those.");
    let mut drawings = vec![figures.add("genome", genome::figure(findings).svg(), &caption)];
    if findings.interactions.is_none() {
        drawings.extend(pairings(findings, figures));
    }
    if let Family::CrossValidated(definition) = findings.job.method.family
        && !findings.winners.is_empty()
    {
        let figure = fronts(findings, definition.score);
        drawings.push(figures.add("fronts", figure.svg(), &figure.description));
    }
    if !findings.maxima.is_empty() {
        let scans = counted(findings.maxima.len(), "permuted scan");
        let caption = format!("The scan's best score, against the best of each of {scans}.");
        drawings.push(figures.add("null", null_distribution(findings).svg(), &caption));
    }
    side_by_side(drawings)
}
