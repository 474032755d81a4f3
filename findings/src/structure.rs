//! What the genotypes show of ancestry and relatives, and whether those follow the trait.

use std::cell::OnceCell;

use methods::ancestry::{GenomePanel, PANEL_VARIANTS, PanelVariant};
use shared::{
    source::{GenotypeSource, Unreadable},
    study::Study,
};
use stats::{
    bits,
    components::dot,
    isa::Isa,
    regression::{ModelTerms, NullModel, Regression},
    tails::PValue,
};

/// Structure is reported at this p-value. It is low, since each report casts doubt on a whole scan.
const LEVEL: f64 = 1e-3;
/// The standard deviation of the inflation factor of one variant: 1 / (2 m f(m)), for the density f of chi-square on
/// one degree of freedom and its median m.
pub(crate) const INFLATION_DEVIATION: f64 = 2.33;
/// The normal deviate of that level.
const DEVIATIONS: f64 = 3.09;
/// An inflation factor up to this is usual for a polygenic trait, and raises a p-value of 5e-8 by under five times.
const HARMLESS_INFLATION: f64 = 1.1;

/// The panel of a study, with the components of ancestry that stand out from noise.
pub struct Panel {
    pub variants: GenomePanel,
    pub components: Vec<Vec<f64>>,
}

/// The whole study's genotypes, from which a panel is read when it is first needed.
pub struct Genome<'a> {
    isa: Isa,
    study: &'a Study,
    source: &'a dyn GenotypeSource,
    seed: u64,
    panel: OnceCell<Panel>,
}

impl<'a> Genome<'a> {
    pub fn new(isa: Isa, study: &'a Study, source: &'a dyn GenotypeSource, seed: u64) -> Self {
        Self { isa, study, source, seed, panel: OnceCell::new() }
    }

    pub(crate) fn panel(&self) -> Result<&Panel, Unreadable> {
        if let Some(panel) = self.panel.get() {
            return Ok(panel);
        }
        let variants = GenomePanel::load(self.isa, self.study, self.source, self.seed, PANEL_VARIANTS)?;
        Ok(self.panel.get_or_init(|| Panel { components: variants.evident_components(), variants }))
    }
}

/// The structure of a cohort in which some components of ancestry stand out from noise.
#[derive(Clone, Copy, Debug)]
pub struct Structure {
    /// The number of those components.
    pub components: usize,
    /// The test of whether they predict the trait beside the covariates.
    pub p_ancestry: PValue,
    /// The genomic inflation factor of the panel's variants, beside the covariates.
    pub inflation: f64,
    variants: usize,
}

/// Twice the log-likelihood of the trait's regression on some covariates, up to a constant.
fn deviance_gained(regression: &Regression, samples: usize) -> f64 {
    let no_terms = ModelTerms { included: bits::all(samples), terms: Vec::new() };
    regression.deviances_gained(&[(no_terms, vec![0.0])])[0]
}

/// The median score statistic of the panel's allele counts, over what chance gives.
fn inflation(isa: Isa, null: &NullModel, panel: &GenomePanel) -> Option<f64> {
    let residuals = bits::Values::new(&null.residuals);
    let weights = bits::Values::new(&null.weights);
    let statistic = |variant: PanelVariant| {
        let weights = variant.calls.sums(isa, &weights);
        let mean = dot(&weights, &[0.0, 1.0, 2.0]) / weights.iter().sum::<f64>();
        let centred = [0.0, 1.0, 2.0].map(|count| count - mean);
        dot(&variant.calls.sums(isa, &residuals), &centred).powi(2) / dot(&weights, &centred.map(|value| value * value))
    };
    Some(stats::median(panel.variants().map(statistic).collect())? / stats::chi_square_exceeded_by(0.5))
}

impl Structure {
    /// It is `None` where no component stands out.
    pub(crate) fn of(isa: Isa, study: &Study, panel: &Panel) -> Option<Self> {
        if panel.components.is_empty() {
            return None;
        }
        let samples = study.samples.len();
        let covariates = study.covariates.as_slice();
        let without = Regression::new(isa, &study.outcome, covariates).ok()?;
        let lr = match Regression::new(isa, &study.outcome, &[covariates, &panel.components].concat()) {
            Ok(with) => deviance_gained(&with, samples) - deviance_gained(&without, samples),
            // The components predict the trait perfectly, which gains at least this.
            Err(_) => -deviance_gained(&without, samples),
        };
        Some(Self {
            components: panel.components.len(),
            p_ancestry: PValue::chi_square(lr, panel.components.len() as u32),
            inflation: inflation(isa, &without.null_model(), &panel.variants)?,
            variants: panel.variants.variants().len(),
        })
    }

    /// Whether ancestry follows the trait, beyond what the covariates allow for.
    pub fn has_ancestry(&self) -> bool {
        self.p_ancestry.value() <= LEVEL
    }

    /// Whether variants all over the genome follow the trait, as they do among relatives.
    pub fn has_relatives(&self) -> bool {
        let by_chance = 1.0 + DEVIATIONS * INFLATION_DEVIATION / (self.variants as f64).sqrt();
        self.inflation > by_chance.max(HARMLESS_INFLATION)
    }
}
