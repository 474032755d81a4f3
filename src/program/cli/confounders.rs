//! The options that give a simulated cohort the things that can feign an interaction.

use clap::{Args, value_parser};
use simulate::{Structure, Untyped};

use super::parsers::{effect, share};

#[derive(Debug, Args)]
#[command(next_help_heading = "Confounders")]
pub struct ConfounderOptions {
    /// Draw the people from this many populations of equal size, which differ in allele frequencies and in risk
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(2..=100))]
    populations: Option<u8>,
    /// How far the populations' allele frequencies have drifted. The default is 0.1
    #[arg(long, value_name = "FST", requires = "populations", value_parser = share)]
    fst: Option<f64>,
    /// The effect on every trait of being in the last population and not the first. The default is 1
    #[arg(long, value_name = "EFFECT", requires = "populations", value_parser = effect, allow_negative_numbers = true)]
    ancestry_effect: Option<f64>,
    /// Draw the people in families of this many full siblings
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(2..=10_000))]
    family_size: Option<u16>,
    /// The standard deviation of the effect that a family shares. The default is 1
    #[arg(long, value_name = "EFFECT", requires = "family_size", value_parser = effect)]
    family_effect: Option<f64>,
    /// Give every trait a causal variant that is not among the genotypes, with this effect per allele
    #[arg(long, value_name = "EFFECT", value_parser = effect, allow_negative_numbers = true)]
    untyped_effect: Option<f64>,
    /// Whether one variant tags the untyped one loosely, or two neighbours tag it together. The default is 2
    #[arg(long, value_name = "N", requires = "untyped_effect", value_parser = value_parser!(u8).range(1..=2))]
    untyped_tags: Option<u8>,
}

impl ConfounderOptions {
    pub fn structure(&self) -> Structure {
        let default = Structure::default();
        Structure {
            populations: self.populations.map_or(default.populations, usize::from),
            fst: self.fst.unwrap_or(default.fst),
            ancestry_effect: self.ancestry_effect.unwrap_or(default.ancestry_effect),
            family_size: self.family_size.map_or(default.family_size, usize::from),
            family_effect: self.family_effect.unwrap_or(default.family_effect),
        }
    }

    pub fn untyped(&self) -> Option<Untyped> {
        Some(Untyped { effect: self.untyped_effect?, tags: self.untyped_tags.map_or(2, usize::from) })
    }
}
