//! Delayed entry, baseline strata, exposures and relatives.

use crate::harness::{Bench, SURVIVAL, TABLE, events, model};

const RISK_SETS: &str = "--entry entry --baseline-strata centre";

fn simulated(options: &str) -> Bench {
    let bench = Bench::small();
    bench.does(&format!("simulate --out data --overwrite --missing 0.01 {options}"));
    bench
}

fn with_every_design() -> Bench {
    simulated(
        "--model velez-26 --trait survival --samples 300 --variants 64 --chromosomes 2 \
        --late-entry 0.6 --centres 3 --exposed 0.5",
    )
}

#[test]
fn the_screens_and_every_way_of_running_give_the_same_tables() {
    let bench = with_every_design();
    for design in ["--polygenic", "--env exposed", "--env z --order 1 --by-chr"] {
        let options = format!("{SURVIVAL} {RISK_SETS} {design} --top 20 --null-permutations 10");
        bench.run(&format!("{options} --no-screen"));
        let expected = bench.tables("out");
        bench.run(&options);
        assert!(bench.tables("out") == expected, "{design}");
        for part in 1..=2 {
            bench.does(&format!("run --bfile data --out array --part {part}/2 {options}"));
        }
        bench.does("merge array");
        let _worker = bench.start("worker --access remote/access.json");
        bench.does(&format!("coordinator --bfile data --out remote --listen 127.0.0.1:0 {options}"));
        for out in ["array", "remote"] {
            assert!(bench.tables(out) == expected, "{design} {out}");
            std::fs::remove_dir_all(bench.path(out)).unwrap();
        }
    }
}

#[test]
fn what_cannot_be_analysed_is_refused_by_name() {
    let bench = with_every_design();
    bench.add_column("four", |index, _| (index % 4).to_string());
    bench.add_column("late", |index, row| row[if index == 5 { "years" } else { "entry" }].clone());
    for (options, words) in [
        ("--entry entry --method km-ummdr", ["km-ummdr", "--entry"]),
        ("--baseline-strata centre --regression aft", ["aft", "--baseline-strata"]),
        ("--entry late", ["line 7", "at or after"]),
        ("--env four", ["4 levels", "three"]),
        ("--env z --covar-name z", ["exposure", "covariate"]),
        ("--env exposed --method interaction", ["--env and --order 2", "pairs"]),
        ("--polygenic --permutations 20", ["relatives", "--strata"]),
    ] {
        bench.refuses(&format!("{SURVIVAL} {options}"), &words);
    }
}

#[test]
fn a_pair_that_acts_only_on_the_exposed_is_found_and_applied() {
    let bench = simulated("--model velez-26 --trait quantitative --samples 1500 --variants 12 --exposed 0.5 --alpha 4");
    bench.add_column("arm", |index, row| {
        let spellings = if row["exposed"] == "1" { ["Drug", "drug."] } else { ["Placebo", "PLACEBO"] };
        spellings[usize::from(index == 99)].into()
    });
    let options = format!("{TABLE} --pheno-name level --env arm");
    bench.run(&format!("{options} --null-permutations 10"));
    let best = &bench.table("out/models.tsv")[0];
    assert!(model(best).ends_with("+arm") && best["alleles3"] == "Drug/Placebo" && best["high_risk"].contains("+Drug"));
    assert!(
        ["snp1", "snp2"].iter().all(|column| bench.read("data.truth.json").contains(&format!("{:?}", best[*column])))
    );
    assert!(bench.read("out/figures/model-1-cells.svg").contains("Placebo"));
    assert_eq!(bench.manifest("out")["counts"]["variants"], 12);
    bench.does(&format!("apply out --bfile data {options} --out again --keep-shared"));
    assert_eq!(bench.table("again/models.tsv")[0]["n_high"], best["n_high"]);
}

#[test]
fn the_polygenic_term_has_a_variance_only_where_relatives_share_the_trait() {
    let variance = |families: &str| {
        let bench = simulated(&format!("--model null --trait quantitative --samples 600 --variants 80 {families}"));
        let log = bench.run(&format!("{TABLE} --pheno-name level --polygenic --order 1 --log-format json")).stderr;
        events(&log, "polygenic")[0]["variance"].as_f64().unwrap()
    };
    assert!(variance("") < 0.1 && variance("--family-size 20 --family-effect 1.5") > 0.3);
}
