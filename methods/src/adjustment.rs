//! Changes that are made to a study before any scan: covariates and a polygenic term from its own genotypes, and normal
//! scores.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shared::{
    chunk::MISSING,
    index::Place,
    options::{self, OptionError},
    source::{GenotypeSource, Unreadable},
    study::{Covariate, Study},
};
use stats::{
    bits,
    isa::Isa,
    outcome::{Outcome, TraitKind},
    regression::{self, PerfectFit},
};
use tracing::info;

use crate::{
    ancestry::{FEWEST_PANEL_VARIANTS, GenomePanel, PANEL_VARIANTS},
    null_fit::Phenotypes,
    polygenic::{self, PolygenicFit},
};

/// The most covariates that each option may add.
const MOST_TERMS: usize = 40;

/// What is done to the trait and the covariates before a scan.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Adjustment")]
pub struct AdjustmentOptions {
    /// Adjust for ancestry, by adding this many principal components of the genotypes to the covariates
    #[arg(long, value_name = "K")]
    pub pcs: Option<usize>,
    /// Add the allele counts of these variants to the covariates
    #[arg(long, value_name = "ID,ID", value_delimiter = ',')]
    pub condition: Vec<String>,
    /// Allow for relatives, by predicting the trait from variants all over the genome and scanning beside that
    #[arg(long)]
    pub polygenic: bool,
    /// Scan a quantitative trait's normal scores (its rank-based inverse normal transform), as suits a skewed one
    #[arg(long)]
    pub normal_scores: bool,
}

/// A reason why a study cannot be adjusted.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{option} needs at least {FEWEST_PANEL_VARIANTS} autosomal variants that are not strongly linked, and there \
         are {variants}; from a wider set of variants, give {remedy}"
    )]
    TooFewVariants { option: &'static str, variants: usize, remedy: &'static str },
    #[error(transparent)]
    PerfectFit(#[from] PerfectFit),
    #[error(
        "--condition names {0:?}, which is not among the analysed variants; check its ID, and that no filter leaves it \
         out"
    )]
    UnknownVariant(String),
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
}

impl AdjustmentOptions {
    pub(crate) fn check(&self) -> Result<(), OptionError> {
        options::in_range("--pcs", self.pcs, 1..=MOST_TERMS)?;
        options::refuse_if(
            self.condition.len() > MOST_TERMS,
            format!("--condition takes at most {MOST_TERMS} variants"),
        )
    }

    pub(crate) fn check_trait(&self, kind: TraitKind) -> Result<(), OptionError> {
        options::refuse_if(
            self.normal_scores && kind != TraitKind::Quantitative,
            format!("--normal-scores is for a quantitative trait, and this one is a {} trait", kind.name()),
        )
    }

    pub(crate) fn adds_covariates(&self) -> bool {
        self.pcs.is_some() || !self.condition.is_empty()
    }

    pub fn adjust(&self, isa: Isa, study: &mut Study, genotypes: &dyn GenotypeSource, seed: u64) -> Result<(), Error> {
        if self.normal_scores
            && let Outcome::Quantitative(values) = Arc::make_mut(&mut study.outcome)
        {
            *values = stats::normal_scores(values);
        }
        if self.adds_covariates() {
            self.add_covariates(isa, study, genotypes, seed)?;
        }
        if self.polygenic {
            add_polygenic_term(isa, study, genotypes, seed)?;
        }
        Ok(())
    }

    fn add_covariates(
        &self,
        isa: Isa,
        study: &mut Study,
        genotypes: &dyn GenotypeSource,
        seed: u64,
    ) -> Result<(), Error> {
        let mut added = Vec::new();
        for id in &self.condition {
            added.push(allele_counts(study, genotypes, id.trim())?);
        }
        if let Some(count) = self.pcs {
            let panel = GenomePanel::load(isa, study, genotypes, seed, PANEL_VARIANTS)?;
            let variants = panel.pruned().len();
            if variants < FEWEST_PANEL_VARIANTS {
                return Err(Error::TooFewVariants { option: "--pcs", variants, remedy: "components with --covar" });
            }
            for (number, values) in (1..).zip(panel.components(count)) {
                added.push(Covariate { name: format!("ancestry_pc{number}"), values });
            }
        }
        add_independent(isa, study, added);
        Ok(())
    }
}

fn add_polygenic_term(isa: Isa, study: &mut Study, genotypes: &dyn GenotypeSource, seed: u64) -> Result<(), Error> {
    // Chance then gives two people a kinship of about 1 / 63, which is a thirtieth of that of siblings.
    const VARIANTS: usize = 4000;
    let panel = GenomePanel::load(isa, study, genotypes, seed, VARIANTS)?;
    let pruned = panel.pruned();
    let variants = pruned.len();
    if variants < FEWEST_PANEL_VARIANTS {
        return Err(Error::TooFewVariants { option: "--polygenic", variants, remedy: "a prediction with --offset" });
    }
    let phenotypes = Phenotypes { outcome: &study.outcome, covariates: &study.covariates };
    let PolygenicFit { variance, predictions } = polygenic::fit(isa, phenotypes, &pruned, seed)?;
    info!(
        event = "polygenic",
        variance, variants, "the polygenic term of {variants} variants has a variance of {variance:.3}"
    );
    Arc::make_mut(&mut study.outcome).add_offsets(&predictions);
    Ok(())
}

/// A missing call takes the variant's mean.
fn allele_counts(study: &Study, genotypes: &dyn GenotypeSource, id: &str) -> Result<Covariate, Error> {
    let place = Place::all(study.variants.len()).find(|&place| study.variant(place).id == id);
    let row = study.row(place.ok_or_else(|| Error::UnknownVariant(id.into()))?);
    let samples = study.samples.len();
    let loaded = genotypes.hold(samples, &[row])?;
    let calls = loaded.calls(row);
    let [none, one, two] = calls.counts().map(f64::from);
    let mut values = vec![(one + 2.0 * two) / (none + one + two); samples];
    for count in 0..MISSING {
        let with_count: Vec<u64> = calls.with_code(count).collect();
        for sample in bits::members(&with_count) {
            values[sample] = count as f64;
        }
    }
    Ok(Covariate { name: id.into(), values })
}

/// Leaves out those that follow from the covariates before them.
fn add_independent(isa: Isa, study: &mut Study, added: Vec<Covariate>) {
    let mut columns = study.covariates.to_vec();
    columns.extend(added.iter().map(|covariate| covariate.values.clone()));
    let are_independent = regression::independent(isa, &columns).split_off(study.covariates.len());
    for (covariate, is_independent) in added.into_iter().zip(are_independent) {
        if is_independent {
            study.add_covariate(covariate);
        } else {
            let name = covariate.name;
            study
                .cautions
                .raise(format!("the covariate {name:?} is dropped: it follows from the covariates before it"));
        }
    }
    info!("covariates as fitted, with those from the genotypes: {}", study.covariate_names.clone().join(", "));
}
