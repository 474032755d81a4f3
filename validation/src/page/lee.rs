//! Lee and Lee's claims about the power of the survival methods.

use report::figure::Figure;

use super::{
    claim::{Claim, Verdict},
    plots,
    rates::Rates,
    rows::{DETECTED, Rows},
};
use crate::{
    data::Detection,
    measure::lee::{METHODS, UNIFIED_METHODS},
};

const ADJUSTED: [&str; 3] = ["cox-ummdr --adjust-main", "cox2-ummdr --adjust-main", "km-ummdr --adjust-main"];
const CROSS_VALIDATED: [&str; 2] = ["cox-mdr", "km-mdr"];
/// The paper says "very low" of power, and we take that to mean below this.
const VERY_LOW: f64 = 0.1;

/// The rows of each of the paper's scenarios, which are named for what affects survival besides the planted model.
struct Scenarios<'a> {
    neither: Rows<'a>,
    covariate: Rows<'a>,
    main_effect: Rows<'a>,
    both: Rows<'a>,
}

impl<'a> Scenarios<'a> {
    fn new(rows: &Rows<'a>) -> Self {
        Self {
            neither: rows.filter(|row| row.gamma == 0.0 && row.delta == 0.0),
            covariate: rows.filter(|row| row.gamma > 0.0 && row.delta == 0.0),
            main_effect: rows.filter(|row| row.gamma == 0.0 && row.delta > 0.0),
            both: rows.filter(|row| row.gamma > 0.0 && row.delta > 0.0),
        }
    }
}

pub fn claims(all: &Rows) -> Vec<Claim> {
    let pairs = all.filter(|row| row.study == "pairs");
    let scenarios = Scenarios::new(&pairs);
    let mut claims = trends(&scenarios.neither);
    claims.extend(without_main_effect(&scenarios));
    claims.push(main_effect_masks_the_pair(&pairs));
    claims.extend(with_main_effect(&scenarios));
    claims.extend(three_loci(all, "three-locus", "Three loci"));
    claims.extend(three_loci(all, "three-locus-1", "Three loci, penetrance 1"));
    claims
}

/// How Cox-UMMDR's power depends on the design of the cohort.
fn trends(rows: &Rows) -> Vec<Claim> {
    let rates_where = |keep: fn(&Detection) -> bool| rows.filter(keep).detected("cox-ummdr");
    vec![
        trend(
            "Censoring lowers power",
            Power { label: "10% censoring", rates: rates_where(|row| row.censoring == 0.1) },
            Power { label: "30%", rates: rates_where(|row| row.censoring == 0.3) },
        ),
        trend(
            "Power is higher at the lower allele frequency",
            Power { label: "a frequency of 0.2", rates: rates_where(|row| row.maf == 0.2) },
            Power { label: "0.4", rates: rates_where(|row| row.maf == 0.4) },
        ),
        trend(
            "Power rises with heritability",
            Power { label: "a heritability of 0.4", rates: rates_where(|row| row.heritability == 0.4) },
            Power { label: "0.01", rates: rates_where(|row| row.heritability == 0.01) },
        ),
    ]
}

/// The detection rates in one design of cohort, and the words for that design.
struct Power {
    label: &'static str,
    rates: Rates,
}

/// The claim that power is higher in one design than in another.
fn trend(statement: &str, better: Power, worse: Power) -> Claim {
    Claim {
        statement: statement.into(),
        figures: format!("`cox-ummdr` {} at {}, and {} at {}", better.rates, better.label, worse.rates, worse.label),
        verdict: better.rates.exceeds(&worse.rates),
    }
}

/// The paper's scenario I.
fn without_main_effect(scenarios: &Scenarios) -> Vec<Claim> {
    let Scenarios { neither, covariate, .. } = scenarios;
    let all_but_cox_mdr = ["cox-ummdr", "cox2-ummdr", "km-ummdr", "km-mdr"];
    vec![
        are_alike("With no covariate effect, all the methods but Cox-MDR are alike", neither, &all_but_cox_mdr),
        Claim {
            figures: neither.list_rates(&["cox-mdr"], DETECTED),
            ..are_ahead("With no covariate effect, Cox-MDR is the weakest", neither, &all_but_cox_mdr, &["cox-mdr"])
        },
        are_ahead("With a covariate effect, Cox-UMMDR is best", covariate, &METHODS[..1], &METHODS[1..]),
        are_alike("With a covariate effect, Cox2-UMMDR and KM-UMMDR are alike", covariate, &["cox2-ummdr", "km-ummdr"]),
    ]
}

fn main_effect_masks_the_pair(pairs: &Rows) -> Claim {
    let rows = pairs.filter(|row| row.delta > 0.0);
    let all_are_very_low = METHODS.iter().all(|method| rows.detected(method).mean() < VERY_LOW);
    Claim {
        statement: "Another variant's main effect leaves every method with very low power".into(),
        figures: rows.list_rates(&METHODS, DETECTED),
        verdict: Verdict::agrees_if(all_are_very_low),
    }
}

/// The paper's scenario II, once the unified methods adjust for main effects.
fn with_main_effect(scenarios: &Scenarios) -> Vec<Claim> {
    let methods = methods_with_adjustment();
    vec![
        are_ahead(
            "With that main effect, adjusting for main effects puts the unified methods ahead",
            &scenarios.main_effect,
            &ADJUSTED,
            &CROSS_VALIDATED,
        ),
        are_ahead(
            "With a main effect and a covariate effect, adjusted Cox-UMMDR is best",
            &scenarios.both,
            &methods[..1],
            &methods[1..],
        ),
    ]
}

fn three_loci(all: &Rows, model: &str, title: &str) -> Vec<Claim> {
    let scenarios = Scenarios::new(&all.filter(|row| row.model == model));
    // Each scenario has only two settings, one for each share of censoring.
    let claim = |statement: &str, rows: &Rows, better: &[&str], worse: &[&str]| {
        ranking(&format!("{title}: {statement}"), rows, better, worse, Rates::exceeds_in_few_settings)
    };
    vec![
        claim(
            "with a covariate effect, the Cox methods beat the Kaplan-Meier methods",
            &scenarios.covariate,
            &["cox-ummdr", "cox2-ummdr", "cox-mdr"],
            &["km-ummdr", "km-mdr"],
        ),
        claim("with a main effect, adjusting for it helps", &scenarios.main_effect, &ADJUSTED, &UNIFIED_METHODS),
        claim(
            "with both effects, the cross-validated methods are ahead",
            &scenarios.both,
            &CROSS_VALIDATED,
            &UNIFIED_METHODS,
        ),
    ]
}

/// The five methods in the order of `METHODS`, with `--adjust-main` for those that take it.
fn methods_with_adjustment() -> Vec<&'static str> {
    ADJUSTED.into_iter().chain(CROSS_VALIDATED).collect()
}

fn are_alike(statement: &str, rows: &Rows, methods: &[&str]) -> Claim {
    let compare = |first: &str, second: &str| Verdict::agrees_if(rows.detected(first).is_like(&rows.detected(second)));
    Claim {
        statement: statement.into(),
        figures: rows.list_rates(methods, DETECTED),
        verdict: Verdict::of_every_pair(methods, methods, compare),
    }
}

fn are_ahead(statement: &str, rows: &Rows, better: &[&str], worse: &[&str]) -> Claim {
    ranking(statement, rows, better, worse, Rates::exceeds)
}

/// The claim that each of the better methods has more power than each of the worse, as `exceeds` judges it.
fn ranking(
    statement: &str,
    rows: &Rows,
    better: &[&str],
    worse: &[&str],
    exceeds: fn(&Rates, &Rates) -> Verdict,
) -> Claim {
    let compare = |first: &str, second: &str| exceeds(&rows.detected(first), &rows.detected(second));
    Claim {
        statement: statement.into(),
        figures: rows.list_rates(&[better, worse].concat(), DETECTED),
        verdict: Verdict::of_every_pair(better, worse, compare),
    }
}

pub fn plot(all: &Rows) -> Figure {
    let Scenarios { neither, covariate, main_effect, both } = Scenarios::new(&all.filter(|row| row.study == "pairs"));
    let adjusted = methods_with_adjustment();
    let panels = vec![
        plots::panel_by_heritability(&neither, "Scenario I, no covariate effect", &METHODS),
        plots::panel_by_heritability(&covariate, "Scenario I, covariate effect", &METHODS),
        plots::panel_by_heritability(&main_effect, "Scenario II, no covariate effect", &METHODS),
        plots::panel_by_heritability(&both, "Scenario II, covariate effect", &METHODS),
        plots::panel_by_heritability(&main_effect, "Scenario II, no covariate effect, --adjust-main", &adjusted),
        plots::panel_by_heritability(&both, "Scenario II, covariate effect, --adjust-main", &adjusted),
    ];
    plots::figure("Detection rates in Lee and Lee's scenarios", &METHODS, panels)
}
