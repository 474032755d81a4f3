//! Turns the options into what the other crates take, and refuses those that the chosen method cannot use.

use std::collections::BTreeMap;

use coordinator::prepare::{Marginal, Noncentrality, Settings};
use formats::{Folds, Format, HUMAN_AUTOSOMES, Karyotype, Request, Selection, Source, TraitRequest};
use report::Manifest;
use serde_json::{Map, Value, json};
use shared::{
    job::DEFAULT_FOLDS,
    method::{Method, TraitKind},
    quality::Filters,
};

use super::{ApplyOptions, InputOptions, MethodOptions, Options, TraitOptions};
use crate::failure::Failure;

const POOLED_PERMUTATIONS: u32 = 1000;
const PER_MODEL_PERMUTATIONS: u32 = 200;
const MARGINAL_P: f64 = 0.05;

fn methods_where(keep: impl Fn(&Method) -> bool) -> String {
    Method::ALL.into_iter().filter(keep).map(|method| method.name).collect::<Vec<_>>().join(", ")
}

/// A space after a comma leaves an empty name.
fn names(given: &[String]) -> Vec<String> {
    given.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect()
}

impl InputOptions {
    pub fn source(&self) -> Source {
        let Self { bfile, pfile, vcf, bgen, sample, file, tfile, table } = self;
        let formats = [Format::Bed, Format::Pgen, Format::Vcf, Format::Bgen, Format::Ped, Format::Tped, Format::Table];
        let mut given = formats.into_iter().zip([bfile, pfile, vcf, bgen, file, tfile, table]);
        given
            .find_map(|(format, path)| Some(Source { format, path: path.clone()?, samples: sample.clone() }))
            .expect("one is required")
    }
}

impl TraitOptions {
    fn has_covariates(&self) -> bool {
        self.covar.is_some() || !self.covar_name.is_empty() || !self.covar_factor.is_empty()
    }

    fn request(&self, genotypes: Source, selection: Selection) -> Result<Request, Failure> {
        if self.has_covariates() && self.covar.is_none() && self.pheno.is_none() {
            return Err(Failure::Usage(
                "covariates need a table to come from; give one with --covar or --pheno".into(),
            ));
        }
        let target = match (self.time.clone(), self.event.clone()) {
            (Some(time), Some(event)) => TraitRequest::Survival {
                time,
                event,
                event_value: self.event_value.clone(),
                censored_values: names(&self.censored_value),
            },
            _ => TraitRequest::Column {
                name: self.pheno_name.clone(),
                case_value: self.case_value.clone(),
                control_value: self.control_value.clone(),
                quantitative: self.quantitative,
            },
        };
        Ok(Request {
            genotypes,
            selection,
            pheno: self.pheno.clone(),
            target,
            covar: self.covar.clone(),
            covar_names: names(&self.covar_name),
            covar_factors: names(&self.covar_factor),
            fold_name: None,
            strata: None,
        })
    }
}

impl ApplyOptions {
    /// The species is the run's, and no variant is too rare or too often missing to be tested.
    pub fn request(&self, run: &Manifest) -> Result<Request, Failure> {
        // A 0/1 column reads as well either way round, so the usual coding cannot be assumed. A .fam's own is fixed.
        let TraitOptions { pheno, case_value, event_value, .. } = &self.target;
        for (option, given) in [("case-value", case_value), ("event-value", event_value)] {
            if let (Some(value), None) = (run.identity.options.get(option), given)
                && (pheno.is_some() || !run.identity.inputs.contains_key("pheno"))
            {
                return Err(Failure::Usage(format!(
                    "the run had --{option} {value}; give --{option} for this cohort too, so that its trait is not read the other way round"
                )));
            }
        }
        let autosomes =
            run.identity.options.get("autosomes").and_then(Value::as_u64).map_or(HUMAN_AUTOSOMES, |own| own as u32);
        let (karyotype, filters) = (Karyotype { autosomes }, Filters { geno: 1.0, maf: 0.0 });
        let (keep, remove) = (self.keep.clone(), self.remove.clone());
        self.target.request(
            self.input.source(),
            Selection { karyotype, knows_species: true, filters, keep, remove, ..Selection::default() },
        )
    }
}

impl Options {
    pub fn request(&self) -> Result<Request, Failure> {
        let MethodOptions { fold_name, strata, .. } = &self.method;
        if strata.is_some() && self.target.covar.is_none() && self.target.pheno.is_none() {
            return Err(Failure::Usage(
                "--strata names a column of the --pheno or the --covar table, and there is neither".into(),
            ));
        }
        Ok(Request {
            fold_name: fold_name.clone(),
            strata: strata.clone(),
            ..self.target.request(self.input.source(), self.selection()?)?
        })
    }

    /// The options that name the genotypes, with paths that hold from anywhere.
    pub fn genotype_options(&self) -> BTreeMap<String, String> {
        let Source { format, path, samples } = self.input.source();
        let named = [(format.option(), path)].into_iter().chain(samples.map(|path| ("sample", path)));
        named.map(|(option, path)| (option.into(), formats::anchored(&path).display().to_string())).collect()
    }

    fn selection(&self) -> Result<Selection, Failure> {
        let given = &self.selection;
        let karyotype = Karyotype { autosomes: given.autosomes.unwrap_or(HUMAN_AUTOSOMES) };
        let chromosomes = given.chr.as_ref().map(|list| karyotype.list(list)).transpose();
        Ok(Selection {
            karyotype,
            knows_species: given.autosomes.is_some(),
            chromosomes: chromosomes.map_err(|problem| Failure::Usage(format!("--chr: {problem}")))?,
            filters: Filters { geno: given.geno, maf: given.maf },
            mind: given.mind,
            hwe: given.hwe,
            keep: given.keep.clone(),
            remove: given.remove.clone(),
            extract: given.extract.clone(),
            exclude: given.exclude.clone(),
            set_a: given.set_a.clone(),
            set_b: given.set_b.clone(),
            sought: None,
        })
    }

    pub fn by_chromosome(&self) -> bool {
        self.selection.by_chr
    }

    pub fn permutations(&self) -> u32 {
        self.method.permutations.unwrap_or(0)
    }

    fn choose_method(&self, kind: TraitKind) -> Result<Method, Failure> {
        let given = &self.method;
        let named = given.method.as_ref().and_then(|name| Method::named(&name.to_lowercase()));
        let method = named.unwrap_or(Method::default_for(kind, self.target.has_covariates()));
        let suits = |method: &Method| method.traits.contains(&kind);
        if !suits(&method) {
            let problem = format!(
                "{} cannot analyse a {} trait; the methods for one are {}",
                method.name,
                kind.name(),
                methods_where(suits)
            );
            return Err(Failure::Usage(problem));
        }
        let [unified, validated]: [fn(Method) -> bool; 2] = [Method::is_unified, |method| !method.is_unified()];
        let uses = [
            (
                "covariates (--covar, --covar-name, --covar-factor)",
                self.target.has_covariates(),
                Method::takes_covariates as fn(_) -> _,
            ),
            ("--folds", given.folds.is_some(), validated),
            ("--fold-name", given.fold_name.is_some(), validated),
            ("--folds-per-shard", self.folds_per_shard.is_some(), validated),
            ("--adjust-main", given.adjust_main, unified),
            ("--regression", given.regression.is_some(), |method| {
                method.is_unified() && method.traits == [TraitKind::Survival]
            }),
            ("--noncentrality", given.noncentrality.is_some(), unified),
            ("--null-permutations", given.null_permutations.is_some(), unified),
            ("--marginal-pcs", given.marginal_pcs.is_some(), unified),
        ];
        let Some((option, _, takes)) = uses.into_iter().find(|(_, is_given, takes)| *is_given && !takes(method)) else {
            return Ok(method);
        };
        let others = methods_where(|other| suits(other) && takes(*other));
        let others = if others.is_empty() { "no method".into() } else { format!("only {others}") };
        Err(Failure::Usage(format!("{} cannot use {option}; for a {} trait, {others} can", method.name, kind.name())))
    }

    pub fn settings(&self, kind: TraitKind) -> Result<Settings, Failure> {
        let (method, given) = (self.choose_method(kind)?, &self.method);
        if self.selection.set_a.is_some() && given.order != 2 {
            return Err(Failure::Usage(format!(
                "--set-a chooses pairs, and cannot be used with --order {}",
                given.order
            )));
        }
        if given.order == 1 && (self.selection.max_r2.is_some() || self.selection.min_distance.is_some()) {
            return Err(Failure::Usage(
                "--max-r2 and --min-distance compare a model's variants, and at --order 1 it has one".into(),
            ));
        } else if given.strata.is_some() && given.permutations.is_none() && !method.is_unified() {
            return Err(Failure::Usage(format!(
                "--strata guides permutations, and {} makes none without --permutations",
                method.name
            )));
        }
        let per_model = given.noncentrality.as_deref() == Some("per-model");
        let permutations =
            given.null_permutations.unwrap_or(if per_model { PER_MODEL_PERMUTATIONS } else { POOLED_PERMUTATIONS });
        Ok(Settings {
            method,
            order: given.order.into(),
            top: given.top as usize,
            seed: given.seed,
            adjust_main: given.adjust_main,
            aft: given.regression.as_deref() == Some("aft"),
            noncentrality: method.is_unified().then_some(Noncentrality { per_model, permutations }),
            marginal: given
                .marginal_pcs
                .map(|count| Marginal { components: count.into(), p: given.marginal_p.unwrap_or(MARGINAL_P) }),
            max_r2: self.selection.max_r2,
            min_distance: self.selection.min_distance,
            screen: !self.no_screen,
        })
    }

    pub fn folds(&self, settings: &Settings) -> Folds {
        match &self.method.fold_name {
            _ if settings.method.is_unified() => Folds::None,
            Some(_) => Folds::Given,
            None => Folds::Drawn { count: self.method.folds.map_or(DEFAULT_FOLDS, usize::from), seed: settings.seed },
        }
    }

    pub fn folds_per_shard(&self) -> Option<usize> {
        self.folds_per_shard.map(usize::from)
    }

    /// The options that identify the analysis, with their defaults filled in. Files are identified by their contents.
    pub fn identity(&self, selection: &Selection, settings: &Settings) -> Map<String, Value> {
        let (target, noncentrality) = (&self.target, settings.noncentrality);
        let options = [
            ("method", json!(settings.method.name)),
            ("order", json!(settings.order)),
            ("top", json!(settings.top)),
            ("seed", json!(settings.seed)),
            ("folds", if let Folds::Drawn { count, .. } = self.folds(settings) { json!(count) } else { Value::Null }),
            ("fold-name", json!(self.method.fold_name)),
            ("pheno-name", json!(target.pheno_name)),
            ("case-value", json!(target.case_value)),
            ("control-value", json!(target.control_value)),
            ("quantitative", json!(target.quantitative)),
            ("time", json!(target.time)),
            ("event", json!(target.event)),
            ("event-value", json!(target.event_value)),
            ("censored-value", json!(names(&target.censored_value))),
            ("covar-name", json!(names(&target.covar_name))),
            ("covar-factor", json!(names(&target.covar_factor))),
            ("strata", json!(self.method.strata)),
            ("chr", json!(selection.chromosomes.as_ref().map(ToString::to_string))),
            ("by-chr", json!(self.selection.by_chr)),
            ("autosomes", json!(self.selection.autosomes)),
            ("mind", json!(selection.mind)),
            ("hwe", json!(selection.hwe)),
            ("max-r2", json!(settings.max_r2)),
            ("min-distance", json!(settings.min_distance)),
            ("geno", json!(self.selection.geno)),
            ("maf", json!(self.selection.maf)),
            ("adjust-main", json!(settings.adjust_main)),
            ("regression", json!(settings.aft.then_some("aft"))),
            ("noncentrality", json!(noncentrality.map(|given| if given.per_model { "per-model" } else { "pooled" }))),
            ("null-permutations", json!(noncentrality.map(|given| given.permutations))),
            ("marginal-pcs", json!(settings.marginal.map(|marginal| marginal.components))),
            ("marginal-p", json!(settings.marginal.map(|marginal| marginal.p))),
        ];
        let is_given = |value: &Value| ![Value::Null, json!(false), json!([])].contains(value);
        options.into_iter().filter(|(_, value)| is_given(value)).map(|(name, value)| (name.into(), value)).collect()
    }
}
