//! The figure of a scan's hits across the genome.

use std::collections::BTreeMap;

use findings::{Criterion, Findings, Reported};
use shared::index::Place;

use super::chromosomes::{BORDER, Layout};
use crate::figure::{Axis, Figure, Mark, Panel, Style};

const WIDTH: f64 = 860.0;
const HEIGHT: f64 = 210.0;
/// The figure has the variants of this many of the best models, which keeps the page small.
pub const MOST_MODELS: usize = 2000;

/// A variant's best reported model.
#[derive(Clone, Copy)]
struct Peak {
    height: f64,
    is_significant: bool,
}

/// Heights are on the scale of the significance threshold: the p-value's if that decides, and otherwise the score's.
fn is_by_p_value(findings: &Findings) -> bool {
    findings.criterion() == Some(Criterion::Bonferroni)
}

fn height(findings: &Findings, model: &Reported) -> f64 {
    if is_by_p_value(findings) { model.p.map_or(0.0, |p| -p.log10()) } else { model.score }
}

fn peaks(findings: &Findings) -> BTreeMap<Place, Peak> {
    let mut peaks = BTreeMap::new();
    for model in findings.models.iter().take(MOST_MODELS) {
        let peak = Peak { height: height(findings, model), is_significant: findings.is_significant(model) };
        if !peak.height.is_finite() {
            continue;
        }
        for &place in model.model.variants() {
            let highest = peaks.entry(place).or_insert(peak);
            if peak.height > highest.height {
                *highest = peak;
            }
        }
    }
    peaks
}

/// An axis that covers the heights, with a little space above the highest.
fn height_axis(findings: &Findings, mut heights: Vec<f64>) -> Axis {
    let top = heights.iter().copied().fold(f64::MIN, f64::max);
    let bottom = heights.iter().copied().fold(top, f64::min);
    heights.push(top + 0.03 * (top - bottom));
    let label =
        if is_by_p_value(findings) { "\u{2212}log\u{2081}\u{2080} p" } else { findings.job.method.score_name() };
    Axis::covering(label, heights)
}

pub fn figure(findings: &Findings) -> Figure {
    let layout = Layout::new(&findings.study, WIDTH);
    let peaks = peaks(findings);
    let threshold = findings.significance_threshold();
    let y = height_axis(findings, peaks.values().map(|peak| peak.height).chain(threshold).collect());
    let points = |is_significant| {
        let chosen = peaks.iter().filter(|(_, peak)| peak.is_significant == is_significant);
        chosen.map(|(&place, peak)| [layout.x(place), peak.height]).collect()
    };
    let hit_style = Style::series(1).points_only();
    let borders = layout.borders().map(|end| [end, f64::MIN, f64::MAX]).collect();

    let mut marks = vec![Mark::Strokes(BORDER, borders), Mark::Series(Style::FAINT, points(false))];
    let mut legend = Vec::new();
    if let Some(threshold) = threshold {
        marks.push(Mark::level(threshold));
        legend.push(("Significant".into(), hit_style));
        legend.push(("Not significant".into(), Style::FAINT));
        legend.push(("Corrected level of 0.05".into(), Style::GUIDE));
    }
    marks.push(Mark::Series(hit_style, points(true)));
    let panel = Panel::new("", layout.axis(), y, marks);
    Figure::single("The best reported model of each variant, across the genome", legend, panel, [WIDTH, HEIGHT])
}
