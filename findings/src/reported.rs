//! One reported model, with everything that is said about it.

use std::collections::BTreeSet;

use methods::{evidence::Evidence, judgement::Judgement};
use shared::{
    cells::{Cells, Labels},
    index::Place,
    model::Model,
    top::Scored,
};
use stats::{bits, tails::PValue};

use crate::audited::Audit;

/// One row of `models.tsv` or of `interactions.tsv`.
#[derive(Clone, Debug)]
pub struct Reported {
    /// From 1.
    pub rank: usize,
    pub model: Model,
    /// The whole-sample score, as it is compared.
    pub score: f64,
    /// The number of samples with a call at each of its variants.
    pub samples: u32,
    pub high_risk_samples: u32,
    /// The labels from all samples.
    pub labels: Labels,
    pub evidence: Evidence,
    /// The p-value that allows for the labelling, where the method has one.
    pub p: Option<PValue>,
    pub follow_up: FollowUp,
}

/// The tests that are the same under every method.
#[derive(Clone, Debug, Default)]
pub struct FollowUp {
    /// One for each of the model's variants.
    pub variants: Vec<SingleVariant>,
    pub p_interaction: Option<PValue>,
    /// The test by which an interaction is called. It is `p_interaction`, unless `--test` or `--scale` chose another.
    pub p_chosen: Option<PValue>,
    /// That test, made so as to withstand small cells and extreme values. It is made only where `p_chosen` survives
    /// correction.
    pub p_cautious: Option<PValue>,
    /// The test beyond the interactions of fewer variants, made in the same cases. For a pair it is `p_chosen`.
    pub p_beyond_subsets: Option<PValue>,
    /// The largest r2 between two of its variants.
    pub r2: Option<f64>,
    /// The least distance between two of its variants, in bases.
    pub distance: Option<u64>,
    /// Whether two of its variants may together tag one that was never typed.
    pub is_local: bool,
    /// It is made only where everything else would call the model an interaction.
    pub audit: Option<Audit>,
    /// The rank of the best model that it duplicates, which may be its own.
    pub clump: usize,
}

/// What is known of one variant by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SingleVariant {
    /// The test of its genotypes as a factor.
    pub p: Option<PValue>,
    pub is_out_of_equilibrium: bool,
    pub missingness_follows_trait: bool,
}

impl SingleVariant {
    pub fn fails_quality_control(&self) -> bool {
        self.is_out_of_equilibrium || self.missingness_follows_trait
    }
}

impl Reported {
    /// A model that has as yet no rank and no follow-up. `evidence` wraps its family's own.
    pub(crate) fn new<E>(model: Model, cells: &Cells, judgement: Judgement<E>, evidence: fn(E) -> Evidence) -> Self {
        Self {
            rank: 0,
            model,
            score: judgement.score,
            samples: bits::count(cells.called()),
            high_risk_samples: bits::count(&cells.high_risk(judgement.labels)),
            labels: judgement.labels,
            evidence: evidence(judgement.evidence),
            p: judgement.p,
            follow_up: FollowUp::default(),
        }
    }

    /// Its place in the order of scores, best first.
    pub(crate) fn scored(&self) -> Scored {
        Scored { score: self.score, model: self.model }
    }

    /// Whether it is among the models that won the most folds.
    pub fn is_optimal(&self) -> bool {
        self.evidence.cross_validated().is_some_and(|evidence| evidence.optimal)
    }
}

/// Sorts the models, and gives them their ranks.
pub fn ranked<Key: Ord>(mut models: Vec<Reported>, key: impl Fn(&Reported) -> Key) -> Vec<Reported> {
    models.sort_by_key(key);
    for (rank, model) in (1..).zip(&mut models) {
        model.rank = rank;
    }
    models
}

/// The places of the variants in some models, ascending.
pub fn places_in(models: &[Reported]) -> Vec<Place> {
    let places: BTreeSet<Place> = models.iter().flat_map(|row| row.model.variants()).copied().collect();
    places.into_iter().collect()
}
