//! A table's rows reach the right samples, or the table is refused.

use crate::harness::{Bench, Row};

const OPTIONS: &str = "--pheno own.tsv --pheno-name ill";

/// Writes `own.tsv`. `ids` makes a row's cells of IDs from its index and from all the clean rows.
fn write_table(bench: &Bench, header: &str, ids: impl Fn(usize, &[Row]) -> String) {
    let rows = bench.table("data.pheno.tsv");
    let line = |index: usize| format!("{}\t{}\n", ids(index, &rows), rows[index]["disease"]);
    bench.write("own.tsv", format!("{header}\till\n{}", (0..rows.len()).map(line).collect::<String>()));
}

#[test]
fn the_column_of_ids_is_the_one_that_matches() {
    let bench = Bench::small();
    let expected = bench.models("");
    write_table(&bench, "Sample ID\tPatient ID", |index, rows| format!("{0}-01\t{0}", rows[index]["IID"]));
    assert_eq!(bench.models(OPTIONS), expected);
    write_table(&bench, "Record ID", |index, rows| rows[index]["IID"].clone());
    assert_eq!(bench.models(OPTIONS), expected);

    write_table(&bench, "id\tsample_id", |index, rows| format!("{}\t{}", rows[119 - index]["IID"], rows[index]["IID"]));
    bench.refuses(OPTIONS, &["sample_id", "--id-column"]);
    assert_eq!(bench.models(&format!("{OPTIONS} --id-column sample_id")), expected);
}

#[test]
fn a_known_iid_under_another_fid_is_never_dropped() {
    let bench = Bench::small();
    write_table(&bench, "FID\tIID", |index, rows| {
        format!("{}\t{}", if index < 30 { "other" } else { &rows[index]["FID"] }, rows[index]["IID"])
    });
    bench.refuses(OPTIONS, &["under the FID", "other"]);
}

#[test]
fn a_fam_with_tabs_and_spaces_is_read_as_plink_reads_it() {
    let bench = Bench::small();
    let expected = bench.models("");
    let pasted = |line: &str| {
        let cells: Vec<&str> = line.split_whitespace().collect();
        format!("{}\t{}\t0\t0\t0\t1\n", cells[..5].join(" "), cells[5])
    };
    bench.write("data.fam", bench.read("data.fam").lines().map(pasted).collect::<String>());
    assert_eq!(bench.models(""), expected);
}
