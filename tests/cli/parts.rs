//! Job arrays: `--part` and `merge`.

use std::fs;

use simulate::fixture::Design;

use crate::harness::{Bench, SURVIVAL, events, every_method};

#[test]
fn parts_give_the_tables_of_one_run_for_every_method() {
    let bench = Bench::new(&Design { missing: 0.02, resolution: 0.02, ..Design::new(1, 300, 150) }.cohort());
    bench.write("a.txt", "snp140 snp3 snp77");
    bench.write("gone.txt", "F0007 P0007");
    let more = [
        "--folds-per-shard 2 --permutations 25 --remove gone.txt --mind 0.04 --hwe 0.05 --exclude a.txt".into(),
        "--order 3 --by-chr --permutations 3".into(),
        "--order 1".into(),
        format!(
            "{SURVIVAL} --event-value 1 --set-a a.txt --adjust-main --regression aft --marginal-pcs 2 \
                --null-permutations 50"
        ),
        format!(
            "{SURVIVAL} --chr 1 --no-screen --noncentrality per-model --null-permutations 5 --strata sex \
                --permutations 0 --min-distance 5kb"
        ),
    ];
    for options in every_method().into_iter().chain(more).map(|options| format!("{options} --top 50")) {
        bench.run(&options);
        fs::remove_dir_all(bench.path("array")).ok();
        let parts = [3, 1, 2]
            .map(|part| bench.start(&format!("run --bfile data --out array --threads 1 --part {part}/3 {options}")));
        for part in parts {
            part.finish().succeeded();
        }
        assert!(!bench.path("array/models.tsv").exists());
        bench.start_after("cd array", "merge .").finish().succeeded();
        assert!(bench.tables("array") == bench.tables("out"), "{options}");
    }
}

#[test]
fn merge_lists_the_missing_parts_and_never_mixes_analyses() {
    let bench = Bench::new(&Design::new(1, 100, 200).cohort());
    bench.run("");
    let part = |part: &str| bench.start(&format!("run --bfile data --out array --part {part}")).finish();
    let merge = || bench.start("merge array").finish();
    merge().failed(2, &["not a run directory"]);
    for which in ["2/6", "6/6", "2/6"] {
        part(which).succeeded();
    }
    merge().failed(3, &["of the 6 parts", "1,3-5"]);
    assert_eq!(bench.status("array")["missing_parts"], serde_json::json!([1, 3, 4, 5]));
    part("1/6 --seed 2").failed(2, &["another analysis", "a part never overwrites"]);
    part("0/6").failed(2, &["from 1 to N"]);

    // A part that was cut short is missing too, and another number of parts takes up what is done.
    let file = bench.journal("array").pop().unwrap();
    fs::write(&file, fs::read(&file).unwrap().split_last().unwrap().1).unwrap();
    merge().failed(3, &["1,3-6"]);
    assert!(["1/2", "2/2"].map(|which| part(which).succeeded().stderr).iter().all(|log| log.contains("resuming")));
    let bim = bench.read("data.bim");
    bench.write("data.bim", bim.replace("snp7\t", "rs7\t"));
    merge().failed(2, &["have changed", "the bim file differs"]);
    bench.write("data.bim", bim);
    merge().succeeded();
    assert!(
        bench.tables("array") == bench.tables("out") && bench.read("array/parts/2.log").contains("part 2/6 is done")
    );
}

#[test]
fn merge_needs_the_inputs_but_not_the_directory_that_the_parts_ran_in() {
    let bench = Bench::small();
    fs::create_dir(bench.path("scratch")).unwrap();
    bench.start_after("cd scratch", "run --bfile ../data --out ../array --part 1/1").finish().succeeded();
    fs::remove_dir(bench.path("scratch")).unwrap();
    bench.does("merge array");
    fs::rename(bench.path("data.bim"), bench.path("moved.bim")).unwrap();
    bench.start("report array").finish().failed(2, &["data.bim, which is no longer there", "new paths"]);
}

#[test]
fn a_part_holds_only_the_genotypes_that_it_needs() {
    let bench = Bench::small();
    bench.does("simulate --model null --samples 40 --variants 100000 --maf 0.4 --out wide");
    let log =
        bench.does("run --bfile wide --out array --part 700/1000 --top 1 --no-interactions --log-format json").stderr;
    assert!((1..30_000).contains(&events(&log, "holding")[0]["variants"].as_u64().unwrap()), "{log}");
}

#[test]
fn more_permutations_reuse_the_work_done() {
    let bench = Bench::new(&Design::new(1, 200, 100).cohort());
    let with =
        |out: &str, more: &str| bench.does(&format!("run --bfile data --out {out} --log-format json {more}")).stderr;
    with("direct", "--permutations 45");
    with("raised", "");
    let scan = bench.status("raised")["shards"].clone();
    let fewer = with("raised", "--permutations 19");
    assert_eq!(events(&fewer, "resumed")[0]["shards_done"], scan);
    let before = bench.tables("raised");
    for part in 1..=2 {
        with("raised", &format!("--permutations 45 --part {part}/2"));
    }
    assert!(bench.tables("raised") == before && bench.status("raised")["state"] == "scanned");
    assert!(!bench.does("report raised").stderr.contains("WARN"));
    bench.does("merge raised");
    assert!(bench.tables("raised") == bench.tables("direct") && bench.tables("raised") != before);
    assert!(events(&with("raised", "--permutations 19"), "scan_done").is_empty() && bench.tables("raised") == before);
}
