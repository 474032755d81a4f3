//! Every method against R's `coxph`, `survreg`, `survfit`, `survdiff`, `glm`, `lm`, `t.test` and `prcomp`.
//!
//! `tests/r/expected.R` made the fixture and the values. The cohort has tied times, missing calls, a numeric covariate
//! and a factor, and a group with no events and no cases.

use std::collections::BTreeMap;

use simulate::fixture::Design;

use crate::harness::{Bench, TABLE, model, number, rows};

const COHORT: &str = include_str!("../r/cohort.tsv");
const EXPECTED: &str = include_str!("../r/expected.tsv");
/// The values in the file have nine digits, and R's fits stop a little short of their maxima.
const TOLERANCE: f64 = 1e-6;

#[test]
fn every_model_of_every_analysis_matches_r() {
    let samples = rows(COHORT);
    let mut cohort = Design::new(1, samples.len(), 8).cohort();
    cohort.codes =
        (1..=8).map(|k| samples.iter().map(|row| row[&format!("snp{k}")].parse().unwrap_or(3)).collect()).collect();
    let bench = Bench::new(&cohort);
    bench.write("data.pheno.tsv", COHORT);

    let (lines, mut analyses, mut separated) = (EXPECTED.lines().collect::<Vec<_>>(), 0, 0);
    for block in lines.chunk_by(|_, next| !next.starts_with("--")) {
        let (options, expected) = (block[0], &block[1..]);
        let null = if options.contains("--fold-name") { "" } else { "--null-permutations 1" };
        bench.run(&format!("{TABLE} {options} {null}"));
        let found: BTreeMap<_, _> = bench.table("out/models.tsv").into_iter().map(|row| (model(&row), row)).collect();
        assert_eq!(found.len(), expected.len(), "{options}");
        for line in expected {
            let (name, values) = line.split_once('\t').unwrap();
            for (column, value) in values.split('\t').map(|cell| cell.split_once('=').unwrap()) {
                let close =
                    |value: f64| (number(&found[name], column) - value).abs() <= TOLERANCE * (1.0 + value.abs());
                let agrees = value.parse().map_or(found[name][column] == value, close);
                assert!(agrees, "{options}: {name} has {column} {}, and R has {value}", found[name][column]);
            }
            if values.contains("se=NA") {
                assert_eq!(found[name]["flags"], "separated");
                separated += 1;
            }
        }
        analyses += 1;
    }
    assert!(analyses == 23 && separated > 5, "{analyses} analyses with {separated} separated models");
}
