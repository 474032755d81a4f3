//! `--genes`.

use std::collections::{BTreeMap, BTreeSet};

use crate::harness::{Bench, gzip, model, number};

const GTF: &str = include_str!("../formats/genes.gtf");
const GFF3: &str = include_str!("../formats/genes.gff3");
const BED: &str = include_str!("../formats/genes.bed");
const PLINK: &str = "1 900 3100 ALPHA\n1 1900 2100 ALPHA-AS1\n1 5001 7000 BETA\n1 10500 11000 GAMMA\n";

/// `snp1` is at 1,000 on chromosome 1, `snp2` at 2,000 and so on. The last is on chromosome 3.
fn bench() -> Bench {
    let bench = Bench::small();
    bench.edit("data.bim", |line, cells| {
        cells[0] = if line < 14 { "1" } else { "3" }.into();
        cells[3] = (1000 * line).to_string();
    });
    bench
}

/// Each variant's gene and distance, as in `BETA 1`.
fn genes(bench: &Bench, name: &str, contents: impl AsRef<[u8]>) -> Vec<String> {
    bench.write(name, contents);
    bench.run(&format!("--order 1 --genes {name}"));
    let mut rows = bench.table("out/models.tsv");
    rows.sort_by_key(|row| number(row, "pos1") as i64);
    rows.iter().map(|row| format!("{} {}", row["gene1"], row["gene_distance1"])).collect()
}

#[test]
fn every_format_gives_the_genes_and_the_distances_that_were_worked_by_hand() {
    let bench = bench();
    let by_hand = "ALPHA 0,ALPHA 0,ALPHA 0,ALPHA 900,BETA 1,BETA 0,BETA 0,BETA 1000,GAMMA 1500,GAMMA 500,GAMMA 0,\
                   GAMMA 1000,GAMMA 2000,NA NA";
    let mut expected: Vec<&str> = by_hand.split(',').collect();
    assert_eq!(genes(&bench, "a.gtf", GTF), expected);
    assert_eq!(genes(&bench, "a.gff3.gz", gzip(GFF3)), expected);
    // These formats do not say which genes code for proteins, so the shorter is named.
    expected[1] = "ALPHA-AS1 0";
    assert_eq!(genes(&bench, "a.bed.gz", gzip(BED.replace('\n', "\r\n"))), expected);
    assert_eq!(genes(&bench, "spaces.bed", BED.replace('\t', " ")), expected);
    assert_eq!(genes(&bench, "glist-hg38", PLINK), expected);
    assert_eq!(genes(&bench, "sheet.txt", format!("chr start end gene\n{PLINK}").replace(' ', "\t")), expected);

    let exon = |start, end| format!("chr1\trefGene\texon\t{start}\t{end}\t.\t+\t.\tgene_id \"ONLY\";\n");
    assert_eq!(
        genes(&bench, "exons.gtf", exon(1500, 1600) + &exon(2900, 3100))[..4],
        ["ONLY 500", "ONLY 0", "ONLY 0", "ONLY 900"]
    );
}

#[test]
fn each_pair_of_genes_has_its_best_pair_of_variants() {
    let bench = bench();
    bench.write("a.gtf", GTF);
    bench.run("--genes a.gtf");
    let mut expected = BTreeMap::<BTreeSet<String>, (String, usize)>::new();
    for row in bench.table("out/interactions.tsv").iter().filter(|row| row["gene2"] != "NA") {
        expected.entry([row["gene1"].clone(), row["gene2"].clone()].into()).or_insert((model(row), 0)).1 += 1;
    }
    let rows = bench.table("out/gene_pairs.tsv");
    assert!(rows.len() == 6 && expected.len() == 6 && rows.is_sorted_by_key(|row| number(row, "rank") as usize));
    for row in rows {
        let genes = BTreeSet::from([row["gene1"].clone(), row["gene2"].clone()]);
        assert_eq!(expected[&genes], (model(&row), number(&row, "models") as usize));
    }
}

#[test]
fn two_genes_that_share_a_name_stay_apart() {
    let bench = bench();
    bench.write("genes.txt", "1 1 13000 Y_RNA\n3 14000 14100 Y_RNA\n");
    bench.run("--genes genes.txt");
    let mut models: Vec<String> = bench.table("out/gene_pairs.tsv").iter().map(|row| row["models"].clone()).collect();
    models.sort();
    assert_eq!(models, ["13", "78"]);
}

#[test]
fn genes_can_be_added_to_a_finished_run_and_taken_away_and_a_users_own_table_stays() {
    let bench = bench();
    bench.write("a.gtf", GTF);
    let plain = bench.models("");
    bench.write("out/gene_pairs.tsv", "mine");
    bench.start("run --bfile data --out out --genes a.gtf").finish().failed(2, &["gene_pairs.tsv from something else"]);
    bench.run("");
    assert_eq!(bench.read("out/gene_pairs.tsv"), "mine");
    std::fs::remove_file(bench.path("out/gene_pairs.tsv")).unwrap();

    assert!(bench.does("run --bfile data --out out --genes a.gtf").stderr.contains("resuming"));
    let page = bench.read("out/report.html");
    bench.does("report out");
    assert!(page.contains("GAMMA") && page == bench.read("out/report.html"));
    for part in [1, 2] {
        bench.does(&format!("run --bfile data --out parts --genes a.gtf --part {part}/2"));
    }
    bench.does("merge parts");
    assert_eq!(bench.read("parts/gene_pairs.tsv"), bench.read("out/gene_pairs.tsv"));

    bench.does("run --bfile data --out out");
    assert!(bench.read("out/models.tsv") == plain && !bench.path("out/gene_pairs.tsv").exists());
}

#[test]
fn a_file_of_genes_that_cannot_serve_is_refused_with_its_cause() {
    let bench = bench();
    for (name, contents, words) in [
        ("other.txt", "scaffold7 1 9 A\n", &["none of its chromosomes", "\"scaffold7\"", "\"1\", \"3\""][..]),
        ("nameless.bed", "1\t5\t9\n", &["line 1", "a name"]),
        ("reversed.txt", "1 1 9 A\n1 9 5 B\n", &["line 2", "ends before it starts"]),
        ("swapped.txt", "A 1 5 9 +\n", &["line 1", "in that order"]),
        ("open.gtf", "1\tx\tgene\t1\t9\t.\t+\t.\tgene_id \"A\n", &["line 1", "GTF"]),
        ("empty.gff3", "##gff-version 3\n", &["names no gene"]),
    ] {
        bench.write(name, contents);
        bench.refuses(&format!("--genes {name}"), words);
    }
    bench.write("a.gtf", GTF);
    bench.edit("data.bim", |_, cells| cells[3] = "0".into());
    bench.refuses("--genes a.gtf", &["no positions"]);
}
