//! A cohort that follows a disease model. Its traits are drawn at once, and its genotypes as they are needed.

use std::sync::Arc;

use rand::{Rng, RngExt};
use rayon::prelude::*;
use shared::{
    cells,
    chunk::{self, Chunk, Genotypes},
    random::{self, Purpose},
    study::Variant,
};
use stats::bits;

use crate::{
    background::CausalVariant,
    draws::weighted,
    error::Error,
    penetrance::genotype_frequencies,
    people::People,
    simulation::{Planted, Simulation},
};

/// About this many words of genotypes are made at a time.
const BATCH_WORDS: usize = 1 << 19;

#[derive(Debug)]
pub struct Cohort<'a> {
    pub simulation: &'a Simulation,
    pub people: People,
    pub planted: Vec<Planted>,
    causal_variants: Vec<CausalVariant>,
    /// The seed of this draw. The simulation's seed fixes the population that it is drawn from.
    draw_seed: u64,
}

impl Simulation {
    /// Draws the people, their traits, and their genotypes at the causal variants.
    pub fn cohort(&self) -> Result<Cohort<'_>, Error> {
        self.check()?;
        let draw_seed: u64 = random::stream(self.seed, Purpose::Draw, self.draw).random();
        let random = &mut random::stream(draw_seed, Purpose::People, 0);
        // The IDs follow on from those of the previous draw, so that no two draws share one.
        let first_number = (self.draw as usize - 1) * self.samples + 1;
        let mut people = self.traits.people(random, first_number..first_number + self.samples);

        let planted = self.plant();
        let mut causal_variants = Vec::new();
        for Planted { kind, places, main_effect } in &planted {
            let main_effect = main_effect.map(|place| self.draw_main_effect_variant(random, place));
            let main_effect_counts = main_effect.as_ref().map_or(&[][..], |variant| &variant.counts);
            let cells = self.traits.add(random, &mut people, *kind, &self.model, main_effect_counts);
            causal_variants.extend(main_effect);
            causal_variants.extend(self.model_variants(places, &cells));
        }
        Ok(Cohort { simulation: self, people, planted, causal_variants, draw_seed })
    }

    fn draw_main_effect_variant(&self, random: &mut impl Rng, place: usize) -> CausalVariant {
        let frequency = self.background.frequency(self.seed, place / self.background.block);
        let weights = genotype_frequencies(frequency);
        let counts = (0..self.samples).map(|_| weighted(random, &weights) as u8).collect();
        CausalVariant { place, frequency, counts }
    }

    /// Reads the allele counts at each of the model's variants from the cells that the people are in.
    fn model_variants(&self, places: &[usize], cells: &[usize]) -> Vec<CausalVariant> {
        let mut variants = Vec::new();
        for (locus, &place) in places.iter().enumerate() {
            let genotypes = cells.iter().filter_map(|&cell| cells::genotypes_of(cell, places.len()).nth(locus));
            let counts = genotypes.map(|count| count as u8).collect();
            variants.push(CausalVariant { place, frequency: self.model.frequency, counts });
        }
        variants
    }
}

impl Cohort<'_> {
    pub fn variant(&self, place: usize) -> Variant {
        self.simulation.background.variant(self.simulation.variants, place)
    }

    pub fn variants(&self) -> impl Iterator<Item = Variant> {
        (0..self.simulation.variants).map(|place| self.variant(place))
    }

    /// Draws the genotypes, a few megabytes at a time. Each batch holds whole LD blocks.
    pub fn batches(&self) -> impl Iterator<Item = Arc<Chunk>> {
        let Simulation { samples, variants, .. } = *self.simulation;
        let block_size = self.simulation.background.block;
        let variant_words = 2 * bits::words(samples);
        let block_words = variant_words * block_size;
        let batch_size = BATCH_WORDS.div_ceil(block_words) * block_size;
        (0..variants).step_by(batch_size).map(move |first_place| {
            let first_block = first_place / block_size;
            let mut planes = vec![0; variant_words * batch_size.min(variants - first_place)];
            let blocks = planes.par_chunks_mut(block_words).enumerate();
            blocks.for_each(|(offset, planes)| self.fill_block(first_block + offset, planes));
            Arc::new(Chunk::new(samples, planes))
        })
    }

    /// Each block has a separate stream of random numbers, so the calls do not depend on the number of threads.
    fn fill_block(&self, block: usize, planes: &mut [u64]) {
        let background = &self.simulation.background;
        let causal = self.causal_variants.iter().find(|variant| variant.place / background.block == block);
        let frequency = match causal {
            Some(variant) => variant.frequency,
            None => background.frequency(self.simulation.seed, block),
        };
        let random = &mut random::stream(self.draw_seed, Purpose::Calls, block as u32);
        background.fill(random, self.simulation.samples, frequency, causal, planes);
    }

    /// Draws all the genotypes, and holds them in memory.
    pub fn genotypes(&self) -> Genotypes {
        let mut builder = chunk::Builder::new(self.simulation.samples);
        for batch in self.batches() {
            for calls in batch.variants() {
                builder.push(calls);
            }
        }
        builder.finish()
    }
}
