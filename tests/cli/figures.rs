//! The figures of the interactions, and the methods paragraph.

use mdrscan::{Findings, Input, Resources};
use serde_json::{Value, json};
use simulate::fixture::Design;

use crate::harness::{Bench, SURVIVAL, TABLE};

fn interaction_list(bench: &Bench, mut options: Value) -> Findings {
    options["pheno"] = json!(bench.path("data.pheno.tsv"));
    options["method"] = json!("interaction");
    let specification = serde_json::from_value(options).unwrap();
    mdrscan::scan(&Input::bfile(bench.path("data")), &specification, None, &Resources::default()).unwrap()
}

#[test]
fn the_sampled_pairs_give_the_inflation_of_fitting_every_pair() {
    // All 1,770 pairs are sampled, so only the approximation makes a difference.
    let design = Design { main_effect: 0.5, confounding: 1.0, missing: 0.02, ..Design::new(3, 900, 60) };
    let bench = Bench::new(&design.cohort());
    for mut options in [
        json!({"pheno-name": "disease"}),
        json!({"pheno-name": "disease", "covar-name": ["age", "sex"], "test": "product"}),
        json!({"pheno-name": "level", "covar-name": ["age", "sex"]}),
        json!({"time": "years", "event": "died", "covar-name": ["age", "sex"]}),
    ] {
        let [sampled, exact] = [1, 2000].map(|top| {
            options["top"] = json!(top);
            interaction_list(&bench, options.clone()).quantiles.unwrap().inflation().unwrap()
        });
        assert!(sampled.sampling_error.is_some() && exact.sampling_error.is_none());
        // That is half of the least sampling error of so small a scan.
        assert!((sampled.factor / exact.factor - 1.0).abs() < 0.05, "{options}: {sampled:?} and {exact:?}");
    }
}

#[test]
fn the_figures_are_the_same_on_any_schedule() {
    let bench = Bench::new(&Design { interaction: 1.6, main_effect: 0.5, ..Design::new(1, 400, 300) }.cohort());
    bench.run("--top 20");
    for part in [1, 2] {
        bench.does(&format!("run --bfile data --out parts --top 20 --part {part}/2"));
    }
    bench.does("merge parts");
    assert!(bench.read("out/figures/qq.svg").contains("Sampled pairs"));
    assert!(bench.read("parts/report.html") == bench.read("out/report.html"));
}

#[test]
fn the_page_stays_under_three_megabytes_with_a_long_list_of_long_names() {
    let bench = Bench::new(&Design::new(1, 60, 250).cohort());
    let mut genes = String::new();
    bench.edit("data.bim", |_, cells| {
        cells[1] += &"<\"&".repeat(100);
        genes += &format!("{0} {2} {2} {1}\n", cells[0], cells[1], cells[3]);
    });
    bench.write("genes.txt", genes);
    bench.run("--top 10000 --genes genes.txt");
    assert!(bench.read("out/report.html").len() < 3_000_000);
}

#[test]
fn the_methods_paragraph_has_the_test_the_audit_and_every_option() {
    let bench = Bench::new(&Design { missing: 0.02, ..Design::new(1, 200, 60) }.cohort());
    bench.write("few.txt", "snp3");
    let common = "--pcs 2 --condition snp4 --exclude few.txt --hwe 0.000001 --p-threshold 0.01 --test product";
    for (target, words) in [
        (format!("{SURVIVAL} --null-permutations 5 --adjust-main"), "from 5 permutations"),
        (format!("{TABLE} --pheno-name level --normal-scores --method gmdr --folds 3"), "3-fold"),
    ] {
        let options = format!("{target} {common}");
        bench.run(&options);
        let page = bench.read("out/report.html");
        let (_, methods) = page.split_once("<h2>Methods").unwrap();
        let sentences = ["by 2 principal", "counts of snp4", "in few.txt", "0.01 for interaction", "audited", words];
        for expected in options.split(' ').filter(|word| word.starts_with("--")).chain(sentences) {
            assert!(methods.contains(expected), "{expected} is not in {methods}");
        }
    }
}
