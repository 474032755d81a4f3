//! Writes the validation page and its plots from the studies' tables. Each verdict is worked out, by the rules below.

mod lee;
mod levels;
mod yang;

use std::{fs, path::Path};

use report::figure::{Axis, Figure, Mark, Panel, Style};

use crate::data::{Detection, Result, load};

/// Rates that differ by less are alike.
const ALIKE: f64 = 0.03;

/// Several comparisons together get the weakest of their verdicts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Disagrees,
    /// In the paper's direction, but within our error.
    Leans,
    Agrees,
}

impl From<bool> for Verdict {
    fn from(holds: bool) -> Self {
        if holds { Self::Agrees } else { Self::Disagrees }
    }
}

/// A paper's claim, our figures, and whether they bear it out.
type Claim = (String, String, Verdict);

/// Whether each of some methods is above each of others.
fn ranks(better: &[&str], worse: &[&str], above: impl Fn(&str, &str) -> Verdict) -> Verdict {
    better.iter().flat_map(|own| worse.iter().map(|other| above(own, other))).min().expect("there are methods")
}

type Measure = fn(&Detection) -> u32;
const DETECTED: Measure = |row| row.detected;

/// Rows of a study. Two methods' rows of the same settings come in the same order.
#[derive(Clone)]
struct Rows<'a>(Vec<&'a Detection>);

/// Each setting's rate.
struct Rates(Vec<f64>);

impl Rows<'_> {
    fn that(&self, keep: impl Fn(&Detection) -> bool) -> Self {
        Self(self.0.iter().copied().filter(|row| keep(row)).collect())
    }

    fn rates(&self, method: &str, measure: Measure) -> Rates {
        let own = self.0.iter().filter(|row| row.method == method);
        Rates(own.map(|row| f64::from(measure(row)) / f64::from(row.replicates)).collect())
    }

    fn detected(&self, method: &str) -> Rates {
        self.rates(method, DETECTED)
    }

    /// Each method with its rate, as words.
    fn listed(&self, methods: &[&str], measure: Measure) -> String {
        let rate = |method: &&str| format!("`{method}` {}", self.rates(method, measure));
        methods.iter().map(rate).collect::<Vec<_>>().join(", ")
    }

    /// A series for each method, over the groups of rows that share a name.
    fn panel(&self, title: &str, axis: &str, methods: &[&str], name: fn(&Detection) -> String) -> Panel {
        let mut names: Vec<String> = Vec::new();
        self.0.iter().map(|row| name(row)).for_each(|own| names.extend((!names.contains(&own)).then_some(own)));
        let series = |(index, method): (usize, &&str)| {
            let aside = 0.5 * ((index as f64 + 0.5) / methods.len() as f64 - 0.5);
            let point = |(x, own): (usize, &String)| {
                [x as f64 + aside, self.that(|row| name(row) == *own).detected(method).mean()]
            };
            Mark::Series(Style::series(index).points_only(), names.iter().enumerate().map(point).collect())
        };
        let marks = methods.iter().enumerate().map(series).collect();
        Panel::new(title, Axis::of_names(axis, names), Axis::covering("Share detected", [0.0, 1.0]), marks)
    }

    /// By allele frequency and heritability.
    fn by_model(&self, title: &str, methods: &[&str]) -> Panel {
        let mut sorted = self.clone();
        sorted.0.sort_by(|a, b| a.maf.total_cmp(&b.maf).then(a.heritability.total_cmp(&b.heritability)));
        sorted
            .panel(title, "Allele frequency, heritability", methods, |row| format!("{}, {}", row.maf, row.heritability))
    }
}

impl Rates {
    fn mean(&self) -> f64 {
        shared::stats::mean(&self.0)
    }

    fn less(&self, other: &Self) -> Vec<f64> {
        assert_eq!(self.0.len(), other.0.len());
        self.0.iter().zip(&other.0).map(|(own, other)| own - other).collect()
    }

    /// By two standard errors of the settings' paired differences.
    fn exceeds(&self, other: &Self) -> Verdict {
        let (mean, spread) = shared::stats::mean_and_spread(&self.less(other));
        self.leads(other, mean > 2.0 * spread / (self.0.len() as f64 - 1.0).sqrt())
    }

    fn leads(&self, other: &Self, clearly: bool) -> Verdict {
        if self.mean() <= other.mean() { Verdict::Disagrees } else { Verdict::from(clearly).max(Verdict::Leans) }
    }

    fn is_like(&self, other: &Self) -> bool {
        (self.mean() - other.mean()).abs() < ALIKE
    }
}

impl std::fmt::Display for Rates {
    fn fmt(&self, to: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(to, "{:.3}", self.mean())
    }
}

/// The first `words` columns hold text, and the others numbers.
fn table(header: &str, words: usize, rows: impl IntoIterator<Item = String>) -> String {
    let rule: String = (0..header.split('|').count()).map(|k| if k < words { "---|" } else { "--:|" }).collect();
    rows.into_iter().fold(format!("| {header} |\n|{rule}"), |table, row| format!("{table}\n| {row} |"))
}

fn claims(claims: Vec<Claim>) -> String {
    let words = ["**Disagrees**", "Leans that way", "Agrees"];
    let row = |(claim, figures, verdict): Claim| format!("{claim} | {figures} | {}", words[verdict as usize]);
    table("The paper's claim | Our figures | Verdict", 3, claims.into_iter().map(row))
}

fn figure(description: &str, methods: &[&str], panels: Vec<Panel>) -> Figure {
    let legend = methods.iter().enumerate().map(|(index, &name)| (name.into(), Style::series(index).points_only()));
    Figure { description: description.into(), legend: legend.collect(), panels, columns: 2, size: [380.0, 170.0] }
}

pub fn write(folder: &Path) -> Result<()> {
    let [yang, lee]: [Vec<Detection>; 2] = [load(&folder.join("yang.tsv"))?, load(&folder.join("lee.tsv"))?];
    let (yang, lee) = (Rows(yang.iter().collect()), Rows(lee.iter().collect()));
    let calibration = load(&folder.join("calibration.tsv"))?;
    for (name, figure) in
        [("yang", yang::plot(&yang)), ("lee", lee::plot(&lee)), ("calibration", levels::plot(&calibration))]
    {
        fs::write(folder.join(format!("{name}.svg")), figure.svg().0)?;
    }
    let page = format!(
        include_str!("page/template.md"),
        alike = ALIKE,
        yang_claims = claims(yang::claims(&yang)),
        yang_rates = yang::rates(&yang),
        lee_claims = claims(lee::claims(&lee, &load(&folder.join("type-one.tsv"))?)),
        type_one = lee::type_one(&load(&folder.join("type-one.tsv"))?),
        excess = levels::excess(&calibration),
        by_setting = levels::by_setting(&calibration),
        by_frequency = levels::by_frequency(&calibration),
        family_wise = levels::family_wise(&load(&folder.join("family-wise.tsv"))?),
    );
    Ok(fs::write(folder.with_extension("md"), page)?)
}
