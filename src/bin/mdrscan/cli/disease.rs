//! The options that choose disease models.

use std::{ops::RangeInclusive, path::PathBuf};

use clap::{ArgGroup, Args, value_parser};
use mdrscan::Error;
use shared::model::MAX_ORDER;
use simulate::{
    Difficulty, Penetrance, PureDesign,
    catalogue::{self, Marginal, VELEZ_MODELS},
};

#[derive(Debug, Args)]
#[command(next_help_heading = "Disease model", group = ArgGroup::new("models").required(true).multiple(true))]
pub struct DiseaseOptions {
    /// velez-1 to velez-70 (velez-6..10 is five), three-locus, random, additive, multiplicative, threshold or null
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = kind, group = "models")]
    model: Vec<ModelKind>,
    /// A table of 3, 9, 27 or 81 penetrances, with a row for each genotype of the first variant
    #[arg(long, value_name = "FILE", group = "models", requires = "model_maf")]
    penetrance: Vec<PathBuf>,
    /// The minor allele frequency of the model's variants [default: 0.5 for three-locus, else 0.2]
    #[arg(long, value_name = "F,F", value_delimiter = ',', value_parser = |text: &str| fraction(text, 0.5))]
    model_maf: Vec<f64>,
    /// Of a random, additive, multiplicative or threshold model [default: 0.05]
    #[arg(long, value_name = "H,H", value_delimiter = ',', value_parser = |text: &str| fraction(text, 1.0))]
    heritability: Vec<f64>,
    /// The number of variants in such a model [default: 2]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=MAX_ORDER as i64))]
    order: Option<u8>,
    /// Of an additive, multiplicative or threshold model [default: 0.1]
    #[arg(long, value_name = "SHARE", value_parser = |text: &str| fraction(text, 0.99))]
    prevalence: Option<f64>,
    /// Which of 100,000 random models to take, by ease of detection [default: median]
    #[arg(long, value_parser = ["easy", "median", "hard"])]
    difficulty: Option<String>,
    /// Fixes those random models [default: 1]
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

fn kind(name: &str) -> Result<ModelKind, String> {
    let velez = || {
        let numbers = name.strip_prefix("velez-")?;
        let (first, last) = numbers.split_once("..").unwrap_or((numbers, numbers));
        let (first, last) = (first.parse().ok()?, last.parse().ok()?);
        (1 <= first && first <= last && last <= VELEZ_MODELS).then_some(ModelKind::Velez(first..=last))
    };
    match name {
        "three-locus" => Ok(ModelKind::ThreeLocus),
        "random" => Ok(ModelKind::Random),
        "null" => Ok(ModelKind::Null),
        _ => Marginal::ALL.into_iter().find(|model| model.name == name).map(ModelKind::Marginal).or_else(velez).ok_or_else(|| {
            "the models are velez-1 to velez-70, three-locus, random, additive, multiplicative, threshold and null; give a file with --penetrance".into()
        }),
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

impl DiseaseOptions {
    pub fn order(&self) -> usize {
        self.order.map_or(2, usize::from)
    }

    /// Refuses an option that none of the models can use. A power study scans the null model at `--order`.
    fn check(&self, scans: bool) -> Result<(), Error> {
        let any = |is: fn(&ModelKind) -> bool| self.model.iter().any(is);
        let (random, marginal) =
            (any(|own| matches!(own, ModelKind::Random)), any(|own| matches!(own, ModelKind::Marginal(_))));
        let has_frequency =
            random || marginal || any(|own| matches!(own, ModelKind::ThreeLocus)) || !self.penetrance.is_empty();
        let uses = [
            ("--model-maf", !self.model_maf.is_empty(), has_frequency),
            ("--heritability", !self.heritability.is_empty(), random || marginal),
            ("--order", self.order.is_some(), random || marginal || scans && any(|own| matches!(own, ModelKind::Null))),
            ("--prevalence", self.prevalence.is_some(), marginal),
            ("--difficulty", self.difficulty.is_some(), random),
            ("--model-seed", self.model_seed.is_some(), random),
        ];
        let unused = uses.into_iter().find(|(_, is_given, is_used)| *is_given && !is_used);
        unused.map_or(Ok(()), |(option, ..)| {
            Err(Error::options(format!("{option} does not apply to the chosen model; see --help")))
        })
    }

    /// Each model at each frequency and heritability that it takes.
    pub fn models(&self, scans: bool) -> Result<Vec<Penetrance>, Error> {
        self.check(scans)?;
        let (order, mut models) = (self.order(), Vec::new());
        let heritabilities = or_default(&self.heritability, 0.05);
        let grid = || {
            or_default(&self.model_maf, 0.2)
                .into_iter()
                .flat_map(|maf| heritabilities.iter().map(move |&own| (maf, own)))
        };
        let difficulty = match self.difficulty.as_deref() {
            Some("easy") => Difficulty::Easy,
            Some("hard") => Difficulty::Hard,
            _ => Difficulty::Median,
        };
        for kind in &self.model {
            match kind {
                ModelKind::Null => models.push(catalogue::null()),
                ModelKind::Velez(numbers) => models.extend(numbers.clone().filter_map(catalogue::velez)),
                ModelKind::ThreeLocus => {
                    models.extend(or_default(&self.model_maf, 0.5).into_iter().map(catalogue::three_locus))
                }
                ModelKind::Random => {
                    for (frequency, heritability) in grid() {
                        models.push(
                            PureDesign {
                                order,
                                heritability,
                                frequency,
                                difficulty,
                                seed: self.model_seed.unwrap_or(1),
                            }
                            .model()?,
                        );
                    }
                }
                ModelKind::Marginal(marginal) => {
                    for (frequency, heritability) in grid() {
                        models.push(marginal.model(order, frequency, heritability, self.prevalence.unwrap_or(0.1))?);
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
