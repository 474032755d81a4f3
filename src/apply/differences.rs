//! Warns where a second cohort may not be a fair replication of the first.

use std::collections::BTreeSet;

use report::Manifest;
use shared::study::Study;
use stats::outcome::Outcome;
use tracing::warn;

/// The columns that some terms come from. A factor's terms are named after its levels, which may differ between
/// cohorts.
fn columns_of(terms: &[String]) -> BTreeSet<String> {
    terms.iter().map(|term| term.split('=').next().unwrap_or_default().to_lowercase()).collect()
}

pub fn warn(manifest: &Manifest, study: &Study) {
    let present = columns_of(&study.covariate_names);
    let lacking: Vec<String> = columns_of(&manifest.covariates).difference(&present).cloned().collect();
    if !lacking.is_empty() {
        warn!(
            "the run had the covariates {}, and this cohort has none of that name; see --covar-name",
            lacking.join(", ")
        );
    }
    let has_strata = matches!(&*study.outcome, Outcome::Survival(lifetimes) if !lifetimes.strata.is_empty());
    if manifest.identity.options.contains_key("baseline-strata") && !has_strata {
        warn!("the run had --baseline-strata, and this cohort has one baseline hazard");
    }
    if manifest.identity.options.contains_key("polygenic") {
        warn!("the run had --polygenic, and a replication makes no allowance for relatives, unless by --offset");
    }
    if manifest.identity.inputs.contains_key("pheno") && !study.inputs.iter().any(|input| input.role == "pheno") {
        warn!("the run took its trait from a --pheno table, and this cohort's is the genotype files' own");
    }
}
