//! A cohort that follows a disease model. Its traits are drawn at once, and its genotypes as they are needed.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use rand::RngExt;
use rayon::prelude::*;
use shared::{
    bits, cells,
    chunk::{Chunk, Genotypes},
    method::TraitKind,
    random::{self, Purpose},
    study::Variant,
};

use crate::{
    Background, Error, Penetrance, People, TraitDesign, background::Anchor, draws::weighted,
    penetrance::genotype_chances,
};

/// About this many words of genotypes are made at a time.
const BATCH_WORDS: usize = 1 << 19;

#[derive(Clone, Debug)]
pub struct Simulation {
    pub seed: u64,
    /// From 1. Each draw has other people, and the same variants, frequencies and planted places.
    pub draw: u32,
    pub samples: usize,
    pub variants: usize,
    pub model: Penetrance,
    /// Each gets planted variants of its own.
    pub kinds: Vec<TraitKind>,
    pub traits: TraitDesign,
    pub background: Background,
}

/// The places of the variants behind one trait.
#[derive(Clone, Debug)]
pub struct Planted {
    pub kind: TraitKind,
    /// Ascending, and in the order of the model's table.
    pub places: Vec<usize>,
    /// The variant outside the model that has an effect of its own.
    pub main_effect: Option<usize>,
}

#[derive(Debug)]
pub struct Cohort<'a> {
    pub simulation: &'a Simulation,
    pub people: People,
    pub planted: Vec<Planted>,
    anchors: Vec<Anchor>,
    /// The seed of this draw.
    seed: u64,
}

impl Simulation {
    /// With the defaults of the command line.
    pub fn new(model: Penetrance, kind: TraitKind, samples: usize, variants: usize) -> Self {
        let (traits, background) = Default::default();
        Self { seed: 1, draw: 1, samples, variants, model, kinds: vec![kind], traits, background }
    }

    fn planted_for_each_trait(&self) -> usize {
        self.model.order() + usize::from(self.traits.delta != 0.0)
    }

    pub fn check(&self) -> Result<(), Error> {
        let (blocks, planted) =
            (self.background.blocks(self.variants), self.kinds.len() * self.planted_for_each_trait());
        let (cases, chromosomes) = (self.traits.cases(self.samples), self.background.chromosomes);
        let unlinked = if self.background.block > 1 { "LD blocks" } else { "variants" };
        if blocks < planted {
            Err(Error(format!("there are {blocks} {unlinked}, too few to plant {planted} variants; raise --variants")))
        } else if blocks < chromosomes {
            Err(Error(format!(
                "there are {blocks} {unlinked}, too few for {chromosomes} chromosomes; raise --variants"
            )))
        } else if self.kinds.contains(&TraitKind::Binary) && (cases == 0 || cases == self.samples) {
            Err(Error(format!("{cases} of the {} samples would be cases; change --case-share", self.samples)))
        } else {
            Ok(())
        }
    }

    /// One random place in each of some random blocks.
    fn planted(&self) -> Vec<Planted> {
        let (random, size) = (&mut random::stream(self.seed, Purpose::Population, 0), self.background.block);
        let count = self.kinds.len() * self.planted_for_each_trait();
        let blocks = rand::seq::index::sample(random, self.background.blocks(self.variants), count);
        let mut places =
            blocks.iter().map(|block| random.random_range(block * size..self.variants.min((block + 1) * size)));
        let plant = |&kind: &TraitKind| {
            let mut own: Vec<usize> = places.by_ref().take(self.planted_for_each_trait()).collect();
            let main_effect = own.pop_if(|_| self.traits.delta != 0.0);
            own.sort_unstable();
            Planted { kind, places: own, main_effect }
        };
        self.kinds.iter().map(plant).collect()
    }

    pub fn cohort(&self) -> Result<Cohort<'_>, Error> {
        self.check()?;
        let (seed, planted) = (random::stream(self.seed, Purpose::Draw, self.draw).random(), self.planted());
        let (random, first) =
            (&mut random::stream(seed, Purpose::People, 0), (self.draw as usize - 1) * self.samples + 1);
        let (mut people, mut anchors) = (self.traits.people(random, first..first + self.samples), Vec::new());
        for Planted { kind, places, main_effect } in &planted {
            let outside = main_effect.map(|place| {
                let frequency = self.background.frequency(self.seed, place / self.background.block);
                let counts = (0..self.samples).map(|_| weighted(random, &genotype_chances(frequency)) as u8).collect();
                Anchor { place, frequency, counts }
            });
            let counts = outside.as_ref().map_or(&[][..], |anchor| &anchor.counts);
            let cells = self.traits.add(random, &mut people, *kind, &self.model, counts);
            anchors.extend(outside);
            for (k, &place) in places.iter().enumerate() {
                let counts = cells.iter().filter_map(|&cell| cells::genotypes_of(cell, places.len()).nth(k));
                anchors.push(Anchor {
                    place,
                    frequency: self.model.frequency,
                    counts: counts.map(|count| count as u8).collect(),
                });
            }
        }
        Ok(Cohort { simulation: self, people, planted, anchors, seed })
    }
}

impl Cohort<'_> {
    pub fn variant(&self, place: usize) -> Variant {
        self.simulation.background.variant(self.simulation.variants, place)
    }

    pub fn variants(&self) -> impl Iterator<Item = Variant> {
        (0..self.simulation.variants).map(|place| self.variant(place))
    }

    /// The genotypes, a few megabytes at a time. Each block has its own random numbers, so threads change nothing.
    pub fn batches(&self) -> impl Iterator<Item = Arc<Chunk>> {
        let Simulation { samples, variants, ref background, .. } = *self.simulation;
        let width = 2 * bits::words(samples);
        let step = BATCH_WORDS.div_ceil(width * background.block) * background.block;
        (0..variants).step_by(step).map(move |first| {
            let mut planes = vec![0; width * step.min(variants - first)];
            planes.par_chunks_mut(width * background.block).enumerate().for_each(|(offset, planes)| {
                let block = first / background.block + offset;
                let anchor = self.anchors.iter().find(|anchor| anchor.place / background.block == block);
                let frequency =
                    anchor.map_or_else(|| background.frequency(self.simulation.seed, block), |anchor| anchor.frequency);
                background.fill(
                    &mut random::stream(self.seed, Purpose::Calls, block as u32),
                    samples,
                    frequency,
                    anchor,
                    planes,
                );
            });
            Arc::new(Chunk::new(samples, planes))
        })
    }

    pub fn genotypes(&self) -> Genotypes {
        let mut builder = shared::chunk::Builder::new(self.simulation.samples);
        self.batches().for_each(|batch| batch.variants().for_each(|calls| builder.push(calls)));
        builder.finish()
    }
}
