//! The options of `simulate` and `power`.

use std::path::PathBuf;

use crate::{Error, Machine, power::Contender};
use clap::{Args, builder::PossibleValuesParser, value_parser};
use formats::limits::{MAX_COVARIATE_TERMS, MAX_SAMPLES, MAX_VARIANTS};
use methods::{
    method::{Family, Method},
    options::DEFAULT_SEED,
};
use simulate::{Background, Penetrance, Simulation, TraitDesign};
use stats::outcome::TraitKind;

use super::{
    confounders::ConfounderOptions,
    disease::DiseaseOptions,
    parsers::{effect, share},
};

const DEFAULT_BLOCK: u16 = 8;
/// A .bed of this many calls takes 2.5 terabytes.
const MAX_CALLS: u64 = 10_000_000_000_000;
/// Each thread of a power study holds a few copies of one cohort, at 2 bits a call.
const MAX_CALLS_IN_MEMORY: u64 = 10_000_000_000;

#[derive(Debug, Args)]
pub struct SimulateOptions {
    /// The prefix of the files to write. They end in .bed, .bim, .fam, .pheno.tsv and .truth.json
    #[arg(long, value_name = "PREFIX")]
    pub out: PathBuf,
    /// The number of samples in the cohort. The default is 800
    #[arg(
        long,
        value_name = "N",
        default_value_t = 800,
        hide_default_value = true,
        value_parser = value_parser!(u32).range(2..=MAX_SAMPLES as i64)
    )]
    samples: u32,
    /// Which cohort to draw from the population. Another number gives other people, with the same planted variants, as
    /// a replication cohort needs. The default is 1
    #[arg(
        long,
        value_name = "N",
        default_value_t = 1,
        hide_default_value = true,
        value_parser = value_parser!(u32).range(1..=1_000_000)
    )]
    draw: u32,
    #[command(flatten)]
    pub cohort: CohortOptions,
}

#[derive(Debug, Args)]
pub struct PowerOptions {
    /// The directory in which to write power.tsv and power.svg
    #[arg(long, value_name = "DIRECTORY")]
    pub out: PathBuf,
    /// The sample sizes to study. The default is 800
    #[arg(
        long,
        value_name = "N,N",
        value_delimiter = ',',
        default_value = "800",
        hide_default_value = true,
        value_parser = value_parser!(u32).range(20..=MAX_SAMPLES as i64)
    )]
    samples: Vec<u32>,
    /// The methods to compare. The default is the method that a run would choose for the trait
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        value_parser = PossibleValuesParser::new(Method::ALL.map(|method| method.name))
    )]
    method: Vec<String>,
    /// Run each unified method both without and with --adjust-main
    #[arg(long)]
    adjust_main: bool,
    /// Judge significance by p_fwer, from this many permutations of each replicate
    #[arg(long, value_name = "B", value_parser = value_parser!(u32).range(19..=100_000))]
    permutations: Option<u32>,
    /// The number of cohorts to simulate for each model and sample size. The default is 100
    #[arg(
        long,
        value_name = "N",
        default_value_t = 100,
        hide_default_value = true,
        value_parser = value_parser!(u32).range(1..=1_000_000)
    )]
    pub replicates: u32,
    #[command(flatten)]
    pub cohort: CohortOptions,
}

#[derive(Debug, Args)]
pub struct CohortOptions {
    /// The number of variants in a cohort, the planted ones included. The default is 1000
    #[arg(
        long,
        value_name = "N",
        default_value_t = 1000,
        hide_default_value = true,
        value_parser = value_parser!(u32).range(1..=MAX_VARIANTS as i64)
    )]
    variants: u32,
    /// The seed from which the cohort is drawn. Each further replicate of a power study takes the next number. The
    /// default is 1
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED, hide_default_value = true)]
    seed: u64,
    /// Replace any output files that already exist
    #[arg(long)]
    pub overwrite: bool,
    #[command(flatten)]
    disease: DiseaseOptions,
    #[command(flatten)]
    traits: TraitsOptions,
    #[command(flatten)]
    background: BackgroundOptions,
    #[command(flatten)]
    confounders: ConfounderOptions,
    #[command(flatten)]
    pub machine: Machine,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Traits")]
struct TraitsOptions {
    /// The traits to simulate. The choices are case-control, survival and quantitative, and each trait gets its own
    /// planted variants. The default is case-control or, in a power study, the trait that --method analyses
    #[arg(long = "trait", value_name = "A,B", value_delimiter = ',', value_parser = trait_kind)]
    kinds: Vec<TraitKind>,
    /// The share of the samples that are cases. The default is 0.5
    #[arg(long, value_name = "SHARE", value_parser = share)]
    case_share: Option<f64>,
    /// The share of survival times that are censored. The default is 0.3
    #[arg(long, value_name = "SHARE", value_parser = share)]
    censoring: Option<f64>,
    /// The effect of being at high risk. It is a log hazard ratio for survival, and a number of standard deviations for
    /// a quantitative trait. The default is 0.8
    #[arg(long, value_name = "EFFECT", value_parser = effect, allow_negative_numbers = true)]
    alpha: Option<f64>,
    /// The effect of each covariate on the trait. The default is 0
    #[arg(
        long,
        value_name = "EFFECT",
        default_value_t = 0.0,
        hide_default_value = true,
        value_parser = effect,
        allow_negative_numbers = true
    )]
    gamma: f64,
    /// The main effect, per allele, of one more variant that is outside the disease model. The default is 0
    #[arg(
        long,
        value_name = "EFFECT",
        default_value_t = 0.0,
        hide_default_value = true,
        value_parser = effect,
        allow_negative_numbers = true
    )]
    delta: f64,
    /// The names of the covariates to simulate. Each is standard normal, except that age is in years and sex is female
    /// or male. The default is one covariate, named z
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        default_value = "z",
        hide_default_value = true,
        value_parser = covariate_name
    )]
    covariates: Vec<String>,
    /// Skew a quantitative trait, by writing exp(SKEW y) in place of each value y. The default is no skew
    #[arg(long, value_parser = effect)]
    skew: Option<f64>,
    /// The share of the samples that come under observation late. The column entry says when
    #[arg(long, value_name = "SHARE", value_parser = share)]
    late_entry: Option<f64>,
    /// The number of centres, whose baseline hazards differ. The column centre names each sample's
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(2..=10_000))]
    centres: Option<u32>,
    /// The share of the samples that have an exposure, in the column exposed. The model acts only on those
    #[arg(long, value_name = "SHARE", value_parser = share)]
    exposed: Option<f64>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "The other variants")]
struct BackgroundOptions {
    /// The minor allele frequency of these variants, or a range to draw their frequencies from. The default is 0.05-0.5
    #[arg(
        long,
        value_name = "LOW-HIGH",
        default_value = "0.05-0.5",
        hide_default_value = true,
        value_parser = frequencies
    )]
    maf: [f64; 2],
    /// The share of calls that are missing. The default is 0
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, hide_default_value = true, value_parser = share)]
    missing: f64,
    /// Put the variants in blocks of linkage disequilibrium, with this correlation between neighbours. The default is
    /// no linkage
    #[arg(long, value_name = "R", value_parser = share)]
    ld: Option<f64>,
    /// The number of variants in a block of linkage disequilibrium. The default is 8
    #[arg(long, value_name = "N", requires = "ld", value_parser = value_parser!(u16).range(2..=1000))]
    ld_block: Option<u16>,
    /// The number of chromosomes that the variants are spread over. The default is 1
    #[arg(
        long,
        value_name = "N",
        default_value_t = 1,
        hide_default_value = true,
        value_parser = value_parser!(u8).range(1..=22)
    )]
    chromosomes: u8,
}

fn trait_kind(name: &str) -> Result<TraitKind, &'static str> {
    let known = [TraitKind::Binary, TraitKind::Survival, TraitKind::Quantitative];
    known.into_iter().find(|kind| kind.name() == name).ok_or("the traits are case-control, survival and quantitative")
}

fn covariate_name(name: &str) -> Result<String, &'static str> {
    let is_word = name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    (is_word && !simulate::files::is_reserved(name))
        .then(|| name.into())
        .ok_or("it must be one word, and not the name of a trait or an ID")
}

fn frequencies(text: &str) -> Result<[f64; 2], &'static str> {
    // A hyphen may also belong to an exponent, as in 1e-3, so each one is tried as the separator.
    let splits = text.match_indices('-').map(|(at, _)| (&text[..at], &text[at + 1..]));
    let range = splits.chain([(text, text)]).find_map(|(low, high)| Some([low.parse().ok()?, high.parse().ok()?]));
    range
        .filter(|&[low, high]| 0.0 < low && low <= high && high <= 0.5)
        .ok_or("it must be a frequency above 0 and at most 0.5, or a range such as 0.05-0.5")
}

fn has_repeats<T: PartialEq>(values: &[T]) -> bool {
    (1..values.len()).any(|k| values[..k].contains(&values[k]))
}

fn refuse_if(is_wrong: bool, problem: &str) -> Result<(), Error> {
    if is_wrong { Err(Error::options(problem)) } else { Ok(()) }
}

impl TraitsOptions {
    /// Refuses options that do not suit the traits.
    fn check(&self, kinds: &[TraitKind]) -> Result<(), Error> {
        let lacks = |kind| !kinds.contains(&kind);
        refuse_if(self.case_share.is_some() && lacks(TraitKind::Binary), "--case-share needs a case-control trait")?;
        refuse_if(self.censoring.is_some() && lacks(TraitKind::Survival), "--censoring needs --trait survival")?;
        refuse_if(self.censoring == Some(1.0), "--censoring 1 would leave no events")?;
        refuse_if(self.skew.is_some() && lacks(TraitKind::Quantitative), "--skew needs --trait quantitative")?;
        refuse_if(self.skew.is_some_and(|skew| skew <= 0.0), "--skew must be above 0")?;
        refuse_if(
            self.alpha.is_some() && kinds == [TraitKind::Binary],
            "--alpha needs --trait survival or quantitative; the model's penetrances set the risk of a case",
        )?;
        let has_risk_sets = self.late_entry.is_some() || self.centres.is_some();
        refuse_if(has_risk_sets && lacks(TraitKind::Survival), "--late-entry and --centres need --trait survival")?;
        refuse_if(
            self.exposed.is_some() && !lacks(TraitKind::Binary),
            "--exposed needs --trait survival or quantitative",
        )?;
        let is_taken = |(name, is_used): (&str, bool)| is_used && self.covariates.iter().any(|own| own == name);
        let columns = [
            ("entry", self.late_entry.is_some()),
            ("centre", self.centres.is_some()),
            ("exposed", self.exposed.is_some()),
        ];
        refuse_if(columns.into_iter().any(is_taken), "--covariates names a column that another option writes")?;
        refuse_if(has_repeats(kinds), "--trait names a trait twice")?;
        refuse_if(self.covariates.len() > MAX_COVARIATE_TERMS, "--covariates is past the limit of 200")?;
        refuse_if(has_repeats(&self.covariates), "--covariates names a covariate twice")
    }

    fn design(&self) -> TraitDesign {
        let default = TraitDesign::default();
        TraitDesign {
            alpha: self.alpha.unwrap_or(default.alpha),
            gamma: self.gamma,
            delta: self.delta,
            covariates: self.covariates.clone(),
            case_share: self.case_share.unwrap_or(default.case_share),
            censoring: self.censoring.unwrap_or(default.censoring),
            skew: self.skew.unwrap_or(default.skew),
            late_entry: self.late_entry.unwrap_or(default.late_entry),
            centres: self.centres.unwrap_or(default.centres),
            exposed: self.exposed,
        }
    }
}

impl BackgroundOptions {
    fn background(&self) -> Background {
        let block = if self.ld.is_some() { self.ld_block.unwrap_or(DEFAULT_BLOCK) } else { 1 };
        Background {
            frequencies: self.maf,
            missing: self.missing,
            block: block.into(),
            linkage: self.ld.unwrap_or(0.0),
            chromosomes: self.chromosomes.into(),
        }
    }
}

impl CohortOptions {
    fn simulation(
        &self,
        model: Penetrance,
        kinds: &[TraitKind],
        samples: u32,
        most_calls: u64,
    ) -> Result<Simulation, Error> {
        self.traits.check(kinds)?;
        let calls = u64::from(samples) * u64::from(self.variants);
        refuse_if(
            calls > most_calls,
            &format!("--samples times --variants is past the limit of {most_calls:e} calls"),
        )?;
        let simulation = Simulation {
            seed: self.seed,
            kinds: kinds.to_vec(),
            traits: self.traits.design(),
            background: self.background.background(),
            structure: self.confounders.structure(),
            untyped: self.confounders.untyped(),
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

/// One model at one sample size, with the methods to run on it.
pub struct Scenario {
    pub simulation: Simulation,
    pub contenders: Vec<Contender>,
}

fn is_unified(method: &Method) -> bool {
    matches!(method.family, Family::Unified(_))
}

impl PowerOptions {
    /// Unless a trait is named, the method that analyses the fewest traits decides.
    fn trait_kind(&self, methods: &[Method]) -> Result<TraitKind, Error> {
        match self.cohort.traits.kinds[..] {
            [] => {
                let narrowest = methods.iter().min_by_key(|method| method.traits.len());
                Ok(narrowest.map_or(TraitKind::Binary, |method| method.traits[0]))
            }
            [kind] => Ok(kind),
            _ => Err(Error::options("a power study takes one --trait")),
        }
    }

    fn check(&self, methods: &[Method], kind: TraitKind) -> Result<(), Error> {
        if let Some(method) = methods.iter().find(|method| !method.traits.contains(&kind)) {
            let problem = format!("{} cannot analyse a {} trait; study each trait by itself", method.name, kind.name());
            return Err(Error::options(problem));
        }
        refuse_if(
            self.permutations.is_some() && methods.contains(&Method::INTERACTION),
            "--method interaction cannot use --permutations",
        )?;
        refuse_if(self.adjust_main && !methods.iter().any(is_unified), "--adjust-main needs a unified method")?;
        refuse_if(has_repeats(methods) || has_repeats(&self.samples), "--method or --samples repeats a value")
    }

    /// Every method as it is and then, under `--adjust-main`, the unified ones with that option.
    fn contenders(&self, methods: &[Method], order: usize) -> Vec<Contender> {
        let permutations = self.permutations.unwrap_or(0);
        let contender = |method, adjust_main| Contender { method, order, adjust_main, permutations };
        let mut contenders: Vec<_> = methods.iter().map(|&method| contender(method, false)).collect();
        if self.adjust_main {
            contenders.extend(methods.iter().copied().filter(is_unified).map(|method| contender(method, true)));
        }
        contenders
    }

    /// Each model at each sample size.
    pub fn scenarios(&self) -> Result<Vec<Scenario>, Error> {
        let mut methods: Vec<Method> = self.method.iter().filter_map(|name| Method::named(name)).collect();
        let kind = self.trait_kind(&methods)?;
        if methods.is_empty() {
            methods.push(Method::default_for(kind, false));
        }
        self.check(&methods, kind)?;
        let mut scenarios = Vec::new();
        for model in self.cohort.disease.models(true)? {
            // The null model has no variants, and so no order of its own.
            let order = if model.order() > 0 { model.order() } else { self.cohort.disease.order() };
            refuse_if(order != 2 && methods.contains(&Method::INTERACTION), "--method interaction tests only pairs")?;
            for &samples in &self.samples {
                let simulation = self.cohort.simulation(model.clone(), &[kind], samples, MAX_CALLS_IN_MEMORY)?;
                scenarios.push(Scenario { simulation, contenders: self.contenders(&methods, order) });
            }
        }
        Ok(scenarios)
    }
}
