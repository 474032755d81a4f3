//! Whether each p-value keeps its level.

use mdrscan_power::{calibration::LEVELS, detection::interval};
use report::{
    figure::{Axis, Figure, Mark, Panel, Style},
    text::{count, number},
};

use super::table;
use crate::data::{Calibration, FamilyWise};

const PLOTTED: [&str; 4] = ["momdr", "cox-ummdr, covariates", "cox-ummdr, 95% censoring", "ummdr, skewed quantity"];

fn header(first: &str) -> String {
    let levels = LEVELS.map(|level| format!("`p` at {}", number(level, 1))).join(" | ");
    format!("{first} | Models | {levels} | The paper's at 0.05 | The paper's at 1e-5")
}

/// A band of a setting has the levels of `p`, and then those of the paper's p-value.
fn bands(rows: &[Calibration]) -> impl Iterator<Item = &[Calibration]> {
    rows.chunks(2 * LEVELS.len())
}

fn figures(band: &[Calibration]) -> String {
    let shown = (0..=LEVELS.len()).chain([band.len() - 1]).map(|k| number(band[k].ratio, 2));
    format!("{} | {}", count(band[0].models), shown.collect::<Vec<_>>().join(" | "))
}

pub fn excess(rows: &[Calibration]) -> String {
    let own: Vec<_> = rows.iter().filter(|row| row.column == "p").collect();
    let is_beyond = |row: &&&Calibration| row.ratio > 1.0 + 2.0 * row.error;
    let highest = own.iter().max_by(|a, b| a.ratio.total_cmp(&b.ratio)).expect("there are settings");
    format!(
        "Of {} combinations of setting, allele frequency and level, `p` is above its level by more than two standard errors in {}. \
         Its highest multiple is {:.2}, with a standard error of {:.2} ({}, at {}).",
        own.len(),
        own.iter().filter(is_beyond).count(),
        highest.ratio,
        highest.error,
        highest.setting,
        number(highest.level, 1)
    )
}

pub fn by_setting(rows: &[Calibration]) -> String {
    let row = |band: &[Calibration]| format!("{} | {}", band[0].setting, figures(band));
    table(&header("Setting"), 1, bands(rows).filter(|band| band[0].band == "all").map(row))
}

pub fn by_frequency(rows: &[Calibration]) -> String {
    let row = |band: &[Calibration]| format!("{} | {} | {}", band[0].setting, band[0].band, figures(band));
    let shown = bands(rows).filter(|band| band[0].band != "all" && PLOTTED.contains(&band[0].setting.as_str()));
    table(&header("Setting | Frequency"), 2, shown.map(row))
}

pub fn plot(rows: &[Calibration]) -> Figure {
    let panel = |setting: &str| {
        let own = bands(rows).filter(|band| band[0].setting == setting && band[0].band != "all");
        let mut marks = vec![Mark::level(0.0)];
        for (index, band) in own.enumerate() {
            let styles = [
                Style { dash: Some("none"), ..Style::series(index) },
                Style { dash: Some("2 3"), ..Style::series(index) },
            ];
            marks.extend(band.chunks(LEVELS.len()).zip(styles).map(|(column, style)| {
                let points = (0..).zip(column).filter(|(_, row)| row.rejected > 0);
                Mark::Series(style, points.map(|(x, row)| [f64::from(x), row.ratio.log10()]).collect())
            }));
        }
        let ticks = (-2..=2).map(|power| (f64::from(power), number(10f64.powi(power), 1))).collect();
        let y = Axis { label: "Rejections over the level".into(), range: [-2.3, 2.3], ticks };
        Panel::new(setting, Axis::of_names("Level", LEVELS.map(|level| number(level, 1))), y, marks)
    };
    let frequencies = bands(rows)
        .skip(1)
        .take(3)
        .enumerate()
        .map(|(index, band)| (format!("Frequency {}", band[0].band), Style::series(index).points_only()));
    let columns = [("p", "none"), ("The paper's p-value", "2 3")]
        .map(|(name, dash)| (name.into(), Style { dash: Some(dash), ..Style::series(3).line_only() }));
    let (legend, panels) = (frequencies.chain(columns).collect(), PLOTTED.map(panel).into());
    Figure {
        description: "Rejections under the null, as a multiple of the level".into(),
        legend,
        panels,
        columns: 2,
        size: [380.0, 190.0],
    }
}

pub fn family_wise(rows: &[FamilyWise]) -> String {
    let row = |row: &FamilyWise| {
        let [bonferroni, fwer] = [row.p_bonferroni, row.p_fwer].map(|hits| {
            let [low, high] = interval(hits, row.replicates).map(|end| 100.0 * end);
            format!("{:.1}% ({low:.1} to {high:.1})", 100.0 * f64::from(hits) / f64::from(row.replicates))
        });
        format!(
            "`{}` | {} | {} | {} | {bonferroni} | {fwer}",
            row.method,
            row.model,
            row.samples,
            count(row.replicates.into())
        )
    };
    table("Method | Planted | Samples | Cohorts | `p_bonferroni` <= 0.05 | `p_fwer` <= 0.05", 2, rows.iter().map(row))
}
