//! Yang, Chuang and Lin's claims about MOMDR.

use report::figure::{Figure, Panel};

use super::{
    claim::{Claim, Verdict},
    markdown, plots,
    rows::{CVC_5, DETECTED, FIRST, Measure, OPTIMAL, Rows},
};
use crate::{
    data::Detection,
    measure::yang::{METHODS, SAMPLE_SIZES},
};

const SINGLE_OBJECTIVE: [&str; 2] = ["mdr", "mdr-lr"];

/// One of the paper's three sets of disease models.
struct Study {
    /// Its name in the table.
    name: &'static str,
    title: &'static str,
}

const STUDIES: [Study; 3] = [
    Study { name: "marginal", title: "With marginal effects" },
    Study { name: "velez", title: "Velez models" },
    Study { name: "random", title: "Hard random models" },
];

pub fn claims(all: &Rows) -> Vec<Claim> {
    let mut claims = Vec::new();
    for Study { name, title } in STUDIES {
        let rows = all.filter(|row| row.study == name);
        claims.push(momdr_is_best(format!("{title}: MOMDR detects the pair most often"), &rows, DETECTED));
        claims.push(momdr_is_best(format!("{title}: MOMDR most often gives the pair a CVC of 5"), &rows, CVC_5));
        if name != "random" {
            claims.push(Claim {
                statement: format!("{title}: LR detects the pair more often than CCR does"),
                figures: rows.list_rates(&SINGLE_OBJECTIVE, DETECTED),
                verdict: rows.detected("mdr-lr").exceeds(&rows.detected("mdr")),
            });
        }
    }
    claims.push(momdr_is_never_worse(all));
    claims.push(more_samples_help(all));
    claims
}

fn momdr_is_best(statement: String, rows: &Rows, measure: Measure) -> Claim {
    let exceeds = |better: &str, worse: &str| rows.rates(better, measure).exceeds(&rows.rates(worse, measure));
    let verdict = Verdict::of_every_pair(&["momdr"], &SINGLE_OBJECTIVE, exceeds);
    Claim { statement, figures: rows.list_rates(&METHODS, measure), verdict }
}

fn momdr_is_never_worse(all: &Rows) -> Claim {
    let momdr = all.detected("momdr");
    let settings = momdr.settings();
    let below_ccr = momdr.settings_below(&all.detected("mdr"));
    let below_lr = momdr.settings_below(&all.detected("mdr-lr"));
    Claim {
        statement: "MOMDR is never worse than a single objective".into(),
        figures: format!("Of {settings} settings, it is below `mdr` in {below_ccr} and below `mdr-lr` in {below_lr}"),
        verdict: Verdict::agrees_if(below_ccr == 0 && below_lr == 0),
    }
}

fn more_samples_help(all: &Rows) -> Claim {
    let [small, large] = SAMPLE_SIZES;
    let in_small = all.filter(|row| row.samples == small).detected("momdr");
    let in_large = all.filter(|row| row.samples == large).detected("momdr");
    Claim {
        statement: "More samples raise the detection rate".into(),
        figures: format!("`momdr` {in_small} with {small} samples, and {in_large} with {large}"),
        verdict: in_large.exceeds(&in_small),
    }
}

pub fn rates_table(all: &Rows) -> String {
    let mut lines = Vec::new();
    for Study { name, title } in STUDIES {
        for samples in SAMPLE_SIZES {
            let rows = all.filter(|row| row.study == name && row.samples == samples);
            for method in METHODS {
                let detected = rows.rates(method, DETECTED);
                let first = rows.rates(method, FIRST);
                let every_fold = rows.rates(method, CVC_5);
                let optimal = rows.rates(method, OPTIMAL).mean();
                lines.push(format!(
                    "{title} | `{method}` | {samples} | {detected} | {first} | {every_fold} | {optimal:.1}"
                ));
            }
        }
    }
    markdown::table("Models | Method | Samples | Detected | First row | CVC of 5 | Mean number optimal", 2, lines)
}

pub fn plot(all: &Rows) -> Figure {
    let mut panels = Vec::new();
    for study in &STUDIES {
        for samples in SAMPLE_SIZES {
            panels.push(panel(all, study, samples));
        }
    }
    plots::figure("Detection rates in Yang, Chuang and Lin's three studies", &METHODS, panels)
}

fn panel(all: &Rows, study: &Study, samples: usize) -> Panel {
    let rows = all.filter(|row| row.study == study.name && row.samples == samples);
    let title = format!("{}, {samples} samples", study.title);
    if study.name == "marginal" {
        // These models all have the same heritability, so their names tell them apart.
        let tick_of = |row: &Detection| format!("{}, {}", row.maf, row.model);
        plots::panel(&rows, &title, "Allele frequency, model", &METHODS, tick_of)
    } else {
        plots::panel_by_heritability(&rows, &title, &METHODS)
    }
}
