//! The tables and the summary of `mdrscan apply`.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use shared::{
    bits,
    findings::LEVEL,
    groups::Groups,
    method::TraitKind,
    regression::Test,
    stats::{
        confusion::{Confusion, Counts},
        tails::PValue,
    },
    study::{Study, Variant},
};

use crate::{
    Columns, Error,
    directory::{EXCLUDED, MODELS, write},
    stored::Frozen,
    tables::{self, or_na},
    text::{self, DIGITS, NA, cell, counted},
};

pub const RECORD: &str = "apply.json";
const RISK: &str = "risk.tsv";
const UNMATCHED: &str = "unmatched.tsv";
pub const FILES: [&str; 5] = [MODELS, RISK, UNMATCHED, EXCLUDED, RECORD];
const SHOWN: usize = 5;

/// A model whose variants were all found.
pub struct Applied<'a> {
    pub model: &'a Frozen,
    /// The variants of this cohort that stood for the model's.
    pub found: Vec<&'a Variant>,
    pub groups: Groups,
    pub test: Option<Test>,
    pub p_interaction: Option<PValue>,
}

pub struct Replication<'a> {
    pub study: &'a Study,
    pub applied: Vec<Applied<'a>>,
    /// Each variant that was not found, with the reason and the number of models that it keeps out.
    pub unmatched: Vec<(&'a Variant, String, usize)>,
    pub models: usize,
}

fn size(set: &[u64]) -> u32 {
    set.iter().map(|word| word.count_ones()).sum()
}

impl Applied<'_> {
    /// Two-sided, from the likelihood ratio.
    fn p(&self) -> Option<PValue> {
        Some(PValue::chi_square(self.test?.lr?, 1))
    }
}

impl<'a> Replication<'a> {
    fn p_bonferroni(&self, row: &Applied) -> Option<PValue> {
        row.p().map(|p| p.times(self.applied.len() as f64))
    }

    /// Whether the high-risk group is again at higher risk, beyond chance.
    fn replicates(&self, row: &Applied) -> bool {
        // With no finite effect, the direction shows in the groups' shares of cases or events.
        let is_higher = row
            .test
            .and_then(|test| test.estimate)
            .map_or_else(|| self.table(row).and_then(|own| own.ccr()) > Some(0.5), |own| own.effect > 0.0);
        is_higher && self.p_bonferroni(row).is_some_and(|p| p.value() <= LEVEL)
    }

    fn table(&self, row: &Applied) -> Option<Confusion> {
        let status = self.study.outcome.status()?;
        let counts = |group: &[u64]| {
            let cases = bits::members(group).filter(|&sample| status[sample]).count() as u32;
            Counts { cases, controls: size(group) - cases }
        };
        Some(Confusion { high: counts(&row.groups.high), low: counts(&row.groups.low) })
    }

    /// The name of the effect as it is usually read.
    fn measure(&self) -> &'static str {
        match self.study.outcome.kind() {
            TraitKind::Binary => "odds_ratio",
            TraitKind::Survival => "hazard_ratio",
            TraitKind::Quantitative => "difference",
        }
    }

    fn columns(&self, digits: usize) -> Columns<'_, Applied<'a>> {
        let number = move |value: Option<f64>| or_na(value.map(|value| text::number(value, digits)));
        let (p_value, kind) =
            (move |p: Option<PValue>| or_na(p.map(|p| text::p_value(p, digits))), self.study.outcome.kind());
        let (mut columns, estimate) = (Columns::<Applied>::default(), |row: &Applied| row.test?.estimate);
        columns.add("rank", |row| row.model.rank.to_string());
        for k in 0..self.applied.first().map_or(0, |row| row.model.variants.len()) {
            columns.add(format!("snp{}", k + 1), move |row| cell(&row.model.variants[k].id));
        }
        columns.add("n", |row| (size(&row.groups.high) + size(&row.groups.low)).to_string());
        columns.add("n_high", |row| size(&row.groups.high).to_string());
        columns.add("effect", move |row| number(estimate(row).map(|own| own.effect)));
        columns.add("se", move |row| number(estimate(row).map(|own| own.se)));
        for (k, name) in [self.measure(), "ci_low", "ci_high"].into_iter().enumerate() {
            let read = move |value: f64| if kind == TraitKind::Quantitative { value } else { value.exp() };
            columns.add(name, move |row| number(estimate(row).map(|own| read(own.with_interval()[k]))));
        }
        if kind == TraitKind::Binary {
            columns.add("ccr", move |row| number(self.table(row).and_then(|table| table.ccr())));
        }
        columns.add("lr", move |row| number(row.test.and_then(|test| test.lr)));
        columns.add("p", move |row| p_value(row.p()));
        columns.add("p_bonferroni", move |row| p_value(self.p_bonferroni(row)));
        columns.add("p_interaction", move |row| p_value(row.p_interaction));
        columns.add("replicated", |row| u8::from(self.replicates(row)).to_string());
        for k in 0..self.applied.first().map_or(0, |row| row.found.len()) {
            columns.add(format!("matched{}", k + 1), move |row| cell(&row.found[k].id));
        }
        columns
    }

    fn write_risk(&self, to: &mut dyn Write) -> std::io::Result<()> {
        let (mut writer, mut positions) = (tables::writer(to), vec![0; self.study.samples.len()]);
        self.study.job_order.iter().enumerate().for_each(|(position, &sample)| positions[sample as usize] = position);
        writer.write_record(
            ["FID".into(), "IID".into()]
                .into_iter()
                .chain(self.applied.iter().map(|row| format!("model{}", row.model.rank))),
        )?;
        for (id, position) in self.study.samples.iter().zip(positions) {
            let group = |Applied { groups, .. }: &Applied| {
                [(&groups.high, "1"), (&groups.low, "0")]
                    .into_iter()
                    .find(|(set, _)| bits::contains(set, position))
                    .map_or(NA, |own| own.1)
            };
            let ids = [cell(&id.family), cell(&id.individual)];
            writer.write_record(ids.iter().map(String::as_str).chain(self.applied.iter().map(group)))?;
        }
        writer.flush()
    }

    /// Writes every file, `models.tsv` last, and returns its path.
    pub fn write(&self, directory: &Path, record: &serde_json::Value) -> Result<PathBuf, Error> {
        let mut unmatched = Columns::<(&Variant, String, usize)>::default();
        unmatched.add("snp", |row| cell(&row.0.id));
        unmatched.add("chr", |row| cell(&row.0.chromosome));
        unmatched.add("pos", |row| row.0.position.to_string());
        unmatched.add("models", |row| row.2.to_string());
        unmatched.add("reason", |row| cell(&row.1));
        write(directory, RECORD, |to| writeln!(to, "{record:#}"))?;
        write(directory, UNMATCHED, |to| unmatched.write(&self.unmatched, to))?;
        write(directory, EXCLUDED, |to| tables::write_exclusions(self.study, to))?;
        write(directory, RISK, |to| self.write_risk(to))?;
        write(directory, MODELS, |to| self.columns(DIGITS).write(&self.applied, to))?;
        Ok(directory.join(MODELS))
    }

    pub fn summary(&self) -> String {
        let (applied, replicated) =
            (self.applied.len(), self.applied.iter().filter(|row| self.replicates(row)).count());
        let mut summary = format!(
            "Applied {} of {} to {}.\n",
            text::count(applied as u64),
            counted(self.models, "model"),
            counted(self.study.samples.len(), "sample")
        );
        if applied > 0 {
            let rows = self
                .applied
                .iter()
                .enumerate()
                .filter(|&(index, row)| index < SHOWN || self.replicates(row))
                .take(2 * SHOWN);
            let shown =
                ["rank", self.measure(), "ci_low", "ci_high", "p", "p_bonferroni", "p_interaction", "replicated"];
            summary += &format!(
                "\n{}\n",
                self.columns(3).shown(rows, |name| name.starts_with("snp") || shown.contains(&name))
            );
            summary += &match replicated {
                0 => format!(
                    "No model replicates: none has a higher risk in its high-risk group with p_bonferroni <= {LEVEL}.\n"
                ),
                1 => format!(
                    "1 model replicates: its high-risk group is again at higher risk, with p_bonferroni <= {LEVEL}.\n"
                ),
                _ => format!(
                    "{} replicate: their high-risk groups are again at higher risk, with p_bonferroni <= {LEVEL}.\n",
                    counted(replicated, "model")
                ),
            };
        } else {
            summary += "Nothing was tested.\n";
        }
        if !self.unmatched.is_empty() {
            summary +=
                &format!("{} could not be matched; {UNMATCHED} says why.\n", counted(self.unmatched.len(), "variant"));
        }
        summary
    }
}
