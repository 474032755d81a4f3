//! `--memory`.

use crate::{
    harness::{Bench, SURVIVAL, events},
    stand_in::{WORKER, coordinator},
};

/// The lowest ceiling that a refusal leads to.
fn least(bench: &Bench, command: &str) -> String {
    let refusal = bench.start(&format!("{command} --memory 1MB")).finish();
    let bytes: u32 = refusal.stderr.split("raise it by ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    refusal.failed(2, &["--memory is too low"]);
    format!("--memory {}MB", bytes + 2)
}

#[test]
fn genotypes_on_disk_and_shards_in_pieces_give_the_same_tables() {
    let bench = Bench::small();
    bench.does(
        "simulate --model velez-1 --trait case-control,survival --samples 6000 --variants 8400 \
        --chromosomes 7 --maf 0.02-0.1 --missing 0.002 --out data --overwrite",
    );
    for analysis in
        ["--top 20 --permutations 2".into(), format!("{SURVIVAL} --top 5 --null-permutations 3 --no-interactions")]
    {
        let analysis = format!("{analysis} --by-chr");
        bench.run(&analysis);
        let command = format!("run --bfile data {analysis} --out small --overwrite");
        let log = bench.does(&format!("{command} {} --threads 3 --log-format json", least(&bench, &command))).stderr;
        assert!(
            events(&log, "holding")[0]["on_disk"] == true && log.contains("room for only 1 of the 3 threads"),
            "{log}"
        );
        assert!(bench.tables("small") == bench.tables("out"), "{analysis}");
    }
}

#[test]
fn a_worker_that_is_too_small_leaves_and_a_larger_one_finishes() {
    let bench = Bench::small();
    bench.run("");
    bench.refuses("--memory 2M", &["--memory is too low"]);
    let coordinator = coordinator(&bench, "--memory 1G");
    bench.start(&format!("{WORKER} --memory 2M")).finish().failed(2, &["--memory is too low"]);
    bench.does(&format!("{WORKER} --memory 100M"));
    let log = coordinator.finish().succeeded().stderr;
    assert!(events(&log, "holding")[0]["on_disk"] == false && events(&log, "worker_left").len() == 1, "{log}");
    assert!(bench.tables("remote") == bench.tables("out"));
}
