//! The people of a simulated cohort: their IDs, their traits and their covariates.

use std::{ops::Range, sync::Arc};

use methods::{method::Method, options::DEFAULT_SEED};
use shared::{
    cautions::Cautions,
    chunk::{Chunk, Genotypes},
    folds::DEFAULT_FOLDS,
    index::Row,
    random,
    study::{Covariate, SampleId, Study, Variant},
};
use stats::{
    outcome::{Outcome, TraitKind},
    survival::Lifetimes,
};

/// A covariate of this name is written in years, as a real study would have it.
pub const AGE: &str = "age";
/// A covariate of this name is 0 or 1, and is written as `female` or `male`.
pub const SEX: &str = "sex";

/// The fields of a trait that was not simulated are empty.
#[derive(Clone, Debug, Default)]
pub struct People {
    /// The numbers in their IDs.
    pub numbers: Range<usize>,
    pub cases: Vec<bool>,
    /// The values of the quantitative trait.
    pub quantities: Vec<f64>,
    pub times: Vec<f64>,
    pub events: Vec<bool>,
    pub entries: Vec<f64>,
    pub centres: Vec<u32>,
    pub are_exposed: Vec<bool>,
    pub covariates: Vec<Covariate>,
}

impl People {
    pub fn ids(&self) -> impl Iterator<Item = SampleId> {
        self.numbers.clone().map(|number| SampleId {
            family: format!("F{number:04}").into(),
            individual: format!("P{number:04}").into(),
        })
    }

    /// The study and the genotypes that a method would read from the cohort's files, with the default folds and no
    /// filters.
    pub fn study(
        &self,
        method: Method,
        kind: TraitKind,
        variants: Vec<Variant>,
        genotypes: &Genotypes,
    ) -> (Study, Genotypes) {
        let outcome = self.outcome(kind);
        let folds =
            method.has_folds().then(|| random::folds(DEFAULT_SEED, outcome.samples(), outcome.status(), DEFAULT_FOLDS));
        let job_order = outcome.job_order(folds.as_deref().unwrap_or_default());
        let genotypes = reorder_samples(genotypes, &job_order);
        let mut study = Study {
            samples: self.ids().collect(),
            outcome: Arc::new(outcome.select(&job_order)),
            covariates: Arc::default(),
            covariate_names: Vec::new(),
            folds: folds.map(|folds| stats::select(&folds, &job_order)).unwrap_or_default().into(),
            strata: Arc::default(),
            rows: (0..variants.len() as u32).map(Row).collect(),
            chromosomes: variants.iter().map(|variant| variant.chromosome.parse().unwrap_or(0)).collect(),
            variants,
            not_autosomes: Vec::new(),
            lists: None,
            genes: None,
            has_dosages: false,
            excluded_samples: Arc::default(),
            excluded_variants: Vec::new(),
            inputs: Vec::new(),
            cautions: Cautions::default(),
            job_order: job_order.into(),
        };
        if method.takes_covariates() {
            for Covariate { name, values } in &self.covariates {
                study.add_covariate(Covariate { name: name.clone(), values: stats::select(values, &study.job_order) });
            }
        }
        (study, genotypes)
    }

    fn outcome(&self, kind: TraitKind) -> Outcome {
        match kind {
            TraitKind::Binary => Outcome::binary(self.cases.clone()),
            TraitKind::Quantitative => Outcome::Quantitative(self.quantities.clone()),
            TraitKind::Survival => Outcome::Survival(Lifetimes {
                entries: self.entries.clone(),
                strata: self.centres.clone(),
                ..Lifetimes::new(self.times.clone(), self.events.clone())
            }),
        }
    }
}

fn reorder_samples(genotypes: &Genotypes, job_order: &[u32]) -> Genotypes {
    let reorder = |chunk: &Arc<Chunk>| {
        let variants: Vec<_> = chunk.variants().collect();
        Arc::new(Chunk::permuted(&variants, job_order))
    };
    Genotypes(genotypes.0.iter().map(reorder).collect())
}
