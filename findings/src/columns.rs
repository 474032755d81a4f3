//! The columns of `models.tsv`, `interactions.tsv` and `folds.tsv`, in their order.

use std::borrow::Borrow;

use methods::{
    cross_validated::{self, Winner},
    evidence::Evidence,
    method::Family,
};
use shared::{
    column::{Column, Shown},
    study::{Study, Variant, cell_name},
};

use crate::{findings::Findings, flag::Flag, reported::Reported};

/// Joins some words, or gives `None` if there are none.
fn joined(words: Vec<impl Borrow<str>>, separator: &str) -> Option<String> {
    (!words.is_empty()).then(|| words.join(separator))
}

/// The high-risk cells, as in `A/G+C/C;A/A+C/T`.
fn high_risk_cells(study: &Study, row: &Reported) -> Option<String> {
    let variants = study.variants_of(row.model);
    let cells = (0..3usize.pow(variants.len() as u32)).filter(|&cell| row.labels.is_high(cell));
    joined(cells.map(|cell| cell_name(&variants, cell)).collect(), ";")
}

/// A variant's alleles, the counted one first, where the file names them. An exposure has its levels.
fn alleles(variant: &Variant) -> Option<String> {
    if let Some(levels) = &variant.levels {
        return Some(levels.join("/"));
    }
    let [counted, other] = &variant.alleles;
    (!counted.is_empty()).then(|| format!("{counted}/{other}"))
}

/// The columns of `models.tsv` or, for an interaction list, of `interactions.tsv`. Those that are particular to a
/// method come from its family.
pub fn model_columns(findings: &Findings) -> Vec<Column<'_, Reported>> {
    let study = &*findings.study;
    let method = findings.job.method;
    let order = findings.job.space.order();
    // Each variant of a model has its index, and the number that the columns' names give it.
    let positions = || (0..order).zip(1..);
    let variant = move |row: &Reported, index: usize| study.variant(row.model.variants()[index]);

    let mut columns = vec![Column::new("rank", Shown::InSummary, |row: &Reported| row.rank)];
    for (index, number) in positions() {
        columns.extend([
            Column::new(format!("snp{number}"), Shown::InSummary, move |row| variant(row, index).id.to_string()),
            Column::new(format!("chr{number}"), Shown::InReport, move |row| variant(row, index).chromosome.to_string()),
            Column::new(format!("pos{number}"), Shown::InReport, move |row| variant(row, index).position),
        ]);
    }
    columns.push(Column::new("n", Shown::InReport, |row: &Reported| row.samples));
    if !method.is_interaction() {
        columns.push(Column::new("n_high", Shown::InReport, |row: &Reported| row.high_risk_samples));
    }
    for column in Evidence::columns(method) {
        columns.push(column.within(|row: &Reported| Some(&row.evidence)));
    }
    if method.has_p() {
        columns.push(if method.is_interaction() {
            Column::new("p_interaction", Shown::InSummary, |row: &Reported| row.p)
        } else {
            Column::new("p", Shown::InReport, |row: &Reported| row.p)
        });
        columns.push(Column::new("p_bonferroni", Shown::InSummary, |row| findings.p_bonferroni(row)));
    }
    if !findings.maxima.is_empty() {
        columns.push(Column::new("p_fwer", Shown::InSummary, |row| findings.p_fwer(row)));
    }
    for (index, number) in positions() {
        let p = move |row: &Reported| row.follow_up.variants[index].p;
        columns.push(Column::new(format!("p_snp{number}"), Shown::InReport, p));
    }
    if !method.is_interaction() {
        let shown = if order > 1 { Shown::InSummary } else { Shown::InReport };
        columns.push(Column::new("p_interaction", shown, |row: &Reported| row.follow_up.p_interaction));
    }
    columns.extend([
        Column::new("r2", Shown::InReport, |row: &Reported| row.follow_up.r2),
        Column::new("clump", Shown::InReport, |row: &Reported| row.follow_up.clump),
        Column::new("flags", Shown::InReport, |row| joined(findings.flags(row).map(Flag::name).collect(), ",")),
    ]);
    for (index, number) in positions() {
        columns.push(Column::new(format!("alleles{number}"), Shown::InFile, move |row| alleles(variant(row, index))));
    }
    columns.push(Column::new("high_risk", Shown::InFile, |row| high_risk_cells(study, row)));
    let shown = if method.is_interaction() { Shown::InSummary } else { Shown::InReport };
    columns.push(Column::new("p_audited", shown, |row: &Reported| row.follow_up.audit.and_then(|audit| audit.p)));
    columns.push(Column::new("interaction", Shown::InReport, |row| findings.is_interaction(row)));
    if study.genes.is_some() {
        let gene = move |row: &Reported, index: usize| study.gene(row.model.variants()[index]);
        for (index, number) in positions() {
            let name = move |row: &Reported| gene(row, index).map(|gene| gene.name.to_owned());
            let distance = move |row: &Reported| gene(row, index).map(|gene| gene.distance);
            columns.push(Column::new(format!("gene{number}"), Shown::InSummary, name));
            columns.push(Column::new(format!("gene_distance{number}"), Shown::InReport, distance));
        }
    }
    columns
}

/// The columns of `folds.tsv`, where the findings have such a table.
pub fn fold_columns(findings: &Findings) -> Option<Vec<Column<'_, Winner>>> {
    let definition = match findings.job.method.family {
        Family::CrossValidated(definition) if findings.chromosomes.is_empty() => definition,
        Family::CrossValidated(_) | Family::Unified(_) | Family::Interaction => return None,
    };
    let mut columns = vec![Column::new("fold", Shown::InFile, |winner: &Winner| winner.fold + 1)];
    for index in 0..findings.job.space.order() {
        let id = move |winner: &Winner| findings.study.variant(winner.model.variants()[index]).id.to_string();
        columns.push(Column::new(format!("snp{}", index + 1), Shown::InFile, id));
    }
    columns.extend(cross_validated::winner_columns(definition));
    Some(columns)
}
