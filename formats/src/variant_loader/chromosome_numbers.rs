//! Numbers the chromosomes of a genotype file in the order in which they first occur.

use std::collections::{BTreeMap, HashMap};

use shared::study::Text;
use tracing::warn;

use crate::{
    chromosomes::{Chromosome, Chromosomes, Karyotype},
    error::{Error, Location, listed},
    selection::Selection,
};

/// Labels that mean the same chromosome, such as `chr1` and `1`, get the same number.
#[derive(Default)]
pub struct ChromosomeNumbers {
    by_label: HashMap<Text, u32>,
    by_chromosome: BTreeMap<Chromosome, u32>,
}

impl ChromosomeNumbers {
    pub fn number(&mut self, label: &Text, karyotype: Karyotype) -> u32 {
        if let Some(&number) = self.by_label.get(label) {
            return number;
        }
        let next = self.by_chromosome.len() as u32;
        let number = *self.by_chromosome.entry(karyotype.chromosome(label)).or_insert(next);
        self.by_label.insert(label.clone(), number);
        number
    }

    pub fn not_autosomes(&self, karyotype: Karyotype) -> Vec<u32> {
        let others = self.by_chromosome.iter().filter(|(chromosome, _)| !karyotype.is_autosome(chromosome));
        others.map(|(_, &number)| number).collect()
    }

    /// Checks the file's chromosomes against the species, and against those that `--chr` names.
    pub fn check(&self, selection: &Selection, location: &Location) -> Result<(), Error> {
        let mut labels: Vec<&str> = self.by_label.keys().map(Text::as_str).collect();
        labels.sort_by_key(|&label| (self.by_label[label], label));
        selection.check_species(&labels, location)?;
        let Some(chosen) = &selection.chromosomes else { return Ok(()) };
        let absent = chosen.0.iter().filter(|chromosome| !self.by_chromosome.contains_key(chromosome));
        let absent = Chromosomes(absent.cloned().collect());
        if absent == *chosen {
            let problem = format!("has no variant on --chr {chosen}; its chromosomes are {}", listed(labels, 30));
            return Err(location.error(problem));
        }
        if !absent.0.is_empty() {
            warn!("{location}: has no variant on chromosome {absent}");
        }
        Ok(())
    }
}
