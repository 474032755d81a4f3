//! Which variants and samples the user has asked for.

use std::collections::HashSet;

use shared::{
    options::OptionError,
    study::{SampleId, bare_label},
};

use crate::{
    chromosomes::{Chromosome, Chromosomes, HUMAN_AUTOSOMES, Karyotype},
    error::{Error, Location},
    matching::Sought,
    options::SelectionOptions,
};

/// The options that choose samples and variants, once they have been checked.
#[derive(Clone, Debug)]
pub struct Selection {
    /// Its list of chromosomes is in its one spelling.
    pub options: SelectionOptions,
    pub karyotype: Karyotype,
    /// The chromosomes to scan. If it is `None`, the autosomes are scanned.
    pub chromosomes: Option<Chromosomes>,
    /// The variants of models that are to be applied. No others are read.
    pub sought: Option<Sought>,
    /// The samples that those models were found in. They are left out.
    pub in_first_cohort: HashSet<SampleId>,
}

impl Selection {
    pub fn new(options: &SelectionOptions) -> Result<Self, OptionError> {
        options.check()?;
        let karyotype = Karyotype { autosomes: options.autosomes.unwrap_or(HUMAN_AUTOSOMES) };
        let chromosomes = options.chr.as_ref().map(|list| karyotype.list(list)).transpose();
        let chromosomes = chromosomes.map_err(|problem| OptionError(format!("--chr: {problem}")))?;
        let options = SelectionOptions { chr: chromosomes.as_ref().map(Chromosomes::to_string), ..options.clone() };
        Ok(Self { options, karyotype, chromosomes, sought: None, in_first_cohort: HashSet::new() })
    }

    /// Why a chromosome's variants are left out, if they are.
    pub(crate) fn reason_to_skip(&self, chromosome: &Chromosome) -> Option<String> {
        match &self.chromosomes {
            Some(chosen) if chosen.0.contains(chromosome) => None,
            Some(_) => Some("on a chromosome that --chr does not name".into()),
            // A model is applied wherever its variants are.
            None if self.sought.is_some() || self.karyotype.is_autosome(chromosome) => None,
            None => {
                let autosomes = self.karyotype.autosomes;
                Some(format!("on X, Y, XY or MT ({} to {}), and not named by --chr", autosomes + 1, autosomes + 4))
            }
        }
    }

    /// Refuses to take 23 to 26 for X, Y, XY and MT if a chromosome 27 suggests that they are autosomes.
    pub(crate) fn check_species(&self, labels: &[&str], location: &Location) -> Result<(), Error> {
        if self.options.autosomes.is_some() || self.chromosomes.is_some() {
            return Ok(());
        }
        let has = |number: u32| labels.iter().any(|label| bare_label(label).parse() == Ok(number));
        if has(HUMAN_AUTOSOMES + 1) && has(HUMAN_AUTOSOMES + 5) {
            return Err(location.error(
                "has a chromosome 27, so 23 to 26 may not be X, Y, XY and MT; \
                 give the species' number of autosomes with --autosomes",
            ));
        }
        Ok(())
    }
}
