//! What a run found, in words, for the summary and the report alike.

use std::collections::BTreeSet;

use findings::{AuditStep, Count, Findings, Flag, LEVEL, Reported, Structure, Verdict};
use methods::{ancestry::FEWEST_PANEL_VARIANTS, job::Job};
use shared::model::Model;
use stats::outcome::TraitKind;

use crate::text::{self, count, counted};

/// What a flag means.
pub struct Wording {
    pub brief: &'static str,
    pub full: &'static str,
}

pub fn wording(flag: Flag, kind: TraitKind) -> Wording {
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
        Flag::Fragile if kind == TraitKind::Quantitative => Wording {
            brief: "interaction rests on the trait's scale",
            full: "Its test of interaction does not survive the use of the trait's normal scores, so the trait's scale \
                or its extreme values may make it.",
        },
        Flag::Fragile => Wording {
            brief: "interaction rests on few samples",
            full: "Its test of interaction does not survive an allowance for small cells.",
        },
        Flag::Local => Wording {
            brief: "may tag an untyped variant",
            full: "Its variants are neighbours, so one variant that was not typed can make them seem to interact. No \
                test on the typed ones can tell.",
        },
        Flag::Confounded => Wording {
            brief: "removed by the audit",
            full: "Its test of interaction does not survive the audit, which allows for ancestry, for the covariates' \
                products with its variants, and for variants that seem to interact with the whole genome.",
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
            full: "Extreme values of the trait drive it. Its p allows for that, but a scan with \
                --normal-scores would rank models better.",
        },
        Flag::Quality => Wording {
            brief: "a variant fails QC",
            full: "A variant is far from Hardy-Weinberg equilibrium, or its missing calls follow the trait, as \
                faulty genotyping would cause.",
        },
    }
}

/// A flag in a few words. One from the audit names the step.
pub fn note(findings: &Findings, model: &Reported, flag: Flag) -> &'static str {
    match findings.rejected_by(model).filter(|_| flag == Flag::Confounded) {
        Some(AuditStep::Ancestry) => "removed by the audit: ancestry or a covariate",
        Some(AuditStep::Partners) => "removed by the audit: a variant interacts with everything",
        None => wording(flag, findings.job.outcome.kind()).brief,
    }
}

/// The scale on which a trait's effects add up in its usual regression.
pub fn scale(kind: TraitKind) -> &'static str {
    match kind {
        TraitKind::Binary => "log-odds",
        TraitKind::Survival => "log-hazard",
        TraitKind::Quantitative => "linear",
    }
}

/// The scale on which an interaction is called.
pub fn chosen_scale(job: &Job) -> &'static str {
    if job.options.interaction.is_on_risk_scale() { "risk" } else { scale(job.outcome.kind()) }
}

/// As in `190 pairs of 20 variants in 800 samples`.
pub fn scanned(findings: &Findings) -> String {
    let order = findings.job.space.order();
    let mut words = counted(findings.models_scanned as usize, text::noun(order).trim_end_matches('s'));
    if order > 1 {
        words += &format!(" of {} variants", count(findings.study.variant_count() as u64));
    }
    if let Some(place) = findings.study.exposure() {
        words += &format!(" with the exposure {}", text::printable(&findings.study.variant(place).id));
    }
    if !findings.chromosomes.is_empty() {
        words += &format!(", in {} taken one at a time,", counted(findings.chromosomes.len(), "chromosome"));
    }
    words + &format!(" in {}", counted(findings.job.samples(), "sample"))
}

/// The verdict on a method's own list: whether anything is significant and, unless an interaction list was made beside
/// it, whether anything is an interaction.
pub fn on_own_list(findings: &Findings) -> Vec<String> {
    let verdict = Verdict::of(findings);
    let mut sentences = Vec::new();
    if !findings.job.method.is_interaction() {
        sentences.push(on_significance(findings, &verdict));
    }
    if findings.interactions.is_none() && findings.job.space.order() > 1 {
        sentences.extend(on_interactions(findings));
    }
    if let Some(list) = &findings.interactions {
        sentences.extend(on_interactions_beyond(list, findings));
    }
    if let Some(skewness) = verdict.skewness {
        let skewness = text::number(skewness, 2);
        sentences
            .push(format!("The trait has a skewness of {skewness}, so a scan with --normal-scores may find more."));
    }
    sentences
}

/// What was scanned, and the verdicts on both lists.
pub fn whole(findings: &Findings) -> Vec<String> {
    let mut sentences = vec![format!("{} scanned {}.", findings.job.method.name, scanned(findings))];
    sentences.extend(findings.interactions.iter().flat_map(|list| on_interactions(list)));
    sentences.extend(on_own_list(findings));
    sentences
}

/// The warnings about the input that bear on the result.
pub fn cautions(findings: &Findings) -> Vec<String> {
    findings.study.cautions.iter().map(|caution| format!("Warning: {}.", text::printable(caution))).collect()
}

fn in_clumps(Count { models, clumps }: Count) -> String {
    if clumps < models { format!(", in {}", counted(clumps, "clump")) } else { String::new() }
}

/// A full interaction list can lack some of the pairs that a method's own list shows to be interactions.
fn on_interactions_beyond(list: &Findings, findings: &Findings) -> Option<String> {
    let listed: BTreeSet<Model> = list.models.iter().map(|row| row.model).collect();
    let is_beyond = |row: &&Reported| findings.is_interaction(row) && !listed.contains(&row.model);
    let pairs = findings.models.iter().filter(is_beyond).count();
    (pairs > 0).then(|| format!("These include {} beyond the end of the first list.", counted(pairs, "interaction")))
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
    let subject = format!("{at_least}{}", counted(models, "model"));
    let level = format!("correcting for all {scanned} ({column} <= {LEVEL}){}", in_clumps(verdict.significant));
    let Some(structure) = findings.unadjusted_structure() else {
        return format!("{subject} {} significant after {level}.", if models == 1 { "is" } else { "are" });
    };
    format!("{subject} passed after {level}, but that cannot be trusted. {}", on_structure(findings, structure))
}

fn on_structure(findings: &Findings, structure: Structure) -> String {
    if structure.has_ancestry() {
        let method = findings.job.method;
        let other_method = if method.takes_covariates() { "" } else { ", and a method that takes covariates" };
        return format!(
            "The genotypes show ancestry or families that follow the trait (p = {}), and the covariates do not allow \
             for them. Scan again with --pcs {}, or with --polygenic for families{other_method}.",
            text::p_value(structure.p_ancestry, 2),
            structure.components
        );
    }
    format!(
        "Variants all over the genome follow the trait (the inflation factor is {}), as they do among relatives. {}",
        text::number(structure.inflation, 3),
        if findings.job.options.adjustment.polygenic {
            "The polygenic term does not remove that; keep one sample of each family."
        } else {
            "Scan again with --polygenic."
        }
    )
}

/// Which of a list's models are interactions, how many were tested, and what removed the others.
pub fn on_interactions(findings: &Findings) -> Vec<String> {
    let verdict = Verdict::of(findings);
    let mut sentences = vec![on_calls(findings, &verdict)];
    let removals = [
        (verdict.fragile, "as fragile"),
        (verdict.local, "as neighbours, which may tag an untyped variant"),
        (verdict.by_ancestry, "by the audit's allowance for ancestry and covariates"),
        (verdict.by_partners, "by the audit's allowance for variants that seem to interact with everything"),
    ];
    let removed = removals.into_iter().filter(|&(models, _)| models > 0);
    let removed: Vec<String> = removed.map(|(models, cause)| format!("{} {cause}", count(models as u64))).collect();
    if !removed.is_empty() {
        sentences.push(format!("Of those that passed the plain test, some were removed: {}.", removed.join("; ")));
    }
    if verdict.without_partners > 0 && findings.job.space.order() == 2 {
        sentences.push(format!(
            "The audit had under {FEWEST_PANEL_VARIANTS} variants from elsewhere in the genome, so it could not rule \
             out ancestry, relatives or batches."
        ));
    } else if verdict.without_partners > 0 {
        sentences.push("The audit of more than two variants does not allow for relatives or batches.".into());
    }
    if findings.job.method.is_interaction() && verdict.may_be_more {
        sentences.push(
            "The list is full of pairs that passed the plain test, so there may be more beyond it. A higher --top, or \
             --p-threshold, would show them."
                .into(),
        );
    }
    sentences
}

fn on_calls(findings: &Findings, verdict: &Verdict) -> String {
    let scale = chosen_scale(&findings.job);
    let is_list = findings.job.method.is_interaction();
    let noun = if is_list { "pair" } else { "model" };
    let tested = if is_list {
        format!("All {} were tested for it.", counted(findings.models_scanned as usize, noun))
    } else if findings.models.len() as u64 == findings.models_scanned {
        "Every model was tested for it.".into()
    } else {
        format!("Only the {} were tested for it.", counted(findings.models.len(), "reported model"))
    };
    let interactions = verdict.interactions;
    if interactions.models > 0 {
        let verb = if interactions.models == 1 { "is an interaction" } else { "are interactions" };
        format!(
            "{} {verb} beyond the variants' own effects, on the {scale} scale{}. {tested}",
            counted(interactions.models, noun),
            in_clumps(interactions)
        )
    } else if verdict.of_lower_order > 0 {
        format!(
            "None is shown to need all its variants: an interaction of fewer could explain {}. Scan at a lower \
             --order. {tested}",
            counted(verdict.of_lower_order, "model")
        )
    } else {
        format!("None is shown to be an interaction beyond the variants' own effects, on the {scale} scale. {tested}")
    }
}
