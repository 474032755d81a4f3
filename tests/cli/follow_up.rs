//! Flags, clumps, and the options that keep linked variants apart.

use simulate::fixture::{Cohort, Design};

use crate::harness::{Bench, Row, SURVIVAL, TABLE, has_flag, model, number};

fn places(row: &Row) -> Vec<usize> {
    model(row).split('+').map(|id| id[3..].parse::<usize>().unwrap() - 1).collect()
}

fn r2(cohort: &Cohort, a: usize, b: usize) -> f64 {
    let both = || cohort.codes[a].iter().zip(&cohort.codes[b]).filter(|(x, y)| **x < 3 && **y < 3);
    let mean =
        |of: fn(f64, f64) -> f64| both().map(|(&x, &y)| of(x.into(), y.into())).sum::<f64>() / both().count() as f64;
    let x = mean(|x, _| x);
    let y = mean(|_, y| y);
    (mean(|x, y| x * y) - x * y).powi(2) / (mean(|x, _| x * x) - x * x) / (mean(|_, y| y * y) - y * y)
}

fn linked(seed: u64) -> Cohort {
    Design { linkage: 0.85, missing: 0.03, main_effect: 0.4, ..Design::new(seed, 200, 22) }.cohort()
}

#[test]
fn a_clump_is_the_best_model_that_a_model_duplicates() {
    for (seed, order) in [(1, 1), (2, 2), (3, 2), (4, 3)] {
        let cohort = linked(seed);
        let bench = Bench::new(&linked(seed));
        let summary = bench.run(&format!("--order {order} --top 150")).stdout;
        let models = bench.table("out/models.tsv");
        let variants: Vec<_> = models.iter().map(places).collect();
        let links: Vec<Vec<_>> =
            (0..22).map(|a| (0..22).map(|b| a == b || r2(&cohort, a, b) >= 0.5).collect()).collect();
        for (row, members) in models.iter().zip(&variants) {
            let first = variants.iter().position(|other| members.iter().all(|&a| other.iter().any(|&b| links[a][b])));
            assert_eq!(row["clump"], (first.unwrap() + 1).to_string(), "seed {seed}: {}", model(row));
        }
        assert!(summary.contains("stands for"), "{summary}");
    }
}

#[test]
fn linked_and_close_pairs_can_be_kept_out_of_the_scan() {
    let cohort = linked(5);
    let bench = Bench::new(&linked(5));
    bench.run("");
    let all = bench.table("out/models.tsv");
    let is_close = |row: &Row, bases| row["chr1"] == row["chr2"] && number(row, "pos2") - number(row, "pos1") < bases;
    let r2 = |row: &Row| r2(&cohort, places(row)[0], places(row)[1]);
    assert!(all.iter().all(|row| has_flag(row, "ld") == (r2(row) > 0.2 || is_close(row, 1e6))));
    for (option, most, bases) in [("--max-r2 0.3", 0.3, 0.0), ("--min-distance 3kb", 1.0, 3000.0)] {
        let mut expected: Vec<_> =
            all.iter().filter(|row| r2(row) <= most && !is_close(row, bases)).map(model).collect();
        bench.run(option);
        let mut found: Vec<_> = bench.table("out/models.tsv").iter().map(model).collect();
        expected.sort();
        found.sort();
        assert!(found == expected && found.len() + 10 < all.len(), "{option}");
    }
    bench.edit("data.bim", |_, cells| cells[3] = "0".into());
    bench.refuses("--min-distance 3kb", &["positions"]);
}

#[test]
fn a_main_effect_is_not_called_an_interaction_and_the_pair_that_it_hides_is() {
    let bench = Bench::new(
        &Design { main_effect: 2.5, interaction: 1.2, frequencies: 0.3..0.5, ..Design::new(1, 1500, 28) }.cohort(),
    );
    let summary = bench.run("").stdout;
    let models = bench.table("out/models.tsv");
    let unflagged: Vec<_> = models.iter().filter(|row| !has_flag(row, "main-effects")).collect();
    assert!(models[..27].iter().all(|row| row["snp1"] == "snp1"));
    assert!(unflagged.len() == 1 && model(unflagged[0]) == "snp5+snp17");
    let line = summary.lines().find(|line| line.contains("INTERACTION")).unwrap();
    assert!(line.contains("snp5") && summary.contains("may be main effects"), "{summary}");
}

#[test]
fn faulty_variants_and_small_groups_are_flagged() {
    let mut cohort = Design { frequencies: 0.3..0.5, ..Design::new(1, 400, 6) }.cohort();
    let cases: Vec<_> = (0..400).filter(|&sample| cohort.cases[sample]).collect();
    for &sample in &cases[..40] {
        cohort.codes[0][sample] = 3;
    }
    cohort.codes[1] = (0..400).map(|sample| 2 * (sample % 2) as u8).collect();
    cohort.codes[2] = (0..400).map(|sample| cases[..9].contains(&sample).into()).collect();
    // Equilibrium is expected only in the controls.
    for &sample in &cases {
        cohort.codes[3][sample] = 1;
    }
    let bench = Bench::new(&cohort);
    bench.run("--order 1");
    let mut flags: Vec<_> =
        bench.table("out/models.tsv").iter().map(|row| (model(row), row["flags"].clone())).collect();
    flags.sort();
    assert_eq!(
        flags.iter().map(|(_, flags)| flags).collect::<Vec<_>>(),
        ["qc", "qc", "sparse,separated", "separated", "NA", "NA"]
    );
}

#[test]
fn a_pair_and_a_bystander_are_no_triple() {
    let bench = Bench::small();
    for (order, interactions, lower) in [(2, 0, 8), (3, 1, 0)] {
        let model = format!("--model random --order {order} --model-maf 0.4 --heritability 0.3 --difficulty easy");
        bench.does(&format!(
            "simulate {model} --trait case-control,survival --alpha 2.5 --samples 900 \
            --variants 10 --out data --overwrite"
        ));
        for target in ["", &format!("{SURVIVAL} --null-permutations 1")] {
            let summary = bench.run(&format!("{target} --order 3")).stdout;
            let flagged = bench.table("out/models.tsv").iter().filter(|row| has_flag(row, "lower-order")).count();
            assert!(summary.matches("INTERACTION").count() == interactions && flagged == lower, "{summary}");
        }
    }
}

#[test]
fn noise_in_small_cells_or_in_a_skewed_quantitative_trait_is_no_interaction() {
    let bench = Bench::small();
    let mut claims = 0;
    let mut fragile = 0;
    for seed in 1..=10 {
        for (design, analysis) in [
            ("--samples 400 --variants 10 --maf 0.3-0.5", "--pheno-name disease --order 4"),
            ("--samples 200 --variants 10 --maf 0.3-0.5", "--pheno-name level --order 4"),
            ("--samples 800 --variants 40 --skew 1", "--pheno-name level"),
        ] {
            bench.does(&format!(
                "simulate --model null --trait case-control,quantitative {design} --seed {seed} --out data --overwrite"
            ));
            claims +=
                usize::from(bench.run(&format!("{TABLE} {analysis} --method gmdr")).stdout.contains("INTERACTION"));
            fragile += usize::from(bench.table("out/models.tsv").iter().any(|row| has_flag(row, "fragile")));
        }
    }
    assert!(claims <= 2 && fragile > 10, "{claims} claims, and {fragile} scans with fragile models");
}
