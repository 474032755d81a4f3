//! `--device cuda` gives the CPU's tables. The tests that need a GPU are ignored unless they are asked for.

use simulate::fixture::{Cohort, Design};

use crate::{
    harness::{Bench, SURVIVAL, TABLE, every_method},
    interactions::each_trait,
    stand_in::{WORKER, coordinator, keep_open},
};

#[track_caller]
fn assert_same_as_cpu(bench: &Bench, options: &str) {
    bench.does(&format!("run --bfile data --out cpu --overwrite {options}"));
    assert!(bench.run(&format!("{options} --device cuda")).stderr.contains("and the GPU"));
    assert!(bench.tables("out") == bench.tables("cpu"), "{options}");
    assert_eq!(bench.manifest("out")["screen"], bench.manifest("cpu")["screen"], "{options}");
}

/// Its sizes fill no step, block or chunk evenly. Many variants repeat their neighbours, so that models tie.
fn uneven(missing: f64) -> Design {
    Design { missing, linkage: 0.98, resolution: 0.02, main_effect: 0.4, ..Design::new(1, 701, 613) }
}

#[test]
fn a_gpu_that_is_not_there_is_refused() {
    let bench = Bench::small();
    for command in ["run --bfile data --out refused", "worker --access refused/access.json"] {
        let process = bench.start_after("export CUDA_VISIBLE_DEVICES=", &format!("{command} --device cuda"));
        process.finish().failed(2, &["--device cuda needs a usable NVIDIA GPU", "driver"]);
        assert!(!bench.path("refused").exists());
    }
    bench.refuses("--device cuda --dry-run", &["--dry-run", "--device cuda"]);
    let coordinator = bench.start("coordinator --bfile data --out remote --listen 127.0.0.1:0 --device cuda");
    coordinator.finish().failed(2, &["give --device cuda to its workers"]);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn on_a_gpu_what_has_no_path_there_is_refused_by_name() {
    let bench = Bench::small();
    for option in ["--order 1", "--order 4", "--no-screen"] {
        bench.refuses(&format!("--device cuda {option}"), &[&format!("{option} has no GPU path")]);
    }
    let with_exposure = format!("{TABLE} --pheno-name disease --env sex --order 3 --device cuda");
    bench.refuses(&with_exposure, &["--order 3 with --env has no GPU path"]);
    let _coordinator = coordinator(&bench, "--order 4");
    bench.start(&format!("{WORKER} --device cuda")).finish().failed(2, &["--order 4 has no GPU path"]);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn on_a_gpu_every_method_gives_the_cpus_tables() {
    let bench = Bench::new(&uneven(0.02).cohort());
    for options in every_method() {
        assert_same_as_cpu(&bench, &format!("{options} --top 200"));
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn on_a_gpu_triples_permutations_and_lists_give_the_cpus_tables() {
    let cox = format!("{SURVIVAL} --covar-name age,sex --null-permutations 5 --top 50");
    for missing in [0.0, 0.02] {
        let bench = Bench::new(&uneven(missing).cohort());
        bench.write("a.txt", "snp590 snp3 snp77");
        assert_same_as_cpu(&bench, "--permutations 19 --folds 7");
        assert_same_as_cpu(&bench, "--order 3 --chr 1 --permutations 4 --folds-per-shard 2");
        assert_same_as_cpu(&bench, &format!("{TABLE} --pheno-name disease --env sex --order 2 --chr 1"));
        assert_same_as_cpu(&bench, "--set-a a.txt --max-r2 0.5");
        assert_same_as_cpu(&bench, &format!("{cox} --permutations 3 --by-chr"));
        assert_same_as_cpu(&bench, &format!("{cox} --order 3 --chr 1 --adjust-main"));
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn on_a_gpu_large_and_awkward_cohorts_give_the_cpus_tables() {
    let large = |samples, missing| Design { missing, ..Design::new(2, samples, 77) }.cohort();
    for cohort in [large(70_001, 0.0), large(70_001, 0.01), large(6001, 0.0), Cohort::awkward(1, 600)] {
        let bench = Bench::new(&cohort);
        assert_same_as_cpu(&bench, "--top 10");
        for (_, target) in each_trait().into_iter().skip(1) {
            assert_same_as_cpu(&bench, &format!("{target} --top 10 --null-permutations 1"));
        }
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn on_a_gpu_a_worker_shares_a_job_with_one_on_the_cpu() {
    let bench = Bench::new(&Design { missing: 0.01, ..Design::new(3, 400, 3000) }.cohort());
    let options = format!("{TABLE} --pheno-name disease --permutations 6 --top 100");
    bench.run(&options);
    let coordinator = coordinator(&bench, &options);
    let lease = keep_open(&bench, &coordinator);
    let workers = ["cuda", "cpu"].map(|device| bench.start(&format!("{WORKER} --device {device}")));
    for worker in &workers {
        worker.wait_for_log("joined");
    }
    drop(lease);
    coordinator.finish().succeeded();
    for worker in workers {
        worker.finish().succeeded();
    }
    assert!(bench.tables("remote") == bench.tables("out"));
}
