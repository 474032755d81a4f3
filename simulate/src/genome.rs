//! The haplotypes of one draw from a population. Each block has its own stream of random numbers, so it is the same
//! whenever it is drawn, and on whichever thread.

use rand::Rng;
use shared::random::{self, Purpose};
use stats::bits;

use crate::{background::CausalVariant, simulation::Simulation};

#[derive(Debug)]
pub struct Genome<'a> {
    pub simulation: &'a Simulation,
    /// The seed of this draw. The simulation's seed fixes the population that it is drawn from.
    pub draw_seed: u64,
    /// The places whose blocks have a given allele frequency.
    pub fixed_frequencies: Vec<(usize, f64)>,
    /// The variants whose genotypes were drawn together with the traits.
    pub causal_variants: Vec<CausalVariant>,
}

impl Genome<'_> {
    fn block_of(&self, place: usize) -> usize {
        place / self.simulation.background.block
    }

    /// A block's allele frequency in each population.
    fn frequencies(&self, block: usize) -> Vec<f64> {
        // Stream 0 of the population chooses the planted variants.
        let random = &mut random::stream(self.simulation.seed, Purpose::Population, 1 + block as u32);
        let drawn = self.simulation.background.draw_frequency(random);
        let fixed = self.fixed_frequencies.iter().find(|&&(place, _)| self.block_of(place) == block);
        self.simulation.structure.frequencies(random, fixed.map_or(drawn, |&(_, frequency)| frequency))
    }

    /// A variant's allele frequency in the first population.
    pub fn frequency(&self, place: usize) -> f64 {
        self.frequencies(self.block_of(place))[0]
    }

    /// Returns the block's stream, from which its missing calls are drawn next.
    fn draw_haplotypes(&self, block: usize, planes: &mut [u64]) -> impl Rng + use<> {
        let Simulation { background, structure, samples, .. } = self.simulation;
        let frequencies = self.frequencies(block);
        let mut random = random::stream(self.draw_seed, Purpose::Calls, block as u32);
        if structure.is_absent() {
            let causal = self.causal_variants.iter().find(|variant| self.block_of(variant.place) == block);
            background.draw_haplotypes(&mut random, *samples, frequencies[0], causal, planes);
        } else {
            structure.draw_haplotypes(&mut random, background, *samples, &frequencies, planes);
        }
        random
    }

    /// Fills the bit planes of one block's variants with their calls.
    pub fn fill_block(&self, block: usize, planes: &mut [u64]) {
        let Simulation { background, samples, .. } = self.simulation;
        let mut random = self.draw_haplotypes(block, planes);
        for variant_planes in planes.chunks_exact_mut(2 * bits::words(*samples)) {
            background.haplotypes_to_calls(&mut random, *samples, variant_planes);
        }
    }

    /// The people who have a variant's counted allele, on each of the two haplotypes.
    pub fn alleles(&self, place: usize) -> [Vec<u64>; 2] {
        let Simulation { background, samples, variants, .. } = self.simulation;
        let words = bits::words(*samples);
        let block = self.block_of(place);
        let first = block * background.block;
        let mut planes = vec![0; 2 * words * background.block.min(variants - first)];
        self.draw_haplotypes(block, &mut planes);
        [0, 1].map(|haplotype| planes[(2 * (place - first) + haplotype) * words..][..words].to_vec())
    }

    /// Each person's allele count at a variant.
    pub fn counts(&self, place: usize) -> Vec<u8> {
        let [first, second] = self.alleles(place);
        let count = |sample| u8::from(bits::contains(&first, sample)) + u8::from(bits::contains(&second, sample));
        (0..self.simulation.samples).map(count).collect()
    }
}
