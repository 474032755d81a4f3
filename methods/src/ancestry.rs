//! A seeded panel of variants that stands for the genome, and the principal components of ancestry that it shows.

use rand::seq::index;
use shared::{
    chunk::Calls,
    index::{Place, Row, at_places},
    quality,
    random::{self, Purpose},
    separation::Locus,
    source::{GenotypeSource, LoadedGenotypes, Unreadable},
    study::Study,
};
use stats::{
    components::{Wanted, dot},
    isa::Isa,
};

use crate::components::{self, CentredCounts, Scaling};

/// The most variants in the panel. Two populations show once their Fst passes one over the root of this times the
/// samples, which is 0.0004 for 3,000 samples.
pub const PANEL_VARIANTS: usize = 2000;
/// With fewer, a panel says too little about the genome.
pub const FEWEST_PANEL_VARIANTS: usize = 50;
/// A variant is left out of the components if it passes this r2 with one of so many before it on its chromosome. A
/// block of linked variants would otherwise make a component of its own.
const PRUNING_R2: f64 = 0.2;
const PRUNING_WINDOW: usize = 50;
/// The most components that are taken for standing out from noise.
const MOST_EVIDENT: usize = 10;
/// A component stands out where its variance is this multiple of the largest that unrelated samples give. That one
/// varies by a share of about the panel's size to the power of -2/3, which is 7% for the smallest panel.
const ABOVE_NOISE: f64 = 1.1;
/// The error that is allowed in a component, as a share of one variant's variance.
const ERROR: f64 = 1e-3;

#[derive(Clone, Copy, Debug)]
pub struct PanelVariant<'a> {
    pub locus: Locus,
    pub calls: Calls<'a>,
}

pub struct GenomePanel {
    isa: Isa,
    samples: usize,
    rows: Vec<Row>,
    loci: Vec<Locus>,
    genotypes: LoadedGenotypes,
}

impl GenomePanel {
    /// Draws up to `most` variants from the study's autosomes.
    pub fn load(
        isa: Isa,
        study: &Study,
        source: &dyn GenotypeSource,
        seed: u64,
        most: usize,
    ) -> Result<Self, Unreadable> {
        let eligible: Vec<Place> =
            Place::all(study.variants.len()).filter(|&place| study.is_on_autosome(place)).collect();
        let mut random = random::stream(seed, Purpose::Ancestry, 0);
        let drawn = index::sample(&mut random, eligible.len(), eligible.len().min(most));
        let mut places: Vec<Place> = drawn.iter().map(|index| eligible[index]).collect();
        places.sort_unstable();

        let samples = study.samples.len();
        let rows = at_places(&study.rows, &places);
        let loci = places.iter().map(|&place| study.locus(place)).collect();
        Ok(Self { isa, samples, genotypes: source.hold(samples, &rows)?, rows, loci })
    }

    pub fn variants(&self) -> impl ExactSizeIterator<Item = PanelVariant<'_>> {
        self.rows.iter().zip(&self.loci).map(|(&row, &locus)| PanelVariant { locus, calls: self.genotypes.calls(row) })
    }

    /// The variants that are in no strong linkage with each other.
    pub fn pruned(&self) -> Vec<Calls<'_>> {
        let mut kept: Vec<PanelVariant> = Vec::new();
        for variant in self.variants() {
            let is_linked = |earlier: &PanelVariant| {
                earlier.locus.chromosome == variant.locus.chromosome
                    && quality::correlation(self.isa, earlier.calls, variant.calls).powi(2) > PRUNING_R2
            };
            if !kept.iter().rev().take(PRUNING_WINDOW).any(is_linked) {
                kept.push(variant);
            }
        }
        kept.into_iter().map(|variant| variant.calls).collect()
    }

    /// Each sample's score on the first `count` components, or on as many as have any variance.
    pub fn components(&self, count: usize) -> Vec<Vec<f64>> {
        self.leading(&self.pruned(), Wanted::first(count))
    }

    /// The same, for the components that stand out from the noise of unrelated samples.
    pub fn evident_components(&self) -> Vec<Vec<f64>> {
        let pruned = self.pruned();
        if pruned.len() < FEWEST_PANEL_VARIANTS {
            return Vec::new();
        }
        // This is the edge of Marchenko and Pastur's distribution, in units of one variant's variance.
        let variants = pruned.len() as f64;
        let noise = (1.0 + (variants / self.samples as f64).sqrt()).powi(2);
        self.leading(&pruned, Wanted { least_share: ABOVE_NOISE * noise / variants, ..Wanted::first(MOST_EVIDENT) })
    }

    fn leading(&self, variants: &[Calls], wanted: Wanted) -> Vec<Vec<f64>> {
        let wanted = Wanted { error: ERROR / variants.len() as f64, ..wanted };
        let components = components::leading(self.isa, self.samples, variants, Scaling::Standardised, wanted);
        components.into_iter().map(|component| component.scores).collect()
    }
}

/// For each variant, the correlation of its allele count with each of some components.
pub fn correlations(isa: Isa, samples: usize, variants: &[Calls], components: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let counts = CentredCounts::new(isa, samples, variants, Scaling::Standardised);
    let mut correlations = vec![Vec::new(); variants.len()];
    for scores in components {
        let length = dot(scores, scores).sqrt();
        for (of_variant, loading) in correlations.iter_mut().zip(counts.loadings(scores)) {
            of_variant.push(loading / length);
        }
    }
    correlations
}
