//! A study: the samples and variants that an analysis keeps, checked and ready to scan.

use std::path::PathBuf;

use crate::{chunk::Genotypes, job::Outcome, quality::Excuse};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SampleId {
    pub family: String,
    pub individual: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    pub id: String,
    pub chromosome: String,
    pub position: i64,
    /// Calls count the first.
    pub alleles: [String; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Covariate {
    pub name: String,
    pub values: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Excluded {
    Sample(SampleId),
    Variant(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exclusion {
    pub what: Excluded,
    /// The same words for all that were left out for one cause.
    pub reason: String,
    /// The figure behind the reason, where there is one.
    pub detail: Option<String>,
}

/// A file that the study was read from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub role: &'static str,
    pub path: PathBuf,
    /// BLAKE3 of its contents, in hexadecimal.
    pub digest: String,
}

#[derive(Clone, Debug)]
pub struct Study {
    /// In the genotype file's order. Everything else that has a value for each sample is in the job's order.
    pub samples: Vec<SampleId>,
    /// For each position in the job's order, the index into `samples`.
    pub job_order: Vec<u32>,
    pub outcome: Outcome,
    pub covariates: Vec<Covariate>,
    /// Empty for the unified methods.
    pub folds: Vec<u8>,
    /// In the input's order, as are the genotypes.
    pub variants: Vec<Variant>,
    pub genotypes: Genotypes,
    /// For a scan between two lists, whether each variant is in list A and in list B.
    pub lists: Option<Vec<[bool; 2]>>,
    pub exclusions: Vec<Exclusion>,
    pub inputs: Vec<Input>,
}

impl Study {
    /// Leaves out the variants for which `excuse` gives a reason and a detail.
    pub fn exclude_variants(&mut self, mut excuse: impl FnMut(usize) -> Excuse) {
        let mut kept = Vec::new();
        for (place, variant) in self.variants.iter().enumerate() {
            match excuse(place) {
                None => kept.push(place as u32),
                Some((reason, detail)) => {
                    self.exclusions.push(Exclusion { what: Excluded::Variant(variant.id.clone()), reason, detail });
                }
            }
        }
        self.variants = crate::job::select(&self.variants, &kept);
        self.lists = self.lists.as_ref().map(|lists| crate::job::select(lists, &kept));
        self.genotypes = self.genotypes.select(&kept);
    }
}
