//! `report.html`: one file that needs no network, and holds nothing about any one sample.

mod charts;
mod grid;
mod model;
mod prose;

use std::collections::BTreeMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use shared::{findings::Flag, study::Excluded};

use crate::{
    Manifest, Report,
    text::{self, count, counted, printable},
    verdict,
};

const DIGITS: usize = 3;
/// The rows of the page's table. The rest are in `models.tsv`.
const ROWS: usize = 1000;
/// The page runs its own script, and can load nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub struct Page {
    pub html: String,
    /// Each figure's file name, and its SVG.
    pub figures: Vec<(String, String)>,
}

/// Whether a file could be one of a page's figures.
pub fn is_figure(name: &str) -> bool {
    let Some(stem) = name.strip_suffix(".svg") else { return false };
    let of_model = stem.strip_prefix("model-").and_then(|rest| rest.split_once('-'));
    of_model.map_or(["fronts", "genome", "null"].contains(&stem), |(rank, kind)| {
        rank.parse::<u32>().is_ok() && ["cells", "survival"].contains(&kind)
    })
}

#[derive(Default)]
struct Figures(Vec<(String, String)>);

impl Figures {
    fn add(&mut self, stem: &str, svg: Markup, caption: &str) -> Markup {
        let name = format!("{stem}.svg");
        let figure = html! { figure { (svg) figcaption { (printable(caption)) " " span.file { "figures/" (name) } } } };
        self.0.push((name, svg.0));
        figure
    }
}

/// What a reader should know before believing the verdict.
fn doubts(report: Report) -> Vec<String> {
    let findings = report.findings;
    let notable: Vec<_> =
        findings.models.iter().filter(|row| findings.is_significant(row) || findings.is_interaction(row)).collect();
    let mut doubts = Vec::new();
    for flag in Flag::ALL {
        let flagged = notable.iter().filter(|row| findings.has(row, flag)).count();
        let who = if notable.len() == 1 {
            "This model".into()
        } else {
            format!("{} of these {}", count(flagged as u64), counted(notable.len(), "model"))
        };
        let wording = verdict::wording(flag);
        doubts.extend((flagged > 0).then(|| {
            format!("{who} {} the flag {}. {}", if flagged == 1 { "has" } else { "have" }, wording.name, wording.full)
        }));
    }
    doubts.push(match notable.len() {
        0 => "A scan names best models even in pure noise, so those below are not findings. A small effect may still have been missed.".into(),
        _ => "Effects and accuracies below are inflated, because the same samples chose the models. Only a second cohort gives honest ones: see mdrscan apply.".into(),
    });
    if !notable.is_empty() {
        doubts.push("Relatives, ancestry and genotyping batches can all produce associations, unless covariates allow for them.".into());
    }
    if report.chromosomes.is_some() {
        doubts.push("Models that span chromosomes were not scanned.".into());
    }
    doubts
}

fn table(report: Report) -> Markup {
    let columns = report.model_columns(DIGITS);
    let hidden = ["alleles", "high_risk", "lr_test", "chisq", "p_unadjusted", "p_noncentral", "ncp", "optimal"];
    let shown: Vec<bool> = columns.names().map(|name| !hidden.iter().any(|stem| name.starts_with(stem))).collect();
    let models = &report.findings.models;
    html! {
        p {
            @if models.len() > ROWS { "The first " (count(ROWS as u64)) " of " (counted(models.len(), "model")) ". " }
            "Select a heading to sort. models.tsv has every column, to ten digits."
            @if report.criterion().is_some() { " Significant models are in bold." }
        }
        div.scroll tabindex="0" { table #models {
            thead { tr { @for (name, _) in columns.names().zip(&shown).filter(|(_, shown)| **shown) { th scope="col" { button { (name) } } } } }
            tbody { @for (index, row) in models.iter().enumerate().take(ROWS) {
                tr.significant[report.findings.is_significant(row)] {
                    @for (cell, _) in columns.cells(index, row).zip(&shown).filter(|(_, shown)| **shown) { td { (text::uncell(&cell)) } }
                }
            } }
        } }
    }
}

fn left_out(report: Report) -> Markup {
    let mut counts = BTreeMap::<(&str, &str), u64>::new();
    for exclusion in &report.study.exclusions {
        let what = if matches!(exclusion.what, Excluded::Sample(_)) { "Samples" } else { "Variants" };
        *counts.entry((what, &exclusion.reason)).or_default() += 1;
    }
    html! {
        @if counts.is_empty() { p { "No sample and no variant was left out." } } @else {
            table.plain {
                thead { tr { th { "What" } th { "How many" } th { "Why" } } }
                tbody { @for ((what, reason), number) in counts { tr { td { (what) } td { (count(number)) } td { (printable(reason)) } } } }
            }
            p { "excluded.tsv names each one." }
        }
    }
}

impl Page {
    pub fn new(report: Report, manifest: &Manifest) -> Self {
        let (mut figures, verdict, has_models) =
            (Figures::default(), report.verdict(), !report.findings.models.is_empty());
        let is_positive = report.findings.models.iter().any(|row| report.findings.is_significant(row));
        let title = manifest
            .chromosome
            .as_ref()
            .map_or("mdrscan report".into(), |label| format!("mdrscan report: chromosome {}", printable(label)));
        let html = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) }
                    link rel="icon" href="data:,";
                    style { (PreEscaped(include_str!("page/style.css"))) }
                }
                body {
                    h1 { (title) }
                    section #verdict .positive[is_positive] {
                        p.lead { (verdict.join(" ").replace("<=", "\u{2264}")) }
                        p { (report.job.method.name) " scanned " (report.scanned()) ", for a " (report.job.outcome.kind().name()) " trait." }
                        h2 { "What to doubt" }
                        ul {
                            @for doubt in doubts(report) { li { (doubt) } }
                            @if manifest.chromosome.is_some() { li { "These p-values allow for this chromosome alone. The report in the folder above allows for all." } }
                        }
                    }
                    @if has_models {
                        h2 { "Leading models" }
                        (model::cards(report, &mut figures))
                        h2 { "Across the scan" }
                        (charts::all(report, &mut figures))
                        h2 { "All reported models" }
                        (table(report))
                    }
                    h2 { "What was left out" }
                    (left_out(report))
                    h2 { "Methods" }
                    (prose::methods(report, manifest))
                    script { (PreEscaped(include_str!("page/sort.js"))) }
                }
            }
        };
        Self { html: html.0, figures: figures.0 }
    }
}
