//! Many traits in one job.

use crate::harness::{Bench, TABLE, number};

const MANY: &str =
    "--bfile data --pheno data.pheno.tsv --pheno-name disease,flat,y1-y2 --null-permutations 5 --method ummdr";

fn bench() -> Bench {
    let bench = Bench::small();
    bench.add_column("flat", |_, _| "1.5".into());
    bench.add_column("y1", |index, row| if index % 4 == 0 { "NA".into() } else { row["level"].clone() });
    bench.add_column("y2", |_, row| row["age"].clone());
    bench
}

#[test]
fn each_trait_gets_the_tables_of_its_own_run_in_every_way_of_running() {
    let bench = bench();
    let summary = bench.does(&format!("run {MANY} --out local")).stdout;
    assert!(summary.contains("of 3 traits") && summary.contains("flat was not analysed"), "{summary}");
    bench.does(&format!("run {MANY} --out array --part 1/2"));
    assert_eq!(bench.status("array")["state"], "incomplete");
    bench.does(&format!("run {MANY} --out array --part 2/2"));
    bench.does("merge array");
    let worker = bench.start("worker --access remote/access.json");
    bench.does(&format!("coordinator {MANY} --out remote --listen 127.0.0.1:0"));
    worker.finish().succeeded();

    for name in ["disease", "y1", "y2"] {
        bench.run(&format!("{TABLE} --pheno-name {name} --null-permutations 5 --method ummdr"));
        for out in ["local", "array", "remote"] {
            assert!(bench.tables(&format!("{out}/{name}")) == bench.tables("out"), "{out} {name}");
            assert_eq!(bench.read(&format!("{out}/traits.tsv")), bench.read("local/traits.tsv"));
            assert_eq!(bench.status(out)["state"], "complete");
        }
    }
    let rows = bench.table("local/traits.tsv");
    assert!(rows.len() >= 60 && rows.iter().any(|row| number(row, "p_across_traits") < 1.0));
    for row in &rows {
        let expected = (3.0 * number(row, "p_within_trait")).min(1.0);
        assert!((number(row, "p_across_traits") / expected - 1.0).abs() < 1e-8);
    }
}

#[test]
fn other_analyses_are_safe_and_a_name_with_a_hyphen_is_one_trait() {
    let bench = bench();
    bench.does(&format!("run {MANY} --out many"));
    let table = bench.read("many/traits.tsv");
    bench.start(&format!("run {MANY} --out many --seed 2")).finish().failed(2, &["another analysis"]);
    bench.start(&format!("run --bfile data {TABLE} --pheno-name y1,y2 --out many")).finish().failed(2, &["traits.tsv"]);
    assert_eq!(bench.read("many/traits.tsv"), table);
    bench.refuses(&format!("{TABLE} --pheno-name y1,y2 --method momdr"), &["momdr cannot analyse"]);

    bench.add_column("y1-y2", |_, row| row["level"].clone());
    bench.run(&format!("{TABLE} --pheno-name y1-y2 --null-permutations 5"));
    assert!(bench.path("out/models.tsv").exists());
}

#[test]
fn a_folder_that_a_part_cannot_use_stops_the_run_and_is_no_refusal_of_its_trait() {
    let bench = Bench::small();
    bench.does("run --bfile data --out out/level");
    let part = bench.start("run --bfile data --pheno data.pheno.tsv --pheno-name disease,level --out out --part 1/2");
    part.finish().failed(2, &["out/level already holds", "a part never overwrites"]);
}
