//! The library, called as a user's own program would call it.

use mdrscan::{ApplyOptions, Arrays, ErrorKind, Input, Machine, Output, Part, Resources, Specification, Variant};
use serde_json::json;
use simulate::fixture::{Cohort, Design};

use crate::harness::{Bench, SURVIVAL};

fn cohort() -> Cohort {
    Design { missing: 0.02, resolution: 0.01, frequencies: 0.2..0.5, ..Design::new(1, 120, 14) }.cohort()
}

fn specification(options: serde_json::Value) -> Specification {
    serde_json::from_value(options).unwrap()
}

fn survival() -> Specification {
    specification(json!({"time": "years", "event": "died", "covar-name": ["age", "sex"], "null-permutations": 50}))
}

/// The cohort as arrays, with the names that its files have.
fn arrays(cohort: &Cohort, bench: &Bench) -> Arrays {
    let call = |code: u8| if code == 3 { -1 } else { code as i8 };
    let sample = |sample: usize| cohort.codes.iter().map(|codes| call(codes[sample])).collect::<Vec<i8>>();
    let variant = |line: &str| {
        let cells: Vec<&str> = line.split_whitespace().collect();
        let alleles = [cells[4].into(), cells[5].into()];
        Variant {
            chromosome: cells[0].into(),
            id: cells[1].into(),
            position: cells[3].parse().unwrap(),
            alleles,
            levels: None,
        }
    };
    let mut arrays = Arrays::new(&(0..cohort.cases.len()).map(sample).collect::<Vec<_>>()).unwrap();
    arrays = arrays.with_variants(bench.read("data.bim").lines().map(variant).collect()).unwrap();
    let table = bench.table("data.pheno.tsv");
    arrays = arrays.with_column("sex", table.iter().map(|row| &row["sex"])).unwrap();
    for name in ["years", "died", "age"] {
        arrays = arrays.with_column(name, table.iter().map(|row| row[name].parse::<f64>().unwrap())).unwrap();
    }
    arrays
}

#[test]
fn arrays_give_the_tables_that_the_program_makes_of_files() {
    let cohort = cohort();
    let bench = Bench::new(&cohort);
    let printed = bench.run(&format!("{SURVIVAL} --covar-name age,sex --null-permutations 50")).stdout;
    let input = Input::from(arrays(&cohort, &bench));

    let saved =
        mdrscan::scan(&input, &survival(), Some(&Output::new(bench.path("lib"))), &Resources::default()).unwrap();
    assert_eq!(bench.read("lib/models.tsv"), bench.read("out/models.tsv"));
    assert!(printed.starts_with(&mdrscan::summary(&saved)));

    let limited = Resources { memory: Some(1 << 40), ..Resources::default() };
    let unsaved = mdrscan::scan(&input, &survival(), None, &limited).unwrap();
    assert_eq!(mdrscan::summary(&unsaved), mdrscan::summary(&saved));
    bench.start("merge lib").finish().failed(2, &["lib was run on arrays"]);
}

#[test]
fn other_arrays_are_another_analysis() {
    let mut cohort = cohort();
    let bench = Bench::new(&cohort);
    let scan = |cohort: &Cohort| {
        let output = Output::new(bench.path("lib"));
        mdrscan::scan(&arrays(cohort, &bench).into(), &survival(), Some(&output), &Resources::default())
    };
    scan(&cohort).unwrap();
    scan(&cohort).unwrap();
    cohort.codes[3][7] = (cohort.codes[3][7] + 1) % 3;
    assert!(scan(&cohort).unwrap_err().to_string().contains("another analysis"));
}

#[test]
fn arrays_get_the_checks_that_files_do() {
    let genotypes = [[0, 1], [1, 2], [2, 0], [1, 1]];
    let refusal = |times: [f64; 4]| {
        let arrays = Arrays::new(&genotypes)?.with_column("years", times)?.with_column("died", [1, 0, 1, 1])?;
        let specification = specification(json!({"time": "years", "event": "died"}));
        mdrscan::scan(&arrays.into(), &specification, None, &Resources::default())
    };
    let error = refusal([1.0, 2.0, -3.0, 4.0]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::BadInput);
    assert!(
        error.to_string().starts_with("the input in memory, sample 3, column \"years\": \"-3\" is negative"),
        "{error}"
    );

    let problem = |arrays: Result<Arrays, formats::Error>| arrays.unwrap_err().to_string();
    assert!(problem(Arrays::new(&[[0, 1], [1, 3]])).contains("sample 2: variant 2 has the call 3"));
    assert!(problem(Arrays::new(&[vec![0, 1], vec![1]])).contains("sample 2 has 1 values"));
    assert!(problem(Arrays::new(&genotypes).unwrap().with_column("age", [1, 2])).contains("\"age\" has 2 values"));
}

#[test]
fn options_are_checked_without_a_command_line() {
    let bench = Bench::small();
    for (options, words) in [
        (json!({"order": 5}), "--order is 5"),
        (json!({"maf": -0.1}), "--maf is -0.1"),
        (json!({"time": "years"}), "--time needs --event"),
        (json!({"folds": 3, "fold-name": "site"}), "--fold-name cannot be used with --folds"),
        (json!({"adjust-main": true}), "momdr cannot use --adjust-main"),
    ] {
        let input = Input::bfile(bench.path("data"));
        let error = mdrscan::scan(&input, &specification(options), None, &Resources::default()).unwrap_err();
        assert!(error.kind() == ErrorKind::BadInput && error.to_string().contains(words), "{error}");
    }
    assert!(serde_json::from_value::<Specification>(json!({"covar-names": ["age"]})).is_err());
}

#[test]
fn a_specification_survives_serialisation() {
    let original = specification(json!({"method": "km-ummdr", "regression": "aft", "keep": "k.txt", "hwe": 1e-6}));
    assert_eq!(specification(json!(original)), original);
    assert_ne!(original, Specification::default());
}

#[test]
fn parts_merge_into_the_findings_of_one_scan_whose_models_can_be_applied() {
    let bench = Bench::small();
    let input = Input::bfile(bench.path("data"));
    let specification = specification(json!({"top": 7, "permutations": 3}));
    let output = Output::new(bench.path("parts"));
    let resources = Resources::default();
    for index in 1..=2 {
        if index == 2 {
            assert_eq!(mdrscan::merge(&output.out, &resources).unwrap_err().kind(), ErrorKind::Incomplete);
        }
        mdrscan::scan_part(&input, &specification, &output, &resources, Part { index, count: 2 }).unwrap();
    }
    let merged = mdrscan::merge(&output.out, &resources).unwrap().unwrap();
    let whole = mdrscan::scan(&input, &specification, None, &resources).unwrap();
    assert_eq!(mdrscan::summary(&merged), mdrscan::summary(&whole));

    let replication = mdrscan::apply(
        &output.out,
        &input,
        &ApplyOptions { keep_shared: true, ..Default::default() },
        &Machine::default(),
    )
    .unwrap();
    assert_eq!(replication.applied.len(), whole.models.len());
    for (applied, reported) in replication.applied.iter().zip(&whole.models) {
        let high_risk = (0..120).filter(|&sample| applied.is_high_risk(sample) == Some(true)).count();
        assert_eq!(high_risk, reported.high_risk_samples as usize);
    }
}

#[test]
fn the_chromosomes_share_one_copy_of_the_samples_data() {
    let bench = Bench::small();
    bench.run("--by-chr --pheno data.pheno.tsv --pheno-name disease --covar-name age");
    let findings = mdrscan::merge(&bench.path("out"), &Resources::default()).unwrap().unwrap();
    assert!(findings.chromosomes.len() > 1);
    for chromosome in &findings.chromosomes {
        assert!(std::sync::Arc::ptr_eq(&chromosome.job.outcome, &findings.study.outcome));
        assert!(std::sync::Arc::ptr_eq(&chromosome.job.covariates, &findings.study.covariates));
    }
}
