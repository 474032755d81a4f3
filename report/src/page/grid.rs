//! MDR's grid: each cell of a model, with its counts and its label.

use maud::{Markup, html};
use shared::{
    bits,
    cells::{self, Cells},
    findings::Reported,
    job::Outcome,
    stats,
    study::Variant,
};

use crate::{
    Report,
    figure::{self, INK, label, px, segment, upright},
    tables,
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

/// What goes inside each cell, and the names of the bars.
fn contents(outcome: &Outcome, cells: &Cells) -> (Vec<Markup>, &'static [&'static str]) {
    let [width, height] = CELL;
    if let Outcome::Quantitative(values) = outcome {
        let of = |set: &[u64]| bits::members(set).map(|sample| values[sample]).collect::<Vec<_>>();
        let (overall, own): (f64, Vec<_>) = (stats::mean(&of(cells.called())), cells.iter().map(of).collect());
        let largest = own
            .iter()
            .filter(|own| !own.is_empty())
            .map(|own| (stats::mean(own) - overall).abs())
            .fold(f64::MIN_POSITIVE, f64::max);
        let content = |own: &Vec<f64>| {
            let (mean, middle) = (stats::mean(own), height / 2.0 + 6.0);
            html! { @if !own.is_empty() {
                (bar(8.0, [middle - 28.0 * (mean - overall) / largest, middle], 16.0, BARS[0]))
                (segment([4.0, middle], [28.0, middle], INK))
                (label(width - 5.0, middle - 2.0, "end", &text::number(mean, 3)))
                (label(width - 5.0, middle + 13.0, "end", &format!("n = {}", count(own.len() as u64))))
            } }
        };
        return (own.iter().map(content).collect(), &["Mean, against the overall mean"]);
    }
    let status = outcome.status().unwrap_or_default();
    let counts: Vec<[usize; 2]> = cells
        .iter()
        .map(|cell| [true, false].map(|class| bits::members(cell).filter(|&s| status[s] == class).count()))
        .collect();
    let largest = counts.as_flattened().iter().copied().max().unwrap_or(0).max(1) as f64;
    let content = |own: &[usize; 2]| {
        html! {
            @for (k, &number) in own.iter().enumerate().filter(|_| own != &[0, 0]) {
                @let (x, top) = (width / 2.0 - 34.0 + 42.0 * k as f64, height - 1.0 - (height - 34.0) * number as f64 / largest);
                (bar(x, [top, height - 1.0], 26.0, BARS[k]))
                (label(x + 13.0, top - 3.0, "middle", &count(number as u64)))
            }
        }
    };
    (
        counts.iter().map(content).collect(),
        if matches!(outcome, Outcome::Binary(_)) { &["Cases", "Controls"] } else { &["Events", "Censored"] },
    )
}

/// The last variant runs across each square, and the one before it down. Any others choose the square.
pub fn draw(report: Report, row: &Reported, cells: &Cells) -> Markup {
    let order = row.model.variants().len();
    let variants: Vec<&Variant> = (0..order).map(|k| report.variant(row.model, k)).collect();
    let (contents, bars) = contents(&report.study.outcome, cells);
    let (rows, outer) = (if order > 1 { 3 } else { 1 }, order.saturating_sub(2));
    let (squares, heading) = (3usize.pow(outer as u32), if outer > 0 { 20.0 } else { 0.0 });
    let (inner, step) = (
        [3.0 * CELL[0], rows as f64 * CELL[1]],
        [3.0 * CELL[0] + MARGIN + 14.0, rows as f64 * CELL[1] + MARGIN + heading + 8.0],
    );
    let genotype = |variant: usize, count| fitted(&tables::genotype(variants[variant], count), 11);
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
                @let (is_high, is_empty) = (row.labels.is_high(cell), cells.get(cell).iter().all(|&word| word == 0));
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
    figure::document(size, &format!("The cells of {}", report.study.name_of(row.model)), body)
}
