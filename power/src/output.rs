//! A power study's table and plot.

use report::{
    Columns,
    figure::{Axis, Figure, Mark, Panel, Style},
    text::{self, NA},
};
use simulate::Penetrance;

use crate::detection::{Contender, Tally, interval};

#[derive(Clone, Debug)]
pub struct Row {
    pub model: Penetrance,
    pub samples: usize,
    pub variants: usize,
    pub contender: Contender,
    pub tally: Tally,
}

/// A rate's name, and its count where it applies.
type Measure = (&'static str, fn(&Row) -> Option<u32>);

const MEASURES: [Measure; 4] = [
    ("detected", |row| row.is_planted().then_some(row.tally.detected)),
    ("first", |row| row.is_planted().then_some(row.tally.first)),
    ("cvc5", |row| (row.is_planted() && !row.contender.method.is_unified()).then_some(row.tally.every_fold)),
    ("significant", |row| {
        let method = row.contender.method;
        (method.has_p() || row.contender.permutations > 0).then_some(row.tally.significant)
    }),
];

impl Row {
    fn is_planted(&self) -> bool {
        self.model.order() > 0
    }

    /// A count's share of the replicates, and the ends of its interval.
    fn rate(&self, hits: u32) -> [f64; 3] {
        let [low, high] = interval(hits, self.tally.replicates);
        [f64::from(hits) / f64::from(self.tally.replicates), low, high]
    }
}

pub fn columns(digits: usize) -> Columns<'static, Row> {
    let number = move |value: Option<f64>| value.map_or(NA.into(), |value| text::number(value, digits));
    let mut columns = Columns::<Row>::default();
    columns.add("model", |row| text::cell(&row.model.name));
    columns.add("maf", move |row| number(row.is_planted().then_some(row.model.frequency)));
    columns.add("heritability", move |row| number(Some(row.model.heritability())));
    columns.add("samples", |row| row.samples.to_string());
    columns.add("variants", |row| row.variants.to_string());
    columns.add("method", |row| row.contender.name());
    columns.add("replicates", |row| row.tally.replicates.to_string());
    columns.add("refused", |row| row.tally.refused.to_string());
    for (name, count) in MEASURES {
        for (k, suffix) in ["", "_low", "_high"].into_iter().enumerate() {
            columns.add(format!("{name}{suffix}"), move |row| number(count(row).map(|hits| row.rate(hits)[k])));
        }
    }
    columns.add("mean_optimal", move |row| {
        let Tally { optimal, replicates, refused, .. } = row.tally;
        number((!row.contender.method.is_unified()).then(|| f64::from(optimal) / f64::from(replicates - refused)))
    });
    columns
}

fn distinct<T: PartialEq>(values: impl Iterator<Item = T>) -> Vec<T> {
    values.fold(Vec::new(), |mut seen, value| {
        if !seen.contains(&value) {
            seen.push(value);
        }
        seen
    })
}

/// One series for each method. The x axis has the sample sizes or the models, whichever are more, and the others get
/// a panel each. A study of the null model alone shows its false positives.
pub fn figure(rows: &[Row]) -> Figure {
    let (measure, y) = if rows.iter().any(Row::is_planted) {
        (MEASURES[0].1, "Share detected")
    } else {
        (MEASURES[3].1, "Share with a significant model")
    };
    let model = |Row { model, .. }: &Row| {
        if rows.iter().any(|other| other.model.name == model.name && other.model != *model) {
            format!("{}, MAF {}, h\u{b2} {}", model.name, model.frequency, text::number(model.heritability(), 2))
        } else {
            model.name.clone()
        }
    };
    let by_size = distinct(rows.iter().map(|row| row.samples)).len() > distinct(rows.iter().map(model)).len();
    let place = |row: &Row| {
        if by_size { (model(row), row.samples.to_string()) } else { (format!("{} samples", row.samples), model(row)) }
    };
    let (titles, names) =
        (distinct(rows.iter().map(|row| place(row).0)), distinct(rows.iter().map(|row| place(row).1)));
    let methods = distinct(rows.iter().map(|row| row.contender.name()));
    let style = |index| if by_size { Style::series(index) } else { Style::series(index).points_only() };
    let panel = |title: &String| {
        let mut marks = Vec::new();
        for (index, method) in methods.iter().enumerate() {
            let aside = 0.5 * ((index as f64 + 0.5) / methods.len() as f64 - 0.5);
            let own = rows.iter().filter(|row| row.contender.name() == *method && place(row).0 == *title);
            let x = |row: &Row| names.iter().position(|name| *name == place(row).1).unwrap_or(0) as f64 + aside;
            let rates: Vec<(f64, [f64; 3])> = own.filter_map(|row| Some((x(row), row.rate(measure(row)?)))).collect();
            marks.push(Mark::Strokes(style(index), rates.iter().map(|&(x, [_, low, high])| [x, low, high]).collect()));
            marks.push(Mark::Series(style(index), rates.iter().map(|&(x, [rate, ..])| [x, rate]).collect()));
        }
        let x = Axis::of_names(if by_size { "Samples" } else { "Model" }, names.clone());
        Panel::new(title, x, Axis::covering(y, [0.0, 1.0]), marks)
    };
    let width = (8.0 * (names.len() * (methods.len() + 1)) as f64).max(360.0);
    Figure {
        description: format!("{y}, with 95% intervals"),
        legend: methods.iter().cloned().zip((0..).map(style)).collect(),
        panels: titles.iter().map(panel).collect(),
        columns: if width > 500.0 { 1 } else { 2 },
        size: [width, 220.0],
    }
}
