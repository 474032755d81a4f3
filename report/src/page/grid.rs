//! MDR's grid: each cell of a model, with its counts and its label.

use findings::{CellSummary, LeadingModel};
use maud::{Html, html};
use shared::{
    cells,
    study::{Study, Variant},
};
use stats::outcome::TraitKind;

use crate::{
    figure::{self, INK, label, px, segment, upright},
    text::{self, count, fitted},
};

const CELL_WIDTH: f64 = 92.0;
const CELL_HEIGHT: f64 = 84.0;
const SQUARE_WIDTH: f64 = 3.0 * CELL_WIDTH;
const MARGIN: f64 = 44.0;
const LEGEND_HEIGHT: f64 = 26.0;
/// The shading of a high-risk cell, which stays distinct from white in grey.
const SHADE: &str = "#fbdcc0";
const BARS: [&str; 2] = ["#1f3b57", "#8fc3e4"];

fn bar(x: f64, [top, bottom]: [f64; 2], width: f64, fill: &str) -> Html {
    html! {
        rect x=(px(x)) y=(px(top.min(bottom))) width=(width) height=(px((bottom - top).abs()))
            fill=(fill) stroke=(INK) stroke-width="0.6" {}
    }
}

/// For a quantitative trait: a bar for each cell's mean, against the overall mean.
fn mean_bars(cells: &[CellSummary], overall: f64) -> Vec<Html> {
    let middle = CELL_HEIGHT / 2.0 + 6.0;
    let means = cells.iter().filter_map(|cell| cell.mean);
    let largest = means.map(|mean| (mean - overall).abs()).fold(f64::MIN_POSITIVE, f64::max);
    let content = |cell: &CellSummary| {
        html! { @if let Some(mean) = cell.mean {
            (bar(8.0, [middle - 28.0 * (mean - overall) / largest, middle], 16.0, BARS[0]))
            (segment([4.0, middle], [28.0, middle], INK))
            (label(CELL_WIDTH - 5.0, middle - 2.0, "end", &text::number(mean, 3)))
            (label(CELL_WIDTH - 5.0, middle + 13.0, "end", &format!("n = {}", count(cell.samples as u64))))
        } }
    };
    cells.iter().map(content).collect()
}

/// For the other traits: a bar for each cell's cases or events, and one for its other samples.
fn count_bars(cells: &[CellSummary]) -> Vec<Html> {
    let counts = |cell: &CellSummary| [cell.affected, cell.samples - cell.affected];
    let largest = cells.iter().flat_map(counts).fold(1, usize::max) as f64;
    let content = |cell: &CellSummary| {
        html! { @if cell.samples > 0 {
            @for (index, number) in counts(cell).into_iter().enumerate() {
                @let x = CELL_WIDTH / 2.0 - 34.0 + 42.0 * index as f64;
                @let top = CELL_HEIGHT - 1.0 - (CELL_HEIGHT - 34.0) * number as f64 / largest;
                (bar(x, [top, CELL_HEIGHT - 1.0], 26.0, BARS[index]))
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

fn legend(kind: TraitKind) -> Html {
    let mut entries = Vec::new();
    let mut x = MARGIN;
    for (name, fill) in bar_names(kind).iter().copied().zip(BARS).chain([("High risk", SHADE)]) {
        entries.push(html! { (bar(x, [7.0, 18.0], 11.0, fill)) (label(x + 15.0, 17.0, "start", name)) });
        x = x + 32.0 + 0.85 * figure::width_of(name);
    }
    html! { @for entry in entries { (entry) } }
}

pub fn genotype_name(variant: &Variant, genotype: usize) -> String {
    fitted(&variant.genotype_name(genotype), 11)
}

/// A model's cells, in squares. The last variant runs across each square, and the one before it down. Any others, the
/// outer variants, choose the square.
struct Grid<'a> {
    leading: &'a LeadingModel,
    outer: &'a [&'a Variant],
    /// A model of one variant has only one row.
    down: Option<&'a Variant>,
    across: &'a Variant,
    /// The bars of each cell.
    contents: Vec<Html>,
}

impl Grid<'_> {
    fn rows(&self) -> usize {
        if self.down.is_some() { 3 } else { 1 }
    }

    fn square_height(&self) -> f64 {
        self.rows() as f64 * CELL_HEIGHT
    }

    /// The genotypes of the outer variants in a square.
    fn heading(&self, square: usize) -> String {
        let mut terms = Vec::new();
        for (variant, genotype) in self.outer.iter().zip(cells::genotypes_of(square, self.outer.len())) {
            let id = fitted(&variant.id, 26 / self.outer.len());
            terms.push(format!("{id} = {}", genotype_name(variant, genotype)));
        }
        terms.join(", ")
    }

    fn cell(&self, cell: usize) -> Html {
        let is_high = self.leading.reported.labels.is_high(cell);
        let is_empty = self.leading.detail.cells[cell].samples == 0;
        let risk = if is_high {
            "High"
        } else if is_empty {
            "Empty"
        } else {
            "Low"
        };
        html! {
            rect width=(CELL_WIDTH) height=(CELL_HEIGHT) fill=(if is_high { SHADE } else { "white" }) stroke=(INK) {}
            g font-size="10" font-weight=[is_high.then_some("bold")] { (label(CELL_WIDTH - 4.0, 12.0, "end", risk)) }
            (self.contents[cell])
        }
    }

    fn square(&self, square: usize) -> Html {
        let cells = 3 * self.rows();
        html! {
            g font-weight="bold" { (label(SQUARE_WIDTH / 2.0, -46.0, "middle", &self.heading(square))) }
            (label(SQUARE_WIDTH / 2.0, -26.0, "middle", &fitted(&self.across.id, 38)))
            @for genotype in 0..3 {
                (label((genotype as f64 + 0.5) * CELL_WIDTH, -7.0, "middle", &genotype_name(self.across, genotype)))
            }
            @if let Some(down) = self.down {
                (upright(-28.0, self.square_height() / 2.0, &fitted(&down.id, 34)))
                @for genotype in 0..3 {
                    (upright(-8.0, (genotype as f64 + 0.5) * CELL_HEIGHT, &genotype_name(down, genotype)))
                }
            }
            @for index in 0..cells {
                @let x = (index % 3) as f64 * CELL_WIDTH;
                @let y = (index / 3) as f64 * CELL_HEIGHT;
                g.cell transform={ "translate(" (x) " " (y) ")" } { (self.cell(cells * square + index)) }
            }
        }
    }
}

pub fn draw(study: &Study, leading: &LeadingModel) -> Html {
    let model = leading.reported.model;
    let variants = study.variants_of(model);
    let order = variants.len();
    let contents = match leading.detail.overall_mean {
        Some(overall) => mean_bars(&leading.detail.cells, overall),
        None => count_bars(&leading.detail.cells),
    };
    let grid = Grid {
        leading,
        outer: &variants[..order.saturating_sub(2)],
        down: (order > 1).then(|| variants[order - 2]),
        across: variants[order - 1],
        contents,
    };
    let squares = 3usize.pow(grid.outer.len() as u32);
    let heading_height = if grid.outer.is_empty() { 0.0 } else { 20.0 };
    let column_width = SQUARE_WIDTH + MARGIN + 14.0;
    let row_height = grid.square_height() + MARGIN + heading_height + 8.0;
    let body = html! {
        (legend(study.outcome.kind()))
        @for square in 0..squares {
            @let x = MARGIN + column_width * (square % 3) as f64;
            @let y = LEGEND_HEIGHT + MARGIN + heading_height + row_height * (square / 3) as f64;
            g transform={ "translate(" (x) " " (y) ")" } { (grid.square(square)) }
        }
    };
    let width = column_width * squares.min(3) as f64;
    let height = LEGEND_HEIGHT + row_height * squares.div_ceil(3) as f64;
    figure::document([width, height], &format!("The cells of {}", study.name_of(model)), body)
}
