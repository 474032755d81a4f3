//! `report.html`: one file that needs no network, and holds nothing about any one sample.

mod cell_effects;
mod charts;
mod chromosomes;
mod figures;
mod genome;
mod grid;
mod map;
mod model;
mod network;
mod prose;
mod quantiles;

use std::collections::BTreeMap;

use findings::{Findings, Verdict};
use maud::{DOCTYPE, Html, html};
use shared::column::{Column, Shown};

use self::figures::{DIGITS, Figures, LONGEST_NAME};
use crate::{
    manifest::Manifest,
    names::{INTERACTIONS, MODELS},
    table,
    text::{self, count, counted, fitted, printable},
    verdict,
};

pub use self::figures::FigureFile;

/// The page's table has at most this many rows. The rest are in `models.tsv`.
const ROWS: usize = 1000;
/// It has fewer where their names are so long that they would take more bytes than this. Two such tables and the
/// figures then keep the page under 3 MB.
const TABLE_BYTES: usize = 600_000;
/// The page runs its own script, and can load nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

const NOISE_HAS_BEST_MODELS: &str = "A scan names best models even in pure noise, so those below are not findings. \
    A small effect may still have been missed.";
const EFFECTS_ARE_INFLATED: &str = "Effects and accuracies below are inflated, because the same samples chose the \
    models. Only a second cohort gives honest ones: see mdrscan apply.";
const CONFOUNDING: &str =
    "Relatives, ancestry and genotyping batches can all produce associations, unless covariates allow for them.";
const JOINT_ASSOCIATION: &str =
    "These go by joint association with the trait, which the variants' own effects can explain.";

pub struct Page {
    pub html: String,
    pub figures: Vec<FigureFile>,
}

/// Whether a file could be one of a page's figures.
pub fn is_figure(name: &str) -> bool {
    let Some(stem) = name.strip_suffix(".svg") else { return false };
    match stem.strip_prefix("model-").or(stem.strip_prefix("pair-")).and_then(|rest| rest.split_once('-')) {
        Some((rank, kind)) => rank.parse::<u32>().is_ok() && ["cells", "effects", "survival"].contains(&kind),
        None => ["fronts", "genome", "map", "network", "null", "qq"].contains(&stem),
    }
}

/// What a reader should know before believing the verdict.
fn doubts(findings: &Findings) -> Vec<String> {
    let Verdict { notable, flagged, .. } = Verdict::of(findings);
    let mut doubts = verdict::cautions(findings);
    for (flag, models) in flagged {
        let who = match notable {
            1 => "This model".into(),
            _ => format!("{} of these {}", count(models as u64), counted(notable, "model")),
        };
        let verb = if models == 1 { "has" } else { "have" };
        doubts.push(format!(
            "{who} {verb} the flag {}. {}",
            flag.name(),
            verdict::wording(flag, findings.job.outcome.kind()).full
        ));
    }
    if notable == 0 {
        doubts.push(NOISE_HAS_BEST_MODELS.into());
    } else {
        doubts.push(EFFECTS_ARE_INFLATED.into());
        doubts.push(CONFOUNDING.into());
    }
    if !findings.chromosomes.is_empty() {
        doubts.push("Models that span chromosomes were not scanned.".into());
    }
    doubts
}

fn verdict_section(findings: &Findings, manifest: &Manifest) -> Html {
    let job = &findings.job;
    let has_interaction = |list: &Findings| list.models.iter().any(|row| list.is_interaction(row));
    let is_trusted = !job.method.is_interaction() && findings.unadjusted_structure().is_none();
    let is_positive = findings.interaction_list().is_some_and(has_interaction)
        || is_trusted && findings.models.iter().any(|row| findings.is_significant(row));
    html! {
        section #verdict .positive[is_positive] {
            @if let Some(list) = &findings.interactions { p.lead { (verdict::on_interactions(list).join(" ")) } }
            p.lead { (verdict::on_own_list(findings).join(" ").replace("<=", "\u{2264}")) }
            p {
                (job.method.name) " scanned " (verdict::scanned(findings))
                ", for a " (job.outcome.kind().name()) " trait."
            }
            h2 { "What to doubt" }
            ul {
                @for doubt in doubts(findings) { li { (doubt) } }
                @if manifest.chromosome.is_some() {
                    li {
                        "These p-values allow for this chromosome alone. "
                        "The report in the folder above allows for all."
                    }
                }
            }
        }
    }
}

fn model_table(findings: &Findings) -> Html {
    let mut columns = findings::model_columns(findings);
    columns.retain(|column| column.shown >= Shown::InReport);
    // A gene is shown beside its variant's position.
    for number in 1..=findings.job.space.order() {
        let index_of = |stem: &str| columns.iter().position(|column| column.name == format!("{stem}{number}"));
        if let Some((position, distance)) = index_of("pos").zip(index_of("gene_distance")) {
            columns[position + 1..=distance].rotate_right(2);
        }
    }
    let models = &findings.models;
    let is_list = findings.job.method.is_interaction();
    let file = if is_list { INTERACTIONS } else { MODELS };
    let is_bold = |row| if is_list { findings.is_interaction(row) } else { findings.is_significant(row) };
    let mut rows = Vec::new();
    let mut bytes = 0;
    for row in models.iter().take(ROWS) {
        let cell = |column: &Column<_>| fitted(text::uncell(&table::cell(column.value(row), DIGITS)), LONGEST_NAME);
        let html = html! { tr.significant[is_bold(row)] { @for column in &columns { td { (cell(column)) } } } };
        bytes += html.clone().into_string().len();
        if bytes > TABLE_BYTES {
            break;
        }
        rows.push(html);
    }
    html! {
        p {
            @if models.len() > rows.len() {
                "The first " (count(rows.len() as u64)) " of " (counted(models.len(), "model")) ". "
            }
            "Select a heading to sort. " (file) " has every column, to ten digits."
            @if is_list {
                " Interactions are in bold."
            } @else if findings.criterion().is_some() {
                " Significant models are in bold."
            }
        }
        div.scroll tabindex="0" { table.sortable id=(if is_list { "interactions" } else { "models" }) {
            thead { tr { @for column in &columns { th scope="col" { button { (column.name) } } } } }
            tbody { @for row in rows { (row) } }
        } }
    }
}

fn left_out(findings: &Findings) -> Html {
    let mut counts = BTreeMap::<(&str, &str), u64>::new();
    for exclusion in findings.study.excluded_samples.iter() {
        *counts.entry(("Samples", &exclusion.reason)).or_default() += 1;
    }
    for exclusion in &findings.study.excluded_variants {
        *counts.entry(("Variants", &exclusion.reason)).or_default() += 1;
    }
    html! {
        @if counts.is_empty() { p { "No sample and no variant was left out." } } @else {
            table.plain {
                thead { tr { th { "What" } th { "How many" } th { "Why" } } }
                tbody { @for ((what, reason), number) in counts {
                    tr { td { (what) } td { (count(number)) } td { (printable(reason)) } }
                } }
            }
            p { "excluded.tsv names each one." }
        }
    }
}

pub(crate) fn document(title: &str, body: Html) -> String {
    let html = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="icon" href="data:,";
                style { (Html::from_already_escaped_const(include_str!("page/style.css"))) }
            }
            body {
                h1 { (title) }
                (body)
                script { (Html::from_already_escaped_const(include_str!("page/sort.js"))) }
            }
        }
    };
    html.into_string()
}

impl Page {
    pub fn new(findings: &Findings, manifest: &Manifest) -> Self {
        let mut figures = Figures::default();
        let has_models = !findings.models.is_empty() && !findings.job.method.is_interaction();
        let title = manifest
            .chromosome
            .as_ref()
            .map_or("mdrscan report".into(), |label| format!("mdrscan report: chromosome {}", printable(label)));
        let body = html! {
            (verdict_section(findings, manifest))
            @if let Some(list) = findings.interaction_list().filter(|list| !list.models.is_empty()) {
                h2 { "Leading pairs by interaction" }
                @for leading in &list.leading { (model::card(list, leading, &mut figures)) }
                h2 { "Which loci pair up" }
                (charts::of_interaction_list(list, &mut figures))
                h2 { "All listed pairs" }
                (model_table(list))
            }
            @if has_models {
                h2 { "Leading models" }
                @if findings.interactions.is_some() { p { (JOINT_ASSOCIATION) } }
                @for leading in &findings.leading { (model::card(findings, leading, &mut figures)) }
                h2 { "Across the scan" }
                (charts::of_method(findings, &mut figures))
                h2 { "All reported models" }
                (model_table(findings))
            }
            h2 { "What was left out" }
            (left_out(findings))
            h2 { "Methods" }
            (prose::methods(findings, manifest))
        };
        Self { html: document(&title, body), figures: figures.files }
    }
}
