//! What a run reports.

use std::collections::BTreeSet;

use simulate::fixture::Design;

use crate::harness::{Bench, Row, SURVIVAL, TABLE, has_flag, model, number};

#[test]
fn the_example_gives_up_each_planted_pair() {
    let bench = Bench::small();
    for extension in ["bed", "bim", "fam", "pheno.tsv"] {
        let example = format!("{}/examples/cohort.{extension}", env!("CARGO_MANIFEST_DIR"));
        std::fs::copy(example, bench.path(&format!("data.{extension}"))).unwrap();
    }
    let survival = format!("{SURVIVAL} --covar-name age,sex");
    let level = format!("{TABLE} --pheno-name level");
    for (options, method, pair) in
        [("", "momdr", "snp104+snp166"), (&survival, "cox-ummdr", "snp66+snp129"), (&level, "ummdr", "snp99+snp200")]
    {
        let summary = bench.run(options).stdout;
        let best = &bench.table("out/models.tsv")[0];
        assert_eq!((model(best).as_str(), best["high_risk"].as_str()), (pair, "G/G+A/G;A/G+G/G;A/G+A/A;A/A+A/G"));
        assert!(summary.starts_with(method) && summary.contains("1 model is significant"), "{summary}");
        assert_eq!(bench.manifest("out")["models_scanned"], 280 * 279 / 2);
    }
}

#[test]
fn noise_is_called_not_significant() {
    let bench = Bench::small();
    assert!(bench.run("").stdout.contains("No model is significant"));
    assert!(bench.run(&format!("{SURVIVAL} --method surv-mdr")).stdout.contains("No model is shown to be significant"));
}

#[test]
fn a_skewed_quantitative_trait_does_not_make_noise_significant() {
    let scan = |seed: u64, interaction: f64, skew: f64, options: &str| {
        let design = Design {
            interaction,
            covariate_effect: 0.0,
            missing: 0.02,
            frequencies: 0.02..0.3,
            ..Design::new(seed, 600, 200)
        };
        let mut cohort = design.cohort();
        if skew > 0.0 {
            for value in &mut cohort.quantities {
                *value = (skew * *value).exp();
            }
        }
        let bench = Bench::new(&cohort);
        bench.run(&format!("{TABLE} --pheno-name level --covar-name age --null-permutations 1 --top 200 {options}"));
        bench.table("out/models.tsv")
    };
    let significant =
        |rows: &[Row]| rows.iter().filter(|row| number(row, "p_bonferroni") <= 0.05).map(model).collect::<Vec<_>>();
    let nulls: Vec<_> = (0..20).map(|seed| scan(seed, 0.0, 1.5, ["", "--adjust-main"][seed as usize % 2])).collect();
    // Normal theory would call most of them significant.
    assert!(nulls.iter().filter(|rows| number(&rows[0], "lr") > 35.0 && has_flag(&rows[0], "outliers")).count() > 10);
    assert!(nulls.iter().filter(|rows| !significant(rows).is_empty()).count() <= 2);
    assert_eq!(significant(&scan(1, 1.2, 1.0, "")), ["snp86+snp172"]);
    assert!(!has_flag(&scan(1, 1.2, 0.0, "")[0], "outliers"));
}

#[test]
fn a_model_that_fits_its_few_samples_exactly_has_no_test() {
    let mut cohort = Design { censoring: 1e-9, ..Design::new(1, 40, 3) }.cohort();
    cohort.codes[0] = (0..40).map(|sample| if sample < 2 { sample } else { 3 }).collect();
    cohort.times[0] = 1e-3;
    cohort.times[1] = 9.0;
    cohort.quantities[0] = -2.0;
    cohort.quantities[1] = 2.0;
    let bench = Bench::new(&cohort);
    for options in [format!("{SURVIVAL} --regression aft"), format!("{TABLE} --pheno-name level")] {
        bench.run(&format!("{options} --order 1 --geno 1"));
        assert_eq!(
            bench.table("out/models.tsv").iter().map(model).collect::<BTreeSet<_>>(),
            ["snp2", "snp3"].map(String::from).into()
        );
    }
}

/// Each fold of the first pair is the same table, so everything can be worked by hand.
#[test]
fn momdr_counts_exactly_with_unbalanced_classes_missing_calls_and_huge_cells() {
    // The two genotypes, then cases and controls in one fold.
    let cells =
        [([0, 0], 9000, 36_000), ([1, 0], 3000, 1000), ([0, 2], 1000, 3000), ([1, 2], 0, 2000), ([3, 0], 500, 0)];
    let fold =
        cells.iter().flat_map(|&(codes, cases, controls)| (0..cases + controls).map(move |k| (codes, k < cases)));
    let samples: Vec<([u8; 2], bool)> = fold.clone().chain(fold).collect();
    let mut cohort = Design { covariates: 0, ..Design::new(1, samples.len(), 2) }.cohort();
    cohort.codes = (0..2).map(|variant| samples.iter().map(|sample| sample.0[variant]).collect()).collect();
    cohort.cases = samples.iter().map(|sample| sample.1).collect();
    cohort.quantities = (0..samples.len()).map(|sample| (2 * sample / samples.len()) as f64).collect();
    let bench = Bench::new(&cohort);
    bench.run(&format!("{TABLE} --pheno-name disease --fold-name level"));

    // Among the called, cases to controls is 13 to 42, so the second and third cells are high risk.
    let best = &bench.table("out/models.tsv")[0];
    let [a, b, c, d] = [8000.0, 8000.0, 18_000.0, 76_000.0f64];
    let term = |observed: f64, group: f64, class: f64| 2.0 * observed * (observed * 110_000.0 / (group * class)).ln();
    let lr = term(a, a + b, a + c) + term(b, a + b, b + d) + term(c, c + d, a + c) + term(d, c + d, b + d);
    let ccr = (a / (a + c) + d / (b + d)) / 2.0;
    let chisq = 110_000.0 * (a * d - b * c).powi(2) / ((a + b) * (c + d) * (a + c) * (b + d));
    let expected = [
        ("n", 110_000.0),
        ("n_high", 16_000.0),
        ("cvc", 2.0),
        ("optimal", 1.0),
        ("ccr", ccr),
        ("ccr_test", ccr),
        ("lr", lr),
        ("lr_test", lr / 2.0),
        ("odds_ratio", 38.0 / 9.0),
        ("chisq", chisq),
    ];
    for (column, value) in expected {
        assert!((number(best, column) / value - 1.0).abs() < 1e-9, "{column} is {}, not {value}", best[column]);
    }
    // Four cells are occupied, so p is 7 times the tail, which is close to 2 phi(z) / z.
    let log10 = (7.0 * (2.0 / (std::f64::consts::PI * lr)).sqrt()).log10() - lr / 2.0 * std::f64::consts::LOG10_E;
    let (mantissa, exponent) = best["p"].split_once('e').unwrap();
    assert!(
        (mantissa.parse::<f64>().unwrap().log10() + exponent.parse::<f64>().unwrap() - log10).abs() < 1e-3,
        "{}",
        best["p"]
    );
}

#[test]
fn each_fold_has_its_pareto_set_and_rows_go_by_cvc_and_then_lr() {
    let bench = Bench::new(&Design { frequencies: 0.02..0.5, ..Design::new(2, 200, 150) }.cohort());
    let winners = |method: &str| {
        bench.run(&format!("--method {method}"));
        bench.table("out/folds.tsv").into_iter().map(|row| (row["fold"].clone(), model(&row))).collect::<BTreeSet<_>>()
    };
    let by_ccr = winners("mdr");
    let by_lr = winners("mdr-lr");
    let by_both = winners("momdr");
    assert!(by_ccr != by_lr && by_lr.is_subset(&by_both));
    let points: Vec<_> = bench
        .table("out/folds.tsv")
        .iter()
        .map(|row| ["fold", "ccr_train", "lr_train"].map(|name| number(row, name)))
        .collect();
    assert!(!points.iter().any(|a| points.iter().any(|b| a[0] == b[0] && a[1] >= b[1] && a[2] >= b[2] && a != b)));
    let models = bench.table("out/models.tsv");
    assert!(models.iter().map(|row| (number(row, "cvc"), number(row, "lr"))).is_sorted_by(|a, b| a >= b));
    for row in &models {
        assert_eq!(number(row, "cvc") as usize, by_both.iter().filter(|(_, winner)| *winner == model(row)).count());
        assert_eq!(row["optimal"] == "1", row["cvc"] == models[0]["cvc"]);
    }
}

#[test]
fn filters_leave_variants_out_and_say_why() {
    let mut cohort = Design { frequencies: 0.3..0.5, ..Design::new(1, 100, 14) }.cohort();
    cohort.codes[0][..21].fill(3);
    cohort.codes[1][..20].fill(3);
    cohort.codes[2].fill(1);
    for (variant, carriers) in [(3, 1), (4, 2)] {
        cohort.codes[variant] = (0..100).map(|sample| 2 - u8::from(sample < carriers)).collect();
    }
    let bench = Bench::new(&cohort);
    bench.edit("data.bim", |line, cells| cells[0] = if line == 6 { "chrX".into() } else { format!("chr{}", cells[0]) });
    let left_out = |options: &str| {
        bench.run(options);
        bench
            .table("out/excluded.tsv")
            .iter()
            .map(|row| format!("{} {} {}", row["ID"], &row["reason"][..8], row["value"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        left_out(""),
        ["snp1 more cal 0.210000", "snp3 only one NA", "snp4 minor al 0.005000", "snp6 on X, Y, NA"]
    );
    assert_eq!(left_out("--geno 0.3 --maf 0 --chr 1-4,X"), ["snp3 only one NA"]);
    assert_eq!(left_out("--chr 4").len(), 11);
    assert!(bench.table("out/models.tsv").iter().all(|row| row["chr1"] == "chr4" && row["chr2"] == "chr4"));
}

#[test]
fn lists_choose_pairs_and_change_no_statistic() {
    let bench = Bench::small();
    bench.write("a.txt", "snp9\r\nsnp2\r\nsnp5\r\nrs0\r\n");
    bench.write("b.txt", "snp1 snp5 snp12");
    let statistics = |options: &str| {
        bench.run(&format!("{SURVIVAL} --null-permutations 5 {options}"));
        bench
            .table("out/models.tsv")
            .iter()
            .map(|row| (model(row), row["statistic"].clone(), row["high_risk"].clone()))
            .collect::<Vec<_>>()
    };
    let all = statistics("");
    let a = ["snp9", "snp2", "snp5"];
    let b = ["snp1", "snp5", "snp12"];
    for (options, other, count) in [("--set-a a.txt", None, 36), ("--set-a a.txt --set-b b.txt", Some(b), 8)] {
        let between =
            |first: &str, second: &str| a.contains(&first) && other.is_none_or(|other| other.contains(&second));
        let is_chosen = |name: &str| name.split_once('+').is_some_and(|(x, y)| between(x, y) || between(y, x));
        assert_eq!(statistics(options), all.iter().filter(|row| is_chosen(&row.0)).cloned().collect::<Vec<_>>());
        assert_eq!(bench.manifest("out")["models_scanned"], count);
    }
}

#[test]
fn the_noncentrality_is_the_null_mean_less_one() {
    // With two genotypes at order 1 there is one way to split, so the statistic is central chi-square.
    let mut cohort = Design { frequencies: 0.3..0.5, ..Design::new(1, 400, 14) }.cohort();
    let three_genotypes = Bench::new(&cohort);
    for code in cohort.codes.iter_mut().flatten() {
        *code %= 2;
    }
    let two_genotypes = Bench::new(&cohort);
    let estimates = |bench: &Bench, options: &str| {
        bench.run(&format!("{SURVIVAL} --covar-name age {options}"));
        bench.table("out/models.tsv").iter().map(|row| number(row, "ncp")).collect::<Vec<_>>()
    };
    assert!(estimates(&two_genotypes, "--order 1")[0] < 0.05);

    let pooled = estimates(&three_genotypes, "");
    assert!(
        pooled.iter().all(|&ncp| ncp == pooled[0])
            && (three_genotypes.manifest("out")["ncp"].as_f64().unwrap() - pooled[0]).abs() < 1e-8
    );
    let per_model = estimates(&three_genotypes, "--noncentrality per-model");
    assert!(
        per_model[0] != per_model[1] && pooled[0] > 2.0 && (stats::mean(&per_model) - pooled[0]).abs() < 0.2,
        "{per_model:?} against {}",
        pooled[0]
    );
    assert_ne!(estimates(&three_genotypes, "--seed 2")[0], pooled[0]);
}

#[test]
fn users_text_stays_text() {
    let bench = Bench::small();
    let ids = ["=cmd()", "a\"b", "\u{1b}[2J", ".", "twin", "twin"];
    bench.edit("data.bim", |line, cells| cells[1] = ids.get(line - 1).map_or(cells[1].clone(), |id| id.to_string()));
    let finished = bench.run("--order 1");
    let found: BTreeSet<_> = bench.table("out/models.tsv").iter().map(model).collect();
    for id in ["'=cmd()", "\"a\"\"b\"", "\\u{1b}[2J", "1:4000:A:G", "twin#5", "twin#6"] {
        assert!(found.contains(id), "{id} is not in {found:?}");
    }
    for (names, pairs) in [("1:4000:A:G twin#6", 25), ("twin", 25), ("twin#5", 13)] {
        bench.write("a.txt", names);
        bench.run("--set-a a.txt");
        assert_eq!(bench.manifest("out")["models_scanned"], pairs, "{names}");
    }
    assert!(!(finished.stdout + &finished.stderr).contains('\u{1b}'));
}
