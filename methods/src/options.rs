//! The options that say how models are scanned.

use serde::{Deserialize, Serialize};
use shared::{
    folds::Folds,
    model::MAX_ORDER,
    options::{self, Given, OptionError},
};
use stats::{outcome::TraitKind, regression::SurvivalModel};

use crate::{
    adjustment::AdjustmentOptions,
    cross_validated::CrossValidationOptions,
    interaction::InteractionOptions,
    method::{Family, Method},
    rule::{Residuals, RuleKind},
    unified::UnifiedOptions,
};

pub const DEFAULT_ORDER: usize = 2;
pub const DEFAULT_TOP: usize = 1000;
pub const DEFAULT_SEED: u64 = 1;

/// The method, and how it is run. Each field is the option of the same name.
#[derive(Clone, Debug, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Method")]
pub struct MethodOptions {
    /// The default is momdr for a case-control trait, and cox-ummdr for survival. It is ummdr for a quantitative
    /// trait, and for a case-control trait with covariates. The method interaction makes only the interaction list
    #[arg(long, ignore_case = true)]
    pub method: Option<Method>,
    /// The number of variants in a model
    #[arg(long, value_name = "N", default_value_t = DEFAULT_ORDER)]
    pub order: usize,
    /// Report this many of the best models, besides each fold's winners
    #[arg(long, value_name = "N", default_value_t = DEFAULT_TOP)]
    pub top: usize,
    /// The random seed of the folds and the permutations
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    pub seed: u64,
    /// Repeat the scan on this many permutations, to get family-wise p-values. Raising the number later reuses the work
    /// that has been done
    #[arg(long, value_name = "B")]
    pub permutations: Option<u32>,
    /// A column of groups, such as sites. Samples are then permuted only within their own group
    #[arg(long, value_name = "COLUMN")]
    pub strata: Option<String>,
    /// Leave out models in which two variants are in stronger linkage disequilibrium than this r2
    #[arg(long, value_name = "R2")]
    pub max_r2: Option<f64>,
    /// Leave out models in which two variants are closer than this, as in 500kb or 1Mb
    #[arg(long, value_name = "BASES", value_parser = parse_bases)]
    pub min_distance: Option<u64>,
    /// Evaluate every model exactly, which is far slower. Without this, momdr, mdr, mdr-lr, gmdr, cox-mdr and aft-mdr
    /// skip only the models that are proved unable to matter. The other methods skip those whose cheaper statistics are
    /// far too low; each run checks that margin, widens it if it is thin, and records it in run.json
    #[arg(long)]
    pub no_screen: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub interaction: InteractionOptions,
    #[command(flatten)]
    #[serde(flatten)]
    pub adjustment: AdjustmentOptions,
    #[command(flatten)]
    #[serde(flatten)]
    pub cross_validation: CrossValidationOptions,
    #[command(flatten)]
    #[serde(flatten)]
    pub unified: UnifiedOptions,
}

impl Default for MethodOptions {
    fn default() -> Self {
        Self {
            method: None,
            order: DEFAULT_ORDER,
            top: DEFAULT_TOP,
            seed: DEFAULT_SEED,
            permutations: None,
            strata: None,
            max_r2: None,
            min_distance: None,
            no_screen: false,
            interaction: InteractionOptions::default(),
            adjustment: AdjustmentOptions::default(),
            cross_validation: CrossValidationOptions::default(),
            unified: UnifiedOptions::default(),
        }
    }
}

const COVARIATES: &str = "covariates (--covar, --covar-name, --covar-factor, --pcs, --condition)";

/// What comes with a trait, and not every method can take.
#[derive(Clone, Copy, Debug, Default)]
pub struct TraitExtras {
    pub covariates: bool,
    pub offset: bool,
    pub entry: bool,
    pub baseline_strata: bool,
}

impl MethodOptions {
    /// Makes the checks that do not depend on the trait.
    pub fn check(&self) -> Result<(), OptionError> {
        options::in_range("--order", Some(self.order), 1..=MAX_ORDER)?;
        options::in_range("--top", Some(self.top), 1..=10_000_000)?;
        options::in_range("--permutations", self.permutations, 0..=1_000_000)?;
        options::in_range("--max-r2", self.max_r2, 0.0..=1.0)?;
        options::in_range("--min-distance", self.min_distance, 1..=999_999_999_999_999)?;
        options::refuse_if(
            self.order == 1 && (self.max_r2.is_some() || self.min_distance.is_some()),
            "--max-r2 and --min-distance compare a model's variants, and at --order 1 it has one",
        )?;
        self.interaction.check(self.order)?;
        self.adjustment.check()?;
        self.cross_validation.check()?;
        self.unified.check()
    }

    /// Chooses the method for a trait, refuses the options that it cannot use, and fills in the defaults of the rest.
    pub fn for_trait(&self, kind: TraitKind, extras: TraitExtras) -> Result<Self, OptionError> {
        let has_offset = extras.offset || self.adjustment.polygenic;
        let has_covariates = extras.covariates || has_offset || self.adjustment.adds_covariates();
        let method = self.method.unwrap_or(Method::default_for(kind, has_covariates));
        let suits = |method: &Method| method.traits.contains(&kind);
        if !suits(&method) {
            return Err(OptionError(format!(
                "{} cannot analyse a {} trait; the methods for one are {}",
                method.name,
                kind.name(),
                names_of_methods(suits)
            )));
        }
        if let Some(&option) = self.unusable(method, extras).first() {
            let others = names_of_methods(|other| suits(other) && !self.unusable(*other, extras).contains(&option));
            let others = if others.is_empty() { "no method".into() } else { format!("only {others}") };
            let problem = format!("{} cannot use {option}; for a {} trait, {others} can", method.name, kind.name());
            return Err(OptionError(problem));
        }
        options::refuse_if(
            self.strata.is_some() && self.permutations.is_none(),
            "--strata keeps permutations within groups, and there are none without --permutations; to adjust for the \
             groups, name the column in --covar-factor or --baseline-strata",
        )?;
        let offset = ("--offset or --polygenic", has_offset);
        for of_cox in [offset, ("--entry", extras.entry), ("--baseline-strata", extras.baseline_strata)] {
            options::excludes(("--regression aft", self.unified.survival_model() == SurvivalModel::LogNormal), of_cox)?;
        }
        options::excludes(("--scale risk", self.interaction.is_on_risk_scale()), offset)?;
        options::excludes(("--normal-scores", self.adjustment.normal_scores), ("--offset", extras.offset))?;
        options::refuse_if(
            self.adjustment.polygenic && self.permutations() > 0 && self.strata.is_none(),
            "free permutations are not valid among relatives; with --polygenic, leave out --permutations or name the \
             families with --strata",
        )?;
        self.adjustment.check_trait(kind)?;
        let interaction = self.interaction.for_trait(kind)?;
        let mut options = Self { method: Some(method), interaction, ..self.clone() };
        match method.family {
            Family::CrossValidated(_) => options.cross_validation = options.cross_validation.with_defaults(),
            Family::Unified(_) => options.unified = options.unified.with_defaults(),
            Family::Interaction => options::refuse_if(
                self.order != 2,
                format!("--method interaction tests pairs, and cannot be used with --order {}", self.order),
            )?,
        }
        Ok(options)
    }

    /// The names of the options that were given, and that a method cannot use.
    fn unusable(&self, method: Method, extras: TraitExtras) -> Vec<&'static str> {
        let has_covariates = extras.covariates || self.adjustment.adds_covariates();
        let is_log_normal = method.rule() == RuleKind::Sum(Residuals::LogNormal);
        let takes_offset = method.takes_covariates() && !is_log_normal;
        let takes_risk_sets = method.rule() != RuleKind::Median && !is_log_normal;
        let mut foreign: Vec<Given> = vec![
            (COVARIATES, has_covariates && !method.takes_covariates()),
            ("--offset", extras.offset && !takes_offset),
            ("--polygenic", self.adjustment.polygenic && !takes_offset),
            ("--entry", extras.entry && !takes_risk_sets),
            ("--baseline-strata", extras.baseline_strata && !takes_risk_sets),
        ];
        match method.family {
            Family::CrossValidated(_) => foreign.extend(self.unified.given()),
            Family::Unified(_) => {
                foreign.extend(self.cross_validation.given());
                let is_for_survival = method.traits == [TraitKind::Survival];
                foreign.push(("--regression", self.unified.regression.is_some() && !is_for_survival));
            }
            Family::Interaction => {
                foreign.extend(self.cross_validation.given());
                foreign.extend(self.unified.given());
                foreign.extend([
                    ("--permutations", self.permutations() > 0),
                    ("--strata", self.strata.is_some()),
                    ("--no-interactions", self.interaction.no_interactions),
                ]);
            }
        }
        foreign.into_iter().filter(|&(_, is_given)| is_given).map(|(name, _)| name).collect()
    }

    /// The number of permutations of the whole scan.
    pub fn permutations(&self) -> u32 {
        self.permutations.unwrap_or(0)
    }

    /// How the samples are divided into folds. The options must have come from [`Self::for_trait`].
    pub fn folds(&self) -> Folds {
        match self.cross_validation {
            CrossValidationOptions { fold_name: Some(_), .. } => Folds::Given,
            CrossValidationOptions { folds: Some(count), .. } => Folds::Drawn { count, seed: self.seed },
            _ => Folds::None,
        }
    }
}

fn names_of_methods(keep: impl Fn(&Method) -> bool) -> String {
    let names: Vec<&str> = Method::ALL.into_iter().filter(keep).map(|method| method.name).collect();
    names.join(", ")
}

fn parse_bases(text: &str) -> Result<u64, &'static str> {
    let text = text.to_lowercase();
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = match &text[number.len()..] {
        "" | "bp" => Some(1.0),
        "kb" => Some(1e3),
        "mb" => Some(1e6),
        _ => None,
    };
    match (number.trim().parse::<f64>(), unit) {
        (Ok(number), Some(unit)) if number > 0.0 => Ok((number * unit).round() as u64),
        _ => Err("it must be a number of bases, as in 250000, 250kb or 1Mb"),
    }
}
