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
    genome::Genome,
    penetrance::genotype_frequencies,
    people::People,
    simulation::{Planted, Simulation},
    traits::Causes,
    untyped::{TAG_DISTANCE, TAG_FREQUENCY},
};

/// About this many words of genotypes are made at a time.
const BATCH_WORDS: usize = 1 << 19;

#[derive(Debug)]
pub struct Cohort<'a> {
    pub simulation: &'a Simulation,
    pub people: People,
    pub planted: Vec<Planted>,
    /// The places of the variants that tag an untyped one.
    pub tags: Vec<usize>,
    genome: Genome<'a>,
}

impl Simulation {
    /// Draws the people, their traits, and their genotypes at the causal variants.
    pub fn cohort(&self) -> Result<Cohort<'_>, Error> {
        self.check()?;
        let draw_seed: u64 = random::stream(self.seed, Purpose::Draw, self.draw).random();
        let random = &mut random::stream(draw_seed, Purpose::People, 0);
        // The IDs follow on from those of the previous draw, so that no two draws share one.
        let first_number = (self.draw as usize - 1) * self.samples + 1;
        let people = self.traits.people(random, first_number..first_number + self.samples);

        let planted = self.plant();
        let tags = self.choose_tags(&planted)?;
        let of_models = planted.iter().flat_map(|planted| &planted.places).map(|&place| (place, self.model.frequency));
        let fixed_frequencies = of_models.chain(tags.iter().map(|&place| (place, TAG_FREQUENCY))).collect();
        let genome = Genome { simulation: self, draw_seed, fixed_frequencies, causal_variants: Vec::new() };

        let mut shared_risks = self.structure.risks(random, self.samples);
        if let Some(untyped) = self.untyped {
            let alleles: Vec<_> = tags.iter().map(|&place| genome.alleles(place)).collect();
            untyped.add_risk(random, &alleles, &mut shared_risks);
        }
        let mut cohort = Cohort { simulation: self, people, planted: planted.clone(), tags, genome };
        for planted in &planted {
            if self.structure.is_absent() {
                cohort.draw_trait_with_genotypes(random, planted, &shared_risks);
            } else {
                cohort.draw_trait_from_genotypes(random, planted, &shared_risks);
            }
        }
        Ok(cohort)
    }
}

impl Cohort<'_> {
    /// Draws unrelated people's causal variants together with their trait, which lets cases be sampled as cases.
    fn draw_trait_with_genotypes(&mut self, random: &mut impl Rng, planted: &Planted, shared_risks: &[f64]) {
        let Simulation { traits, model, samples, .. } = self.simulation;
        let mut main_effect_counts = Vec::new();
        if let Some(place) = planted.main_effect {
            let weights = genotype_frequencies(self.genome.frequency(place));
            main_effect_counts = (0..*samples).map(|_| weighted(random, &weights) as u8).collect();
            self.genome.causal_variants.push(CausalVariant { place, counts: main_effect_counts.clone() });
        }
        let causes = Causes { shared_risks, main_effect_counts, cells: None };
        let cells = traits.add(random, &mut self.people, planted.kind, model, causes);
        for (locus, &place) in planted.places.iter().enumerate() {
            let genotypes = cells.iter().filter_map(|&cell| cells::genotypes_of(cell, model.order()).nth(locus));
            let counts = genotypes.map(|count| count as u8).collect();
            self.genome.causal_variants.push(CausalVariant { place, counts });
        }
    }

    /// Where genotypes follow ancestry or families, the causal variants are inherited like any others.
    fn draw_trait_from_genotypes(&mut self, random: &mut impl Rng, planted: &Planted, shared_risks: &[f64]) {
        let Simulation { traits, model, samples, .. } = self.simulation;
        let mut cells = vec![0; *samples];
        for &place in &planted.places {
            for (cell, count) in cells.iter_mut().zip(self.genome.counts(place)) {
                *cell = 3 * *cell + usize::from(count);
            }
        }
        let main_effect_counts = planted.main_effect.map(|place| self.genome.counts(place)).unwrap_or_default();
        let causes = Causes { shared_risks, main_effect_counts, cells: Some(cells) };
        traits.add(random, &mut self.people, planted.kind, model, causes);
    }

    /// The second of two tags is moved next to the first.
    pub fn variant(&self, place: usize) -> Variant {
        let Simulation { background, variants, .. } = self.simulation;
        let variant = background.variant(*variants, place);
        if self.tags.get(1) != Some(&place) {
            return variant;
        }
        let first = background.variant(*variants, self.tags[0]);
        let mut position = first.position + TAG_DISTANCE;
        if variant.chromosome == first.chromosome {
            position = position.min(variant.position);
        }
        Variant { chromosome: first.chromosome, position, ..variant }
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
            blocks.for_each(|(offset, planes)| self.genome.fill_block(first_block + offset, planes));
            Arc::new(Chunk::new(samples, planes))
        })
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
