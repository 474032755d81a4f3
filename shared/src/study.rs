//! A study: the samples and variants that an analysis keeps, checked and ready to scan.

use std::{path::PathBuf, sync::Arc};

pub use compact_str::CompactString as Text;

use crate::{
    chunk::Calls,
    job::{Outcome, select},
    library::Holding,
    model::Model,
    quality::Excuse,
    separation::Locus,
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SampleId {
    pub family: Text,
    pub individual: Text,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    pub id: Text,
    pub chromosome: Text,
    pub position: i64,
    /// Calls count the first.
    pub alleles: [Text; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Covariate {
    pub name: String,
    pub values: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Excluded {
    Sample(SampleId),
    /// With its chromosome, numbered as in [`Study::chromosomes`].
    Variant(Text, u32),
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
    pub role: String,
    pub path: PathBuf,
    /// BLAKE3 of its contents, in hexadecimal.
    pub digest: String,
}

#[derive(Clone, Debug)]
pub struct Study {
    /// In the genotype file's order. Everything else that has a value for each sample is in the job's order.
    pub samples: Arc<[SampleId]>,
    /// For each position in the job's order, the index into `samples`.
    pub job_order: Vec<u32>,
    pub outcome: Outcome,
    pub covariates: Vec<Covariate>,
    /// Empty for the unified methods.
    pub folds: Vec<u8>,
    /// The groups that permutations keep to. Empty where there is one.
    pub strata: Vec<u32>,
    /// In the input's order.
    pub variants: Vec<Variant>,
    /// Each variant's number in the genotype files.
    pub rows: Vec<u32>,
    /// Each variant's chromosome, numbered so that spellings of one label agree.
    pub chromosomes: Vec<u32>,
    /// The numbers of those that are X, Y, XY or MT.
    pub not_autosomes: Vec<u32>,
    /// For a scan between two lists, whether each variant is in list A and in list B.
    pub lists: Option<Vec<[bool; 2]>>,
    pub exclusions: Vec<Exclusion>,
    pub inputs: Vec<Input>,
}

impl Study {
    pub fn covariate_values(&self) -> Vec<Vec<f64>> {
        self.covariates.iter().map(|covariate| covariate.values.clone()).collect()
    }

    /// A model's calls, from a holding that has its variants.
    pub fn calls<'a>(&self, genotypes: &'a Holding, model: Model) -> Vec<Calls<'a>> {
        model.variants().iter().map(|&place| genotypes.calls(self.rows[place as usize])).collect()
    }

    pub fn locus(&self, place: usize) -> Locus {
        (self.chromosomes[place], self.variants[place].position)
    }

    /// A model's variants, as in `rs1+rs2`.
    pub fn name_of(&self, model: Model) -> String {
        model.variants().iter().map(|&place| self.variants[place as usize].id.as_str()).collect::<Vec<_>>().join("+")
    }

    /// The same samples with some of the variants, and the exclusions that concern them.
    pub fn narrowed(&self, places: &[u32], exclusions: Vec<Exclusion>) -> Self {
        Self {
            samples: self.samples.clone(),
            job_order: self.job_order.clone(),
            outcome: self.outcome.clone(),
            covariates: self.covariates.clone(),
            folds: self.folds.clone(),
            strata: self.strata.clone(),
            variants: select(&self.variants, places),
            rows: select(&self.rows, places),
            chromosomes: select(&self.chromosomes, places),
            not_autosomes: self.not_autosomes.clone(),
            lists: self.lists.as_ref().map(|lists| select(lists, places)),
            exclusions,
            inputs: self.inputs.clone(),
        }
    }

    /// The study of each chromosome, in the order in which they first occur.
    pub fn by_chromosome(&self) -> Vec<Self> {
        let mut parts = std::collections::BTreeMap::<u32, (Vec<u32>, Vec<Exclusion>)>::new();
        (0..)
            .zip(&self.chromosomes)
            .for_each(|(place, &chromosome)| parts.entry(chromosome).or_default().0.push(place));
        for exclusion in &self.exclusions {
            let concerned = if let Excluded::Variant(_, chromosome) = exclusion.what {
                chromosome..=chromosome
            } else {
                0..=u32::MAX
            };
            parts.range_mut(concerned).for_each(|(_, (_, own))| own.push(exclusion.clone()));
        }
        parts.into_values().map(|(places, exclusions)| self.narrowed(&places, exclusions)).collect()
    }

    /// Leaves out the variants for which `excuse` gives a reason and a detail.
    pub fn exclude_variants(&mut self, mut excuse: impl FnMut(usize) -> Excuse) {
        let (mut kept, mut exclusions) = (Vec::new(), std::mem::take(&mut self.exclusions));
        for (place, variant) in self.variants.iter().enumerate() {
            match excuse(place) {
                None => kept.push(place as u32),
                Some((reason, detail)) => {
                    let what = Excluded::Variant(variant.id.clone(), self.chromosomes[place]);
                    exclusions.push(Exclusion { what, reason, detail });
                }
            }
        }
        *self = self.narrowed(&kept, exclusions);
    }
}
