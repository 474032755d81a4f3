//! Lee and Lee's claims.

use report::figure::Figure;

use super::{Claim, DETECTED, Rows, Verdict, figure, ranks, table};
use crate::{data::TypeOne, measure::LEE_METHODS as METHODS};

/// The unified methods as they are with the variants' main effects in step 2, and the others.
const ADJUSTED: [&str; 5] =
    ["cox-ummdr --adjust-main", "cox2-ummdr --adjust-main", "km-ummdr --adjust-main", "cox-mdr", "km-mdr"];
/// Our reading of the paper's "very low".
const VERY_LOW: f64 = 0.1;

fn scenario<'a>(rows: &Rows<'a>, covariate: bool, main_effect: bool) -> Rows<'a> {
    rows.that(|row| (row.gamma > 0.0) == covariate && (row.delta > 0.0) == main_effect)
}

fn beats(rows: &Rows, better: &[&str], worse: &[&str]) -> Verdict {
    ranks(better, worse, |own, other| rows.detected(own).exceeds(&rows.detected(other)))
}

fn pairs(all: &Rows) -> Vec<Claim> {
    let pairs = all.that(|row| row.study == "pairs");
    let [plain, covariate, main, both] =
        [(false, false), (true, false), (false, true), (true, true)].map(|own| scenario(&pairs, own.0, own.1));
    let claim =
        |words: &str, rows: &Rows, methods: &[&str], holds| (words.to_owned(), rows.listed(methods, DETECTED), holds);
    let trend = |words: &str, [(higher, high), (lower, low)]: [(&str, Rows); 2]| {
        let [high, low] = [high, low].map(|rows| rows.detected("cox-ummdr"));
        (words.to_owned(), format!("`cox-ummdr` {high} at {higher}, and {low} at {lower}"), high.exceeds(&low))
    };
    let alike = |rows: &Rows, methods: &[&str]| {
        ranks(methods, methods, |a, b| rows.detected(a).is_like(&rows.detected(b)).into())
    };
    let (four, unadjusted) = (["cox-ummdr", "cox2-ummdr", "km-ummdr", "km-mdr"], pairs.that(|row| row.delta > 0.0));
    vec![
        trend(
            "Censoring lowers power",
            [("10%", 0.1), ("30%", 0.3)].map(|own| (own.0, plain.that(|row| row.censoring == own.1))),
        ),
        trend(
            "Power is higher at the lower allele frequency",
            [("0.2", 0.2), ("0.4", 0.4)].map(|own| (own.0, plain.that(|row| row.maf == own.1))),
        ),
        trend(
            "Power rises with heritability",
            [("0.4", 0.4), ("0.01", 0.01)].map(|own| (own.0, plain.that(|row| row.heritability == own.1))),
        ),
        claim("With no covariate effect, all but Cox-MDR are alike", &plain, &four, alike(&plain, &four)),
        claim("And Cox-MDR is weaker", &plain, &["cox-mdr"], beats(&plain, &four, &["cox-mdr"])),
        claim(
            "With a covariate effect, Cox-UMMDR is best",
            &covariate,
            &METHODS,
            beats(&covariate, &METHODS[..1], &METHODS[1..]),
        ),
        claim("And Cox2-UMMDR is like KM-UMMDR", &covariate, &METHODS[1..3], alike(&covariate, &METHODS[1..3])),
        claim(
            "Another variant's main effect leaves every method with very low power",
            &unadjusted,
            &METHODS,
            METHODS.iter().all(|method| unadjusted.detected(method).mean() < VERY_LOW).into(),
        ),
        claim(
            "Adjusting for main effects then puts the unified methods ahead",
            &main,
            &ADJUSTED,
            beats(&main, &ADJUSTED[..3], &ADJUSTED[3..]),
        ),
        claim(
            "With a covariate effect too, adjusted Cox-UMMDR is best",
            &both,
            &ADJUSTED,
            beats(&both, &ADJUSTED[..1], &ADJUSTED[1..]),
        ),
    ]
}

/// Two settings are too few for a standard error, so a method is ahead where it is higher and not alike.
fn triples(all: &Rows, model: &str, title: &str) -> Vec<Claim> {
    let claim = |words: &str, covariate, main_effect, better: &[&str], worse: &[&str]| {
        let rows = scenario(&all.that(|row| row.model == model), covariate, main_effect);
        let holds = ranks(better, worse, |a, b| {
            rows.detected(a).leads(&rows.detected(b), !rows.detected(a).is_like(&rows.detected(b)))
        });
        (format!("{title}: {words}"), rows.listed(&[better, worse].concat(), DETECTED), holds)
    };
    vec![
        claim(
            "with a covariate effect, the Cox methods beat the KM ones",
            true,
            false,
            &["cox-ummdr", "cox2-ummdr", "cox-mdr"],
            &["km-ummdr", "km-mdr"],
        ),
        claim("with a main effect, adjusting helps", false, true, &ADJUSTED[..3], &METHODS[..3]),
        claim("with both, the cross-validated methods are ahead", true, true, &METHODS[3..], &METHODS[..3]),
    ]
}

pub fn claims(all: &Rows, nulls: &[TypeOne]) -> Vec<Claim> {
    let error = |(order, title, models): (usize, &str, f64)| {
        let own: Vec<_> = nulls.iter().filter(|row| row.order == order).collect();
        let (mean, total) = (
            own.iter().map(|row| row.selected).sum::<f64>() / own.len() as f64,
            own.iter().map(|row| row.replicates).sum::<usize>(),
        );
        // The two methods see the same cohorts.
        let bound = 1.0 / models + 2.0 * (2.0 / models / total as f64).sqrt();
        (
            format!("Under the null, a given {title} is chosen at most 1 time in {models}"),
            format!("1 in {:.1}", mean.recip()),
            (mean <= bound).into(),
        )
    };
    let errors = [(2, "pair of 8 variants", 28.0), (3, "triple of 6 variants", 20.0)].map(error);
    [
        pairs(all),
        triples(all, "three-locus", "Three loci"),
        triples(all, "three-locus-1", "Three loci, penetrance 1"),
        errors.into(),
    ]
    .concat()
}

pub fn type_one(nulls: &[TypeOne]) -> String {
    let row = |own: &[TypeOne]| {
        let range = |of: fn(&TypeOne) -> f64| {
            let [low, high] = [f64::min, f64::max].map(|pick| own.iter().map(of).reduce(pick).unwrap_or(f64::NAN));
            format!("{low:.3} to {high:.3}")
        };
        format!(
            "{} | {} | {} | {} | {}",
            own[0].order,
            own[0].maf,
            range(|row| row.selected),
            range(|row| row.p_noncentral),
            range(|row| row.p)
        )
    };
    let rows = nulls.chunk_by(|a, b| a.maf == b.maf).map(row);
    table("Order | Allele frequency | A given model is chosen | `p_noncentral` <= 0.05 | `p` <= 0.05", 0, rows)
}

pub fn plot(all: &Rows) -> Figure {
    let pairs = all.that(|row| row.study == "pairs");
    let panels = [
        ("Scenario I, no covariate effect", false, false, METHODS),
        ("Scenario I, covariate effect", true, false, METHODS),
        ("Scenario II, no covariate effect", false, true, METHODS),
        ("Scenario II, covariate effect", true, true, METHODS),
        ("Scenario II, no covariate effect, --adjust-main", false, true, ADJUSTED),
        ("Scenario II, covariate effect, --adjust-main", true, true, ADJUSTED),
    ];
    let panels =
        panels.map(|(title, covariate, main, methods)| scenario(&pairs, covariate, main).by_model(title, &methods));
    figure("Detection rates in Lee and Lee's scenarios", &METHODS, panels.into())
}
