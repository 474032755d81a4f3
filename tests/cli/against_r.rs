//! Every method against R's `coxph`, `survreg`, `survfit`, `survdiff`, `cox.zph`, `glm`, `lm`, `t.test` and `prcomp`.
//!
//! The scripts in `tests/r` made the fixture and the values. The cohort has tied times, missing calls, a numeric
//! covariate and a factor, a group with no events and no cases, delayed entries, and strata of two samples.

use std::collections::BTreeMap;

use serde_json::json;
use simulate::fixture::Design;

use crate::harness::{Bench, Row, TABLE, has_flag, model, number, rows};

const COHORT: &str = include_str!("../r/designs.tsv");
/// The values in the files have nine digits, and R's fits stop a little short of their maxima.
const TOLERANCE: f64 = 1e-6;
/// A p-value's relative error. Where a cell is separated, R only creeps towards the likelihood's limit.
const P_TOLERANCE: f64 = 1e-4;
/// The report has three digits.
const PAGE_TOLERANCE: f64 = 5.1e-3;

fn bench() -> Bench {
    let samples = rows(COHORT);
    let mut cohort = Design::new(1, samples.len(), 8).cohort();
    cohort.codes =
        (1..=8).map(|k| samples.iter().map(|row| row[&format!("snp{k}")].parse().unwrap_or(3)).collect()).collect();
    let bench = Bench::new(&cohort);
    bench.write("data.pheno.tsv", COHORT);
    bench.write("rare.txt", "snp7 snp8");
    bench
}

/// Each analysis's options, and R's values for each of its models.
fn analyses(text: &str) -> Vec<(&str, BTreeMap<&str, Row>)> {
    fn values(line: &str) -> (&str, Row) {
        let (name, cells) = line.split_once('\t').unwrap();
        (name, cells.split('\t').map(|cell| cell.split_once('=').unwrap()).map(|(a, b)| (a.into(), b.into())).collect())
    }
    let lines: Vec<_> = text.lines().collect();
    let blocks = lines.chunk_by(|_, next| !next.starts_with("--"));
    blocks.map(|block| (block[0], block[1..].iter().copied().map(values).collect())).collect()
}

#[track_caller]
fn assert_agrees(options: &str, found: &Row, expected: &Row, column: &str) {
    let room =
        |value: f64| if column.starts_with("p_") { P_TOLERANCE * value } else { TOLERANCE * (1.0 + value.abs()) };
    let close = |value: f64| (number(found, column) - value).abs() <= room(value);
    let agrees = expected[column].parse().map_or(found[column] == expected[column], close);
    assert!(agrees, "{options}: {} has {column} {}, and R has {}", model(found), found[column], expected[column]);
}

/// Returns the numbers of analyses and of separated models.
fn compare(text: &str) -> (usize, usize) {
    let bench = bench();
    let analyses = analyses(text);
    let mut separated = 0;
    for (options, expected) in &analyses {
        let null = if options.contains("--fold-name") { "" } else { "--null-permutations 1" };
        bench.run(&format!("{TABLE} {options} {null}"));
        let found = bench.table("out/models.tsv");
        assert_eq!(found.len(), expected.len(), "{options}");
        for row in &found {
            let expected = &expected[model(row).as_str()];
            for column in expected.keys() {
                assert_agrees(options, row, expected, column);
            }
            if expected.get("se").is_some_and(|se| se == "NA") {
                assert!(has_flag(row, "separated"));
                separated += 1;
            }
        }
    }
    (analyses.len(), separated)
}

#[test]
fn every_model_of_every_analysis_matches_r() {
    let (analyses, separated) = compare(include_str!("../r/expected.tsv"));
    assert!(analyses == 23 && separated > 5, "{analyses} analyses with {separated} separated models");
}

#[test]
fn the_follow_up_of_every_model_matches_r() {
    assert_eq!(compare(include_str!("../r/follow_up.tsv")).0, 9);
}

#[test]
fn the_interaction_list_matches_r_under_each_test_and_scale() {
    let bench = bench();
    let analyses = analyses(include_str!("../r/interactions.tsv"));
    assert_eq!(analyses.len(), 8);
    for (options, expected) in analyses {
        bench.run(&format!("{TABLE} {options} --exclude rare.txt"));
        let found = bench.table("out/interactions.tsv");
        assert_eq!(found.len(), expected.len(), "{options}");
        for row in &found {
            let expected = &expected[model(row).as_str()];
            for column in expected.keys() {
                assert_agrees(options, row, expected, column);
            }
        }
    }
}

#[test]
fn the_tests_of_the_risk_groups_match_r_in_the_report_and_in_a_replication() {
    let bench = bench();
    for (options, expected) in
        analyses(concat!(include_str!("../r/groups.tsv"), include_str!("../r/design_groups.tsv")))
    {
        bench.run(&format!("{TABLE} {options} --null-permutations 1 --exclude rare.txt"));
        let page = bench.read("out/report.html");
        let (_, of_models) = page.split_once("Leading models").unwrap();
        let cards: Vec<_> = of_models.split("<h3>").skip(1).collect();
        assert!(cards.len() >= 5);
        for card in cards {
            let name = card.split(['.', '<']).nth(1).unwrap().trim().replace(" \u{d7} ", "+");
            for (column, before) in [
                ("log_rank", "Log-rank test</dt><dd>\u{3c7}\u{b2} = "),
                ("zph", "Proportional hazards</dt><dd>p = "),
                ("hazard_ratio", "Hazard ratio</dt><dd>"),
            ] {
                let shown: f64 =
                    card.split_once(before).unwrap().1.split([',', ':', ' ']).next().unwrap().parse().unwrap();
                let error = shown / number(&expected[name.as_str()], column) - 1.0;
                assert!(error.abs() < PAGE_TOLERANCE, "{options}: {name} has {column} {shown}");
            }
        }
        bench.does(&format!("apply out --bfile data {TABLE} {options} --out again --overwrite --keep-shared"));
        let applied = bench.table("again/models.tsv");
        assert_eq!(applied.len(), expected.len());
        for (row, column) in
            applied.iter().flat_map(|row| ["hazard_ratio", "ci_low", "ci_high"].map(|column| (row, column)))
        {
            assert_agrees(options, row, &expected[model(row).as_str()], column);
        }
    }
}

#[test]
fn entries_strata_offsets_and_exposures_match_r() {
    assert_eq!(compare(include_str!("../r/design_tests.tsv")).0, 10);
}

#[test]
fn the_cells_effects_and_what_the_main_effects_predict_are_those_of_r() {
    let bench = bench();
    let expected = rows(include_str!("../r/cell_effects.tsv"));
    assert_eq!(expected.len(), 32);
    for cells in expected.chunk_by(|a, b| a["trait"] == b["trait"]) {
        let mut specification: mdrscan::Specification = serde_json::from_value(match cells[0]["trait"].as_str() {
            "survival" => json!({"time": "months", "event": "died"}),
            "risk" => json!({"pheno-name": "disease", "scale": "risk"}),
            name => json!({"pheno-name": name}),
        })
        .unwrap();
        specification.traits.pheno = Some(bench.path("data.pheno.tsv").into());
        specification.traits.covar_name = vec!["age".into(), "site".into()];
        specification.selection.extract = Some(mdrscan::TextInput::in_memory("the pair", "snp1 snp2"));
        let input = mdrscan::Input::bfile(bench.path("data"));
        let findings = mdrscan::scan(&input, &specification, None, &Default::default()).unwrap();
        let effects = findings.interaction_list().unwrap().leading[0].detail.cell_effects.clone().unwrap();
        assert_eq!(effects.reference, number(&cells[0], "reference") as usize);
        for row in cells {
            let cell = effects.cells[number(row, "cell") as usize];
            assert_eq!(cell.observed.is_none(), row["effect"] == "NA");
            let observed = cell.observed.iter().flat_map(|estimate| [("effect", estimate.effect), ("se", estimate.se)]);
            for (column, value) in observed.chain([("predicted", cell.by_main_effects.unwrap())]) {
                assert!((value - number(row, column)).abs() < TOLERANCE * (1.0 + value.abs()), "{cell:?} and {row:?}");
            }
        }
    }
}
