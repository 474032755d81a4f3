//! Replication in a second cohort.

use simulate::fixture::{Cohort, Design};

use crate::harness::{Bench, TABLE, model, number};

fn cohort(seed: u64, interaction: f64) -> Cohort {
    Design { interaction, missing: 0.02, frequencies: 0.2..0.5, ..Design::new(seed, 500, 14) }.cohort()
}

/// A run on `data`, and another cohort as `other`.
fn bench(other: &Cohort) -> Bench {
    let bench = Bench::new(&cohort(1, 1.5));
    bench.run("--top 20");
    other.write(&bench.path("other")).unwrap();
    bench
}

/// The fixtures of every seed have the same IDs.
const APPLY: &str = "apply out --bfile other --out again --overwrite --keep-shared";

#[test]
fn frozen_labels_give_each_samples_group_and_an_honest_odds_ratio() {
    let other = cohort(2, 1.5);
    let bench = bench(&other);
    assert!(bench.does(APPLY).stdout.contains("1 model replicates"));
    let found = &bench.table("out/models.tsv")[0];
    let applied = &bench.table("again/models.tsv")[0];
    assert!(model(applied) == "snp3+snp9" && applied["replicated"] == "1");
    let mut counts = [[0.0f64; 2]; 2];
    for (sample, row) in bench.table("again/risk.tsv").iter().enumerate() {
        let [a, b] = [2, 8].map(|place| ["G/G", "A/G", "A/A"].get(usize::from(other.codes[place][sample])));
        let is_high = a.zip(b).map(|(a, b)| usize::from(found["high_risk"].contains(&format!("{a}+{b}"))));
        assert_eq!(row["model1"], is_high.map_or("NA".into(), |group| group.to_string()));
        if let Some(group) = is_high {
            counts[group][usize::from(other.cases[sample])] += 1.0;
        }
    }
    let odds_ratio = counts[1][1] * counts[0][0] / counts[1][0] / counts[0][1];
    let se = counts.as_flattened().iter().map(|count| count.recip()).sum::<f64>().sqrt();
    for (column, value) in [("odds_ratio", odds_ratio), ("se", se), ("ci_low", odds_ratio * (-1.959964 * se).exp())] {
        assert!((number(applied, column) / value - 1.0).abs() < 1e-6, "{column}");
    }

    for interaction in [0.0, -1.5] {
        cohort(2, interaction).write(&bench.path("other")).unwrap();
        assert!(bench.does(APPLY).stdout.contains("No model replicates"));
    }
}

#[test]
fn variants_are_found_by_id_or_position_with_either_allele_and_strand() {
    let mut other = cohort(2, 1.5);
    let bench = bench(&other);
    let tables = || {
        bench.does(APPLY);
        let mut models = bench.table("again/models.tsv");
        for row in &mut models {
            row.retain(|name, _| !name.starts_with("matched"));
        }
        (models, ["risk", "unmatched"].map(|name| bench.read(&format!("again/{name}.tsv"))))
    };
    let expected = tables();
    for code in other.codes.iter_mut().step_by(2).flatten().filter(|code| **code < 3) {
        *code = 2 - *code;
    }
    other.write(&bench.path("other")).unwrap();
    bench.edit("other.bim", |line, cells| {
        cells.splice(4.., if line % 3 == 0 { ["T", "C"] } else { ["A", "G"] }.map(String::from));
        cells[4..].rotate_left(line % 2);
        match line % 4 {
            0 | 1 => {
                cells[0] = format!("chr{}", cells[0]);
                cells[1] = format!("rs{line}");
            }
            _ => cells[3] += "7",
        }
    });
    assert_eq!(tables(), expected);
    assert_eq!(bench.table("again/models.tsv")[0]["matched2"], "rs9");
    // IDs that name variants on other chromosomes are passed over.
    cohort(2, 1.5).write(&bench.path("other")).unwrap();
    bench.edit("other.bim", |line, cells| cells[1] = format!("snp{}", (line + 6) % 14 + 1));
    assert_eq!(tables(), expected);
}

#[test]
fn what_cannot_be_matched_is_listed() {
    let bench = bench(&cohort(2, 1.5));
    for name in ["data.bim", "other.bim"] {
        bench.edit(name, |line, cells| cells[5] = if line == 3 { "T" } else { "G" }.into());
    }
    bench.run("");
    bench.edit("other.bim", |line, cells| match line {
        1 => cells[5] = "C".into(),
        2 => {
            cells[1] = "gone".into();
            cells[3] = "5".into();
        }
        _ => {}
    });
    assert!(bench.does(APPLY).stdout.contains("Applied 55 of 91 models"));
    let unmatched = bench.table("again/unmatched.tsv");
    assert_eq!(unmatched.len(), 3);
    for (row, words) in unmatched.iter().zip(["A/C and not A/G", "its ID or its position", "strand-ambiguous"]) {
        assert!(row["reason"].contains(words) && row["models"] == "13", "{row:?}");
    }
    assert!(bench.does(&format!("{APPLY} --same-strand")).stdout.contains("Applied 66 of 91 models"));
}

#[test]
fn mistakes_are_refused_or_pointed_out() {
    let bench = bench(&cohort(2, 1.5));
    bench.does(APPLY);
    bench.run(&format!("{TABLE} --pheno-name disease --covar-name age,sex --method gmdr"));
    let log = bench
        .does("apply out --bfile data --covar data.pheno.tsv --covar-name age --out again --overwrite --keep-shared")
        .stderr;
    assert!(log.contains("had the covariates sex,") && log.contains("the genotype files' own"), "{log}");
    let before = bench.tables("out");
    let refuses = |arguments: &str, words| bench.start(&format!("apply {arguments}")).finish().failed(2, &[words]);
    refuses("out --bfile other --out again --keep-shared", "--overwrite");
    refuses("out --bfile other --out out --overwrite", "holds a run");
    refuses("again --bfile other --out third", "run.json");
    refuses(&format!("out --bfile data {TABLE} --pheno-name level --out third"), "case-control trait");
    assert!(bench.tables("out") == before && !bench.path("third").exists());
}

#[test]
fn a_coding_that_the_run_was_told_must_be_told_again() {
    let bench = bench(&cohort(2, 1.5));
    for (columns, coding) in [("--pheno-name disease", "--case-value"), ("--time years --event died", "--event-value")]
    {
        bench.run(&format!("{TABLE} {columns} {coding} 0 --top 5"));
        let apply = format!("{APPLY} --pheno other.pheno.tsv {columns}");
        bench.start(&apply).finish().failed(2, &[&format!("the run had {coding} \"0\"")]);
        bench.does(&format!("{apply} {coding} 0"));
    }
}

#[test]
fn the_first_models_are_those_of_the_best_ranks() {
    let bench = bench(&cohort(2, 1.5));
    bench.reverse_rows("out/models.tsv");
    bench.does(&format!("{APPLY} --top 1"));
    assert_eq!(bench.table("again/models.tsv").iter().map(model).collect::<Vec<_>>(), ["snp3+snp9"]);
}

#[test]
fn people_of_the_first_cohort_are_known_by_their_iids() {
    let bench = bench(&cohort(2, 1.5));
    let apply = "apply out --bfile other --out again --overwrite";
    let renamings: [fn(&mut Vec<String>); 3] = [
        |ids| ids[0] = "another".into(),
        |ids| ids[0] = "0".into(),
        |ids| {
            ids[1] = format!("{}_{}", ids[0], ids[1]);
            ids[0] = "0".into();
        },
    ];
    for rename in renamings {
        cohort(2, 1.5).write(&bench.path("other")).unwrap();
        bench.edit("other.fam", |_, cells| rename(cells));
        bench.start(apply).finish().failed(2, &["all 500 samples have the ID", "--keep-shared"]);
    }
    bench.edit("other.fam", |line, cells| cells[1] += if line > 100 { "b" } else { "" });
    let summary = bench.does(apply).stdout;
    assert!(summary.contains("to 400 samples") && summary.contains("Left out 100 samples"), "{summary}");
}

#[test]
fn people_of_the_first_cohort_are_known_by_their_calls_whatever_their_ids() {
    let design = |seed| Design { missing: 0.02, frequencies: 0.2..0.5, ..Design::new(seed, 200, 300) };
    let first = design(1).cohort();
    let bench = Bench::new(&first);
    bench.run("--top 5 --no-interactions");
    // The cohorts have the same IDs. The second's first 30 people are the first's last, with one call in 50 wrong.
    let mut other = design(2).cohort();
    for (variant, (codes, earlier)) in other.codes.iter_mut().zip(&first.codes).enumerate() {
        for sample in 0..30 {
            codes[sample] = if (variant + sample) % 50 == 0 { 1 } else { earlier[170 + sample] };
        }
    }
    for code in other.codes.iter_mut().step_by(2).flatten().filter(|code| **code < 3) {
        *code = 2 - *code;
    }
    other.write(&bench.path("other")).unwrap();
    bench.edit("other.bim", |line, cells| cells[4..].rotate_left(line % 2));
    bench.does("apply out --bfile other --out again");
    let left_out: Vec<String> = bench.table("again/excluded.tsv").iter().map(|row| row["ID"].clone()).collect();
    let first_ids: Vec<String> = bench.table("out/samples.tsv")[..30].iter().map(|row| row["IID"].clone()).collect();
    assert_eq!(left_out, first_ids);
}
