//! Family-wise p-values.

use simulate::fixture::{Cohort, Design};

use crate::harness::{Bench, TABLE, every_method, number};

#[test]
fn p_fwer_counts_the_scans_of_cohorts_that_were_permuted_by_hand() {
    let cohort = Design { missing: 0.03, linkage: 0.6, main_effect: 0.5, ..Design::new(4, 120, 12) }.cohort();
    let analysis = format!("{TABLE} --pheno-name level --covar-name age --null-permutations 1 --seed 7 --max-r2 0.2");
    let sexes: Vec<u32> = cohort.covariates[1].iter().map(|&sex| sex as u32).collect();
    for (option, strata) in [("", &[][..]), ("--strata sex", &sexes)] {
        let best = |index| {
            let sources = shared::random::permutation(7, index, 120, strata);
            let codes = cohort.codes.iter().map(|codes| stats::select(codes, &sources)).collect();
            let bench = Bench::new(&Cohort { codes, ..cohort.clone() });
            bench.run(&format!("{analysis} --top 1"));
            number(&bench.table("out/models.tsv")[0], "statistic")
        };
        let maxima: Vec<f64> = (0..19).map(best).collect();
        let bench = Bench::new(&cohort);
        bench.run(&format!("{analysis} --permutations 19 {option}"));
        let models = bench.table("out/models.tsv");
        for row in &models {
            let reached = maxima.iter().filter(|&&best| best >= number(row, "statistic")).count();
            assert_eq!(number(row, "p_fwer"), (1 + reached) as f64 / 20.0, "{option}");
        }
        assert!(models.chunk_by(|a, b| a["p_fwer"] == b["p_fwer"]).count() > 3);
    }
}

#[test]
fn the_screen_and_the_threads_change_no_family_wise_p_value() {
    let bench = Bench::new(&Design { missing: 0.02, linkage: 0.7, ..Design::new(2, 300, 24) }.cohort());
    for method in every_method() {
        bench.run(&format!("{method} --permutations 19 --no-screen --threads 1"));
        let expected = bench.tables("out");
        let summary = bench.run(&format!("{method} --permutations 19")).stdout;
        assert!(bench.tables("out") == expected && summary.contains("p_fwer <= 0.05"), "{method}: {summary}");
    }
}

#[test]
fn strata_keep_a_confounder_from_making_a_finding() {
    let mut cohort = Design { covariate_effect: 0.0, ..Design::new(1, 400, 10) }.cohort();
    for sample in (0..400).filter(|&sample| cohort.covariates[1][sample] == 1.0) {
        cohort.cases[sample] |= sample % 4 > 0;
        cohort.codes[0][sample] = if sample % 5 > 0 { 2 } else { 1 };
    }
    let bench = Bench::new(&cohort);
    let p_fwer = |strata: &str| {
        bench.run(&format!("{TABLE} --pheno-name disease --permutations 99 {strata}"));
        number(&bench.table("out/models.tsv")[0], "p_fwer")
    };
    assert!(p_fwer("") == 0.01 && p_fwer("--strata sex") > 0.05);
    bench.refuses(&format!("{TABLE} --pheno-name disease --permutations 99 --strata disease"), &["fixes the trait"]);
}
