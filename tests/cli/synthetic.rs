//! `mdrscan simulate` and `mdrscan power`.

use std::fs;

use serde_json::Value;

use crate::harness::{Bench, SURVIVAL, model, number};

const FILES: [&str; 5] = ["bed", "bim", "fam", "pheno.tsv", "truth.json"];

fn simulate(bench: &Bench, options: &str) -> Value {
    bench.does(&format!("simulate --out data --overwrite {options}"));
    serde_json::from_str(&bench.read("data.truth.json")).unwrap()
}

fn files(bench: &Bench, prefix: &str) -> [Vec<u8>; 5] {
    FILES.map(|extension| fs::read(bench.path(&format!("{prefix}.{extension}"))).unwrap())
}

fn planted(truth: &Value) -> String {
    truth["planted"].as_array().unwrap().iter().map(|id| id.as_str().unwrap()).collect::<Vec<_>>().join("+")
}

#[test]
fn a_seed_fixes_the_bytes() {
    let bench = Bench::small();
    let options = "--model velez-26 --samples 20001 --variants 1000 --ld 0.7 --ld-block 7 --missing 0.1";
    let made = |more: &str| {
        simulate(&bench, &format!("{options} {more}"));
        files(&bench, "data")
    };
    let first = made("--threads 1");
    assert!(made("--threads 3") == first);
    for other in [made("--seed 2"), made("--draw 2")] {
        assert!(other[0] != first[0] && other[3] != first[3] && other[1] == first[1]);
    }
}

#[test]
fn the_example_comes_from_its_recorded_command() {
    let bench = Bench::small();
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");
    let readme = fs::read_to_string(format!("{examples}/README.md")).unwrap().replace("\\\n", "");
    fs::create_dir(bench.path("examples")).unwrap();
    fs::copy(format!("{examples}/xor.txt"), bench.path("examples/xor.txt")).unwrap();
    let command = readme.lines().find_map(|line| line.strip_prefix("mdrscan simulate")).unwrap();
    bench.does(&format!("simulate {command}"));
    let made = files(&bench, "examples/cohort");
    let kept = files(&bench, &format!("{examples}/cohort"));
    // The last file names the release that wrote it.
    assert!(made[..4] == kept[..4]);
}

#[test]
fn a_scan_finds_what_was_planted() {
    let bench = Bench::small();
    bench.write("table.csv", "# ours\n,BB,Bb,bb\nAA,0.9,0.1,0.9\r\nAa,0.1,0.9,0.1\naa,0.9,0.1,0.9\n");
    bench.write("table.txt", "0,9;0,1;0,9\n0,1;0,9;0,1\n0,9;0,1;0,9");
    for (made, scanned) in [
        ("--model velez-26 --samples 800 --variants 200 --seed 5", ""),
        ("--model three-locus --variants 20 --chromosomes 3", "--order 3"),
        ("--model random --heritability 0.2 --model-maf 0.4 --variants 50 --difficulty hard", ""),
        ("--model threshold --heritability 0.1 --variants 50 --case-share 0.3", ""),
        (
            "--penetrance table.csv --model-maf 0.5 --variants 50 --trait survival --gamma 0.5",
            &format!("{SURVIVAL} --covar-name z"),
        ),
        (
            "--penetrance table.txt --model-maf 0.5 --variants 50 --trait quantitative",
            "--pheno data.pheno.tsv --pheno-name level",
        ),
    ] {
        let truth = simulate(&bench, made);
        bench.run(scanned);
        assert_eq!(model(&bench.table("out/models.tsv")[0]), planted(&truth), "{made}");
    }
    assert_eq!(planted(&simulate(&bench, "--model null --variants 100 --samples 301")), "");
    assert!(bench.run("").stdout.contains("No model is significant"));
    assert_eq!(bench.manifest("out")["counts"]["cases"], 151);
}

#[test]
fn power_counts_what_simulate_and_run_give() {
    let bench = Bench::small();
    for (cohort, method, options) in [
        ("--model velez-36 --samples 300 --variants 60", "momdr", String::new()),
        (
            "--model velez-26 --samples 500 --variants 30 --trait survival",
            "cox-ummdr",
            format!("{SURVIVAL} --covar-name z --null-permutations 1"),
        ),
    ] {
        let mut detected = 0.0;
        let mut first = 0.0;
        let mut every_fold = 0.0;
        let mut significant = 0.0;
        for seed in 7..19 {
            let truth = simulate(&bench, &format!("{cohort} --seed {seed}"));
            bench.run(&format!("{options} --top 2000"));
            let row = bench.table("out/models.tsv").into_iter().find(|row| model(row) == planted(&truth)).unwrap();
            detected += f64::from(row.get("optimal").unwrap_or(&row["rank"]) == "1");
            first += f64::from(row["rank"] == "1");
            every_fold += f64::from(row.get("cvc").is_some_and(|cvc| cvc == "5"));
            significant += f64::from(number(&row, "p_bonferroni") <= 0.05);
        }
        bench.does(&format!("power {cohort} --method {method} --seed 7 --replicates 12 --out study --overwrite"));
        let row = &bench.table("study/power.tsv")[0];
        let count = |column: &str| if row[column] == "NA" { 0.0 } else { (12.0 * number(row, column)).round() };
        assert_eq!(["detected", "first", "cvc5", "significant"].map(count), [detected, first, every_fold, significant]);
        assert!(0.0 < significant && significant < 12.0 && number(row, "detected_low") < detected / 12.0, "{row:?}");
    }
}

#[test]
fn power_crosses_models_sizes_and_methods() {
    let bench = Bench::small();
    let command = "power --model velez-69..70,null --samples 100,200 --method km-mdr,km-ummdr --adjust-main \
        --variants 5 --replicates 4 --out study";
    bench.does(command);
    let rows = bench.table("study/power.tsv");
    assert_eq!(
        (rows.len(), rows[17]["method"].as_str(), rows[17]["detected"].as_str()),
        (18, "km-ummdr --adjust-main", "NA")
    );
    assert!(["velez-70", "200 samples", "km-mdr"].iter().all(|words| bench.read("study/power.svg").contains(words)));
    bench.start(command).finish().failed(2, &["already exists"]);
    bench.does(&format!("{command} --overwrite --censoring 0.999"));
    assert_eq!(bench.table("study/power.tsv")[0]["refused"], "4");
}

#[test]
fn what_cannot_be_simulated_is_refused_and_no_file_is_lost() {
    let bench = Bench::small();
    let before = bench.read("data.fam");
    bench.start("simulate --model null --out data").finish().failed(2, &["already exists: data.bed, data.bim"]);
    assert_eq!(bench.read("data.fam"), before);
    bench.write("numbered.txt", "0 1 2\n0 0.1 0.2 0.3\n");
    bench.write("short.txt", "0.1 0.2 0.3\n0.1 0.2 0.3\n");
    for (options, words) in [
        ("--model velez-71", "velez-1 to velez-70"),
        ("--model velez-1..2", "takes one"),
        ("--model velez-1 --heritability 0.1", "--heritability does not apply"),
        ("--model velez-1 --censoring 0.1", "--trait survival"),
        ("--model velez-1 --variants 1", "too few to plant"),
        ("--model null --case-share 0", "would be cases"),
        ("--model null --covariates years", "one word"),
        ("--model null --samples 2000000 --variants 100000000", "past the limit"),
        ("--model additive --heritability 1 --model-maf 0.01", "at most"),
        ("--penetrance numbered.txt --model-maf 0.2", "line 1"),
        ("--penetrance short.txt --model-maf 0.2", "6 penetrances"),
    ] {
        bench.start(&format!("simulate --out refused {options}")).finish().failed(2, &[words]);
    }
    assert!(!bench.path("refused.bed").exists());
}
