//! Warns where a second cohort may not be a fair replication of the first.

use std::{
    collections::{BTreeSet, HashSet},
    path::Path,
};

use report::{Manifest, stored};
use shared::study::{SampleId, Study};
use tracing::warn;

/// The family of a sample that has none.
const NO_FAMILY: &str = "0";

/// The number of samples that may be in both cohorts. A VCF has no families, and PLINK joins both IDs when it writes
/// one.
fn overlap(earlier: &[SampleId], later: &[SampleId]) -> usize {
    let single_ids = |id: &SampleId| [id.individual.to_string(), format!("{}_{}", id.family, id.individual)];
    let exact: HashSet<&SampleId> = earlier.iter().collect();
    let as_single_ids: HashSet<String> = earlier.iter().flat_map(single_ids).collect();
    let without_family: HashSet<&str> =
        earlier.iter().filter(|id| id.family == NO_FAMILY).map(|id| id.individual.as_str()).collect();
    let is_shared = |id: &&SampleId| {
        exact.contains(id)
            || id.family == NO_FAMILY && as_single_ids.contains(id.individual.as_str())
            || single_ids(id).iter().any(|single| without_family.contains(single.as_str()))
    };
    later.iter().filter(is_shared).count()
}

/// The columns that some terms come from. A factor's terms are named after its levels, which may differ between
/// cohorts.
fn columns_of(terms: &[String]) -> BTreeSet<String> {
    terms.iter().map(|term| term.split('=').next().unwrap_or_default().to_lowercase()).collect()
}

pub fn warn(run: &Path, manifest: &Manifest, study: &Study) -> Result<(), report::Error> {
    let shared = overlap(&stored::samples(run)?, &study.samples);
    if shared > 0 {
        warn!(
            "{shared} samples have the ID of a sample in {}; if they are the same people, this is no replication, and \
             --remove with its samples.tsv leaves them out",
            run.display()
        );
    }
    let present = columns_of(&study.covariate_names());
    let lacking: Vec<String> = columns_of(&manifest.covariates).difference(&present).cloned().collect();
    if !lacking.is_empty() {
        warn!(
            "the run had the covariates {}, and this cohort has none of that name; see --covar-name",
            lacking.join(", ")
        );
    }
    if manifest.identity.inputs.contains_key("pheno") && !study.inputs.iter().any(|input| input.role == "pheno") {
        warn!("the run took its trait from a --pheno table, and this cohort's is the genotype files' own");
    }
    Ok(())
}
