//! The genes of a genome, and which of them is nearest to a position.

use std::collections::BTreeMap;

use compact_str::CompactString as Text;

use crate::separation::Locus;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gene {
    pub name: Text,
    /// Its first base and its last, counting from 1.
    pub start: i64,
    pub end: i64,
    /// It is false where the file does not say.
    pub codes_protein: bool,
}

/// Tells genes apart, as names do not: GENCODE has hundreds that are called Y_RNA.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GeneId {
    chromosome: u32,
    start: i64,
    end: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NearestGene<'a> {
    pub name: &'a str,
    pub id: GeneId,
    /// In bases. It is 0 within the gene.
    pub distance: i64,
}

#[derive(Debug)]
struct Chromosome {
    /// By their starts.
    genes: Vec<Gene>,
    /// For each gene, the furthest end among it and those before it.
    furthest_ends: Vec<i64>,
}

/// The chromosomes are numbered as a study's are.
#[derive(Debug)]
pub struct Genes(BTreeMap<u32, Chromosome>);

impl Gene {
    fn distance(&self, position: i64) -> i64 {
        (self.start - position).max(position - self.end).max(0)
    }
}

impl Chromosome {
    fn new(mut genes: Vec<Gene>) -> Self {
        genes.sort_by_key(|gene| gene.start);
        let mut furthest_ends = Vec::new();
        let mut furthest = 0;
        for gene in &genes {
            furthest = gene.end.max(furthest);
            furthest_ends.push(furthest);
        }
        Self { genes, furthest_ends }
    }

    /// A stretch of the genes that has all the nearest ones.
    fn around(&self, position: i64) -> &[Gene] {
        let started = self.genes.partition_point(|gene| gene.start <= position);
        let reach = self.furthest_ends[..started].last().map_or(0, |&end| end.min(position));
        let first = self.furthest_ends.partition_point(|&end| end < reach);
        let next_start = self.genes.get(started).map_or(position, |gene| gene.start);
        &self.genes[first..self.genes.partition_point(|gene| gene.start <= next_start)]
    }
}

impl Genes {
    pub fn new(chromosomes: impl IntoIterator<Item = (u32, Vec<Gene>)>) -> Self {
        Self(chromosomes.into_iter().map(|(number, genes)| (number, Chromosome::new(genes))).collect())
    }

    /// Of genes that are as near, it is one that codes for a protein, and then the shortest. It is `None` where the
    /// position is unknown, or its chromosome has no genes.
    pub fn nearest(&self, locus: Locus) -> Option<NearestGene<'_>> {
        let position = Some(locus.position).filter(|&position| position > 0)?;
        let genes = self.0.get(&locus.chromosome)?.around(position).iter();
        let gene = genes
            .min_by_key(|&gene| (gene.distance(position), !gene.codes_protein, gene.end - gene.start, &gene.name))?;
        let id = GeneId { chromosome: locus.chromosome, start: gene.start, end: gene.end };
        Some(NearestGene { name: &gene.name, id, distance: gene.distance(position) })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_nearest_gene_is_that_of_looking_at_every_one(spans in vec((1i64..60, 0i64..25, any::<bool>()), 1..8)) {
            let gene = |(index, &(start, length, codes_protein)): (usize, &(i64, i64, bool))| {
                Gene { name: index.to_string().into(), start, end: start + length, codes_protein }
            };
            let mut all: Vec<Gene> = spans.iter().enumerate().map(gene).collect();
            let genes = Genes::new([(3, all.clone())]);
            for position in 1..90 {
                let distance = |gene: &Gene| (gene.start..=gene.end).map(|base| (base - position).abs()).min().unwrap();
                all.sort_by_key(|gene| (distance(gene), !gene.codes_protein, gene.end - gene.start, gene.name.clone()));
                let id = GeneId { chromosome: 3, start: all[0].start, end: all[0].end };
                let expected = NearestGene { name: &all[0].name, id, distance: distance(&all[0]) };
                prop_assert_eq!(genes.nearest(Locus { chromosome: 3, position }), Some(expected));
            }
            prop_assert_eq!(genes.nearest(Locus { chromosome: 3, position: 0 }), None);
            prop_assert_eq!(genes.nearest(Locus { chromosome: 4, position: 9 }), None);
        }
    }
}
