//! The tables and the plot that show whether each p-value keeps its level.

use report::{
    figure::{Axis, Figure, Mark, Panel, Style},
    text::{count, number},
};

use super::markdown;
use crate::{
    data::Calibration,
    rejections::{BANDS, LEVELS},
};

/// The settings that are also shown by allele frequency, in a table and in the plot.
const DETAILED: [&str; 4] = ["momdr", "cox-ummdr, covariates", "cox-ummdr, 95% censoring", "ummdr, skewed quantity"];

/// The dash patterns of the lines for `p` and for the paper's p-value.
const SOLID: &str = "none";
const DOTTED: &str = "2 3";

/// The results of one setting in one band of allele frequency.
struct Band<'a> {
    setting: &'a str,
    name: &'a str,
    models: u64,
    /// The row for `p` at each level.
    p: &'a [Calibration],
    /// The row for the paper's p-value at each level.
    published: &'a [Calibration],
}

impl<'a> Band<'a> {
    /// The table lists a band's rows for `p`, and then its rows for the paper's p-value.
    fn new(rows: &'a [Calibration]) -> Self {
        let (p, published) = rows.split_at(LEVELS.len());
        let first = &rows[0];
        Self { setting: &first.setting, name: &first.band, models: first.models, p, published }
    }

    fn covers_all_frequencies(&self) -> bool {
        self.name == "all"
    }

    /// The cells of a line of a table. The paper's p-value is shown only at the highest and the lowest level.
    fn figures(&self) -> String {
        let extremes = [&self.published[0], &self.published[LEVELS.len() - 1]];
        let ratios: Vec<String> = self.p.iter().chain(extremes).map(|row| number(row.ratio, 2)).collect();
        format!("{} | {}", count(self.models), ratios.join(" | "))
    }
}

fn bands(rows: &[Calibration]) -> impl Iterator<Item = Band<'_>> {
    rows.chunks(2 * LEVELS.len()).map(Band::new)
}

fn header(leading_columns: &str) -> String {
    let levels = LEVELS.map(|level| format!("`p` at {}", number(level, 1))).join(" | ");
    format!("{leading_columns} | Models | {levels} | The paper's at 0.05 | The paper's at 1e-5")
}

/// Says how often, and by how much, `p` rejects more than its level allows.
pub fn excess(rows: &[Calibration]) -> String {
    let p_rows: Vec<&Calibration> = rows.iter().filter(|row| row.column == "p").collect();
    let combinations = p_rows.len();
    let above_level = p_rows.iter().filter(|row| row.ratio > 1.0 + 2.0 * row.error).count();
    let highest = p_rows.iter().max_by(|a, b| a.ratio.total_cmp(&b.ratio)).expect("there are settings");
    let Calibration { ratio, error, setting, .. } = highest;
    let level = number(highest.level, 1);
    format!(
        "There are {combinations} combinations of setting, allele frequency and level. In {above_level} of them, `p` \
         rejects more often than its\nlevel by over two standard errors. Its highest multiple is {ratio:.2}, with a \
         standard error of {error:.2}, at the level {level} in\nthe setting \"{setting}\"."
    )
}

pub fn by_setting(rows: &[Calibration]) -> String {
    let shown = bands(rows).filter(Band::covers_all_frequencies);
    let lines = shown.map(|band| format!("{} | {}", band.setting, band.figures()));
    markdown::table(&header("Setting"), 1, lines)
}

pub fn by_frequency(rows: &[Calibration]) -> String {
    let shown = bands(rows).filter(|band| !band.covers_all_frequencies() && DETAILED.contains(&band.setting));
    let lines = shown.map(|band| format!("{} | {} | {}", band.setting, band.name, band.figures()));
    markdown::table(&header("Setting | Frequency"), 2, lines)
}

pub fn plot(rows: &[Calibration]) -> Figure {
    Figure {
        description: "Rejections under the null, as a multiple of the level".into(),
        legend: legend(rows),
        panels: DETAILED.iter().map(|setting| panel(rows, setting)).collect(),
        columns: 2,
        size: [380.0, 190.0],
    }
}

/// Colours tell the bands apart, and dash patterns tell the p-values apart.
fn legend(rows: &[Calibration]) -> Vec<(String, Style)> {
    let mut legend = Vec::new();
    let single_bands = bands(rows).filter(|band| !band.covers_all_frequencies());
    for (index, band) in single_bands.take(BANDS.len()).enumerate() {
        legend.push((format!("Frequency {}", band.name), Style::series(index).points_only()));
    }
    let line = Style::series(BANDS.len()).line_only();
    legend.push(("p".into(), Style { dash: Some(SOLID), ..line }));
    legend.push(("The paper's p-value".into(), Style { dash: Some(DOTTED), ..line }));
    legend
}

/// The y axis is logarithmic, with a guide where the rate of rejection equals the level.
fn panel(rows: &[Calibration], setting: &str) -> Panel {
    let mut marks = vec![Mark::level(0.0)];
    let single_bands = bands(rows).filter(|band| band.setting == setting && !band.covers_all_frequencies());
    for (index, band) in single_bands.enumerate() {
        marks.push(series(band.p, Style { dash: Some(SOLID), ..Style::series(index) }));
        marks.push(series(band.published, Style { dash: Some(DOTTED), ..Style::series(index) }));
    }
    let x_axis = Axis::of_names("Level", LEVELS.map(|level| number(level, 1)));
    let ticks = (-2..=2).map(|power| (f64::from(power), number(10f64.powi(power), 1))).collect();
    let y_axis = Axis { label: "Rejections over the level".into(), range: [-2.3, 2.3], ticks };
    Panel::new(setting, x_axis, y_axis, marks)
}

/// A level with no rejections has no logarithm, so it gets no point.
fn series(by_level: &[Calibration], style: Style) -> Mark {
    let with_rejections = by_level.iter().enumerate().filter(|(_, row)| row.rejected > 0);
    Mark::Series(style, with_rejections.map(|(x, row)| [x as f64, row.ratio.log10()]).collect())
}
