//! `mdrscan compare`.

use std::collections::BTreeSet;

use simulate::fixture::Design;

use crate::harness::{Bench, SURVIVAL, model, number};

#[test]
fn shows_which_significant_models_the_runs_share() {
    // The first variant's own effect makes its pairs significant, until main effects are adjusted for.
    let bench = Bench::new(
        &Design { interaction: 1.0, main_effect: 0.8, frequencies: 0.3..0.5, ..Design::new(1, 600, 14) }.cohort(),
    );
    for (out, options) in [
        ("plain", ""),
        ("main", "--adjust-main"),
        ("folds", "--method cox-mdr"),
        ("single", "--order 1"),
        ("short", "--top 2"),
    ] {
        bench.does(&format!("run --bfile data {SURVIVAL} --out {out} {options}"));
    }
    let significant = |out: &str| {
        let rows = bench.table(&format!("{out}/models.tsv"));
        rows.iter().filter(|row| number(row, "p_bonferroni") <= 0.05).map(model).collect::<BTreeSet<_>>()
    };
    assert_eq!((significant("plain").len(), significant("main")), (14, BTreeSet::from(["snp5+snp11".into()])));

    let compare = |arguments: &str| bench.start(&format!("compare {arguments}")).finish();
    let summary = compare("plain main --out shared.tsv").succeeded().stdout;
    assert!(
        summary.contains("14 in any run, 1 in all 2") && summary.contains("1       plain, main\n  13      plain\n"),
        "{summary}"
    );
    let table = bench.table("shared.tsv");
    assert_eq!(
        (table.len(), model(&table[0]).as_str(), table[0]["runs"].as_str(), table[1]["runs"].as_str()),
        (14, "snp5+snp11", "2", "1")
    );
    assert_eq!(table[0]["main"], bench.table("main/models.tsv")[0]["p_bonferroni"]);
    assert!(compare("plain short").succeeded().stdout.contains("far down the list of short"));
    bench.does(&format!("run --bfile data {SURVIVAL} --out sorted --adjust-main --top 20"));
    bench.reverse_rows("sorted/models.tsv");
    assert!(!compare("plain sorted").succeeded().stdout.contains("far down the list"));
    assert!(compare("folds folds --by optimal").succeeded().stdout.contains("in all 2"));

    compare("plain main --out shared.tsv").failed(2, &["shared.tsv", "exists"]);
    compare("plain folds").failed(2, &["no column p_bonferroni", "optimal"]);
    compare("plain single").failed(2, &["another --order"]);
    compare("plain nowhere").failed(2, &["nowhere", "not a run directory"]);
}
