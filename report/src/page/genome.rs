//! The figure of a scan's hits across the genome.

use std::collections::BTreeMap;

use findings::{Criterion, Findings, Reported};
use shared::{index::Place, study::Study};

use super::grid::fitted;
use crate::figure::{Axis, Figure, Mark, Panel, Style, width_of};

const WIDTH: f64 = 860.0;
const HEIGHT: f64 = 210.0;
/// The borders of at most this many chromosomes are drawn.
const MOST_BORDERS: usize = 100;

/// The stretch of a chromosome that has variants.
struct Extent {
    first_variant: usize,
    low: f64,
    high: f64,
}

impl Extent {
    fn length(&self) -> f64 {
        self.high - self.low
    }
}

/// The chromosomes laid end to end.
struct Layout<'a> {
    study: &'a Study,
    /// Whether positions are known. If they are not, variants go in order.
    is_mapped: bool,
    /// What is added to a position on each chromosome.
    shifts: BTreeMap<u32, f64>,
    /// Where each chromosome ends.
    ends: Vec<f64>,
    ticks: Vec<(f64, String)>,
}

impl<'a> Layout<'a> {
    fn new(study: &'a Study) -> Self {
        let is_mapped = study.variants.iter().any(|variant| variant.position > 0);
        let mut layout = Self { study, is_mapped, shifts: BTreeMap::new(), ends: Vec::new(), ticks: Vec::new() };
        let extents = layout.extents();
        let gap = extents.values().map(Extent::length).sum::<f64>().max(1.0) / 200.0;
        let total: f64 = extents.values().map(|extent| extent.length() + 2.0 * gap).sum();
        let mut end = 0.0;
        for (chromosome, extent) in extents {
            let first = &study.variants[extent.first_variant];
            let name =
                fitted(if first.levels.is_some() { &first.id } else { first.chromosome.trim_start_matches("chr") }, 4);
            layout.add_tick(end + gap + extent.length() / 2.0, name, total);
            layout.shifts.insert(chromosome, end + gap - extent.low);
            end += extent.length() + 2.0 * gap;
            layout.ends.push(end);
        }
        layout
    }

    fn position(&self, variant: usize) -> f64 {
        if self.is_mapped { self.study.variants[variant].position as f64 } else { variant as f64 }
    }

    fn extents(&self) -> BTreeMap<u32, Extent> {
        let mut extents = BTreeMap::new();
        for (variant, &chromosome) in self.study.chromosomes.iter().enumerate() {
            let position = self.position(variant);
            let extent =
                extents.entry(chromosome).or_insert(Extent { first_variant: variant, low: position, high: position });
            extent.low = extent.low.min(position);
            extent.high = extent.high.max(position);
        }
        extents
    }

    /// Names a chromosome on an axis of length `total`, unless the name would run into the one before it.
    fn add_tick(&mut self, middle: f64, name: String, total: f64) {
        let fits = self.ticks.last().is_none_or(|(last_middle, last_name)| {
            (middle - last_middle) / total * WIDTH > width_of(&name).max(width_of(last_name)) + 4.0
        });
        if fits {
            self.ticks.push((middle, name));
        }
    }

    fn x(&self, place: Place) -> f64 {
        self.shifts[&self.study.chromosomes[place.index()]] + self.position(place.index())
    }

    fn axis(&self) -> Axis {
        let range = [0.0, self.ends.last().copied().unwrap_or(0.0)];
        if self.is_mapped {
            Axis { label: "Chromosome".into(), range, ticks: self.ticks.clone() }
        } else {
            Axis { label: "Variants, in order".into(), range, ticks: Vec::new() }
        }
    }
}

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
    for model in &findings.models {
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
    let layout = Layout::new(&findings.study);
    let peaks = peaks(findings);
    let threshold = findings.significance_threshold();
    let y = height_axis(findings, peaks.values().map(|peak| peak.height).chain(threshold).collect());
    let points = |is_significant| {
        let chosen = peaks.iter().filter(|(_, peak)| peak.is_significant == is_significant);
        chosen.map(|(&place, peak)| [layout.x(place), peak.height]).collect()
    };
    let hit_style = Style::series(1).points_only();
    let border_style = Style { colour: "#d9d9d9", ..Style::FAINT };
    let borders = layout.ends.iter().take(MOST_BORDERS).map(|&end| [end, f64::MIN, f64::MAX]).collect();

    let mut marks = vec![Mark::Strokes(border_style, borders), Mark::Series(Style::FAINT, points(false))];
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
