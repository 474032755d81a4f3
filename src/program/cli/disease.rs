//! The options that choose disease models.

use std::{ops::RangeInclusive, path::PathBuf};

use crate::Error;
use clap::{ArgGroup, Args, value_parser};
use shared::model::MAX_ORDER;
use simulate::{
    Difficulty, Penetrance, PureDesign,
    catalogue::{self, Marginal, VELEZ_MODELS},
};

const DEFAULT_FREQUENCY: f64 = 0.2;
const DEFAULT_THREE_LOCUS_FREQUENCY: f64 = 0.5;
const DEFAULT_HERITABILITY: f64 = 0.05;
const DEFAULT_ORDER: usize = 2;
const DEFAULT_PREVALENCE: f64 = 0.1;
const DEFAULT_MODEL_SEED: u64 = 1;

#[derive(Debug, Args)]
#[command(next_help_heading = "Disease model", group = ArgGroup::new("models").required(true).multiple(true))]
pub struct DiseaseOptions {
    /// The disease models to plant. The choices are velez-1 to velez-70, three-locus, random, additive, multiplicative,
    /// threshold and null. A range such as velez-6..10 stands for five models
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = model_kind, group = "models")]
    model: Vec<ModelKind>,
    /// A file that gives a model as a table of 3, 9, 27 or 81 penetrances, with a row for each genotype of the first
    /// variant. It needs --model-maf
    #[arg(long, value_name = "FILE", group = "models", requires = "model_maf")]
    penetrance: Vec<PathBuf>,
    /// The minor allele frequency of the model's variants. The default is 0.5 for three-locus, and 0.2 for the other
    /// models
    #[arg(long, value_name = "F,F", value_delimiter = ',', value_parser = |text: &str| fraction(text, 0.5))]
    model_maf: Vec<f64>,
    /// The heritability of a random, additive, multiplicative or threshold model. The default is 0.05
    #[arg(long, value_name = "H,H", value_delimiter = ',', value_parser = |text: &str| fraction(text, 1.0))]
    heritability: Vec<f64>,
    /// The number of variants in a random, additive, multiplicative or threshold model. A power study also scans the
    /// null model at this order. The default is 2
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=MAX_ORDER as i64))]
    order: Option<u8>,
    /// The prevalence of the disease under an additive, multiplicative or threshold model. The default is 0.1
    #[arg(long, value_name = "SHARE", value_parser = |text: &str| fraction(text, 0.99))]
    prevalence: Option<f64>,
    /// How hard a random model is to detect. It is chosen from 100,000 candidates, ranked by their ease of detection.
    /// The default is median
    #[arg(long, value_parser = ["easy", "median", "hard"])]
    difficulty: Option<String>,
    /// The seed from which those candidate models are drawn. The default is 1
    #[arg(long, value_name = "N")]
    model_seed: Option<u64>,
}

#[derive(Clone, Debug)]
enum ModelKind {
    Velez(RangeInclusive<usize>),
    ThreeLocus,
    Random,
    Marginal(Marginal),
    Null,
}

/// Reads a name such as `velez-6` or `velez-6..10`.
fn velez_numbers(name: &str) -> Option<RangeInclusive<usize>> {
    let numbers = name.strip_prefix("velez-")?;
    let (first, last) = numbers.split_once("..").unwrap_or((numbers, numbers));
    let first = first.parse().ok()?;
    let last = last.parse().ok()?;
    (1 <= first && first <= last && last <= VELEZ_MODELS).then_some(first..=last)
}

fn model_kind(name: &str) -> Result<ModelKind, &'static str> {
    if let Some(marginal) = Marginal::ALL.into_iter().find(|model| model.name == name) {
        return Ok(ModelKind::Marginal(marginal));
    }
    if let Some(numbers) = velez_numbers(name) {
        return Ok(ModelKind::Velez(numbers));
    }
    match name {
        "three-locus" => Ok(ModelKind::ThreeLocus),
        "random" => Ok(ModelKind::Random),
        "null" => Ok(ModelKind::Null),
        _ => Err("the models are velez-1 to velez-70, three-locus, random, additive, multiplicative, threshold and \
                  null; give a file with --penetrance"),
    }
}

fn fraction(text: &str, most: f64) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|&value| value > 0.0 && value <= most)
        .ok_or_else(|| format!("it must be above 0 and at most {most}"))
}

fn or_default(values: &[f64], default: f64) -> Vec<f64> {
    if values.is_empty() { vec![default] } else { values.to_vec() }
}

/// What a random, additive, multiplicative or threshold model is built to have.
struct Target {
    frequency: f64,
    heritability: f64,
}

impl DiseaseOptions {
    pub fn order(&self) -> usize {
        self.order.map_or(DEFAULT_ORDER, usize::from)
    }

    /// Refuses an option that none of the models can use. A power study scans the null model at `--order`.
    fn check(&self, scans: bool) -> Result<(), Error> {
        let has = |is_kind: fn(&ModelKind) -> bool| self.model.iter().any(is_kind);
        let has_random = has(|kind| matches!(kind, ModelKind::Random));
        let has_marginal = has(|kind| matches!(kind, ModelKind::Marginal(_)));
        let has_three_locus = has(|kind| matches!(kind, ModelKind::ThreeLocus));
        let scans_null = scans && has(|kind| matches!(kind, ModelKind::Null));
        let takes_heritability = has_random || has_marginal;
        let takes_frequency = takes_heritability || has_three_locus || !self.penetrance.is_empty();
        let refuse_if = |is_unused: bool, option: &str| {
            if is_unused {
                return Err(Error::options(format!("{option} does not apply to the chosen model; see --help")));
            }
            Ok(())
        };
        refuse_if(!self.model_maf.is_empty() && !takes_frequency, "--model-maf")?;
        refuse_if(!self.heritability.is_empty() && !takes_heritability, "--heritability")?;
        refuse_if(self.order.is_some() && !takes_heritability && !scans_null, "--order")?;
        refuse_if(self.prevalence.is_some() && !has_marginal, "--prevalence")?;
        refuse_if(self.difficulty.is_some() && !has_random, "--difficulty")?;
        refuse_if(self.model_seed.is_some() && !has_random, "--model-seed")
    }

    /// Each frequency with each heritability.
    fn targets(&self) -> Vec<Target> {
        let mut targets = Vec::new();
        for frequency in or_default(&self.model_maf, DEFAULT_FREQUENCY) {
            for heritability in or_default(&self.heritability, DEFAULT_HERITABILITY) {
                targets.push(Target { frequency, heritability });
            }
        }
        targets
    }

    fn difficulty(&self) -> Difficulty {
        match self.difficulty.as_deref() {
            Some("easy") => Difficulty::Easy,
            Some("hard") => Difficulty::Hard,
            _ => Difficulty::Median,
        }
    }

    /// Each model at each frequency and heritability that it takes.
    pub fn models(&self, scans: bool) -> Result<Vec<Penetrance>, Error> {
        self.check(scans)?;
        let order = self.order();
        let difficulty = self.difficulty();
        let seed = self.model_seed.unwrap_or(DEFAULT_MODEL_SEED);
        let prevalence = self.prevalence.unwrap_or(DEFAULT_PREVALENCE);
        let mut models = Vec::new();
        for kind in &self.model {
            match kind {
                ModelKind::Null => models.push(catalogue::null()),
                ModelKind::Velez(numbers) => models.extend(numbers.clone().filter_map(catalogue::velez)),
                ModelKind::ThreeLocus => {
                    for frequency in or_default(&self.model_maf, DEFAULT_THREE_LOCUS_FREQUENCY) {
                        models.push(catalogue::three_locus(frequency));
                    }
                }
                ModelKind::Random => {
                    for Target { frequency, heritability } in self.targets() {
                        models.push(PureDesign { order, heritability, frequency, difficulty, seed }.model()?);
                    }
                }
                ModelKind::Marginal(marginal) => {
                    for Target { frequency, heritability } in self.targets() {
                        models.push(marginal.model(order, frequency, heritability, prevalence)?);
                    }
                }
            }
        }
        for path in &self.penetrance {
            let table = formats::read_penetrances(path)?;
            for &frequency in &self.model_maf {
                models.push(Penetrance::new(&path.display().to_string(), frequency, table.clone())?);
            }
        }
        Ok(models)
    }
}
