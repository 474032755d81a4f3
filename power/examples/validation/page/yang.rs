//! Yang, Chuang and Lin's claims.

use report::figure::Figure;

use super::{Claim, DETECTED, Measure, Rows, figure, ranks, table};
use crate::measure::YANG_METHODS as METHODS;

const STUDIES: [(&str, &str); 3] =
    [("marginal", "With marginal effects"), ("velez", "Velez models"), ("random", "Hard random models")];
const SIZES: [usize; 2] = [400, 800];
const FIRST: Measure = |row| row.first;
const CVC_5: Measure = |row| row.cvc5;

pub fn claims(all: &Rows) -> Vec<Claim> {
    let mut claims = Vec::new();
    for (study, title) in STUDIES {
        let rows = all.that(|row| row.study == study);
        for (claim, measure) in [("detects the pair most often", DETECTED), ("most often gives it a CVC of 5", CVC_5)] {
            let holds = ranks(&METHODS[..1], &METHODS[1..], |own, other| {
                rows.rates(own, measure).exceeds(&rows.rates(other, measure))
            });
            claims.push((format!("{title}: MOMDR {claim}"), rows.listed(&METHODS, measure), holds));
        }
        if study != "random" {
            let holds = rows.detected("mdr-lr").exceeds(&rows.detected("mdr"));
            claims.push((format!("{title}: LR detects more than CCR"), rows.listed(&METHODS[1..], DETECTED), holds));
        }
    }
    let settings = all.detected("momdr").0.len();
    let worse = ["mdr", "mdr-lr"]
        .map(|other| all.detected("momdr").less(&all.detected(other)).iter().filter(|&&gain| gain < 0.0).count());
    let figures =
        format!("Of {settings} settings, it is below `mdr` in {} and below `mdr-lr` in {}", worse[0], worse[1]);
    claims.push(("MOMDR is never worse".into(), figures, (worse == [0, 0]).into()));
    let [fewer, more] = SIZES.map(|samples| all.that(|row| row.samples == samples).detected("momdr"));
    claims.push((
        "More samples help".into(),
        format!("`momdr` {fewer} at 400, and {more} at 800"),
        more.exceeds(&fewer),
    ));
    claims
}

pub fn rates(all: &Rows) -> String {
    let mut lines = Vec::new();
    for ((study, title), samples) in STUDIES.into_iter().flat_map(|study| SIZES.map(|samples| (study, samples))) {
        let rows = all.that(|row| row.study == study && row.samples == samples);
        lines.extend(METHODS.map(|method| {
            let [detected, first, every, optimal] =
                [DETECTED, FIRST, CVC_5, |row| row.optimal].map(|own| rows.rates(method, own));
            format!("{title} | `{method}` | {samples} | {detected} | {first} | {every} | {:.1}", optimal.mean())
        }));
    }
    table("Models | Method | Samples | Detected | First row | CVC of 5 | Mean number optimal", 2, lines)
}

pub fn plot(all: &Rows) -> Figure {
    let panel = |(study, title): (&str, &str), samples| {
        let (rows, title) =
            (all.that(|row| row.study == study && row.samples == samples), format!("{title}, {samples} samples"));
        match study {
            "marginal" => {
                rows.panel(&title, "Allele frequency, model", &METHODS, |row| format!("{}, {}", row.maf, row.model))
            }
            _ => rows.by_model(&title, &METHODS),
        }
    };
    let panels = STUDIES.into_iter().flat_map(|study| SIZES.map(|samples| panel(study, samples)));
    figure("Detection rates in Yang, Chuang and Lin's three studies", &METHODS, panels.collect())
}
