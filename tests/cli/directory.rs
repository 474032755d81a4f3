//! A run directory never mixes analyses, and loses nothing that it was not told to.

use std::{collections::BTreeMap, fs};

use crate::harness::{Bench, SURVIVAL};

fn contents(bench: &Bench, directory: &str) -> BTreeMap<String, Vec<u8>> {
    let files = fs::read_dir(bench.path(directory)).unwrap().map(|entry| entry.unwrap().path());
    let named = |path: std::path::PathBuf| (path.file_name().unwrap().display().to_string(), fs::read(path).unwrap());
    files.filter(|path| path.is_file()).chain(bench.journal(directory)).map(named).collect()
}

#[test]
fn another_analysis_is_refused_and_nothing_is_touched() {
    let bench = Bench::small();
    bench.run("");
    let before = contents(&bench, "out");
    assert!(before.keys().filter(|name| !name.ends_with(".journal")).eq([
        "excluded.tsv",
        "folds.tsv",
        "interactions.tsv",
        "models.tsv",
        "report.html",
        "run.json",
        "run.log",
        "samples.tsv"
    ]));
    let again = |options: &str| bench.start(&format!("run --bfile data --out out {options}")).finish();
    again("--seed 2").failed(2, &["another analysis", "--seed was 1, and is now 2", "--overwrite"]);
    again(SURVIVAL).failed(2, &["another analysis", "--method"]);
    again("--overwrite --chr 9").failed(2, &["--chr 9"]);
    bench.edit("data.bim", |_, cells| cells[4] = "T".into());
    again("").failed(2, &["another analysis", "the bim file differs"]);
    assert!(contents(&bench, "out") == before);

    again(&format!("{SURVIVAL} --overwrite")).succeeded();
    assert!(!bench.path("out/folds.tsv").exists() && bench.manifest("out")["method"] == "cox-ummdr");
}

#[test]
fn the_same_analysis_may_run_again_from_other_paths_and_with_other_running_options() {
    let bench = Bench::small();
    bench.run("");
    let expected = bench.tables("out");
    for extension in ["bed", "bim", "fam"] {
        fs::rename(bench.path(&format!("data.{extension}")), bench.path(&format!("moved.v2.{extension}"))).unwrap();
    }
    bench.does("run --bfile moved.v2 --out out --method momdr --folds 5 --threads 1 --no-screen");
    assert!(bench.tables("out") == expected);
    assert_eq!(bench.read("out/run.log").matches("analysing 120 samples").count(), 2);
}

#[test]
fn other_files_are_safe() {
    let bench = Bench::small();
    fs::create_dir(bench.path("out")).unwrap();
    bench.write("out/notes.txt", "mine");
    bench.write("out/samples.tsv", bench.read("data.pheno.tsv"));
    let before = contents(&bench, "out");
    bench.start("run --bfile data --out out").finish().failed(2, &["samples.tsv from something else"]);
    let from_inside = "run --bfile data --out out --pheno out/samples.tsv --pheno-name disease --overwrite";
    bench.start(from_inside).finish().failed(2, &["would be overwritten"]);
    assert!(contents(&bench, "out") == before);
    bench.run("");
    assert_eq!(bench.read("out/notes.txt"), "mine");

    bench.write("out/run.json", bench.read("out/run.json").replace("\"format_version\": 1", "\"format_version\": 2"));
    bench.start("run --bfile data --out out").finish().failed(2, &["later release"]);
}

#[test]
fn a_directory_takes_one_process_and_an_interrupted_run_has_no_models() {
    let bench = Bench::small();
    let coordinator = bench.start("coordinator --bfile data --out out --listen 127.0.0.1:0");
    coordinator.wait_for_log("listening");
    bench.start("run --bfile data --out out --overwrite").finish().failed(2, &["in use"]);
    bench.start("run --bfile data --out out --part 1/2").finish().failed(2, &["in use"]);
    bench.start("run --bfile data --out out --wait 0").finish().failed(3, &["in use"]);
    coordinator.signal("TERM");
    coordinator.finish().failed(3, &["signal"]);
    assert!(!bench.path("out/models.tsv").exists() && bench.manifest("out")["models_scanned"].is_null());
    let coordinator = bench.start("coordinator --bfile data --out out --listen 127.0.0.1:0");
    coordinator.wait_for_log("listening");
    let requeued = bench.start("run --bfile data --out out --wait 100");
    requeued.wait_for_log("in use");
    drop(coordinator);
    requeued.finish().succeeded();
}

#[test]
fn only_figures_and_access_files_of_our_own_are_replaced() {
    let bench = Bench::small();
    fs::create_dir_all(bench.path("out/figures")).unwrap();
    let mine = ["out/figures/null.svg", "out/figures/genome.svg", "out/access.json"];
    for name in mine {
        bench.write(name, "mine");
    }
    bench.does("run --bfile data --out out");
    bench.run("--seed 2");
    bench
        .start("coordinator --bfile data --out out --overwrite --listen 127.0.0.1:0")
        .finish()
        .failed(2, &["access.json"]);
    assert_eq!(mine.map(|name| bench.read(name)), ["mine"; 3]);
}

#[test]
fn a_refusal_names_every_file_that_overwriting_would_replace() {
    let bench = Bench::small();
    fs::create_dir(bench.path("out")).unwrap();
    let mine = ["samples.tsv", "models.tsv", "report.html"];
    for name in mine {
        bench.write(&format!("out/{name}"), "mine");
    }
    bench.start("run --bfile data --out out").finish().failed(2, &mine);
}

#[test]
fn a_last_write_that_fails_never_leaves_a_mixture_that_looks_complete() {
    let bench = Bench::small();
    bench.run("--permutations 3");
    // This table takes its name after `run.json` has, and cannot.
    fs::remove_file(bench.path("out/interactions.tsv")).unwrap();
    fs::create_dir(bench.path("out/interactions.tsv")).unwrap();
    bench.start("run --bfile data --out out --permutations 5").finish().failed(1, &["interactions.tsv"]);
    assert_eq!(bench.start("status out").finish().status, Some(3));
}

#[test]
fn a_job_whose_directory_was_given_to_another_writes_nothing() {
    let bench = Bench::small();
    let old = bench.start("coordinator --bfile data --out out --listen 127.0.0.1:0");
    old.wait_for_log("listening");
    bench.write("access.json", bench.read("out/access.json"));
    fs::remove_dir_all(bench.path("out")).unwrap();
    let expected = bench.models("--seed 2");
    let _worker = bench.start("worker --access access.json");
    old.finish().failed(1, &["given to another job"]);
    assert_eq!(bench.read("out/models.tsv"), expected);
}

#[test]
fn a_killed_runs_drafts_are_removed() {
    let bench = Bench::small();
    fs::create_dir(bench.path("out")).unwrap();
    let names = ["out/models.tsv.draft-a1B2c3", "out/models.tsv.draft-for-the-paper"];
    for name in names {
        bench.write(name, "rank");
    }
    bench.run("");
    assert_eq!(names.map(|name| bench.path(name).exists()), [false, true]);
}

#[test]
fn output_that_cannot_be_written_is_a_failure_and_figures_hold_only_xmls_characters() {
    let bench = Bench::small();
    bench.edit("data.bim", |_, cells| cells[1].push('\u{fffe}'));
    bench.run("");
    assert!(!bench.read("out/report.html").contains('\u{fffe}'));
    assert_eq!(bench.start_after("exec >/dev/full", "status out --json").finish().status, Some(1));
}
