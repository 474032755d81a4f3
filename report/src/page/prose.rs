//! A methods paragraph for a paper, with its references.

mod cohort;

use findings::{Criterion, Findings};
use maud::{Html, html};
use methods::{citation, interaction::InteractionTest, job::Job, method::Family, unified::Noncentrality};
use serde_json::Value;
use stats::{outcome::TraitKind, regression::SurvivalModel};

use super::quantiles::inflation_in_words;
use crate::{
    manifest::Manifest,
    text::{self, count, printable},
    verdict,
};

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

fn on_noncentrality(job: &Job) -> Option<String> {
    let ways = [(Noncentrality::Pooled, "for all models together"), (Noncentrality::PerModel, "for each model")];
    ways.into_iter().find_map(|(way, words)| {
        let permutations = Some(job.options.unified.permutations_for(way)).filter(|&count| count > 0)?;
        let permutations = count(permutations.into());
        Some(format!("The statistic's non-centrality was estimated {words}, from {permutations} permutations."))
    })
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
    sentences.extend(cohort::on_design(manifest));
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
            let given = job.options.cross_validation.fold_name.as_ref().map(|name| format!(", on the folds in {name}"));
            let given = given.unwrap_or_default();
            sentences.push(format!("Models were ranked by their consistency in {folds}-fold cross-validation{given}."));
        }
        Family::Interaction => {}
        Family::Unified(_) => {
            sentences.extend(on_noncentrality(job));
            if let Some((p, components)) = job.options.unified.marginal_p.zip(job.options.unified.marginal_pcs) {
                sentences.push(format!(
                    "Variants with an effect of their own at p \u{2264} {} left the scan, and {components} of their \
                     principal components joined the covariates.",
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

fn on_listing(findings: &Findings, manifest: &Manifest) -> Vec<String> {
    let mut sentences = Vec::new();
    if let Some(list) = findings.interaction_list() {
        if let Some(p) = list.job.options.interaction.p_threshold {
            sentences.push(format!("Every pair with p \u{2264} {} for interaction was listed.", Value::from(p)));
        }
        if let Some(inflation) = list.quantiles.as_ref().and_then(|quantiles| quantiles.inflation()) {
            sentences
                .push(format!("The test's inflation factor over all pairs was {}.", inflation_in_words(inflation)));
        }
    }
    if let Some(genes) = &manifest.genes {
        sentences.push(format!("Each variant was assigned to the nearest gene in {}.", cohort::file_name(&genes.path)));
    }
    sentences
}

pub fn methods(findings: &Findings, manifest: &Manifest) -> Html {
    let job = &findings.job;
    let mut sentences = cohort::on_selection(findings, manifest);
    sentences.extend(on_method(findings, manifest));
    sentences.extend(on_significance(findings));
    sentences.extend(on_interaction(findings));
    sentences.extend(on_listing(findings, manifest));
    html! {
        p #methods { (printable(&sentences.join(" "))) }
        ol { li { (job.method.citation) } @if !job.method.is_interaction() { li { (citation::RITCHIE_2001) } } }
        p #options { "The options were " code { (printable(&cohort::all_options(manifest))) } "." }
        p { "run.json records those, and a digest of each input." }
    }
}
