//! What to simulate, and where in the genome the disease model is planted.

#[cfg(test)]
mod tests;

use rand::RngExt;
use shared::random::{self, Purpose};
use stats::outcome::TraitKind;

use crate::{
    background::Background, error::Error, penetrance::Penetrance, structure::Structure, traits::TraitDesign,
    untyped::Untyped,
};

#[derive(Clone, Debug)]
pub struct Simulation {
    pub seed: u64,
    /// Which cohort to draw from the population, counting from 1. Each draw has different people, but the same
    /// variants, allele frequencies and planted variants.
    pub draw: u32,
    pub samples: usize,
    pub variants: usize,
    pub model: Penetrance,
    /// The traits to simulate. Each gets different planted variants.
    pub kinds: Vec<TraitKind>,
    pub traits: TraitDesign,
    pub background: Background,
    pub structure: Structure,
    pub untyped: Option<Untyped>,
}

/// The causal variants of one trait, by their places in the files.
#[derive(Clone, Debug)]
pub struct Planted {
    pub kind: TraitKind,
    /// The model's variants. They are in ascending order, which is also their order in the table of penetrances.
    pub places: Vec<usize>,
    /// The variant outside the model that has a main effect.
    pub main_effect: Option<usize>,
}

impl Simulation {
    /// Everything else has the same default as on the command line.
    pub fn new(model: Penetrance, kind: TraitKind, samples: usize, variants: usize) -> Self {
        Self {
            seed: 1,
            draw: 1,
            samples,
            variants,
            model,
            kinds: vec![kind],
            traits: TraitDesign::default(),
            background: Background::default(),
            structure: Structure::default(),
            untyped: None,
        }
    }

    /// Refuses a cohort that has too few variants, or that would lack either cases or controls.
    pub fn check(&self) -> Result<(), Error> {
        let blocks = self.background.blocks(self.variants);
        let unit = if self.background.block > 1 { "LD blocks" } else { "variants" };
        let planted = self.kinds.len() * self.planted_per_trait();
        if blocks < planted {
            return Err(Error(format!(
                "there are {blocks} {unit}, too few to plant {planted} variants; raise --variants"
            )));
        }
        let chromosomes = self.background.chromosomes;
        if blocks < chromosomes {
            return Err(Error(format!(
                "there are {blocks} {unit}, too few for {chromosomes} chromosomes; raise --variants"
            )));
        }
        let cases = self.traits.cases(self.samples);
        if self.kinds.contains(&TraitKind::Binary) && (cases == 0 || cases == self.samples) {
            return Err(Error(format!("{cases} of the {} samples would be cases; change --case-share", self.samples)));
        }
        Ok(())
    }

    fn has_main_effect(&self) -> bool {
        self.traits.delta != 0.0
    }

    fn planted_per_trait(&self) -> usize {
        self.model.order() + usize::from(self.has_main_effect())
    }

    /// Chooses the causal variants of each trait.
    pub(crate) fn plant(&self) -> Vec<Planted> {
        let mut unlinked = self.unlinked_places(self.kinds.len() * self.planted_per_trait()).into_iter();
        let mut planted = Vec::new();
        for &kind in &self.kinds {
            let mut places: Vec<usize> = unlinked.by_ref().take(self.model.order()).collect();
            places.sort_unstable();
            let main_effect = if self.has_main_effect() { unlinked.next() } else { None };
            planted.push(Planted { kind, places, main_effect });
        }
        planted
    }

    /// Chooses the neighbours that tag the untyped variant, if there is one. They are the first from the middle of the
    /// genome on that share no block with a causal variant.
    pub(crate) fn choose_tags(&self, planted: &[Planted]) -> Result<Vec<usize>, Error> {
        let Some(untyped) = self.untyped else { return Ok(Vec::new()) };
        let block_size = self.background.block;
        let is_free = |place: usize| {
            let mut causal = planted.iter().flat_map(|planted| planted.places.iter().chain(&planted.main_effect));
            place < self.variants && causal.all(|other| other / block_size != place / block_size)
        };
        let middle = self.variants / 2;
        let mut candidates = (middle..self.variants).chain(0..middle).map(|first| first..first + untyped.tags);
        match candidates.find(|tags| tags.clone().all(is_free)) {
            Some(tags) => Ok(tags.collect()),
            None => Err(Error("no variants are left to tag the untyped one; raise --variants".into())),
        }
    }

    /// Draws places that are all in different LD blocks.
    fn unlinked_places(&self, count: usize) -> Vec<usize> {
        let random = &mut random::stream(self.seed, Purpose::Population, 0);
        let block_size = self.background.block;
        let blocks = rand::seq::index::sample(random, self.background.blocks(self.variants), count);
        let place_in = |block: usize| {
            let first = block * block_size;
            random.random_range(first..self.variants.min(first + block_size))
        };
        blocks.iter().map(place_in).collect()
    }
}
