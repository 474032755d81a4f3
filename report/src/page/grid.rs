//! MDR's grid: each cell of a model, with its counts and its label.

use findings::{CellSummary, LeadingModel};
use maud::{Markup, html};
use shared::{cells, study::Study};
use stats::{self, outcome::TraitKind};

use crate::{
    figure::{self, INK, label, px, segment, upright},
    text::{self, count},
};

const CELL: [f64; 2] = [92.0, 84.0];
const MARGIN: f64 = 44.0;
const LEGEND: f64 = 26.0;
/// The shading of a high-risk cell, which stays distinct from white in grey.
const SHADE: &str = "#fbdcc0";
const BARS: [&str; 2] = ["#1f3b57", "#8fc3e4"];

/// Cuts a name that would not fit.
pub fn fitted(name: &str, characters: usize) -> String {
    let name = text::printable(name);
    if name.chars().count() <= characters {
        name
    } else {
        name.chars().take(characters - 1).chain(['\u{2026}']).collect()
    }
}

fn bar(x: f64, [top, bottom]: [f64; 2], width: f64, fill: &str) -> Markup {
    html! { rect x=(px(x)) y=(px(top.min(bottom))) width=(width) height=(px((bottom - top).abs())) fill=(fill) stroke=(INK) stroke-width="0.6" {} }
}

/// For a quantitative trait: a bar for each cell's mean, against the overall mean.
fn mean_bars(cells: &[CellSummary], overall: f64) -> Vec<Markup> {
    let [width, height] = CELL;
    let middle = height / 2.0 + 6.0;
    let means = cells.iter().filter_map(|cell| cell.mean);
    let largest = means.map(|mean| (mean - overall).abs()).fold(f64::MIN_POSITIVE, f64::max);
    let content = |cell: &CellSummary| {
        html! { @if let Some(mean) = cell.mean {
            (bar(8.0, [middle - 28.0 * (mean - overall) / largest, middle], 16.0, BARS[0]))
            (segment([4.0, middle], [28.0, middle], INK))
            (label(width - 5.0, middle - 2.0, "end", &text::number(mean, 3)))
            (label(width - 5.0, middle + 13.0, "end", &format!("n = {}", count(cell.samples as u64))))
        } }
    };
    cells.iter().map(content).collect()
}

/// For the other traits: a bar for each cell's cases or events, and one for its other samples.
fn count_bars(cells: &[CellSummary]) -> Vec<Markup> {
    let [width, height] = CELL;
    let counts = |cell: &CellSummary| [cell.affected, cell.samples - cell.affected];
    let largest = cells.iter().flat_map(counts).fold(1, usize::max) as f64;
    let content = |cell: &CellSummary| {
        html! { @if cell.samples > 0 {
            @for (index, number) in counts(cell).into_iter().enumerate() {
                @let x = width / 2.0 - 34.0 + 42.0 * index as f64;
                @let top = height - 1.0 - (height - 34.0) * number as f64 / largest;
                (bar(x, [top, height - 1.0], 26.0, BARS[index]))
                (label(x + 13.0, top - 3.0, "middle", &count(number as u64)))
            }
        } }
    };
    cells.iter().map(content).collect()
}

fn bar_names(kind: TraitKind) -> &'static [&'static str] {
    match kind {
        TraitKind::Binary => &["Cases", "Controls"],
        TraitKind::Survival => &["Events", "Censored"],
        TraitKind::Quantitative => &["Mean, against the overall mean"],
    }
}

/// The last variant runs across each square, and the one before it down. Any others choose the square.
pub fn draw(study: &Study, leading: &LeadingModel) -> Markup {
    let row = &leading.reported;
    let cells = &leading.detail.cells;
    let variants = study.variants_of(row.model);
    let order = variants.len();
    let contents = match leading.detail.overall_mean {
        Some(overall) => mean_bars(cells, overall),
        None => count_bars(cells),
    };
    let bars = bar_names(study.outcome.kind());
    let (rows, outer) = (if order > 1 { 3 } else { 1 }, order.saturating_sub(2));
    let (squares, heading) = (3usize.pow(outer as u32), if outer > 0 { 20.0 } else { 0.0 });
    let (inner, step) = (
        [3.0 * CELL[0], rows as f64 * CELL[1]],
        [3.0 * CELL[0] + MARGIN + 14.0, rows as f64 * CELL[1] + MARGIN + heading + 8.0],
    );
    let genotype = |variant: usize, count| fitted(&variants[variant].genotype_name(count), 11);
    let square = |number: usize| {
        let choice = cells::genotypes_of(number, outer)
            .enumerate()
            .map(|(k, count)| format!("{} = {}", fitted(&variants[k].id, 26 / outer), genotype(k, count)));
        html! {
            g font-weight="bold" { (label(inner[0] / 2.0, -46.0, "middle", &choice.collect::<Vec<_>>().join(", "))) }
            (label(inner[0] / 2.0, -26.0, "middle", &fitted(&variants[order - 1].id, 38)))
            @for count in 0..3 { (label((count as f64 + 0.5) * CELL[0], -7.0, "middle", &genotype(order - 1, count))) }
            @if order > 1 {
                (upright(-28.0, inner[1] / 2.0, &fitted(&variants[order - 2].id, 34)))
                @for count in 0..3 { (upright(-8.0, (count as f64 + 0.5) * CELL[1], &genotype(order - 2, count))) }
            }
            @for k in 0..3 * rows {
                @let cell = 3 * rows * number + k;
                @let (is_high, is_empty) = (row.labels.is_high(cell), cells[cell].samples == 0);
                g.cell transform={ "translate(" ((k % 3) as f64 * CELL[0]) " " ((k / 3) as f64 * CELL[1]) ")" } {
                    rect width=(CELL[0]) height=(CELL[1]) fill=(if is_high { SHADE } else { "white" }) stroke=(INK) {}
                    g font-size="10" font-weight=[is_high.then_some("bold")] {
                        (label(CELL[0] - 4.0, 12.0, "end", if is_high { "High" } else if is_empty { "Empty" } else { "Low" }))
                    }
                    (contents[cell])
                }
            }
        }
    };
    let keys = bars.iter().copied().zip(BARS).chain([("High risk", SHADE)]);
    let body = html! {
        @for (x, (name, fill)) in keys.scan(MARGIN, |x, key| Some((std::mem::replace(x, *x + 32.0 + 0.85 * figure::width_of(key.0)), key))) {
            (bar(x, [7.0, 18.0], 11.0, fill)) (label(x + 15.0, 17.0, "start", name))
        }
        @for number in 0..squares {
            g transform={ "translate(" (MARGIN + step[0] * (number % 3) as f64) " " (LEGEND + MARGIN + heading + step[1] * (number / 3) as f64) ")" } {
                (square(number))
            }
        }
    };
    let size = [step[0] * squares.min(3) as f64, LEGEND + step[1] * squares.div_ceil(3) as f64];
    figure::document(size, &format!("The cells of {}", study.name_of(row.model)), body)
}
