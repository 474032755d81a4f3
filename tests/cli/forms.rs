//! A table as people really save or type it gives the clean table's result.

use crate::harness::{Bench, SURVIVAL, TABLE, gzip, model, number};

const PHENO: &str = "data.pheno.tsv";

fn map_column(table: &str, column: usize, change: impl Fn(&str) -> &str) -> String {
    let line = |(index, line): (usize, &str)| {
        let cells =
            line.split('\t').enumerate().map(|(k, cell)| if k == column && index > 0 { change(cell) } else { cell });
        cells.collect::<Vec<_>>().join("\t") + "\n"
    };
    table.lines().enumerate().map(line).collect()
}

fn map_lines(table: &str, change: impl Fn(&str) -> String) -> String {
    table.lines().map(|line| change(line) + "\n").collect()
}

#[test]
fn layouts_and_encodings() {
    let bench = Bench::small();
    let clean = bench.read(PHENO);
    let options = format!("{SURVIVAL} --covar-name age,sex --null-permutations 2");
    bench.run(&options);
    let expected = bench.tables("out");
    let (header, body) = clean.split_once('\n').unwrap();
    let texts = [
        clean.replace('\t', ","),
        clean.replace('\t', "   "),
        clean.replace('\t', ", "),
        clean.replace('\t', ";").replace('.', ","),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\t\t\n\n"),
        clean.trim_end().into(),
        format!("\u{feff}#{clean}"),
        format!("Sample export, site 4\n\n{clean}\t\t\t\n"),
        format!("{header}\n{}", body.replace('\t', " ")),
        format!("{}\n{body}", header.to_uppercase()),
        format!("{header}\n{}\n", body.lines().rev().collect::<Vec<_>>().join("\n")),
        map_lines(&clean, |line| format!("\"{}\"", line.replace('\t', "\",\""))),
        map_lines(&clean, |line| line.split_once('\t').unwrap().1.replace("IID", "Sample ID")),
        map_column(&clean, 0, |_| "0"),
        (1..)
            .zip(body.lines())
            .fold(format!("{header}\n"), |table, (row, line)| table + &format!("\"{row}\"\t{line}\n")),
        clean.replace("female", "f\u{e9}minin").replacen('\u{e9}', "e\u{301}", 1),
    ];
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (index, bytes) in
        texts.map(String::into_bytes).into_iter().chain([gzip(&utf16), utf16, gzip(&clean)]).enumerate()
    {
        bench.write(PHENO, bytes);
        bench.run(&options);
        assert!(bench.tables("out") == expected, "form {index}");
    }
}

#[test]
fn codings_of_a_status() {
    let bench = Bench::small();
    let clean = bench.read(PHENO);
    let shared = [["1", "2", ""], ["FALSE", "True", ""], ["no", "YES", ""], ["0.0", "1.0", ""]];
    let cases = [["control", "Case", ""], ["well", "ill", "--case-value ill"], ["2", "1", "--case-value 1"]];
    let events = [["Alive", "Dead", ""], ["1", "0", "--event-value 0"]];
    let analyses = [
        (2, format!("{TABLE} --pheno-name disease"), &cases[..]),
        (4, format!("{SURVIVAL} --null-permutations 2"), &events[..]),
    ];
    for (column, options, particular) in analyses {
        bench.write(PHENO, &clean);
        bench.run(&options);
        let expected = bench.tables("out");
        for [absent, present, option] in shared.iter().chain(particular) {
            bench.write(PHENO, map_column(&clean, column, |cell| if cell == "1" { present } else { absent }));
            let log = bench.run(&format!("{options} {option}")).stderr;
            assert!(bench.tables("out") == expected, "{absent} and {present}");
            assert!(log.contains(&format!("{present:?} = {}", if column == 2 { "case" } else { "event" })), "{log}");
        }
    }
}

#[test]
fn an_unknown_vital_status_is_never_taken_for_censoring() {
    let bench = Bench::small();
    let coded = map_column(&bench.read(PHENO), 4, |cell| if cell == "1" { "Dead" } else { "Alive" });
    bench.write(PHENO, coded.replacen("Dead", "Not Reported", 7));
    bench.refuses(&format!("{SURVIVAL} --event-value Dead"), &["Not Reported", "--censored-value"]);
    bench.run(&format!("{SURVIVAL} --event-value Dead --censored-value alive"));
    assert_eq!(bench.table("out/samples.tsv").len(), 113);
}

#[test]
fn plinks_own_table_gives_the_result_of_the_fam() {
    let bench = Bench::small();
    bench.run("");
    let expected = bench.tables("out");
    bench.write(PHENO, map_lines(&bench.read("data.fam"), |line| line.replace(" 0 0 0 ", " ")));
    assert!(!bench.run(TABLE).stderr.contains("WARN"));
    assert!(bench.tables("out") == expected);
    assert!(bench.run(&format!("{TABLE} --case-value 1")).stderr.contains("gives 120 samples another status"));
}

#[test]
fn missing_values_and_strangers_are_left_out_and_listed() {
    let bench = Bench::small();
    bench.edit(PHENO, |line, cells| match line {
        2..=6 => cells[2] = ["NA", "nan", ".", "", "-9"][line - 2].into(),
        7 => cells[6] = "-9".into(),
        8 => cells[1] = "stranger".into(),
        _ => {}
    });
    bench.run(&format!("{TABLE} --pheno-name disease --covar-name age --method gmdr"));
    let excluded: Vec<_> =
        bench.table("out/excluded.tsv").iter().map(|row| format!("{}: {}", row["ID"], row["reason"])).collect();
    assert_eq!(excluded[..5], (1..=5).map(|k| format!("P000{k}: no value for the trait")).collect::<Vec<_>>());
    assert_eq!(
        excluded[5..],
        [
            "P0006: no value for the covariate age",
            "P0007: not in the --pheno table",
            "stranger: not in the genotype file"
        ]
    );
    assert_eq!(
        (bench.table("out/samples.tsv").len(), bench.table("out/samples.tsv")[0]["IID"].as_str()),
        (113, "P0008")
    );

    bench.edit("data.fam", |line, cells| {
        cells[5] = ["0", "-9"].get(line - 1).map_or(cells[5].clone(), |code| code.to_string())
    });
    for options in ["", "--case-value 1"] {
        bench.run(options);
        assert_eq!(bench.table("out/samples.tsv").len(), 118);
    }
}

#[test]
fn covariates_give_the_same_in_any_unit_and_redundant_ones_are_dropped() {
    let bench = Bench::small();
    let run = |options: &str| {
        let log = bench.run(&format!("{SURVIVAL} --null-permutations 2 {options}")).stderr;
        (bench.table("out/models.tsv"), log)
    };
    let (expected, _) = run("--covar-name age,sex");
    bench.write("covar.tsv", bench.read(PHENO));
    bench.edit("covar.tsv", |line, cells| {
        let added = match cells[6].parse::<f64>() {
            Ok(age) => [
                (age * 1e9 + 1e12).to_string(),
                (3 + 4 * u8::from(cells[7] == "male")).to_string(),
                "one".into(),
                (age * 1e-9).to_string(),
            ],
            Err(_) => ["nanoyears", "code", "site", "gigayears"].map(String::from),
        };
        cells.splice(2.., added);
        assert!(line == 1 || cells[4] == "one");
    });
    let (found, log) = run("--covar covar.tsv --covar-factor code");
    assert!(log.contains("\"site=one\" is dropped") && log.contains("\"gigayears\" is dropped"), "{log}");
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(&expected) {
        assert!(
            model(found) == model(expected)
                && (number(found, "statistic") - number(expected, "statistic")).abs() < 1e-7
        );
    }
}

#[test]
fn a_sample_file_gives_its_columns_types() {
    let bench = Bench::small();
    let ids = bench.read("data.fam");
    let ids = || ids.lines().map(|line| line.split(' ').take(2).collect::<Vec<_>>().join(" ")).zip(0..);
    let body: String = ids().map(|(id, k)| format!("{id} 0.0{k} {} {}\n", k % 3, k % 7)).collect();
    bench.write("plain.txt", format!("FID IID missing site score\n{body}"));
    bench.run("--method gmdr --covar plain.txt --covar-name site,score --covar-factor site");
    let expected = bench.tables("out");
    bench.write("data.sample", format!("ID_1 ID_2 missing site score\n0 0 0 D C\n{body}"));
    assert!(bench.run("--method gmdr --covar data.sample").stderr.contains("as fitted: site=1, site=2, score"));
    assert!(bench.tables("out") == expected);
}

#[test]
fn thousands_are_never_read_as_decimals() {
    for (separator, mark) in [("\t", '.'), (";", '.'), (";", ',')] {
        let bench = Bench::small();
        let write = |days: &dyn Fn(usize) -> String| {
            let row = |sample: usize| format!("P{sample:04}\t{}\t{}\n", days(sample), sample % 2);
            let table = format!("IID\tyears\tdied\n{}", (1..=120).map(row).collect::<String>());
            bench.write(PHENO, table.replace('\t', separator));
        };
        write(&|k| if k < 60 { (900 + k).to_string() } else { format!("1{mark}{:03}", 7 * k) });
        bench.refuses(SURVIVAL, &["line 61", "thousands"]);
        // Whole numbers, with their mean in the gaps.
        write(&|k| if k < 110 { (100 + k).to_string() } else { format!("154{mark}375") });
        bench.run(&format!("{SURVIVAL} --null-permutations 2"));
    }
}

#[test]
fn ids_are_text_and_a_family_tells_equal_ones_apart() {
    let statistics = |bench: &Bench| {
        bench.run(&format!("{TABLE} --pheno-name level --null-permutations 2"));
        bench.read("out/models.tsv")
    };
    let expected = statistics(&Bench::small());
    let alike = |sample: usize| ["007", "7", "1e5", "100000", "7.0"].get(sample).map(|id| id.to_string());
    for id in [&alike as &dyn Fn(usize) -> Option<String>, &|_| Some("1".into())] {
        let bench = Bench::small();
        bench.edit("data.fam", |line, cells| cells[1] = id(line - 1).unwrap_or(cells[1].clone()));
        bench.edit(PHENO, |line, cells| cells[1] = line.checked_sub(2).and_then(id).unwrap_or(cells[1].clone()));
        bench.reverse_rows(PHENO);
        assert!(statistics(&bench) == expected && bench.table("out/samples.tsv")[0]["IID"] == id(0).unwrap());
        if id(5).is_some() {
            bench.edit(PHENO, |_, cells| drop(cells.remove(0)));
            bench.refuses(&format!("{TABLE} --pheno-name level"), &["FID"]);
        }
    }
}

#[test]
fn a_table_with_under_half_of_the_samples_gets_a_warning() {
    let bench = Bench::small();
    let table = bench.read(PHENO);
    for (rows, warns) in [(61, false), (59, true)] {
        bench.write(PHENO, table.lines().take(1 + rows).collect::<Vec<_>>().join("\n"));
        assert_eq!(bench.run(&format!("{TABLE} --pheno-name disease")).stderr.contains("WARN"), warns);
    }
}

#[test]
fn times_of_zero_whole_years_no_censoring_and_a_level_with_one_class_are_fitted() {
    let bench = Bench::small();
    bench.edit(PHENO, |line, cells| {
        if let Ok(years) = cells[3].parse::<f64>() {
            cells[3] = years.floor().to_string();
            cells[4] = "1".into();
            cells[7] = if cells[2] == "1" && line < 30 { "clinic".into() } else { cells[7].clone() };
        }
    });
    for (target, account) in [(SURVIVAL.into(), "120 events"), (format!("{TABLE} --pheno-name disease"), "sex=")] {
        let log = bench.run(&format!("{target} --covar-name sex --null-permutations 2")).stderr;
        let models = bench.table("out/models.tsv");
        assert!(log.contains(account) && bench.table("out/samples.tsv").len() == 120, "{log}");
        assert!(models.len() == 91 && models.iter().all(|row| (0.0..1.0).contains(&number(row, "se"))));
    }
}
