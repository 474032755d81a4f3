//! The run directory's tables.

use std::io::{self, Write};

use shared::{
    cells,
    findings::{Reported, Winner},
    method::RuleKind,
    model::Model,
    stats::tails::PValue,
    study::{Excluded, Exclusion, Study, Variant},
};

use crate::{
    Report,
    text::{self, DIGITS, NA, cell},
    verdict,
};

/// A table's columns: each one's name, and its cell for a row.
pub struct Columns<'a, Row>(Vec<(String, Cell<'a, Row>)>);

/// Takes the row's index and the row.
type Cell<'a, Row> = Box<dyn Fn(usize, &Row) -> String + 'a>;

impl<Row> Default for Columns<'_, Row> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'a, Row> Columns<'a, Row> {
    pub fn add(&mut self, name: impl Into<String>, cell: impl Fn(&Row) -> String + 'a) {
        self.0.push((name.into(), Box::new(move |_, row| cell(row))));
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    pub fn cells(&self, index: usize, row: &Row) -> impl Iterator<Item = String> {
        self.0.iter().map(move |(_, cell)| cell(index, row))
    }

    /// Some rows, each with its index, lined up under the chosen columns.
    pub fn shown<'r>(&self, rows: impl Iterator<Item = (usize, &'r Row)>, is_shown: impl Fn(&str) -> bool) -> String
    where
        Row: 'r,
    {
        let columns = || self.0.iter().filter(|(name, _)| is_shown(name));
        let header = columns().map(|(name, _)| name.clone()).collect();
        let lines = rows.map(|(index, row)| columns().map(|(_, cell)| cell(index, row)).collect());
        crate::summary::aligned(&[header].into_iter().chain(lines).collect::<Vec<_>>())
    }

    pub fn write(&self, rows: &[Row], to: impl Write) -> io::Result<()> {
        let mut writer = writer(to);
        writer.write_record(self.names())?;
        for (index, row) in rows.iter().enumerate() {
            writer.write_record(self.cells(index, row))?;
        }
        writer.flush()
    }
}

pub fn writer<W: Write>(to: W) -> csv::Writer<W> {
    csv::WriterBuilder::new().delimiter(b'\t').from_writer(to)
}

pub(crate) fn or_na(value: Option<String>) -> String {
    value.unwrap_or_else(|| NA.into())
}

/// In alleles, or as a count where the file names none.
pub(crate) fn genotype(variant: &Variant, count: usize) -> String {
    if variant.alleles[0].is_empty() {
        return count.to_string();
    }
    format!("{}/{}", variant.alleles[usize::from(count == 0)], variant.alleles[usize::from(count < 2)])
}

/// Such as `A/G+C/C`.
pub(crate) fn cell_name(variants: &[&Variant], cell: usize) -> String {
    cells::genotypes_of(cell, variants.len())
        .zip(variants)
        .map(|(count, variant)| genotype(variant, count))
        .collect::<Vec<_>>()
        .join("+")
}

impl<'a> Report<'a> {
    pub(crate) fn variant(self, model: Model, index: usize) -> &'a Variant {
        &self.study.variants[model.variants()[index] as usize]
    }

    fn score_names(self) -> &'static [&'static str] {
        if self.job.method.rule == RuleKind::CaseRatio { &["ccr", "lr"] } else { &["score"] }
    }

    /// The high-risk cells, such as `A/G+C/C;A/A+C/T`.
    fn high_risk(self, row: &Reported) -> String {
        let variants: Vec<_> = (0..self.job.space.order()).map(|k| self.variant(row.model, k)).collect();
        let high: Vec<_> = (0..3usize.pow(variants.len() as u32))
            .filter(|&cell| row.labels.is_high(cell))
            .map(|cell| cell_name(&variants, cell))
            .collect();
        if high.is_empty() { NA.into() } else { cell(&high.join(";")) }
    }

    /// The columns of `models.tsv`, with numbers to `digits` significant digits.
    pub(crate) fn model_columns(self, digits: usize) -> Columns<'a, Reported> {
        let number = move |value: Option<f64>| or_na(value.map(|value| text::number(value, digits)));
        let p_value = move |p: Option<PValue>| or_na(p.map(|p| text::p_value(p, digits)));
        let mut columns = Columns::<Reported>(vec![("rank".into(), Box::new(|index, _| (index + 1).to_string()))]);
        for k in 0..self.job.space.order() {
            columns.add(format!("snp{}", k + 1), move |row| cell(&self.variant(row.model, k).id));
            columns.add(format!("chr{}", k + 1), move |row| cell(&self.variant(row.model, k).chromosome));
            columns.add(format!("pos{}", k + 1), move |row| self.variant(row.model, k).position.to_string());
        }
        columns.add("n", |row| row.samples.to_string());
        columns.add("n_high", |row| row.high_risk_samples.to_string());
        let (unified, tabled) = (self.job.method.is_unified(), self.job.method.rule == RuleKind::CaseRatio);
        if unified {
            let test = |row: &Reported| row.evidence.regression();
            columns.add("statistic", move |row| number(test(row).map(|test| test.statistic)));
            columns.add("effect", move |row| {
                number(test(row).and_then(|test| test.estimate).map(|estimate| estimate.effect))
            });
            columns.add("se", move |row| number(test(row).and_then(|test| test.estimate).map(|estimate| estimate.se)));
            columns.add("ncp", move |row| number(test(row).and_then(|test| test.ncp)));
            columns.add("p_noncentral", move |row| p_value(row.p_noncentral()));
            columns.add("lr", move |row| number(test(row).map(|test| test.lr)));
        } else {
            let folds = |row: &Reported| row.evidence.validation();
            columns.add("cvc", move |row| or_na(folds(row).map(|folds| folds.cvc.to_string())));
            columns.add("optimal", move |row| or_na(folds(row).map(|folds| u8::from(folds.optimal).to_string())));
            for (k, &name) in self.score_names().iter().enumerate() {
                columns.add(name, move |row| number(folds(row).and_then(|folds| folds.whole[k])));
            }
            for (k, name) in self.score_names().iter().enumerate() {
                columns.add(format!("{name}_test"), move |row| number(folds(row).and_then(|folds| folds.test[k])));
            }
            if tabled {
                columns.add("odds_ratio", move |row| number(folds(row).and_then(|folds| folds.table?.odds_ratio())));
                columns.add("chisq", move |row| number(folds(row).and_then(|folds| folds.table?.chisq())));
                columns.add("p_unadjusted", move |row| p_value(row.p_unadjusted()));
            }
        }
        if self.job.method.has_p() {
            columns.add("p", move |row| p_value(row.p));
            columns.add("p_bonferroni", move |row| p_value(self.findings.p_bonferroni(row)));
        }
        if !self.findings.maxima.is_empty() {
            columns.add("p_fwer", move |row| number(self.findings.p_fwer(row)));
        }
        for k in 0..self.job.space.order() {
            columns.add(format!("p_snp{}", k + 1), move |row| p_value(row.follow_up.alone[k].p));
        }
        columns.add("p_interaction", move |row| p_value(row.follow_up.p_interaction));
        columns.add("r2", move |row| number(row.follow_up.r2));
        columns.add("clump", |row| (row.follow_up.clump + 1).to_string());
        columns.add("flags", move |row| {
            or_na(
                self.findings
                    .flags(row)
                    .map(|flag| verdict::wording(flag).name.to_owned())
                    .reduce(|names, name| names + "," + &name),
            )
        });
        for k in 0..self.job.space.order() {
            columns.add(format!("alleles{}", k + 1), move |row| match &self.variant(row.model, k).alleles {
                [first, _] if first.is_empty() => NA.into(),
                alleles => cell(&alleles.join("/")),
            });
        }
        columns.add("high_risk", move |row| self.high_risk(row));
        columns
    }

    pub(crate) fn write_models(self, to: impl Write) -> io::Result<()> {
        self.model_columns(DIGITS).write(&self.findings.models, to)
    }

    pub(crate) fn write_folds(self, to: impl Write) -> io::Result<()> {
        let mut columns = Columns::<Winner>::default();
        columns.add("fold", |row| (row.fold + 1).to_string());
        for k in 0..self.job.space.order() {
            columns.add(format!("snp{}", k + 1), move |row| cell(&self.variant(row.model, k).id));
        }
        for (suffix, held_out) in [("train", false), ("test", true)] {
            for (k, name) in self.score_names().iter().enumerate() {
                let score = move |row: &Winner| if held_out { row.test[k] } else { row.train[k] };
                columns.add(format!("{name}_{suffix}"), move |row| {
                    or_na(score(row).map(|score| text::number(score, DIGITS)))
                });
            }
        }
        columns.write(&self.findings.winners, to)
    }
}

pub fn write_samples(study: &Study, to: impl Write) -> io::Result<()> {
    let mut folds = vec![0; study.samples.len()];
    study.job_order.iter().zip(&study.folds).for_each(|(&sample, fold)| folds[sample as usize] = fold + 1);
    let mut columns = Columns::<usize>::default();
    columns.add("FID", |&sample| cell(&study.samples[sample].family));
    columns.add("IID", |&sample| cell(&study.samples[sample].individual));
    if !study.folds.is_empty() {
        columns.add("fold", |&sample| folds[sample].to_string());
    }
    columns.write(&(0..study.samples.len()).collect::<Vec<_>>(), to)
}

pub fn write_exclusions(study: &Study, to: impl Write) -> io::Result<()> {
    let mut writer = writer(to);
    writer.write_record(["type", "FID", "ID", "reason", "value"])?;
    for Exclusion { what, reason, detail } in &study.exclusions {
        let [kind, family, id] = match what {
            Excluded::Sample(id) => ["sample", id.family.as_str(), &id.individual],
            Excluded::Variant(id, _) => ["variant", NA, id],
        };
        writer.write_record([kind, family, id, reason, detail.as_deref().unwrap_or(NA)].map(cell))?;
    }
    writer.flush()
}
