//! A column whose meaning is in doubt is refused, and the option that the refusal names gives the clean result.

use crate::harness::{Bench, Row, TABLE, number};

const COX: &str = "--pheno data.pheno.tsv --null-permutations 2 --no-interactions";

/// Adds the columns `coded` and `clean`, which are `source` with codes, or with NA, in every tenth row.
fn with_codes(source: impl Fn(&Row) -> String, codes: &[&str]) -> Bench {
    let bench = Bench::small();
    for (name, codes) in [("coded", codes), ("clean", &["NA"])] {
        bench.add_column(name, |index, row| match index % 10 {
            0 => codes[index / 10 % codes.len()].into(),
            _ => source(row),
        });
    }
    bench
}

#[test]
fn a_column_that_marks_the_censored_needs_its_event_value() {
    let bench = Bench::small();
    bench.add_column("CNSR", |_, row| (1.0 - number(row, "died")).to_string());
    bench.refuses(&format!("{COX} --time years --event CNSR"), &["CNSR", "--event-value"]);
    let expected = bench.models(&format!("{COX} --time years --event died"));
    assert_eq!(bench.models(&format!("{COX} --time years --event CNSR --event-value 0")), expected);
}

#[test]
fn times_of_the_dead_alone_and_dates_are_refused() {
    let bench = Bench::small();
    bench.add_column("to_death", |_, row| if row["died"] == "1" { row["years"].clone() } else { "NA".into() });
    bench.add_column("seen", |index, _| format!("2011{:02}{:02}", 1 + index % 12, 1 + index % 28));
    bench.refuses(&format!("{COX} --time to_death --event died"), &["to_death", "censored samples"]);
    bench.refuses(&format!("{COX} --time seen --event died"), &["seen", "is a date"]);
}

#[test]
fn codes_for_no_answer_are_never_taken_for_measurements() {
    for codes in [&["-999"][..], &["999"], &["-1", "-3"]] {
        let bench = with_codes(|row| (40.0 + 4.0 * number(row, "level")).round().to_string(), codes);
        for role in ["--pheno-name", "--pheno-name disease --covar-name"] {
            bench.refuses(&format!("{TABLE} {role} coded"), &[codes[0], "--missing-value", "--real-value"]);
            let settled = bench.models(&format!("{TABLE} {role} coded --missing-value {}", codes.join(",")));
            assert_eq!(settled, bench.models(&format!("{TABLE} {role} clean")));
        }
    }
}

#[test]
fn minus_nine_among_negative_measurements_may_be_real() {
    let bench = with_codes(|row| (8.0 * number(row, "level")).round().to_string(), &["-9"]);
    bench.refuses(&format!("{TABLE} --pheno-name coded"), &["-9", "--real-value"]);
    bench.run(&format!("{TABLE} --pheno-name coded --real-value -9"));
    assert_eq!(bench.table("out/samples.tsv").len(), 120);
}

#[test]
fn a_third_code_is_never_taken_for_a_control_or_for_censoring() {
    let bench = with_codes(|row| row["died"].clone(), &["9"]);
    let status = format!("{TABLE} --pheno-name coded --case-value 1");
    bench.refuses(&status, &["--control-value"]);
    assert_eq!(
        bench.models(&format!("{status} --control-value 0")),
        bench.models(&format!("{TABLE} --pheno-name clean"))
    );
    let events = format!("{COX} --time years --event coded --event-value 1");
    bench.refuses(&events, &["--censored-value"]);
    let expected = bench.models(&format!("{COX} --time years --event clean"));
    assert_eq!(bench.models(&format!("{events} --censored-value 0")), expected);
}

#[test]
fn several_values_may_mark_an_event() {
    let bench = Bench::small();
    bench.add_column("cause", |index, row| (number(row, "died") as usize * (1 + index % 2)).to_string());
    let expected = bench.models(&format!("{COX} --time years --event died"));
    assert_eq!(bench.models(&format!("{COX} --time years --event cause --event-value 1,2")), expected);
}

#[test]
fn a_mark_for_a_missing_category_is_never_a_level() {
    let options = format!("{TABLE} --pheno-name disease --covar-name");
    let bench = with_codes(|row| row["sex"].clone(), &["'--", "#REF!"]);
    assert_eq!(bench.models(&format!("{options} coded")), bench.models(&format!("{options} clean")));
    let bench = with_codes(|row| row["sex"].clone(), &["NONE"]);
    bench.refuses(&format!("{options} coded"), &["NONE", "--missing-value"]);
}

#[test]
fn covariates_come_from_several_tables_and_a_numbered_range_is_whole() {
    let bench = Bench::small();
    let mut tables = [String::from("IID PC1 PC3\n"), String::from("IID PC2\n")];
    for (index, row) in bench.table("data.pheno.tsv").iter().enumerate() {
        tables[0] += &format!("{} {} {}\n", row["IID"], index % 7, index % 11);
        tables[1] += &format!("{} {}\n", row["IID"], index % 13);
    }
    bench.write("odd.txt", &tables[0]);
    bench.write("even.txt", &tables[1]);
    for (name, modulus) in [("x1", 7), ("x3", 11), ("x2", 13)] {
        bench.add_column(name, |index, _| (index % modulus).to_string());
    }
    let options = format!("{TABLE} --pheno-name disease --covar-name");
    let expected = bench.models(&format!("{options} age,x1,x2,x3"));
    assert_eq!(bench.models(&format!("{options} age,x1-x3")), expected);
    assert_eq!(bench.models(&format!("{options} age,PC1,PC2,PC3 --covar odd.txt --covar even.txt")), expected);
    bench.does("report out");
}

#[test]
fn strata_without_permutations_are_refused() {
    Bench::small().refuses(&format!("{TABLE} --pheno-name disease --strata sex"), &["--strata", "--permutations"]);
}

#[test]
fn a_table_that_unpacks_to_an_endless_row_is_refused() {
    let bench = Bench::small();
    bench.write("wide.gz", crate::harness::gzip(format!("IID\tdisease{}\n", "\t1".repeat(3_000_000))));
    bench.refuses("--pheno wide.gz", &["wide.gz", "MiB"]);
}
