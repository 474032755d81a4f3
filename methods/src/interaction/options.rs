//! The options of the interaction list.

use serde::{Deserialize, Serialize};
use shared::options::{self, OptionError};
use stats::outcome::{Outcome, TraitKind};

/// The most pairs that chance alone may put under `--p-threshold`. The list is held in memory, and each of its pairs
/// is fitted.
pub const MOST_EXPECTED: usize = 500_000;
/// Under a threshold, the list has room for twice the expected pairs, and for this many more.
const ROOM_FOR_REAL_PAIRS: usize = 100_000;

/// How pairs are tested for interaction, and which of them are listed.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Interactions")]
pub struct InteractionOptions {
    /// Leave out the interaction list, which every scan of pairs otherwise makes
    #[arg(long)]
    pub no_interactions: bool,
    /// Whether to test one term for each combination of genotypes (the default), or the product of the allele counts
    #[arg(long)]
    pub test: Option<InteractionTest>,
    /// For a case-control trait, whether the variants' own effects add up in log odds (the default) or in risk
    #[arg(long)]
    pub scale: Option<InteractionScale>,
    /// List every pair whose p-value of interaction is at most this, in place of the best --top
    #[arg(long, value_name = "P")]
    pub p_threshold: Option<f64>,
}

/// What is tested beside the variants' own effects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum InteractionTest {
    /// One term for each cell, against the variants as factors
    #[default]
    Genotypic,
    /// The product of the allele counts, beside the two counts
    Product,
}

/// The scale on which effects on a disease add up where there is no interaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum InteractionScale {
    LogOdds,
    Risk,
}

impl InteractionOptions {
    pub(crate) fn check(&self, order: usize) -> Result<(), OptionError> {
        options::refuse_if(
            self.p_threshold.is_some_and(|p| !(p > 0.0 && p <= 1.0)),
            "--p-threshold must be a number above 0 and at most 1",
        )?;
        let of_the_list = [
            ("--test", self.test.is_some()),
            ("--scale", self.scale.is_some()),
            ("--p-threshold", self.p_threshold.is_some()),
        ];
        for (name, is_given) in of_the_list {
            options::excludes((name, is_given), ("--no-interactions", self.no_interactions))?;
            options::refuse_if(
                is_given && order != 2,
                format!("{name} is for the interaction list of pairs, and cannot be used with --order {order}"),
            )?;
        }
        Ok(())
    }

    /// Refuses a scale that the trait does not have. A default that was spelt out is dropped, so that it makes no other
    /// analysis.
    pub(crate) fn for_trait(&self, kind: TraitKind) -> Result<Self, OptionError> {
        options::refuse_if(
            self.scale.is_some() && kind != TraitKind::Binary,
            format!("--scale is for a case-control trait, and this one is a {} trait", kind.name()),
        )?;
        Ok(Self {
            test: self.test.filter(|&test| test != InteractionTest::Genotypic),
            scale: self.scale.filter(|&scale| scale != InteractionScale::LogOdds),
            ..self.clone()
        })
    }

    pub fn test(&self) -> InteractionTest {
        self.test.unwrap_or_default()
    }

    pub fn is_on_risk_scale(&self) -> bool {
        self.scale == Some(InteractionScale::Risk)
    }

    /// Whether the test is the one that every table of models has.
    pub fn has_usual_test(&self) -> bool {
        self.test() == InteractionTest::Genotypic && !self.is_on_risk_scale()
    }

    /// The trait as it is regressed. On the risk scale a case is 1 and a control 0, in a linear model.
    pub fn on_scale(&self, outcome: &Outcome) -> Outcome {
        match outcome {
            Outcome::Binary { cases, .. } if self.is_on_risk_scale() => {
                Outcome::Quantitative(cases.iter().map(|&is_case| f64::from(is_case)).collect())
            }
            _ => outcome.clone(),
        }
    }

    /// The most pairs that the list holds.
    pub(crate) fn list_length(&self, top: usize, pairs: u128) -> usize {
        let Some(threshold) = self.p_threshold else { return top };
        let expected = (threshold * pairs as f64) as usize;
        2 * expected + ROOM_FOR_REAL_PAIRS
    }
}
