//! The tables do not depend on how the work is done.

use simulate::fixture::{Cohort, Design};
use stats::isa::Isa;

use crate::harness::{Bench, SURVIVAL, every_method};

#[test]
fn threads_vectors_shards_and_the_screen_change_nothing() {
    // More than one chunk, with linked variants that tie, and calls missing from only some chunks.
    let mut cohort = Design { linkage: 0.995, resolution: 0.05, baseline: -1.0, ..Design::new(3, 150, 540) }.cohort();
    cohort.codes[530][..9].fill(3);
    let bench = Bench::new(&cohort);
    let vectors = Isa::available().into_iter().map(|isa| format!("--simd {}", isa.name()));
    let ways: Vec<String> = vectors.chain(["--threads 1", "--threads 3", "--no-screen"].map(String::from)).collect();
    for (analysis, own_way) in [
        (String::new(), Some("--folds-per-shard 1")),
        (format!("{SURVIVAL} --covar-name age,sex --null-permutations 50"), None),
    ] {
        bench.run(&format!("{analysis} --top 200"));
        let expected = bench.tables("out");
        for way in ways.iter().map(String::as_str).chain(own_way) {
            bench.run(&format!("{analysis} --top 200 {way}"));
            assert!(bench.tables("out") == expected, "{analysis} {way}");
        }
    }
}

/// Returns the number of analyses that were compared, and of those in which the screen acted.
fn compare_on_awkward_cohorts(seeds: std::ops::Range<u64>) -> [usize; 2] {
    let mut compared = 0;
    let mut screened_out = 0;
    for seed in seeds {
        let (order, variants) = [(2, 76), (2, 76), (1, 2600), (2, 76), (3, 27), (4, 14)][seed as usize % 6];
        let bench = Bench::new(&Cohort::awkward(1000 + seed, variants));
        let covariates = bench.read("data.pheno.tsv").contains("\tsex");
        for (index, method) in every_method().into_iter().enumerate() {
            let method = if covariates { method } else { method.replace("--covar-name age,sex", "") };
            let options = ["", "--adjust-main", "--folds 2", "--folds 20 --folds-per-shard 7"];
            let option = options[2 * usize::from(!method.contains("ummdr")) + (index + seed as usize / 6) % 2];
            // The methods of one trait share an interaction list, so each seed makes it for only some of them.
            let list = if (index + seed as usize).is_multiple_of(5) { "" } else { "--no-interactions" };
            let options = format!("{method} {option} {list} --order {order} --top 10");
            let run = |way: &str| bench.start(&format!("run --bfile data --overwrite {options} {way}")).finish();
            let screened = run("--out a");
            let exhaustive = run("--out b --no-screen");
            assert_eq!(screened.status, exhaustive.status);
            if screened.status == Some(0) {
                assert!(bench.tables("a") == bench.tables("b"), "seed {seed}: {method} {option}");
                compared += 1;
                screened_out += usize::from(!screened.stderr.contains("with 100% of the scores"));
            } else {
                screened.failed(2, &[]);
            }
        }
    }
    [compared, screened_out]
}

#[test]
fn the_screen_changes_nothing_for_any_method_on_awkward_cohorts() {
    // Each run is too small to keep two cores busy.
    let counts = std::thread::scope(|scope| {
        let threads = [0..8, 8..16, 16..24].map(|seeds| scope.spawn(|| compare_on_awkward_cohorts(seeds)));
        threads.map(|thread| thread.join().unwrap())
    });
    let [compared, screened_out] = [0, 1].map(|index| counts.iter().map(|counts| counts[index]).sum::<usize>());
    assert!(compared > 280 && screened_out > 200, "{compared} compared, and the screen acted in {screened_out}");
}
