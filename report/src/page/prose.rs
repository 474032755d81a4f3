//! A methods paragraph for a paper, with its references.

use findings::{Criterion, Findings};
use maud::{Html, html};
use methods::{citation, interaction::InteractionTest, job::Job, method::Family};
use serde_json::Value;
use stats::{outcome::TraitKind, regression::SurvivalModel};

use crate::{
    manifest::Manifest,
    text::{self, count, printable},
    verdict,
};

fn on_filters(findings: &Findings, manifest: &Manifest) -> Vec<String> {
    let option = |name: &str| manifest.identity.options.get(name);
    let as_given = |name| option(name).map(Value::to_string);
    let as_percent = |name| option(name).and_then(Value::as_f64).map(|share| text::number(100.0 * share, 6));
    let mut sentences = vec![format!(
        "We analysed {} and {} variants, after leaving out variants with over {}% of calls missing or a minor allele \
         frequency under {}.",
        manifest.counts.samples(),
        count(findings.study.variant_count() as u64),
        as_percent("geno").unwrap_or_default(),
        as_given("maf").unwrap_or_default()
    )];
    if let Some(percent) = as_percent("mind") {
        sentences.push(format!("Samples with over {percent}% of calls missing were left out."));
    }
    if let Some(p) = as_given("hwe") {
        sentences.push(format!("Variants out of Hardy-Weinberg equilibrium at p < {p} were left out."));
    }
    sentences
}

fn on_design(manifest: &Manifest) -> Vec<String> {
    let options = &manifest.identity.options;
    let mut sentences = Vec::new();
    for (option, before, after) in [
        ("env", "Every model also had the exposure", " as one more locus"),
        ("entry", "Each sample was at risk only after its", " (delayed entry)"),
        ("baseline-strata", "Each level of", " had its own baseline hazard"),
        ("offset", "Every regression had", " as an offset"),
    ] {
        sentences
            .extend(options.get(option).and_then(Value::as_str).map(|column| format!("{before} {column}{after}.")));
    }
    if options.contains_key("polygenic") {
        sentences.push("A polygenic term, predicted from the genotypes by ridge regression, was an offset.".into());
    }
    sentences
}

fn on_regression(job: &Job) -> String {
    let options = &job.options.unified;
    let regression = match (job.outcome.kind(), options.survival_model()) {
        (TraitKind::Survival, SurvivalModel::LogNormal) => "log-normal accelerated failure time",
        (TraitKind::Survival, SurvivalModel::Cox) => "Cox's, with Efron's method for ties",
        (TraitKind::Binary, _) => "logistic",
        (TraitKind::Quantitative, _) => "linear",
    };
    let main_effects = if options.adjust_main { ", and included each variant's allele count" } else { "" };
    format!("The regression was {regression}{main_effects}.")
}

fn on_method(findings: &Findings, manifest: &Manifest) -> Vec<String> {
    let job = &findings.job;
    let within = if manifest.identity.options.contains_key("by-chr") { " within each chromosome" } else { "" };
    let listed = if findings.study.lists.is_some() { " between the listed variants" } else { "" };
    let mut sentences = vec![format!(
        "With mdrscan {}, we scanned all {} {}{within}{listed} by {} [1]{}.",
        env!("CARGO_PKG_VERSION"),
        count(findings.models_scanned),
        text::noun(job.space.order()),
        job.method.title,
        if job.method.is_interaction() { "" } else { ", a form of multifactor dimensionality reduction [2]" }
    )];
    sentences.extend(on_design(manifest));
    if job.options.adjustment.normal_scores {
        sentences.push("The trait was replaced by its normal scores.".into());
    }
    if !job.method.is_interaction() {
        sentences.push(format!(
            "Each combination of genotypes was labelled high risk if {}, and each model was scored by {}.",
            job.method.rule().description(job.outcome.kind()),
            job.method.score_description()
        ));
    }
    if let Family::Unified(_) = job.method.family {
        sentences.push(on_regression(job));
    }
    if !manifest.covariates.is_empty() {
        sentences.push(format!("The covariates were {}.", manifest.covariates.join(", ")));
    }
    match job.method.family {
        Family::CrossValidated(_) => {
            let folds = job.fold_count();
            sentences.push(format!("Models were ranked by their consistency in {folds}-fold cross-validation."));
        }
        Family::Interaction => {}
        Family::Unified(_) => {
            if let Some(p) = job.options.unified.marginal_p {
                sentences.push(format!(
                    "Variants with an effect of their own at p \u{2264} {} left the scan, and their principal \
                     components joined the covariates.",
                    Value::from(p)
                ));
            }
        }
    }
    sentences.push("A sample that lacked a call was left out of that variant's models alone.".into());
    if let Some(r2) = job.options.max_r2 {
        sentences.push(format!("Models with two variants at r\u{b2} > {r2} were not considered."));
    }
    if let Some(bases) = job.options.min_distance {
        sentences.push(format!("Models with two variants closer than {} bases were not considered.", count(bases)));
    }
    sentences
}

fn on_significance(findings: &Findings) -> Option<String> {
    Some(match findings.criterion().filter(|_| !findings.job.method.is_interaction())? {
        Criterion::Bonferroni => "Each model's likelihood-ratio p-value allowed for every way of labelling its cells, \
            and was then corrected for all the models by Bonferroni's method."
            .into(),
        Criterion::Permutations => {
            let strata = findings.job.options.strata.as_ref().map(|name| format!(" within strata of {name}"));
            format!(
                "Family-wise p-values came from the best scores of {} whole scans, with the trait and covariates \
                 permuted against the genotypes{}.",
                count(findings.maxima.len() as u64),
                strata.unwrap_or_default()
            )
        }
    })
}

fn on_interaction(findings: &Findings) -> Vec<String> {
    let job = &findings.job;
    let order = job.space.order();
    if order == 1 {
        return Vec::new();
    }
    let kind = job.outcome.kind();
    let caution = match kind {
        TraitKind::Quantitative => "on the trait's normal scores",
        TraitKind::Binary | TraitKind::Survival => "with an allowance for small cells",
    };
    let subsets = if order > 2 { ", and against all interactions of fewer variants" } else { "" };
    let tested = if findings.interaction_list().is_some() { "every pair" } else { "the reported models" };
    let terms = match job.options.interaction.test() {
        InteractionTest::Genotypic => {
            "one term for each combination of genotypes against the variants' main effects as factors"
        }
        InteractionTest::Product => "the product of the allele counts beside the two counts",
    };
    let partners = if order == 2 {
        " Its likelihood ratio was then shrunk by the inflation that either variant showed with unlinked variants."
    } else {
        ""
    };
    vec![
        format!(
            "Interaction was tested in {tested} on the {} scale, by the likelihood ratio of {terms}, with Bonferroni's \
             correction for all the models.",
            verdict::chosen_scale(job)
        ),
        format!("An interaction also had to hold {caution}{subsets}."),
        format!(
            "It was then audited beside any principal components of the genotypes that stood out from noise, and \
             beside the products of those and of the covariates with each allele count.{partners}"
        ),
        "Variants within 1 Mb of each other, or in linkage disequilibrium, were not called interactions.".into(),
    ]
}

pub fn methods(findings: &Findings, manifest: &Manifest) -> Html {
    let job = &findings.job;
    let mut sentences = on_filters(findings, manifest);
    sentences.extend(on_method(findings, manifest));
    sentences.extend(on_significance(findings));
    sentences.extend(on_interaction(findings));
    html! {
        p #methods { (printable(&sentences.join(" "))) }
        ol { li { (job.method.citation) } @if !job.method.is_interaction() { li { (citation::RITCHIE_2001) } } }
        p { "run.json records every option, the seed (" (job.options.seed) "), and a digest of each input." }
    }
}
