//! Which genes or loci interact with which.

use shared::{
    index::Place,
    quality,
    separation::{self, are_local},
    source::LoadedGenotypes,
    study::Study,
};
use stats::isa::Isa;

use crate::findings::Findings;

/// A network has the best links, up to as many as one figure can show.
const MOST_LINKS: usize = 30;
/// It is made from this many of the best interactions.
const MOST_MODELS: usize = 1000;

#[derive(Clone, Debug, Default)]
pub struct Network {
    /// Each is a gene, or else a locus: a variant with its neighbours. It is known by its variant in its best
    /// interaction.
    pub nodes: Vec<Place>,
    /// Best first.
    pub links: Vec<Link>,
    /// Whether some interactions are in no link.
    pub is_partial: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// The indices of its two nodes, ascending.
    pub ends: [usize; 2],
    /// The number of interactions that it stands for.
    pub models: usize,
}

/// Whether two variants have one gene or, where either has none, are neighbours.
fn share_node(isa: Isa, study: &Study, genotypes: &LoadedGenotypes, first: Place, second: Place) -> bool {
    if let Some((first_gene, second_gene)) = study.gene(first).zip(study.gene(second)) {
        return first_gene.id == second_gene.id;
    }
    let calls = |place| genotypes.calls(study.row(place));
    let r2 = || quality::correlation(isa, calls(first), calls(second)).powi(2);
    first == second || are_local(study.locus(first), study.locus(second), study.samples.len(), r2)
}

impl Network {
    /// The network of the models that are called interactions.
    pub(crate) fn of(isa: Isa, genotypes: &LoadedGenotypes, findings: &Findings) -> Self {
        let share = |first, second| share_node(isa, &findings.study, genotypes, first, second);
        let mut network = Self::default();
        let mut interactions = findings.models.iter().filter(|row| findings.is_interaction(row));
        for row in interactions.by_ref().take(MOST_MODELS) {
            for (&first, &second) in separation::pairs(row.model.variants()) {
                network.is_partial |= !network.add([first, second], share);
            }
        }
        network.is_partial |= interactions.next().is_some();
        network
    }

    /// Returns false where the pair lies within one node, or there is no room for it.
    fn add(&mut self, pair: [Place; 2], share: impl Fn(Place, Place) -> bool) -> bool {
        let mut nodes = self.nodes.clone();
        let mut ends = pair.map(|place| {
            nodes.iter().position(|&node| share(node, place)).unwrap_or_else(|| {
                nodes.push(place);
                nodes.len() - 1
            })
        });
        ends.sort_unstable();
        if let Some(link) = self.links.iter_mut().find(|link| link.ends == ends) {
            link.models += 1;
            return true;
        }
        let is_added = ends[0] != ends[1] && self.links.len() < MOST_LINKS;
        if is_added {
            self.nodes = nodes;
            self.links.push(Link { ends, models: 1 });
        }
        is_added
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_between_the_same_two_nodes_are_one_link() {
        let mut network = Network::default();
        let mut add = |pair: [u32; 2]| network.add(pair.map(Place), |first, second| first.0 / 10 == second.0 / 10);
        assert_eq!([[1, 21], [22, 3], [25, 40], [51, 52]].map(&mut add), [true, true, true, false]);
        assert_eq!(network.nodes, [1, 21, 40].map(Place));
        let links: Vec<_> = network.links.iter().map(|link| (link.ends, link.models)).collect();
        assert_eq!(links, [([0, 1], 2), ([1, 2], 1)]);
    }
}
