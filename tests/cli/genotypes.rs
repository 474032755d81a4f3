//! Every genotype format gives the calls of the same cohort's .bed. `tests/formats/make.sh` writes the fixtures.

use std::io::Read;

use formats::{
    Format, Source,
    genotypes::{Content, Record, Rounding, code_of},
};

use crate::harness::{Bench, Finished, gzip, model};

const TRAITS: &str = "--pheno small.pheno.tsv --time years --event died --covar-name age,sex --null-permutations 3";

fn bench() -> Bench {
    let bench = Bench::with_fixtures("tests/formats");
    let mut vcf = Vec::new();
    flate2::read::MultiGzDecoder::new(&bench.bytes("small.vcf.gz")[..]).read_to_end(&mut vcf).unwrap();
    bench.write("small.vcf", &vcf);
    bench.write("gzipped.vcf.gz", gzip(vcf));
    for (from, to) in [
        ("small.bim", "small-by-sample.bim"),
        ("small.fam", "small-by-sample.fam"),
        ("small.pgen", "packed.pgen"),
        ("small.pvar.zst", "packed.pvar.zst"),
        ("small.psam", "packed.psam"),
        ("linked.psam.gz", "linked.psam"),
    ] {
        bench.write(to, bench.bytes(from));
    }
    bench
}

/// Each variant's ID, and its calls as counts of the allele `A`, with `.` for missing.
fn calls(bench: &Bench, format: Format, name: &str) -> Vec<String> {
    let file = Source { format, path: bench.path(name), samples: None }.open(Rounding::new(0.1)).unwrap();
    let mut lines = Vec::new();
    let line = |Record { variant, content }| {
        let symbols = if variant.alleles[0] == "A" { ['0', '1', '2', '.'] } else { ['2', '1', '0', '.'] };
        let Content::Calls(calls) = content else { return format!("{} has more alleles", variant.id) };
        format!(
            "{} {}",
            variant.id,
            (0..file.sample_list.samples.len())
                .map(|k| symbols[usize::from(code_of(&calls.packed, k))])
                .collect::<String>()
        )
    };
    let mut add = |records: Vec<Record>| {
        lines.extend(records.into_iter().map(line));
        Ok(())
    };
    file.reader.pass(&|_, _| true, &mut add).unwrap();
    lines
}

fn run(bench: &Bench, options: &str) -> Finished {
    bench.start(&format!("run --out out --overwrite {options}")).finish()
}

/// The models, with their statistics but not their alleles and positions.
fn statistics(bench: &Bench, options: &str) -> Vec<String> {
    run(bench, options).succeeded();
    let columns = ["n", "n_high", "lr", "p", "cvc", "statistic", "p_noncentral"];
    bench
        .table("out/models.tsv")
        .iter()
        .map(|row| format!("{} {:?}", model(row), columns.map(|name| row.get(name))))
        .collect()
}

#[test]
fn every_format_gives_the_same_calls_and_the_same_statistics() {
    let bench = bench();
    let expected = calls(&bench, Format::Bed, "small");
    let [own_trait, from_table] = ["", TRAITS].map(|options| statistics(&bench, &format!("--bfile small {options}")));
    for (format, name, has_trait) in [
        (Format::Bed, "small-by-sample", true),
        (Format::Pgen, "small", true),
        (Format::Pgen, "packed", true),
        (Format::Vcf, "small.vcf", false),
        (Format::Vcf, "small.vcf.gz", false),
        (Format::Vcf, "gzipped.vcf.gz", false),
        (Format::Vcf, "small.bcf", false),
        (Format::Bgen, "small.bgen", false),
        (Format::Bgen, "small-zstd.bgen", false),
        (Format::Bgen, "small-plain.bgen", false),
        (Format::Ped, "small", true),
        (Format::Tped, "small", true),
        (Format::Table, "small.raw", true),
        (Format::Table, "letters.csv", true),
    ] {
        let option = format!("--{} {name}", format.option());
        assert_eq!(calls(&bench, format, name), expected, "{option}");
        assert_eq!(statistics(&bench, &format!("{option} {TRAITS}")), from_table, "{option}");
        if has_trait {
            assert_eq!(statistics(&bench, &option), own_trait, "{option}");
        } else {
            run(&bench, &option).failed(2, &["holds no trait", "--pheno"]);
        }
        // A part reads the file a second time, and the merge finds it again from the record of the run.
        std::fs::remove_dir_all(bench.path("parts")).ok();
        bench.does(&format!("run {option} {TRAITS} --out parts --part 1/1"));
        bench.does("merge parts");
        assert_eq!(bench.table("parts/models.tsv").len(), from_table.len());
    }
    assert_eq!(statistics(&bench, "--bgen small.bgen --sample small.sample"), own_trait);
    assert_eq!(statistics(&bench, &format!("--bfile small {}", TRAITS.replace(".tsv", ".xlsx"))), from_table);
}

#[test]
fn every_kind_of_pgen_record_is_decoded() {
    let bench = bench();
    bench.does(
        "simulate --model null --samples 1500 --variants 60 --maf 0.001-0.3 --ld 0.9 --ld-block 3 \
        --missing 0.002 --out plain",
    );
    assert_eq!(calls(&bench, Format::Pgen, "linked"), calls(&bench, Format::Bed, "plain"));
    let kinds: std::collections::BTreeSet<u8> =
        bench.bytes("linked.pgen")[20..50].iter().flat_map(|two| [two & 7, two >> 4 & 7]).collect();
    assert!(kinds.into_iter().eq([0, 1, 2, 3, 4, 6]));
}

#[test]
fn odd_sites_and_calls_of_a_vcf() {
    let bench = bench();
    let expected = [
        "phased 2110.0",
        "halves ..10.2",
        "many has more alleles",
        "dosages 2.10..",
        "chances 21.0..",
        "both 012012",
        "triploid .12012",
        ". ......",
        "haploid 2010.2",
    ];
    bench.write("p.csv", "ID,ill\na,1\nb,0\nc,1\nd,0\ne,1\nf,0\n");
    for name in ["odd.vcf", "odd.bcf"] {
        assert_eq!(calls(&bench, Format::Vcf, name), expected, "{name}");
        let log = run(&bench, &format!("--vcf {name} --pheno p.csv --folds 2 --geno 0.5 --hard-call-threshold 0.1"))
            .succeeded()
            .stderr;
        let left_out: Vec<_> = bench
            .table("out/excluded.tsv")
            .iter()
            .map(|row| format!("{} {}", row["ID"], &row["reason"][..9]))
            .collect();
        assert_eq!(left_out, ["many more than", "chr1:80:.:A more call", "haploid on X, Y, "]);
        assert!(log.contains("7 calls are made missing"), "{log}");
        run(&bench, &format!("--vcf {name} --pheno p.csv --folds 2 --chr X --order 1")).succeeded();
        assert_eq!(bench.table("out/models.tsv")[0]["chr1"], "chrX");
    }
}

#[test]
fn tables_of_genotypes_as_people_save_them() {
    let bench = bench();
    let letters = bench.read("letters.csv");
    let expected = statistics(&bench, "--bfile small");
    let counts =
        letters.replace("GG", "0").replace("AG", "1").replace("GA", "1").replace("AA", "2").replace(",00", ",NA");
    let without_ids: String =
        counts.lines().map(|line| line.split_once(',').unwrap().1.replace(',', "\t") + "\n").collect();
    for text in [
        letters.replace("AG", "A/G").replace("GG", "G/G").replace(",00", ",--").replace('\n', "\r\n"),
        format!("\u{feff}Exported genotypes\n\n{}\n;;;\n", letters.replace(',', ";")),
        counts.replace(",NA", ",").replace(",1,", ",\"1.02\","),
        counts.replace(',', "  "),
        letters.replace('\n', "\r"),
        letters.replacen('\n', "\n,,,,,,,,,,,yes/no\n", 1),
        letters.replace('G', "a"),
        without_ids.clone(),
    ] {
        bench.write("table.txt", &text);
        assert_eq!(statistics(&bench, "--table table.txt"), expected, "{text}");
    }
    assert!(bench.table("out/models.tsv")[0]["high_risk"].contains("1+"));
    bench.write("table.txt", gzip(without_ids.split_once('\n').unwrap().1));
    assert_eq!(
        statistics(&bench, "--table table.txt"),
        expected.iter().map(|row| row.replace("snp", "SNP")).collect::<Vec<_>>()
    );

    for (text, words) in [
        (counts.replacen(",2,", ",3,", 1), "\"3\" in the column \"snp"),
        (letters.replacen(",GG,", ",0,", 1), "both counts and letters"),
        (letters.replacen(",GG,", ",gg,", 1), "upper and lower case"),
        (letters.replacen(",GG,", ",GG,AG,", 1), "line 2: "),
        (format!("{counts}P9999,0,1\n"), "line 43"),
        (bench.read("small.pheno.tsv"), "column \"age\" is not a genotype"),
        ("Dear colleague,\nthe genotypes will follow.\n".into(), "not a table of genotypes"),
    ] {
        bench.write("table.txt", text);
        run(&bench, "--table table.txt").failed(2, &["table.txt", words]);
    }
}

#[test]
fn a_file_that_is_cut_short_is_refused_before_any_scanning() {
    let bench = bench();
    for (option, file) in [
        ("--bfile small", "small.bed"),
        ("--bfile small-by-sample", "small-by-sample.bed"),
        ("--pfile small", "small.pgen"),
        ("--pfile small", "small.pvar"),
        ("--pfile packed", "packed.pvar.zst"),
        ("--vcf small.vcf", "small.vcf"),
        ("--vcf small.vcf.gz", "small.vcf.gz"),
        ("--vcf gzipped.vcf.gz", "gzipped.vcf.gz"),
        ("--vcf small.bcf", "small.bcf"),
        ("--bgen small.bgen", "small.bgen"),
        ("--bgen small.bgen --sample small.sample", "small.sample"),
        ("--file small", "small.ped"),
        ("--tfile small", "small.tped"),
        ("--table small.raw", "small.raw"),
    ] {
        let whole = bench.bytes(file);
        // Less 28 bytes, a bgzip file ends between two blocks.
        for length in [0, 10, whole.len() / 2 + 3, whole.len() - 28, whole.len() - 9] {
            bench.write(file, &whole[..length]);
            let refusal = run(&bench, &format!("{option} {TRAITS}"));
            assert!(refusal.status == Some(2) && !bench.path("out").exists(), "{file} at {length}: {}", refusal.stderr);
        }
        bench.write(file, whole);
    }
}

#[test]
fn a_file_that_claims_too_much_or_does_not_fit_its_lists_is_refused() {
    let bench = bench();
    let huge = 0xf000_0000u32.to_le_bytes();
    for (option, file, at, words) in [
        ("--pfile small", "small.pgen", 3, "more than it holds"),
        ("--pfile small", "small.pgen", 7, "do not belong together"),
        ("--bgen small.bgen", "small.bgen", 8, "past the limits"),
        ("--bgen small.bgen", "small.bgen", 12, "past the limits"),
    ] {
        let whole = bench.bytes(file);
        bench.write(file, [&whole[..at], &huge, &whole[at + 4..]].concat());
        run(&bench, &format!("{option} {TRAITS}")).failed(2, &[file, words]);
        bench.write(file, whole);
    }
    let mut lines: Vec<String> = bench.read("small.sample").lines().map(String::from).collect();
    lines.swap(4, 9);
    bench.write("small.sample", lines.join("\n"));
    run(&bench, "--bgen small.bgen --sample small.sample").failed(2, &["genotypes' order"]);
    bench.write("small.pvar", bench.read("small.pvar") + "2\t9\textra\tG\tA\n");
    run(&bench, "--pfile small").failed(2, &["the .pvar has more"]);
    run(&bench, "--vcf small.bed").failed(2, &["#CHROM"]);
    run(&bench, "--vcf /dev/null").failed(2, &["not a regular file"]);
    run(&bench, "--vcf small.vcf --bfile small").failed(2, &["cannot be used with"]);
}

#[test]
fn principal_components_serve_as_covariates() {
    let bench = bench();
    let named = statistics(&bench, "--bfile small --covar small.eigenvec --null-permutations 3");
    assert_eq!(bench.manifest("out")["covariates"], serde_json::json!(["PC1", "PC2"]));
    bench.write("old.eigenvec", bench.read("small.eigenvec").split_once('\n').unwrap().1.replace('\t', " "));
    assert_eq!(
        statistics(&bench, "--bfile small --covar old.eigenvec --covar-name PC1-PC2 --null-permutations 3"),
        named
    );
}

#[test]
fn each_shell_gets_completions() {
    let bench = Bench::small();
    assert!(
        ["bash", "zsh", "fish"]
            .iter()
            .all(|shell| bench.does(&format!("completions {shell}")).stdout.contains("covar-name"))
    );
}

#[test]
fn dosages_give_the_same_calls_in_a_vcf_and_in_each_track_of_a_pgen() {
    let bench = bench();
    let with_calls = statistics_of_dosages(&bench, "--vcf dosages.vcf");
    assert_eq!(with_calls.len(), 28);
    assert_eq!(statistics_of_dosages(&bench, "--pfile dosages"), with_calls);
    bench.edit("dosages.vcf", |line, cells| {
        for cell in cells.iter_mut().filter(|_| line > 4) {
            *cell = cell.rsplit(':').next().unwrap().into();
        }
    });
    assert_eq!(statistics_of_dosages(&bench, "--vcf dosages.vcf"), with_calls);
    assert_eq!(calls(&bench, Format::Pgen, "dosages"), calls(&bench, Format::Vcf, "dosages.vcf"));

    let strict = statistics_of_dosages(&bench, "--pfile dosages --min-info 0.8");
    assert!(strict.len() < 28 && bench.read("out/excluded.tsv").contains("imputation r2"));
    bench.write("x.vcf", bench.read("dosages.vcf").replace("\n1\t", "\nX\t"));
    run(&bench, "--vcf x.vcf --pheno ill.csv --chr X").failed(2, &["only dosages"]);
}

fn statistics_of_dosages(bench: &Bench, genotypes: &str) -> Vec<String> {
    bench.write("ill.csv", (1..=100).fold(String::from("ID,ill\n"), |table, id| table + &format!("{id},{}\n", id % 2)));
    statistics(bench, &format!("{genotypes} --pheno ill.csv"))
}

#[test]
fn a_stated_species_commas_in_ids_and_a_bed_as_a_pgen() {
    let bench = bench();
    let expected = statistics(&bench, &format!("--bfile small {TRAITS}"));
    bench.write("small.pgen", bench.bytes("small.bed"));
    let pvar = bench.read("small.pvar");
    bench.write("small.pvar", format!("##chrSet=<autosomePairCt=26,X,Y,XY,M>\n{}", pvar.replace("\n2\t", "\n24\t")));
    assert_eq!(statistics(&bench, &format!("--pfile small {TRAITS}")), expected);

    bench.edit("small.bim", |_, cells| cells[1] += "[b37]A,G");
    bench.write("list.txt", "snp3[b37]A,G\n");
    run(&bench, "--bfile small --exclude list.txt").succeeded();
    assert!(bench.read("out/excluded.tsv").contains("snp3[b37]A,G"));
}

#[test]
fn bcf_2_1_pads_a_haploid_call_with_a_missing_value() {
    let bench = bench();
    let mut bcf = Vec::new();
    flate2::read::MultiGzDecoder::new(&bench.bytes("odd.bcf")[..]).read_to_end(&mut bcf).unwrap();
    bcf[4] = 1;
    for byte in bcf.iter_mut().rev().take(12).filter(|byte| **byte == 0x81) {
        *byte = 0x80;
    }
    bench.write("old.bcf", gzip(bcf));
    assert_eq!(calls(&bench, Format::Vcf, "old.bcf").last().unwrap(), "haploid 2010.2");
}

#[test]
fn merged_cells_are_filled() {
    let bench = bench();
    run(&bench, "--bfile small --pheno merged.xlsx --pheno-name disease --covar-name site").succeeded();
    assert_eq!(bench.table("out/samples.tsv").len(), 41);
}

#[test]
fn other_codings_of_calls_are_refused() {
    let bench = bench();
    bench.write("signed.txt", "a b Class\n-1 0 1\n1 -1 0\n0 1 1\n");
    run(&bench, "--table signed.txt").failed(2, &["-1"]);
    bench.write("small.ped", bench.read("small.ped").replace(" 0 0 A", " - - A").replace(" 0 0 G", " - - G"));
    run(&bench, "--file small").failed(2, &["\"-\"", "no call"]);
}
