//! The variants of a simulated population: their places, their allele frequencies, and their calls.

use rand::{Rng, RngExt};
use shared::{
    bits,
    random::{self, Purpose},
    study::Variant,
};

use crate::draws::coins;

/// Each chromosome's variants are spread evenly over about this many bases.
const CHROMOSOME_LENGTH: usize = 240_000_000;

/// Variants come in blocks. Those of a block share an allele frequency, and different blocks are independent.
#[derive(Clone, Debug)]
pub struct Background {
    /// Allele frequencies are uniform between these.
    pub frequencies: [f64; 2],
    /// The chance that a call is missing.
    pub missing: f64,
    /// Variants in a block.
    pub block: usize,
    /// The chance that a haplotype repeats its allele at the next variant of a block, in place of a fresh draw. It is
    /// the correlation between neighbours.
    pub linkage: f64,
    pub chromosomes: usize,
}

impl Default for Background {
    fn default() -> Self {
        Self { frequencies: [0.05, 0.5], missing: 0.0, block: 1, linkage: 0.0, chromosomes: 1 }
    }
}

/// A variant whose calls were drawn with the traits. The rest of its block is linked to it.
#[derive(Clone, Debug)]
pub struct Anchor {
    pub place: usize,
    pub frequency: f64,
    pub counts: Vec<u8>,
}

impl Background {
    pub fn blocks(&self, variants: usize) -> usize {
        variants.div_ceil(self.block)
    }

    /// Chromosomes get equal numbers of whole blocks.
    pub fn variant(&self, variants: usize, place: usize) -> Variant {
        let blocks = self.blocks(variants);
        let chromosome = place / self.block * self.chromosomes / blocks;
        let first = (chromosome * blocks).div_ceil(self.chromosomes) * self.block;
        let spacing = (CHROMOSOME_LENGTH / (blocks.div_ceil(self.chromosomes) * self.block)).max(1);
        crate::variant(place, chromosome + 1, (place - first + 1) * spacing)
    }

    pub fn frequency(&self, seed: u64, block: usize) -> f64 {
        let [low, high] = self.frequencies;
        low + (high - low) * random::stream(seed, Purpose::Population, 1 + block as u32).random::<f64>()
    }

    /// Fills the bit planes of one block's variants, working outwards from its anchor or from its first variant.
    pub fn fill(
        &self,
        random: &mut impl Rng,
        samples: usize,
        frequency: f64,
        anchor: Option<&Anchor>,
        planes: &mut [u64],
    ) {
        let words = bits::words(samples);
        let (size, first) = (planes.len() / (2 * words), anchor.map_or(0, |anchor| anchor.place % self.block));
        // Until the end, each variant's two planes are its two haplotypes.
        for (haplotype, alleles) in planes[2 * words * first..][..2 * words].chunks_mut(words).enumerate() {
            match anchor {
                Some(anchor) => alleles.copy_from_slice(&bits::set_of(samples, |s| anchor.counts[s] > haplotype as u8)),
                None => alleles.fill_with(|| coins(random, frequency)),
            }
        }
        for (from, to) in (first + 1..size).map(|to| (to - 1, to)).chain((0..first).rev().map(|to| (to + 1, to))) {
            for word in 0..2 * words {
                let repeats = coins(random, self.linkage);
                planes[2 * words * to + word] =
                    planes[2 * words * from + word] & repeats | coins(random, frequency) & !repeats;
            }
        }
        let padding = !(u64::MAX >> (64 * words - samples));
        for variant in planes.chunks_exact_mut(2 * words) {
            let (low, high) = variant.split_at_mut(words);
            for (word, (low, high)) in low.iter_mut().zip(high).enumerate() {
                let missing = coins(random, self.missing) | if word + 1 == words { padding } else { 0 };
                (*low, *high) = (*low ^ *high | missing, *low & *high | missing);
            }
        }
    }
}
