//! The part of the audit's first step that needs the panel: variants that are not linked with each other, but are both
//! linked with a third.
//!
//! Where haplotypes are long, as in crosses and breeds, two such variants can tag one that was never typed.

use methods::ancestry::{self, PanelVariant};
use shared::{chunk::Calls, index::Place, model::Model, quality, separation, source::LoadedGenotypes, study::Study};
use stats::{components::dot, isa::Isa};

use crate::structure::Panel;

pub struct Neighbours<'a> {
    isa: Isa,
    study: &'a Study,
    genotypes: &'a LoadedGenotypes,
    components: &'a [Vec<f64>],
    /// Each variant of the panel, with its correlation with each component.
    panel: Vec<(PanelVariant<'a>, Vec<f64>)>,
}

/// The squared correlation of two variants beyond ancestry, from their own and from each one's with the components.
fn partial_r2(correlation: f64, first: &[f64], second: &[f64]) -> f64 {
    (correlation - dot(first, second)).powi(2) / ((1.0 - dot(first, first)) * (1.0 - dot(second, second)))
}

impl<'a> Neighbours<'a> {
    pub fn new(isa: Isa, study: &'a Study, genotypes: &'a LoadedGenotypes, panel: &'a Panel) -> Self {
        let components = &panel.components;
        let calls: Vec<Calls> = panel.variants.variants().map(|variant| variant.calls).collect();
        let correlations = ancestry::correlations(isa, study.samples.len(), &calls, components);
        Self { isa, study, genotypes, components, panel: panel.variants.variants().zip(correlations).collect() }
    }

    /// Whether any two of a model's variants are linked with one variant of the panel on their chromosome.
    pub fn are_in(&self, model: Model) -> bool {
        separation::pairs(model.variants()).any(|(&first, &second)| self.have_common_link([first, second]))
    }

    fn have_common_link(&self, pair: [Place; 2]) -> bool {
        let chromosome = self.study.locus(pair[0]).chromosome;
        if self.study.locus(pair[1]).chromosome != chromosome {
            return false;
        }
        let samples = self.study.samples.len();
        let calls = pair.map(|place| self.genotypes.calls(self.study.row(place)));
        let with_ancestry = ancestry::correlations(self.isa, samples, &calls, self.components);
        let links_both = |(third, thirds_ancestry): &(PanelVariant, Vec<f64>)| {
            calls.iter().zip(&with_ancestry).all(|(&own, own_ancestry)| {
                let correlation = quality::correlation(self.isa, own, third.calls);
                separation::shows_linkage(partial_r2(correlation, own_ancestry, thirds_ancestry), samples)
            })
        };
        self.panel.iter().filter(|(third, _)| third.locus.chromosome == chromosome).any(links_both)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ancestry_is_taken_out_of_a_correlation() {
        // (0.5 - 0.6 x 0.8)^2 / ((1 - 0.36) (1 - 0.64)) = 0.0004 / 0.2304.
        assert!((partial_r2(0.5, &[0.6], &[0.8]) - 1.0 / 576.0).abs() < 1e-12);
        assert_eq!(partial_r2(0.5, &[], &[]), 0.25);
    }
}
