//! What a run found, in words, for the summary and the report alike.

use findings::{Count, Findings, Flag, LEVEL, Verdict};
use stats::outcome::TraitKind;

use crate::text::{self, count, counted};

/// What a flag means.
pub struct Wording {
    pub brief: &'static str,
    pub full: &'static str,
}

pub fn wording(flag: Flag) -> Wording {
    match flag {
        Flag::MainEffects => Wording {
            brief: "may be main effects",
            full: "The variants' own effects could explain it: its test of interaction does not survive \
                correction for the scan.",
        },
        Flag::LowerOrder => Wording {
            brief: "may be an interaction of fewer variants",
            full: "An interaction among fewer of its variants could explain it. Scan at a lower --order.",
        },
        Flag::Fragile => Wording {
            brief: "interaction rests on few samples",
            full: "Its test of interaction does not survive an allowance for small cells or, for a quantitative \
                trait, the use of its normal scores.",
        },
        Flag::Sparse => {
            Wording { brief: "a risk group under 10", full: "One of its risk groups has fewer than 10 samples." }
        }
        Flag::Linked => Wording {
            brief: "linked or close variants",
            full: "Its variants are linked or within 1 Mb, and together they may only be tagging one variant that \
                was not typed.",
        },
        Flag::Separated => Wording {
            brief: "no finite effect",
            full: "A risk group has only one outcome, so the effect has no finite estimate.",
        },
        Flag::Outliers => Wording {
            brief: "driven by extreme values",
            full: "Extreme values of the trait drive it. Its p allows for that, but a scan of the trait's \
                logarithm or normal scores would rank models better.",
        },
        Flag::Quality => Wording {
            brief: "a variant fails QC",
            full: "A variant is far from Hardy-Weinberg equilibrium, or its missing calls follow the trait, as \
                faulty genotyping would cause.",
        },
    }
}

/// The scale on which an interaction is tested.
pub fn scale(kind: TraitKind) -> &'static str {
    match kind {
        TraitKind::Binary => "log-odds",
        TraitKind::Survival => "log-hazard",
        TraitKind::Quantitative => "linear",
    }
}

/// As in `190 pairs of 20 variants in 800 samples`.
pub fn scanned(findings: &Findings) -> String {
    let order = findings.job.space.order();
    let mut words = counted(findings.models_scanned as usize, text::noun(order).trim_end_matches('s'));
    if order > 1 {
        words += &format!(" of {} variants", count(findings.study.variants.len() as u64));
    }
    if !findings.chromosomes.is_empty() {
        words += &format!(", in {} taken one at a time,", counted(findings.chromosomes.len(), "chromosome"));
    }
    words + &format!(" in {}", counted(findings.job.samples(), "sample"))
}

/// Whether anything is significant, and then whether anything is an interaction.
pub fn sentences(findings: &Findings) -> Vec<String> {
    let verdict = Verdict::of(findings);
    let mut sentences = vec![on_significance(findings, &verdict)];
    sentences.extend(on_interaction(findings, &verdict));
    sentences
}

fn in_clumps(Count { models, clumps }: Count) -> String {
    if clumps < models { format!(", in {}", counted(clumps, "clump")) } else { String::new() }
}

fn on_significance(findings: &Findings, verdict: &Verdict) -> String {
    let options = &findings.job.options;
    if findings.models.is_empty() {
        let has_separation = options.max_r2.is_some() || options.min_distance.is_some();
        let or_else = if has_separation { ", or --max-r2 or --min-distance kept them all out" } else { "" };
        return format!("No model is significant: none could be tested{or_else}.");
    }
    let Some(criterion) = findings.criterion() else {
        return format!(
            "No model is shown to be significant: {} has no p-value, and names a best model even in pure noise. \
             Add --permutations 999 for one.",
            findings.job.method.name
        );
    };
    let column = criterion.column();
    let scanned = count(findings.models_scanned);
    let models = verdict.significant.models;
    if models == 0 {
        return format!("No model is significant after correcting for all {scanned} (none has {column} <= {LEVEL}).");
    }
    let at_least = if verdict.may_be_more { "At least " } else { "" };
    let verb = if models == 1 { "is" } else { "are" };
    format!(
        "{at_least}{} {verb} significant after correcting for all {scanned} ({column} <= {LEVEL}){}.",
        counted(models, "model"),
        in_clumps(verdict.significant)
    )
}

fn on_interaction(findings: &Findings, verdict: &Verdict) -> Option<String> {
    let scale = scale(findings.job.outcome.kind());
    let interactions = verdict.interactions;
    if interactions.models > 0 {
        let verb = if interactions.models == 1 { "is an interaction" } else { "are interactions" };
        Some(format!(
            "{} {verb} beyond the variants' own effects, on the {scale} scale{}.",
            counted(interactions.models, "model"),
            in_clumps(interactions)
        ))
    } else if verdict.of_lower_order > 0 {
        Some(format!(
            "None is shown to need all its variants: an interaction of fewer could explain {}. \
             Scan at a lower --order.",
            counted(verdict.of_lower_order, "model")
        ))
    } else if verdict.significant.models > 0 && findings.job.space.order() > 1 {
        Some(format!("None is shown to be an interaction beyond the variants' own effects, on the {scale} scale."))
    } else {
        None
    }
}
