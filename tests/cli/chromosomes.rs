//! `--by-chr`, and genotypes in one file for each chromosome.

use std::fs;

use simulate::fixture::{Cohort, Design};

use crate::harness::{Bench, SURVIVAL, model, number};

/// Four chromosomes of 10 variants.
fn cohort() -> Cohort {
    Design { missing: 0.02, main_effect: 0.8, resolution: 0.01, frequencies: 0.2..0.5, ..Design::new(1, 200, 40) }
        .cohort()
}

#[test]
fn each_chromosome_is_its_own_analysis_and_the_summary_corrects_for_all() {
    let bench = Bench::new(&cohort());
    for options in
        ["--permutations 39".into(), format!("{SURVIVAL} --permutations 39 --null-permutations 5 --marginal-pcs 1")]
    {
        let finished = bench.does(&format!("run --bfile data --out each --by-chr --overwrite {options}"));
        let combined = bench.table("each/models.tsv");
        let mut scanned = 0.0;
        for chromosome in 1..=4 {
            bench.run(&format!("{options} --chr {chromosome}"));
            assert_eq!(bench.read(&format!("each/chr{chromosome}/models.tsv")), bench.read("out/models.tsv"));
            let alone = &bench.table("out/models.tsv")[0];
            let row = combined.iter().find(|row| model(row) == model(alone)).unwrap();
            assert!(row["p"] == alone["p"] && number(row, "p_fwer") >= number(alone, "p_fwer"));
            scanned += bench.manifest("out")["models_scanned"].as_f64().unwrap();
        }
        assert!(
            combined
                .iter()
                .all(|row| (number(row, "p_bonferroni") / (scanned * number(row, "p")).min(1.0) - 1.0).abs() < 1e-8)
        );
        assert!(combined.iter().map(|row| number(row, "p_fwer")).is_sorted() && combined.len() >= 40);
        assert!(
            finished.stderr.contains(&format!("covers {:.0}% of all pairs", 100.0 * scanned / 780.0)),
            "{}",
            finished.stderr
        );
    }
    assert!(!bench.path("each/chr1/folds.tsv").exists());
    bench.does("run --bfile data --out each --overwrite");
    assert!(!bench.path("each/chr1").exists());
}

#[test]
fn a_label_stays_text_and_another_run_in_a_chromosomes_folder_is_safe() {
    let bench = Bench::new(&cohort());
    let labels = ["../../up", "chr2", "2", "lone"];
    bench.edit("data.bim", |line, cells| cells[0] = labels[(line - 1) / 13].into());
    bench.does("run --bfile data --out out/chr2 --chr 2");
    bench.start("run --bfile data --out out --by-chr").finish().failed(2, &["out/chr2 already holds another analysis"]);
    assert!(bench.run("--by-chr").stderr.contains("chromosome lone has too few variants"));
    assert_eq!(bench.manifest("out")["chromosomes"], serde_json::json!(["chr..%2F..%2Fup", "chr2"]));
    assert_eq!(bench.manifest("out/chr2")["counts"]["variants"], 26);
}

#[test]
fn a_file_for_each_chromosome_gives_the_tables_of_one_file() {
    let whole = cohort();
    let bench = Bench::new(&cohort());
    let bim = bench.read("data.bim");
    let fam = bench.read("data.fam");
    for (number, codes) in (1..).zip(whole.codes.chunks(10)) {
        // One of them lists the samples backwards.
        let turned = |codes: &Vec<u8>| if number == 3 { codes.iter().rev().copied().collect() } else { codes.clone() };
        Cohort { codes: codes.iter().map(turned).collect(), ..whole.clone() }
            .write(&bench.path(&format!("c{number}")))
            .unwrap();
        bench.write(
            &format!("c{number}.bim"),
            bim.lines().skip(10 * number - 10).take(10).collect::<Vec<_>>().join("\n"),
        );
    }
    bench.write("c3.fam", fam.lines().rev().collect::<Vec<_>>().join("\n"));
    for options in ["", "--by-chr"] {
        bench.run(options);
        fs::remove_dir_all(bench.path("split")).ok();
        for part in 1..=2 {
            bench.does(&format!("run --bfile c{{chr}} --out split --part {part}/2 {options}"));
        }
        bench.does("merge split");
        assert!(bench.tables("split") == bench.tables("out"));
    }
    bench.start("run --bfile d{chr} --out refused").finish().failed(2, &["no such file for any chromosome"]);
    bench.write("c2.fam", fam.replace("P0005", "other"));
    bench.start("run --bfile c{chr} --out refused").finish().failed(2, &["c2.fam", "lacks the sample \"P0005\""]);
    bench.does("run --bfile c{chr} --out some --chr 3-4");
}
