//! Directories that releases wrote still open. `tests/stored/README.md` says how each was made.

use crate::harness::{Bench, events};

const SURVIVAL: &str = "--pheno data.pheno.tsv --time years --event died --covar-name z";

#[test]
fn a_finished_run_is_reported_compared_applied_and_repeated_with_every_value_kept() {
    let bench = Bench::with_fixtures("tests/stored");
    for (run, target) in [("finished-1-momdr", ""), ("finished-1-survival", SURVIVAL)] {
        let tables = bench.tables(run);
        let models = bench.table(&format!("{run}/models.tsv"));
        assert_eq!(bench.status(run)["state"], "complete");
        bench.does(&format!("report {run}"));
        assert!(bench.read(&format!("{run}/report.html")).contains(&format!("1. {} ", models[0]["snp1"])));
        bench.does(&format!("apply {run} --bfile data {target} --out again --overwrite --keep-shared"));
        let applied = bench.table("again/models.tsv");
        assert!(applied.len() >= 20 && applied.iter().zip(&models).all(|(a, b)| a["n_high"] == b["n_high"]));
        bench.does(&format!("merge {run}"));
        let log = bench.does(&format!("run --bfile data --out {run} {target} --top 20")).stderr;
        assert_eq!(log.contains("could lose models"), target == SURVIVAL);
        // A table that is written again gains the audit's columns and flags, and keeps every value that it had.
        assert!(bench.tables(run)[1..] == tables[1..] && log.contains("without an interaction list"));
        let rewritten = bench.table(&format!("{run}/models.tsv"));
        assert_eq!(rewritten.len(), models.len());
        for (before, now) in models.iter().zip(&rewritten) {
            assert!(before.iter().all(|(column, value)| now[column].replace(",local", "") == *value), "{now:?}");
        }
    }
    bench.does("compare finished-1-momdr finished-1-survival");
}

/// Gives a stored run permutations, and checks that its tables are those of a fresh run. Returns its log.
fn finish(bench: &Bench, run: &str, target: &str) -> String {
    let common = format!("run --bfile data {target} --top 20 --permutations 19");
    let log = bench.does(&format!("{common} --out {run} --log-format json")).stderr;
    bench.does(&format!("{common} --out fresh --overwrite"));
    // The interaction list comes last, and only a run that is scanned again has one.
    assert!(bench.tables("fresh").starts_with(&bench.tables(run)), "{run}");
    log
}

#[test]
fn a_journal_of_a_proved_screen_is_finished_without_scanning_its_shards_again() {
    let bench = Bench::with_fixtures("tests/stored");
    assert_eq!(bench.status("journal-1-momdr")["missing_parts"], serde_json::json!([2]));
    for run in ["journal-1-momdr", "finished-1-momdr"] {
        let status = bench.status(run);
        assert_eq!(events(&finish(&bench, run, ""), "resumed")[0]["shards_done"], status["shards_done"]);
    }
}

#[test]
fn whatever_the_screen_of_release_0_2_may_have_spoilt_is_scanned_again() {
    let bench = Bench::with_fixtures("tests/stored");
    bench.start("merge journal-1-survival").finish().failed(3, &["release 0.2.0", "scans it again"]);
    for run in ["journal-1-survival", "finished-1-survival"] {
        let log = finish(&bench, run, SURVIVAL);
        assert!(events(&log, "resumed").is_empty() && log.contains("scanned again"), "{log}");
        assert_eq!(bench.status(run)["state"], "complete");
        assert!(!finish(&bench, run, SURVIVAL).contains("0.2.0"));
    }
}
