//! The figures of a whole scan: its hits across the genome, its folds' winners, and its permutations.

use std::collections::BTreeMap;

use findings::{Criterion, Findings, Reported};
use maud::{Markup, html};
use methods::{cross_validated::Winner, method::Family, score_kind::ScoreKind};
use shared::index::Place;

use super::figures::{DIGITS, Figures};
use crate::{
    figure::{self, Axis, Figure, Mark, Panel, Style},
    text::{self, counted},
};

const GENOME_WIDTH: f64 = 860.0;
const SIZE: [f64; 2] = [380.0, 230.0];
const BINS: f64 = 40.0;

/// The chromosomes end to end, and each variant's place on them. Where positions are unknown, variants go in order.
fn genome_axis(findings: &Findings) -> (Axis, Vec<f64>, impl Fn(Place) -> f64) {
    let study = &findings.study;
    let is_mapped = study.variants.iter().any(|variant| variant.position > 0);
    let at = move |place: usize| if is_mapped { study.variants[place].position as f64 } else { place as f64 };
    let mut extents = BTreeMap::<u32, (usize, f64, f64)>::new();
    for (place, &chromosome) in study.chromosomes.iter().enumerate() {
        let (_, low, high) = extents.entry(chromosome).or_insert((place, at(place), at(place)));
        (*low, *high) = (low.min(at(place)), high.max(at(place)));
    }
    let gap = extents.values().map(|(_, low, high)| high - low).sum::<f64>().max(1.0) / 200.0;
    let total: f64 = extents.values().map(|(_, low, high)| high - low + 2.0 * gap).sum();
    let (mut end, mut shifts, mut ends, mut ticks) = (0.0, BTreeMap::new(), Vec::new(), Vec::<(f64, String)>::new());
    for (chromosome, (first, low, high)) in extents {
        let (middle, name) = (
            end + gap + (high - low) / 2.0,
            super::grid::fitted(study.variants[first].chromosome.trim_start_matches("chr"), 4),
        );
        if ticks.last().is_none_or(|last| {
            (middle - last.0) / total * GENOME_WIDTH > figure::width_of(&name).max(figure::width_of(&last.1)) + 4.0
        }) {
            ticks.push((middle, name));
        }
        shifts.insert(chromosome, end + gap - low);
        end += high - low + 2.0 * gap;
        ends.push(end);
    }
    let axis = if is_mapped {
        Axis { label: "Chromosome".into(), range: [0.0, end], ticks }
    } else {
        Axis { label: "Variants, in order".into(), range: [0.0, end], ticks: Vec::new() }
    };
    (axis, ends, move |place: Place| shifts[&study.chromosomes[place.index()]] + at(place.index()))
}

fn genome(findings: &Findings) -> Figure {
    let (x, ends, along) = genome_axis(findings);
    let by_p = findings.criterion() == Some(Criterion::Bonferroni);
    let height = |row: &Reported| if by_p { row.p.map_or(0.0, |p| -p.log10()) } else { row.score };
    let threshold = findings.significance_threshold();
    let mut best = BTreeMap::<Place, &Reported>::new();
    for row in findings.models.iter().filter(|row| height(row).is_finite()) {
        row.model.variants().iter().for_each(|&place| {
            _ = best
                .entry(place)
                .and_modify(|own| {
                    if height(row) > height(own) {
                        *own = row
                    }
                })
                .or_insert(row)
        });
    }
    let heights = || best.values().map(|row| height(row)).chain(threshold);
    let top = heights().fold(f64::MIN, f64::max);
    let y = Axis::covering(
        if by_p { "\u{2212}log\u{2081}\u{2080} p" } else { findings.job.method.score_name() },
        heights().chain([top + 0.03 * (top - heights().fold(top, f64::min))]),
    );
    let points = |is_significant| {
        best.iter()
            .filter(|(_, row)| findings.is_significant(row) == is_significant)
            .map(|(&place, row)| [along(place), height(row)])
            .collect()
    };
    let (hit, borders) = (Style::series(1).points_only(), Style { colour: "#d9d9d9", ..Style::FAINT });
    let mut marks = vec![
        Mark::Strokes(borders, ends.iter().take(100).map(|&end| [end, f64::MIN, f64::MAX]).collect()),
        Mark::Series(Style::FAINT, points(false)),
    ];
    marks.extend(threshold.map(Mark::level).into_iter().chain([Mark::Series(hit, points(true))]));
    let keys = [("Significant", hit), ("Not significant", Style::FAINT), ("Corrected level of 0.05", Style::GUIDE)];
    let legend = keys.into_iter().filter(|_| threshold.is_some()).map(|(name, style)| (name.into(), style)).collect();
    Figure::single(
        "The best reported model of each variant, across the genome",
        legend,
        Panel::new("", x, y, marks),
        [GENOME_WIDTH, 210.0],
    )
}

/// Each fold's Pareto set; or, with one objective, its winners' scores in training and held out.
fn fronts(findings: &Findings, score: ScoreKind) -> (Figure, &'static str) {
    let winners = &findings.winners;
    let has_two = score == ScoreKind::CcrAndLr;
    let point = |winner: &Winner| match score {
        ScoreKind::CcrAndLr => Some([winner.train.score?, winner.train.lr?]),
        ScoreKind::Lr => Some([winner.train.lr?, winner.test.lr?]),
        _ => Some([winner.train.score?, winner.test.score?]),
    };
    let names = if has_two {
        ["Balanced accuracy (CCR)".into(), "Likelihood ratio".into()]
    } else {
        ["in training", "held out"].map(|side| format!("{}, {side}", findings.job.method.score_name()))
    };
    let [x, y] = [0, 1].map(|k| Axis::with_room(&names[k], winners.iter().filter_map(point).map(|point| point[k])));
    let style = |fold| if has_two { Style::series(fold) } else { Style::series(fold).points_only() };
    let mark = |own: &[Winner]| {
        let mut points: Vec<_> = own.iter().filter_map(point).collect();
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        Mark::Series(style(own[0].fold), points)
    };
    let panel = Panel::new("", x, y, winners.chunk_by(|a, b| a.fold == b.fold).map(mark).collect());
    let legend = (0..findings.job.fold_count()).map(|fold| (format!("Fold {}", fold + 1), style(fold))).collect();
    let caption = match has_two {
        true => {
            "Each fold's Pareto front: the models that no other beats on both measures, in training. One point means one clear winner."
        }
        false => "Each fold's winner, scored on its training samples and on those held out.",
    };
    (Figure::single(caption, legend, panel, SIZE), caption)
}

fn null(findings: &Findings) -> Figure {
    let maxima: Vec<f64> = findings.maxima.iter().copied().filter(|&score| score > f64::MIN).collect();
    let best = findings.models.iter().map(|row| row.score).fold(f64::MIN, f64::max);
    let x = Axis::with_room(
        &format!("{} of the best model", findings.job.method.score_name()),
        maxima.iter().copied().chain([best]),
    );
    let (width, mut counts) = ((x.range[1] - x.range[0]) / BINS, BTreeMap::<u32, f64>::new());
    maxima.iter().for_each(|&score| *counts.entry((BINS * x.share(score)) as u32).or_default() += 1.0);
    let y = Axis::covering("Permutations", counts.values().map(|count| 1.1 * count).chain([0.0, 5.0]));
    let bars = counts
        .iter()
        .map(|(&bin, &count)| [x.range[0] + width * f64::from(bin), x.range[0] + width * f64::from(bin + 1), count])
        .collect();
    let observed = Style { dash: Some("none"), shape: None, ..Style::series(1) };
    let note = Mark::Note([best, 0.95 * y.range[1]], format!("Observed: {}", text::number(best, DIGITS)));
    let marks = vec![Mark::Bars(Style::FAINT, bars), Mark::Series(observed, vec![[best, 0.0], [best, f64::MAX]]), note];
    Figure::single("The best score against those of the permuted scans", Vec::new(), Panel::new("", x, y, marks), SIZE)
}

pub fn all(findings: &Findings, figures: &mut Figures) -> Markup {
    let permutations = findings.maxima.len();
    let fronts = match findings.job.method.family {
        Family::CrossValidated(definition) if !findings.winners.is_empty() => Some(fronts(findings, definition.score)),
        Family::CrossValidated(_) | Family::Unified(_) => None,
    };
    html! { div.figures {
        (figures.add("genome", genome(findings).svg(), "Each variant that is in a reported model, at the best of those models."))
        @if let Some((figure, caption)) = fronts { (figures.add("fronts", figure.svg(), caption)) }
        @if permutations > 0 {
            (figures.add("null", null(findings).svg(), &format!("The scan's best score, against the best of each of {}.", counted(permutations, "permuted scan"))))
        }
    } }
}
