//! The filters that PLINK also has, and what the log says of the cohort.

use simulate::fixture::Design;

use crate::harness::{Bench, number};

fn left_out(bench: &Bench, options: &str) -> String {
    bench.run(options);
    bench.table("out/excluded.tsv").iter().map(|row| row["ID"].as_str()).collect::<Vec<_>>().join(" ")
}

#[test]
fn lists_keep_and_remove_samples_and_variants() {
    let bench = Bench::small();
    for list in [
        "F0002 P0002\nF0009\tP0009 and more\nF0 nobody\n",
        "P0009\r\nP0002",
        "#IID\nP0002\nP0009\n",
        "site,IID\nx,P0002\ny,P0009\n",
        "0 P0002\n0 P0009\n",
    ] {
        bench.write("list.txt", list);
        assert_eq!(left_out(&bench, "--remove list.txt"), "P0002 P0009", "{list}");
    }
    bench.write("most.txt", bench.read("data.fam").lines().skip(2).collect::<Vec<_>>().join("\n"));
    assert_eq!(left_out(&bench, "--keep most.txt --remove list.txt"), "P0001 P0002 P0009");
    assert_eq!(bench.manifest("out")["counts"]["samples"], 117);

    // Nobody else has this IID, so the FID is more likely to be wrong than to name another person.
    bench.write("list.txt", "F0001 P0002\n");
    bench.refuses("--remove list.txt", &["list.txt", "under the FID"]);
    bench.write("list.txt", "F0001 Q0002\n");
    bench.refuses("--keep list.txt", &["list.txt", "names no sample"]);
    bench.write("list.txt", "F0002 p0002\n");
    bench.refuses("--remove list.txt", &["line 1", "letter case"]);

    bench.write("in.txt", (3..=14).map(|number| format!("snp{number}\n")).collect::<String>());
    bench.write("out.txt", "snp9 rs0");
    assert_eq!(left_out(&bench, "--extract in.txt --exclude out.txt"), "snp1 snp2 snp9");
    bench.refuses("--extract data.fam", &["names no variant"]);
}

#[test]
fn mind_judges_samples_on_the_chosen_variants_and_comes_before_geno() {
    let mut cohort = Design { frequencies: 0.3..0.5, ..Design::new(1, 100, 20) }.cohort();
    cohort.codes[0][..21].fill(3);
    for codes in &mut cohort.codes[1..5] {
        codes[..2].fill(3);
    }
    cohort.codes[19][2] = 3;
    let bench = Bench::new(&cohort);
    assert_eq!(left_out(&bench, ""), "snp1");
    assert_eq!(left_out(&bench, "--mind"), "P0001 P0002");
    assert_eq!(bench.table("out/excluded.tsv")[0]["value"], "0.250000");
    assert_eq!(left_out(&bench, "--mind 0.09"), "P0001 P0002 P0003");
    assert!(left_out(&bench, "--mind 0.1 --chr 2-4").starts_with("snp1 "));
}

#[test]
fn hwe_is_tested_in_the_controls_that_are_founders() {
    let mut cohort = Design { frequencies: 0.3..0.5, ..Design::new(1, 200, 8) }.cohort();
    cohort.cases = (0..200).map(|sample| sample < 100).collect();
    cohort.codes[0][..100].fill(1);
    cohort.codes[1] = (0..200).map(|sample| if sample % 50 < 10 { 1 } else { 2 * (sample % 2) }).collect();
    cohort.codes[2][150..].fill(1);
    let bench = Bench::new(&cohort);
    assert_eq!(left_out(&bench, "--hwe 1e-4"), "snp2 snp3");
    // PLINK 2's --hardy gives 7.90134e-10 for the genotype counts 40, 20 and 40.
    assert!((number(&bench.table("out/excluded.tsv")[0], "value") / 7.90134e-10 - 1.0).abs() < 1e-3);
    bench.edit("data.fam", |line, cells| cells[2] = if line > 150 { "absent".into() } else { "0".into() });
    assert_eq!(left_out(&bench, "--hwe 1e-4"), "snp2");
}

#[test]
fn a_species_with_more_autosomes_keeps_them() {
    let bench = Bench::small();
    let labels = ["0", "scaffold_7", "23", "24", "27", "29", "X", "30"];
    bench.edit("data.bim", |line, cells| {
        cells[0] = labels.get(line - 1).unwrap_or(&"chr1").to_string();
        cells[3] = (9 * (line % 3)).to_string();
    });
    bench.refuses("", &["chromosome 27", "--autosomes"]);
    assert_eq!(left_out(&bench, "--autosomes 29"), "snp7 snp8");
    let seen: Vec<_> =
        bench.table("out/models.tsv").iter().flat_map(|row| [row["chr1"].clone(), row["chr2"].clone()]).collect();
    assert!(["0", "scaffold_7", "chr1"].iter().all(|label| seen.iter().any(|seen| seen == label)));
}

#[test]
fn the_log_gives_an_account_and_warns_of_relatives() {
    let bench = Bench::small();
    bench.edit("data.pheno.tsv", |line, cells| cells[6] = if line == 5 { "-9".into() } else { cells[6].clone() });
    let options = "--pheno data.pheno.tsv --pheno-name disease --covar-name age,sex --maf 0.3 --null-permutations 1";
    let log = bench.run(options).stderr;
    let account = log.split("scanning").next().unwrap();
    for words in [
        "column \"disease\": \"0\" = control",
        "1 values of -9",
        "samples left out: 1 (no value for the covariate age)",
        "variants left out",
        "covariates as fitted: age, sex=",
    ] {
        assert!(account.contains(words) && !account.contains("relatives"), "{words}: {account}");
    }
    // A child with its father, and two siblings whose parents are absent. A large family alone shows nothing.
    bench.edit("data.fam", |line, cells| {
        cells[0] = "F".into();
        cells[2] = [(2, "P0001"), (7, "dad"), (8, "dad"), (9, "other")]
            .into_iter()
            .find(|&(at, _)| at == line)
            .map_or("0", |(_, father)| father)
            .into();
    });
    assert!(bench.run("").stderr.contains("3 of the analysed samples have a parent or a sibling"));
}
