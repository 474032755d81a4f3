//! Groups the reported models that are one finding, seen through linked variants.

use rayon::prelude::*;
use shared::{chunk::Calls, quality, source::LoadedGenotypes, study::Study};
use stats::isa::Isa;

use crate::reported::{Reported, places_in};

const LINKED_R2: f64 = 0.5;
/// A variant is compared with this many of the reported variants on either side of it in the input. That is all of them
/// under the default `--top`, and keeps a far longer list from taking quadratic time.
const WINDOW: usize = 4096;

/// The reported models and their variants. Here a variant is known by its index among those variants, and a model by
/// its index among the models, so that a lower one is better.
struct Linkage<'a> {
    isa: Isa,
    calls: Vec<Calls<'a>>,
    variants_of_model: Vec<Vec<usize>>,
    /// Each list is ascending.
    models_of_variant: Vec<Vec<usize>>,
}

impl Linkage<'_> {
    fn are_linked(&self, first: usize, second: usize) -> bool {
        let r2 = || quality::correlation(self.isa, self.calls[first], self.calls[second]).powi(2);
        first == second || first.abs_diff(second) <= WINDOW && r2() >= LINKED_R2
    }

    /// The model's variant that is in the most models. A few variants are in most of them, and only those need to be
    /// compared with every other.
    fn anchor_of(&self, model: usize) -> usize {
        let variants = self.variants_of_model[model].iter().copied();
        variants.max_by_key(|&variant| self.models_of_variant[variant].len()).expect("a model has a variant")
    }

    /// The models, ascending, that have a variant that is linked with an anchor. Some after `last_model` are left out.
    fn models_linked_with(&self, anchor: usize, last_model: usize) -> Vec<usize> {
        let mut models = Vec::new();
        for variant in anchor.saturating_sub(WINDOW)..self.calls.len().min(anchor + WINDOW + 1) {
            if self.models_of_variant[variant][0] <= last_model && self.are_linked(anchor, variant) {
                models.extend(&self.models_of_variant[variant]);
            }
        }
        models.sort_unstable();
        models.dedup();
        models
    }

    /// The first of the candidates that has a link for each of a model's variants besides its anchor.
    fn best_duplicate(&self, model: usize, anchor: usize, candidates: &[usize]) -> usize {
        let others = self.variants_of_model[model].iter().filter(|&&variant| variant != anchor);
        // Most candidates have the anchor itself, so each variant is compared with that only once.
        let others: Vec<(usize, bool)> = others.map(|&variant| (variant, self.are_linked(variant, anchor))).collect();
        let covers = |&candidate: &usize| {
            others.iter().all(|&(variant, is_linked_with_anchor)| {
                let is_link = |&other: &usize| {
                    if other == anchor { is_linked_with_anchor } else { self.are_linked(variant, other) }
                };
                self.variants_of_model[candidate].iter().any(is_link)
            })
        };
        candidates.iter().copied().find(covers).unwrap_or(model)
    }
}

/// For each model, the index of the best one that it duplicates: each of its variants is, or is linked with, one of
/// that model's.
pub fn best_duplicates(isa: Isa, study: &Study, genotypes: &LoadedGenotypes, models: &[Reported]) -> Vec<usize> {
    let places = places_in(models);
    let mut linkage = Linkage {
        isa,
        calls: places.iter().map(|&place| genotypes.calls(study.row(place))).collect(),
        variants_of_model: vec![Vec::new(); models.len()],
        models_of_variant: vec![Vec::new(); places.len()],
    };
    for (model, row) in models.iter().enumerate() {
        for place in row.model.variants() {
            let variant = places.partition_point(|other| other < place);
            linkage.variants_of_model[model].push(variant);
            linkage.models_of_variant[variant].push(model);
        }
    }
    let anchors: Vec<usize> = (0..models.len()).map(|model| linkage.anchor_of(model)).collect();
    let mut by_anchor: Vec<usize> = (0..models.len()).collect();
    by_anchor.sort_by_key(|&model| anchors[model]);
    let groups: Vec<&[usize]> = by_anchor.chunk_by(|&first, &second| anchors[first] == anchors[second]).collect();
    let search = |group: &&[usize]| -> Vec<usize> {
        let anchor = anchors[group[0]];
        let candidates = linkage.models_linked_with(anchor, group[group.len() - 1]);
        group.par_iter().map(|&model| linkage.best_duplicate(model, anchor, &candidates)).collect()
    };
    let found: Vec<Vec<usize>> = groups.par_iter().map(search).collect();
    let mut duplicates = vec![0; models.len()];
    for (&model, duplicate) in by_anchor.iter().zip(found.concat()) {
        duplicates[model] = duplicate;
    }
    duplicates
}
