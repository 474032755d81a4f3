//! The content of `.truth.json`.

use serde_json::{Value, json};

use super::table::trait_columns;
use crate::{
    cohort::Cohort,
    penetrance::Penetrance,
    simulation::{Planted, Simulation},
};

const FORMAT_VERSION: u32 = 1;

/// Records the planted variants, the disease model, and every option that is needed to make the same files again.
pub fn truth(cohort: &Cohort) -> Value {
    let all_places = cohort.planted.iter().flat_map(|planted| &planted.places);
    let planted_ids: Vec<String> = all_places.map(|&place| variant_id(cohort, place)).collect();
    let traits: Vec<Value> = cohort.planted.iter().map(|planted| describe_trait(cohort, planted)).collect();
    let mut truth = json!({
        "format_version": FORMAT_VERSION,
        "program_version": env!("CARGO_PKG_VERSION"),
        "planted": planted_ids,
        "traits": traits,
        "model": describe_model(&cohort.simulation.model),
        "options": describe_options(cohort.simulation),
    });
    if !cohort.tags.is_empty() {
        truth["tags"] = cohort.tags.iter().map(|&place| variant_id(cohort, place)).collect();
    }
    truth
}

fn variant_id(cohort: &Cohort, place: usize) -> String {
    cohort.variant(place).id.into_string()
}

fn describe_trait(cohort: &Cohort, planted: &Planted) -> Value {
    let planted_ids: Vec<String> = planted.places.iter().map(|&place| variant_id(cohort, place)).collect();
    json!({
        "trait": planted.kind.name(),
        "columns": trait_columns(planted.kind),
        "planted": planted_ids,
        "main_effect": planted.main_effect.map(|place| variant_id(cohort, place)),
    })
}

fn describe_model(model: &Penetrance) -> Value {
    json!({
        "name": model.name,
        "order": model.order(),
        "maf": (model.order() > 0).then_some(model.frequency),
        "penetrances": model.table,
        "prevalence": model.prevalence(),
        "heritability": model.heritability(),
        "ease_of_detection": model.ease(),
    })
}

fn describe_options(simulation: &Simulation) -> Value {
    let Simulation { seed, draw, samples, variants, traits, background, structure, .. } = simulation;
    let mut options = json!({
        "seed": seed,
        "draw": draw,
        "samples": samples,
        "variants": variants,
        "maf": background.frequencies,
        "missing": background.missing,
        "ld": background.linkage,
        "ld-block": background.block,
        "chromosomes": background.chromosomes,
        "alpha": traits.alpha,
        "gamma": traits.gamma,
        "delta": traits.delta,
        "covariates": traits.covariates,
        "case-share": traits.case_share,
        "censoring": traits.censoring,
        "skew": traits.skew,
    });
    if structure.populations > 1 {
        options["populations"] = json!(structure.populations);
        options["fst"] = json!(structure.fst);
        options["ancestry-effect"] = json!(structure.ancestry_effect);
    }
    if structure.family_size > 1 {
        options["family-size"] = json!(structure.family_size);
        options["family-effect"] = json!(structure.family_effect);
    }
    if let Some(untyped) = simulation.untyped {
        options["untyped-effect"] = json!(untyped.effect);
        options["untyped-tags"] = json!(untyped.tags);
    }
    options
}
