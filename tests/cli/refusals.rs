//! Bad input gets exit status 2 and a message that names the cause.

use simulate::fixture::Design;

use crate::harness::{Bench, SURVIVAL, TABLE};

const PHENO: &str = "data.pheno.tsv";
const DISEASE: usize = 2;
const YEARS: usize = 3;
const DIED: usize = 4;
const AGE: usize = 6;
const SEX: usize = 7;

/// A cohort with one cell of its table changed, on line 9.
fn with_cell(column: usize, value: &str) -> Bench {
    with_column(column, |line, old| if line == 9 { value.into() } else { old.into() })
}

fn with_column(column: usize, change: impl Fn(usize, &str) -> String) -> Bench {
    let bench = Bench::small();
    bench.edit(PHENO, |line, cells| {
        cells[column] = if line > 1 { change(line, &cells[column]) } else { cells[column].clone() }
    });
    bench
}

#[test]
fn genotype_files_that_do_not_fit_together() {
    let bench = Bench::small();
    let bed = std::fs::read(bench.path("data.bed")).unwrap();
    for (bytes, words) in [
        (&bed[..bed.len() - 1], "truncated"),
        (&[], "truncated"),
        (&bed[1..], "does not start"),
        (&bed.repeat(2), "does not belong"),
    ] {
        bench.write("data.bed", bytes);
        bench.refuses("", &["data.bed", words]);
    }
    bench.write("data.bed", &bed);
    let fam = bench.read("data.fam");
    bench.write("data.fam", fam.split_once('\n').unwrap().1);
    bench.refuses("", &["data.bed", "more than the 119 samples"]);
    bench.write("data.fam", fam.replace("F0002 P0002", "F0001 P0001"));
    bench.refuses("", &["data.fam, line 2", "repeats", "line 1"]);
    bench.write("data.fam", fam);
    bench.edit("data.bim", |line, cells| cells.truncate(if line == 3 { 5 } else { 6 }));
    bench.refuses("", &["data.bim, line 3", "5 fields"]);
    bench.start("run --bfile data.bed --out out").finish().failed(2, &["common prefix"]);
    bench.start("run --bfile absent --out out").finish().failed(2, &["absent.fam", "cannot be read"]);
}

#[test]
fn columns_that_are_unknown_or_not_chosen() {
    let bench = Bench::small();
    bench.refuses(&format!("{TABLE} --pheno-name asthma"), &["no column \"asthma\"", "\"disease\""]);
    bench.refuses(&format!("{SURVIVAL} --covar-name age,bmi"), &["no column \"bmi\""]);
    bench.refuses(TABLE, &["--pheno-name"]);
    bench.refuses(&format!("{SURVIVAL} --covar-name died"), &["\"died\"", "part of the trait"]);
    bench.refuses(&format!("{SURVIVAL} --covar {PHENO}"), &["part of the trait"]);
}

#[test]
fn traits_that_cannot_be_analysed() {
    let disease = format!("{TABLE} --pheno-name disease");
    with_column(DISEASE, |_, _| "1".into()).refuses(&disease, &["\"disease\"", "only one class"]);
    with_column(DISEASE, |line, _| u8::from(line < 6).to_string())
        .refuses(&disease, &["fewer cases (4) than folds (5)"]);
    with_column(DISEASE, |_, _| "NA".into()).refuses(&disease, &["no sample is left"]);
    with_cell(DISEASE, "2").refuses(&disease, &["line 9", "--case-value"]);
    with_cell(DISEASE, "99").refuses(&disease, &["line 9", "--case-value", "--quantitative"]);
    with_column(DIED, |_, _| "0".into()).refuses(SURVIVAL, &["no events"]);
    with_cell(DIED, "2").refuses(SURVIVAL, &["line 9", "--event-value"]);
    with_cell(YEARS, "-3").refuses(SURVIVAL, &["line 9, column \"years\"", "\"-3\" is negative"]);
    with_cell(YEARS, "Inf").refuses(SURVIVAL, &["line 9", "infinite"]);
    with_cell(YEARS, "0").refuses(&format!("{SURVIVAL} --method aft-mdr"), &["P0008", "time of 0"]);
    with_cell(YEARS, "0").refuses(&format!("{SURVIVAL} --regression aft"), &["P0008", "time of 0"]);
    Bench::new(&Design { censoring: 1e-9, ..Design::new(1, 60, 14) }.cohort())
        .refuses(&format!("{SURVIVAL} --event-value 0"), &["no sample has \"0\""]);
    let early_only = Bench::small();
    early_only.edit(PHENO, |line, cells| {
        if line > 1 {
            cells[YEARS] = line.to_string();
            cells[DIED] = u8::from(line < 30).to_string();
        }
    });
    early_only.refuses(&format!("{SURVIVAL} --method km-ummdr"), &["median", "cox-ummdr"]);
}

#[test]
fn covariates_that_would_be_misread() {
    let both = format!("{SURVIVAL} --covar-name age,sex");
    with_cell(AGE, "unknown").refuses(&both, &["line 9, column \"age\"", "\"unknown\" is not a number"]);
    with_cell(AGE, "61,5").refuses(&both, &["line 9", "one decimal mark"]);
    with_column(AGE, |line, _| format!("1,{:03}", 7 * line)).refuses(&both, &["thousands"]);
    with_column(AGE, |_, age| format!("{age}y")).refuses(&both, &["not a plain number"]);
    with_cell(SEX, "Male").refuses(&both, &["letter case"]);
    with_cell(SEX, "male.").refuses(&both, &["full stop"]);
    with_column(SEX, |_, _| "NA".into()).refuses(&both, &["column \"sex\"", "no value"]);
    let restated = Bench::small();
    restated.edit(PHENO, |line, cells| cells[AGE] = if line > 1 { cells[DISEASE].clone() } else { "age".into() });
    restated.refuses(&format!("{TABLE} --pheno-name disease --covar-name age"), &["predict the trait perfectly"]);
}

#[test]
fn rows_that_cannot_be_matched_or_split() {
    with_column(1, |_, id| format!("x{id}")).refuses(SURVIVAL, &["none of its 120 IDs", "xP0001", "data.fam"]);
    with_cell(1, "p0008").refuses(SURVIVAL, &["line 9", "letter case"]);
    with_cell(SEX, "\"male").refuses(SURVIVAL, &["line 9", "quotation mark"]);
    with_cell(SEX, "male\tstray").refuses(SURVIVAL, &["line 9", "9 values"]);
    let bench = Bench::small();
    let table = bench.read(PHENO);
    bench.write(PHENO, format!("{table}\n\n{}\n", table.lines().nth(3).unwrap()));
    bench.refuses(SURVIVAL, &["line 124", "repeats", "line 4"]);
    bench.write(PHENO, table.replace("female", "f\u{e9}male").chars().map(|c| c as u8).collect::<Vec<_>>());
    bench.refuses(&format!("{SURVIVAL} --covar-name sex"), &["not UTF-8"]);
    bench.write(PHENO, table.replace("\tP00", "\t").replace("\tP0", "\t"));
    bench.edit("data.fam", |_, cells| cells[1].replace_range(..1, ""));
    bench.refuses(SURVIVAL, &["leading zeros"]);
}

#[test]
fn options_that_the_method_cannot_use() {
    let bench = Bench::small();
    for option in
        ["--adjust-main", "--regression aft", "--noncentrality pooled", "--null-permutations 9", "--marginal-pcs 1"]
    {
        bench.refuses(option, &["momdr cannot use", option.split(' ').next().unwrap()]);
    }
    for option in ["--folds 5", "--fold-name sex", "--folds-per-shard 1"] {
        bench.refuses(&format!("{SURVIVAL} {option}"), &["cox-ummdr cannot use", option.split(' ').next().unwrap()]);
    }
    bench.refuses(&format!("{SURVIVAL} --method km-mdr --covar-name age"), &["cannot use covariates", "cox-mdr"]);
    bench.refuses(&format!("{TABLE} --pheno-name level --regression aft"), &["ummdr cannot use --regression"]);
    bench.refuses("--method cox-ummdr", &["case-control trait", "momdr"]);
    bench.refuses("--covar-name age", &["--covar or --pheno"]);
    bench.refuses("--set-a data.bim --order 3", &["--set-a", "--order 3"]);
    bench.refuses("--folds 21", &["--folds"]);
    bench.refuses(&format!("{TABLE} --pheno-name disease --fold-name disease"), &["holds all the cases"]);
}

#[test]
fn jobs_with_no_models_or_too_many() {
    let bench = Bench::small();
    bench.refuses("--chr 9", &["no variant on --chr 9"]);
    bench.refuses("--maf 0.6", &["no model to scan"]);
    bench.refuses("--set-a data.fam", &["names no variant"]);
    let wide = Bench::new(&Design { frequencies: 0.49..0.5, ..Design::new(1, 40, 22_000) }.cohort());
    wide.refuses("--order 4", &["9758004888494500 models"]);
}
