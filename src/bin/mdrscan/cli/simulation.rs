//! The options of `simulate` and `power`.

use std::path::PathBuf;

use clap::{Args, builder::PossibleValuesParser, value_parser};
use formats::limits::{MAX_COVARIATE_TERMS, MAX_SAMPLES, MAX_VARIANTS};
use mdrscan::{Error, Machine, power::Contender};
use methods::{
    method::{Family, Method},
    options::DEFAULT_SEED,
};
use simulate::{Background, Penetrance, Simulation, TraitDesign};
use stats::outcome::TraitKind;

use super::{disease::DiseaseOptions, parsers::share};

const DEFAULT_BLOCK: u16 = 8;
/// A .bed of this many calls takes 2.5 terabytes.
const MAX_CALLS: u64 = 10_000_000_000_000;
/// Each thread of a power study holds a few copies of one cohort, at 2 bits a call.
const MAX_CALLS_IN_MEMORY: u64 = 10_000_000_000;

#[derive(Debug, Args)]
pub struct SimulateOptions {
    /// The prefix of the files to write: .bed, .bim, .fam, .pheno.tsv and .truth.json
    #[arg(long, value_name = "PREFIX")]
    pub out: PathBuf,
    #[arg(long, value_name = "N", default_value_t = 800, value_parser = value_parser!(u32).range(2..=MAX_SAMPLES as i64))]
    samples: u32,
    /// Another number gives other people from the same population, with the same planted variants
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=1_000_000))]
    draw: u32,
    #[command(flatten)]
    pub cohort: CohortOptions,
}

#[derive(Debug, Args)]
pub struct PowerOptions {
    /// The directory for power.tsv and power.svg
    #[arg(long, value_name = "DIRECTORY")]
    pub out: PathBuf,
    #[arg(long, value_name = "N,N", value_delimiter = ',', default_value = "800", value_parser = value_parser!(u32).range(20..=MAX_SAMPLES as i64))]
    samples: Vec<u32>,
    /// The methods to compare [default: the trait's default]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = PossibleValuesParser::new(Method::ALL.map(|method| method.name)))]
    method: Vec<String>,
    /// Run each unified method both without and with --adjust-main
    #[arg(long)]
    adjust_main: bool,
    /// Judge significance by p_fwer from this many permutations of each replicate
    #[arg(long, value_name = "B", value_parser = value_parser!(u32).range(19..=100_000))]
    permutations: Option<u32>,
    /// Cohorts for each model and sample size
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(1..=1_000_000))]
    pub replicates: u32,
    #[command(flatten)]
    pub cohort: CohortOptions,
}

#[derive(Debug, Args)]
pub struct CohortOptions {
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u32).range(1..=MAX_VARIANTS as i64))]
    variants: u32,
    /// Fixes the cohort. Each further replicate of a power study takes the next number
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    /// Replace files that are in the way
    #[arg(long)]
    pub overwrite: bool,
    #[command(flatten)]
    disease: DiseaseOptions,
    #[command(flatten)]
    traits: TraitsOptions,
    #[command(flatten)]
    background: BackgroundOptions,
    #[command(flatten)]
    pub machine: Machine,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Traits")]
struct TraitsOptions {
    /// case-control, survival or quantitative. Each one gets its own planted variants [default: case-control, or that of --method]
    #[arg(long = "trait", value_name = "A,B", value_delimiter = ',', value_parser = trait_kind)]
    kinds: Vec<TraitKind>,
    /// The share of cases [default: 0.5]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    case_share: Option<f64>,
    /// The share of survival times that are censored [default: 0.3]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    censoring: Option<f64>,
    /// The effect of high risk: a log hazard ratio, or standard deviations of a quantity [default: 0.8]
    #[arg(long, value_name = "EFFECT", value_parser = effect, allow_negative_numbers = true)]
    alpha: Option<f64>,
    /// The effect of each covariate
    #[arg(long, value_name = "EFFECT", default_value_t = 0.0, value_parser = effect, allow_negative_numbers = true)]
    gamma: f64,
    /// The effect of each allele of one more variant, outside the model
    #[arg(long, value_name = "EFFECT", default_value_t = 0.0, value_parser = effect, allow_negative_numbers = true)]
    delta: f64,
    /// The covariates' names. Each is standard normal, but for age and sex
    #[arg(long, value_name = "A,B", value_delimiter = ',', default_value = "z", value_parser = covariate_name)]
    covariates: Vec<String>,
    /// Skews a quantity y, by writing exp(SKEW y) in its place
    #[arg(long, value_parser = effect)]
    skew: Option<f64>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "The other variants")]
struct BackgroundOptions {
    /// One minor allele frequency, or a range to draw them from
    #[arg(long, value_name = "LOW-HIGH", default_value = "0.05-0.5", value_parser = frequencies)]
    maf: [f64; 2],
    /// The share of calls that are missing
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = share)]
    missing: f64,
    /// The correlation between neighbours in a block
    #[arg(long, value_name = "R", value_parser = share)]
    ld: Option<f64>,
    /// Variants in a block [default: 8]
    #[arg(long, value_name = "N", requires = "ld", value_parser = value_parser!(u16).range(2..=1000))]
    ld_block: Option<u16>,
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..=22))]
    chromosomes: u8,
}

fn trait_kind(name: &str) -> Result<TraitKind, &'static str> {
    let known = [TraitKind::Binary, TraitKind::Survival, TraitKind::Quantitative];
    known.into_iter().find(|kind| kind.name() == name).ok_or("the traits are case-control, survival and quantitative")
}

fn effect(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|effect: &f64| effect.abs() <= 5.0).ok_or("it must be a number from -5 to 5")
}

fn covariate_name(name: &str) -> Result<String, &'static str> {
    let is_word = name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    (is_word && !simulate::files::is_reserved(name))
        .then(|| name.into())
        .ok_or("it must be one word, and not the name of a trait or an ID")
}

fn frequencies(text: &str) -> Result<[f64; 2], &'static str> {
    let splits = text.match_indices('-').map(|(at, _)| (&text[..at], &text[at + 1..]));
    let range = splits.chain([(text, text)]).find_map(|(low, high)| Some([low.parse().ok()?, high.parse().ok()?]));
    range
        .filter(|&[low, high]| 0.0 < low && low <= high && high <= 0.5)
        .ok_or("it must be a frequency above 0 and at most 0.5, or a range such as 0.05-0.5")
}

fn has_repeats<T: PartialEq>(values: &[T]) -> bool {
    (1..values.len()).any(|k| values[..k].contains(&values[k]))
}

impl CohortOptions {
    fn simulation(
        &self,
        model: Penetrance,
        kinds: &[TraitKind],
        samples: u32,
        most_calls: u64,
    ) -> Result<Simulation, Error> {
        let (given, background, default) = (&self.traits, &self.background, TraitDesign::default());
        let lacks = |kind| !kinds.contains(&kind);
        let problems = [
            (given.case_share.is_some() && lacks(TraitKind::Binary), "--case-share needs a case-control trait"),
            (given.censoring.is_some() && lacks(TraitKind::Survival), "--censoring needs --trait survival"),
            (given.censoring == Some(1.0), "--censoring 1 would leave no events"),
            (given.skew.is_some() && lacks(TraitKind::Quantitative), "--skew needs --trait quantitative"),
            (given.skew.is_some_and(|skew| skew <= 0.0), "--skew must be above 0"),
            (
                given.alpha.is_some() && kinds == [TraitKind::Binary],
                "--alpha needs --trait survival or quantitative; the model's penetrances set the risk of a case",
            ),
            (has_repeats(kinds), "--trait names a trait twice"),
            (given.covariates.len() > MAX_COVARIATE_TERMS, "--covariates is past the limit of 200"),
            (has_repeats(&given.covariates), "--covariates names a covariate twice"),
        ];
        if let Some((_, problem)) = problems.into_iter().find(|(holds, _)| *holds) {
            return Err(Error::options(problem));
        }
        if u64::from(samples) * u64::from(self.variants) > most_calls {
            return Err(Error::options(format!(
                "--samples times --variants is past the limit of {most_calls:e} calls"
            )));
        }
        let simulation = Simulation {
            seed: self.seed,
            kinds: kinds.to_vec(),
            traits: TraitDesign {
                alpha: given.alpha.unwrap_or(default.alpha),
                gamma: given.gamma,
                delta: given.delta,
                covariates: given.covariates.clone(),
                case_share: given.case_share.unwrap_or(default.case_share),
                censoring: given.censoring.unwrap_or(default.censoring),
                skew: given.skew.unwrap_or(default.skew),
            },
            background: Background {
                frequencies: background.maf,
                missing: background.missing,
                block: background.ld.map_or(1, |_| background.ld_block.unwrap_or(DEFAULT_BLOCK)).into(),
                linkage: background.ld.unwrap_or(0.0),
                chromosomes: background.chromosomes.into(),
            },
            ..Simulation::new(model, kinds[0], samples as usize, self.variants as usize)
        };
        simulation.check()?;
        Ok(simulation)
    }
}

impl SimulateOptions {
    pub fn simulation(&self) -> Result<Simulation, Error> {
        let [model] = <[_; 1]>::try_from(self.cohort.disease.models(false)?).map_err(|models| {
            Error::options(format!("the options name {} models, and simulate takes one", models.len()))
        })?;
        let given = &self.cohort.traits.kinds[..];
        let kinds = if given.is_empty() { &[TraitKind::Binary] } else { given };
        Ok(Simulation { draw: self.draw, ..self.cohort.simulation(model, kinds, self.samples, MAX_CALLS)? })
    }
}

impl PowerOptions {
    /// Each model at each sample size, with the methods to run on it.
    pub fn cells(&self) -> Result<Vec<(Simulation, Vec<Contender>)>, Error> {
        let mut methods: Vec<Method> = self.method.iter().filter_map(|name| Method::named(name)).collect();
        let kind = match self.cohort.traits.kinds[..] {
            [] => methods
                .iter()
                .min_by_key(|method| method.traits.len())
                .map_or(TraitKind::Binary, |method| method.traits[0]),
            [kind] => kind,
            _ => return Err(Error::options("a power study takes one --trait")),
        };
        methods.extend(methods.is_empty().then(|| Method::default_for(kind, false)));
        if let Some(odd) = methods.iter().find(|method| !method.traits.contains(&kind)) {
            return Err(Error::options(format!(
                "{} cannot analyse a {} trait; study each trait by itself",
                odd.name,
                kind.name()
            )));
        } else if self.adjust_main && !methods.iter().any(|method| matches!(method.family, Family::Unified(_))) {
            return Err(Error::options("--adjust-main needs a unified method"));
        } else if has_repeats(&methods) || has_repeats(&self.samples) {
            return Err(Error::options("--method or --samples repeats a value"));
        }
        let adjusted = methods
            .iter()
            .filter(|method| self.adjust_main && matches!(method.family, Family::Unified(_)))
            .map(|&method| (method, true));
        let ways: Vec<_> = methods.iter().map(|&method| (method, false)).chain(adjusted).collect();
        let mut cells = Vec::new();
        for model in self.cohort.disease.models(true)? {
            let order = if model.order() > 0 { model.order() } else { self.cohort.disease.order() };
            let contenders: Vec<_> = ways
                .iter()
                .map(|&(method, adjust_main)| Contender {
                    method,
                    order,
                    adjust_main,
                    permutations: self.permutations.unwrap_or(0),
                })
                .collect();
            for &samples in &self.samples {
                cells.push((
                    self.cohort.simulation(model.clone(), &[kind], samples, MAX_CALLS_IN_MEMORY)?,
                    contenders.clone(),
                ));
            }
        }
        Ok(cells)
    }
}
