//! Groups the reported models that are one finding, seen through linked variants.

use rayon::prelude::*;
use shared::{chunk::Calls, source::LoadedGenotypes, stage::Stage, study::Study};
use stats::isa::Isa;

use crate::{
    linkage::linked_variants,
    reported::{Reported, places_in},
};

/// The reported models and their variants. Here a variant is known by its index among those variants, and a model by
/// its index among the models, so that a lower one is better. Every list is ascending.
struct Clumping {
    links: Vec<Vec<u32>>,
    variants_of_model: Vec<Vec<u32>>,
    models_of_variant: Vec<Vec<u32>>,
}

/// A model that may be duplicated, filed under one of its variants.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    variant: u32,
    model: u32,
}

impl Clumping {
    fn new(links: Vec<Vec<u32>>, variants_of_model: Vec<Vec<u32>>) -> Self {
        let mut models_of_variant = vec![Vec::new(); links.len()];
        for (model, variants) in (0..).zip(&variants_of_model) {
            for &variant in variants {
                models_of_variant[variant as usize].push(model);
            }
        }
        Self { links, variants_of_model, models_of_variant }
    }

    /// The model's variant that is in the most models. A few variants are in most of them, so that few lists of
    /// candidates need to be made.
    fn anchor_of(&self, model: usize) -> u32 {
        let variants = self.variants_of_model[model].iter().copied();
        variants.max_by_key(|&variant| self.models_of_variant[variant as usize].len()).expect("a model has a variant")
    }

    /// The models that have a variant that is linked with an anchor, under each of their variants. They are sorted.
    fn candidates(&self, anchor: u32) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        for &linked in &self.links[anchor as usize] {
            for &model in &self.models_of_variant[linked as usize] {
                let variants = &self.variants_of_model[model as usize];
                candidates.extend(variants.iter().map(|&variant| Candidate { variant, model }));
            }
        }
        candidates.sort_unstable();
        candidates
    }

    fn duplicates(&self, model: usize, other: usize) -> bool {
        let is_covered = |&variant: &u32| {
            let links = &self.links[variant as usize];
            self.variants_of_model[other].iter().any(|theirs| links.binary_search(theirs).is_ok())
        };
        self.variants_of_model[model].iter().all(is_covered)
    }

    /// It is looked for under the links of one more of the model's variants.
    fn best_duplicate(&self, model: usize, anchor: u32, candidates: &[Candidate]) -> usize {
        let second = self.variants_of_model[model].iter().find(|&&variant| variant != anchor).unwrap_or(&anchor);
        let mut best = model;
        for &linked in &self.links[*second as usize] {
            let first = candidates.partition_point(|candidate| candidate.variant < linked);
            let filed = candidates[first..].iter().take_while(|candidate| candidate.variant == linked);
            let mut better = filed.map(|candidate| candidate.model as usize).take_while(|&other| other < best);
            best = better.find(|&other| self.duplicates(model, other)).unwrap_or(best);
        }
        best
    }

    fn best_duplicates(&self) -> Vec<usize> {
        let models = self.variants_of_model.len();
        let stage = Stage::counting("clumping the reported models", models);
        let anchors: Vec<u32> = (0..models).map(|model| self.anchor_of(model)).collect();
        let mut by_anchor: Vec<usize> = (0..models).collect();
        by_anchor.sort_by_key(|&model| anchors[model]);
        let search = |group: &[usize]| -> Vec<usize> {
            let anchor = anchors[group[0]];
            let candidates = self.candidates(anchor);
            stage.advance(group.len());
            group.iter().map(|&model| self.best_duplicate(model, anchor, &candidates)).collect()
        };
        let groups = by_anchor.par_chunk_by(|&first, &second| anchors[first] == anchors[second]);
        let found: Vec<usize> = groups.flat_map_iter(search).collect();
        let mut duplicates = vec![0; models];
        for (&model, duplicate) in by_anchor.iter().zip(found) {
            duplicates[model] = duplicate;
        }
        duplicates
    }
}

/// For each model, the index of the best one that it duplicates: each of its variants is, or is linked with, one of
/// that model's.
pub fn best_duplicates(isa: Isa, study: &Study, genotypes: &LoadedGenotypes, models: &[Reported]) -> Vec<usize> {
    let places = places_in(models);
    let calls: Vec<Calls> = places.iter().map(|&place| genotypes.calls(study.row(place))).collect();
    let index_of = |place| places.partition_point(|other| other < place) as u32;
    let variants_of_model = models.iter().map(|row| row.model.variants().iter().map(index_of).collect()).collect();
    Clumping::new(linked_variants(isa, &calls), variants_of_model).best_duplicates()
}

#[cfg(test)]
mod tests {
    use rand::{prelude::*, seq::index};

    use super::*;

    #[test]
    fn the_best_duplicate_is_that_of_comparing_every_two_models() {
        let mut random = StdRng::seed_from_u64(1);
        let are_linked = |first: u32, second: u32| {
            first == second || first.abs_diff(second) < 4 && !(first + second).is_multiple_of(3)
        };
        for order in 1..=4 {
            let links = (0..60).map(|variant| (0..60).filter(|&other| are_linked(variant, other)).collect()).collect();
            let draw = |_| index::sample(&mut random, 60, order).iter().map(|variant| variant as u32).collect();
            let models: Vec<Vec<u32>> = (0..300).map(draw).collect();
            let best = |model: &Vec<u32>| {
                models
                    .iter()
                    .position(|other| model.iter().all(|&own| other.iter().any(|&theirs| are_linked(own, theirs))))
            };
            let expected: Vec<usize> = models.iter().filter_map(best).collect();
            assert_eq!(Clumping::new(links, models).best_duplicates(), expected);
        }
    }
}
