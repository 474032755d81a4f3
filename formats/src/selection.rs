//! Which variants and samples the user has asked for.

use std::path::PathBuf;

use shared::{quality::Filters, study::Variant};

use crate::{
    chromosomes::{self, Chromosome, Chromosomes, HUMAN_AUTOSOMES, Karyotype},
    error::{Error, Place},
    lists::VariantList,
    matching::Sought,
};

#[derive(Clone, Debug)]
pub struct Selection {
    pub karyotype: Karyotype,
    /// Whether the user gave the number of autosomes.
    pub knows_species: bool,
    /// Without it, the autosomes.
    pub chromosomes: Option<Chromosomes>,
    pub filters: Filters,
    /// The largest share of a sample's calls that may be missing.
    pub mind: Option<f64>,
    /// The smallest p-value of Hardy-Weinberg equilibrium.
    pub hwe: Option<f64>,
    pub keep: Option<PathBuf>,
    pub remove: Option<PathBuf>,
    pub extract: Option<PathBuf>,
    pub exclude: Option<PathBuf>,
    pub set_a: Option<PathBuf>,
    /// Without it, list A is paired with all variants.
    pub set_b: Option<PathBuf>,
    /// The variants of models that are to be applied. No others are read.
    pub sought: Option<Sought>,
}

impl Default for Selection {
    fn default() -> Self {
        let (chromosomes, mind, hwe, keep, remove, extract, exclude, set_a, set_b, sought) = Default::default();
        let (karyotype, filters) = (Karyotype { autosomes: HUMAN_AUTOSOMES }, Filters::DEFAULT);
        Self {
            karyotype,
            knows_species: false,
            chromosomes,
            filters,
            mind,
            hwe,
            keep,
            remove,
            extract,
            exclude,
            set_a,
            set_b,
            sought,
        }
    }
}

impl Selection {
    pub(crate) fn excuse_for_chromosome(&self, chromosome: &Chromosome) -> Option<String> {
        let first = self.karyotype.autosomes + 1;
        match &self.chromosomes {
            Some(chosen) if !chosen.0.contains(chromosome) => Some("on a chromosome that --chr does not name".into()),
            None if self.sought.is_some() => None,
            None if !self.karyotype.is_autosome(chromosome) => {
                Some(format!("on X, Y, XY or MT ({first} to {}), and not named by --chr", first + 3))
            }
            _ => None,
        }
    }

    /// Refuses to take 23 to 26 for X, Y, XY and MT where higher numbers show that they are autosomes.
    pub(crate) fn check_species<'a>(&self, labels: impl Iterator<Item = &'a str>, place: &Place) -> Result<(), Error> {
        let numbers: Vec<u32> = labels.filter_map(|label| chromosomes::bare(label).parse().ok()).collect();
        let has = |number| numbers.contains(&number);
        if self.knows_species || self.chromosomes.is_some() || !(has(HUMAN_AUTOSOMES + 1) && has(HUMAN_AUTOSOMES + 5)) {
            return Ok(());
        }
        Err(place.error("has a chromosome 27, so 23 to 26 may not be X, Y, XY and MT; give the species' number of autosomes with --autosomes"))
    }
}

/// The part of a selection that judges a variant without its calls.
pub struct Chooser<'a> {
    pub selection: &'a Selection,
    /// Those of `--extract`, `--exclude`, `--set-a` and `--set-b`.
    pub lists: [Option<VariantList>; 4],
}

impl<'a> Chooser<'a> {
    pub fn new(selection: &'a Selection) -> Result<Self, Error> {
        let read = |role, path: &Option<PathBuf>| path.as_ref().map(|path| VariantList::read(role, path)).transpose();
        let Selection { extract, exclude, set_a, set_b, .. } = selection;
        Ok(Self {
            selection,
            lists: [read("extract", extract)?, read("exclude", exclude)?, read("set-a", set_a)?, read("set-b", set_b)?],
        })
    }

    /// Whether the variant is in list A and in list B, or why it is left out.
    pub fn judge(&self, row: usize, variant: &Variant) -> Result<[bool; 2], String> {
        let [extracted, excluded, in_a, in_b] =
            self.lists.each_ref().map(|list| list.as_ref().map(|list| list.names(row, variant)));
        let lists = [in_a, in_b].map(|named| named != Some(false));
        self.selection
            .excuse_for_chromosome(&self.selection.karyotype.chromosome(&variant.chromosome))
            .map_or(Ok(()), Err)?;
        let reasons = [
            (variant.position < 0, "a negative position, which in PLINK files marks a variant to skip"),
            (
                self.selection
                    .sought
                    .as_ref()
                    .is_some_and(|sought| !sought.includes(self.selection.karyotype, variant)),
                "in no model",
            ),
            (extracted == Some(false), "not in --extract"),
            (excluded == Some(true), "in --exclude"),
            (lists == [false; 2], "in neither --set-a nor --set-b"),
        ];
        reasons.into_iter().find(|(holds, _)| *holds).map_or(Ok(lists), |(_, reason)| Err(reason.into()))
    }
}
