//! Directories that releases wrote still open. `tests/stored/README.md` says how each was made.

use crate::harness::{Bench, Row};

const SURVIVAL: &str = "--pheno data.pheno.tsv --time years --event died --covar-name z --top 20";

/// Every stored value is among the present ones.
#[track_caller]
fn assert_keeps(stored: &[Row], present: &[Row]) {
    let keeps =
        |(stored, present): (&Row, &Row)| stored.iter().all(|(name, cell)| name == "flags" || present[name] == *cell);
    assert!(stored.len() == present.len() && stored.iter().zip(present).all(keeps));
}

#[test]
fn a_run_of_release_0_1_is_reported_compared_applied_and_extended() {
    let bench = Bench::with_fixtures("tests/stored");
    for (run, target, options) in [("0.1-momdr", "", "--top 20"), ("0.1-survival", SURVIVAL, "")] {
        let (tables, models) = (bench.tables(run), bench.table(&format!("{run}/models.tsv")));
        assert_eq!(bench.status(run)["state"], "complete");
        bench.does(&format!("report {run}"));
        assert!(bench.read(&format!("{run}/report.html")).contains(&format!("1. {} ", models[0]["snp1"])));
        bench.does(&format!("apply {run} --bfile data {target} --out again --overwrite"));
        let applied = bench.table("again/models.tsv");
        assert!(applied.len() >= 20 && applied.iter().zip(&models).all(|(a, b)| a["n_high"] == b["n_high"]));
        assert!(bench.tables(run) == tables);
        bench.does(&format!("run --bfile data --out {run} {target} {options} --permutations 19"));
        assert_keeps(&models, &bench.table(&format!("{run}/models.tsv")));
    }
    bench.does("compare 0.1-momdr 0.1-survival");
}

#[test]
fn a_journal_of_format_1_is_finished_without_scanning_its_shards_again() {
    let bench = Bench::with_fixtures("tests/stored");
    for (run, options) in [("journal-1-momdr", "--top 20"), ("journal-1-survival", SURVIVAL)] {
        let (status, common) = (bench.status(run), format!("run --bfile data {options} --permutations 19"));
        assert_eq!(status["missing_parts"], serde_json::json!([2]));
        let log = bench.does(&format!("{common} --out {run} --log-format json")).stderr;
        assert_eq!(crate::harness::events(&log, "resumed")[0]["shards_done"], status["shards_done"]);
        bench.does(&format!("{common} --out fresh --overwrite"));
        assert!(bench.tables(run) == bench.tables("fresh"));
    }
}
