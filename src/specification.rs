//! The specification of an analysis, and its record in a run's `run.json`.

use std::path::PathBuf;

use formats::{
    GroupColumns, Input, Request, Scrutiny,
    options::{GenotypeFiles, SelectionOptions, TraitOptions},
};
use methods::options::{MethodOptions, TraitExtras};
use report::{Identity, Manifest, UNSTATED_FOR_DOSAGES};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use shared::{
    model::MAX_ORDER,
    options::{self, OptionError},
    study::{Study, option_of},
};
use stats::outcome::TraitKind;

/// The options that can differ between processes that work on one analysis. Permutations and genes only add columns.
const NOT_IDENTIFYING: [&str; 4] = ["permutations", "genes", "no-screen", "folds-per-shard"];

/// Everything that decides the result of an analysis, besides its genotypes.
///
/// It is serialised as one flat object, whose keys are the names of the program's options:
///
/// ```
/// let text = r#"{"time": "years", "event": "died", "covar-name": ["age", "sex"], "order": 3}"#;
/// let specification: mdrscan::Specification = serde_json::from_str(text)?;
/// assert_eq!(specification.method.order, 3);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub struct Specification {
    /// The trait and the covariates.
    #[command(flatten)]
    #[serde(flatten)]
    pub traits: TraitOptions,
    /// The samples and the variants.
    #[command(flatten)]
    #[serde(flatten)]
    pub selection: SelectionOptions,
    /// The method.
    #[command(flatten)]
    #[serde(flatten)]
    pub method: MethodOptions,
    /// Name each variant's gene, from a GTF, a GFF3, a BED or PLINK's gene list. Adding it to a finished run reuses the
    /// scan
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub genes: Option<PathBuf>,
}

/// An unknown name is refused, as a misspelt option would otherwise be ignored.
impl TryFrom<Map<String, Value>> for Specification {
    type Error = serde_json::Error;

    fn try_from(options: Map<String, Value>) -> Result<Self, Self::Error> {
        let known = Self::default().to_map();
        if let Some(name) = options.keys().find(|name| !known.contains_key(*name)) {
            return Err(serde::de::Error::custom(format!("there is no option {name:?}")));
        }
        Ok(Self {
            traits: TraitOptions::deserialize(&options)?,
            selection: SelectionOptions::deserialize(&options)?,
            method: MethodOptions::deserialize(&options)?,
            genes: options.get("genes").map_or(Ok(None), Deserialize::deserialize)?,
        })
    }
}

impl Specification {
    /// Makes every check that needs no file, and returns what is to be read.
    pub(crate) fn request(&self, input: &Input, scrutiny: Scrutiny) -> Result<Request, OptionError> {
        let method = &self.method;
        self.with_exposure_counted(|options| options.check())?;
        options::excludes(("--env", self.traits.env.is_some()), ("--set-a", self.selection.set_a.is_some()))?;
        options::refuse_if(
            self.selection.set_a.is_some() && method.order != 2,
            format!("--set-a chooses pairs, and cannot be used with --order {}", method.order),
        )?;
        let groups = GroupColumns { folds: method.cross_validation.fold_name.clone(), strata: method.strata.clone() };
        Request::new(input, &self.traits, &self.selection, groups, scrutiny)
    }

    /// The method's options for a trait, with their defaults filled in. Their order counts any exposure.
    pub(crate) fn method_options(&self, kind: TraitKind) -> Result<MethodOptions, OptionError> {
        let traits = &self.traits;
        let extras = TraitExtras {
            covariates: traits.has_covariates(),
            offset: traits.offset.is_some(),
            entry: traits.entry.is_some(),
            baseline_strata: traits.baseline_strata.is_some(),
        };
        self.with_exposure_counted(|options| options.for_trait(kind, extras))
    }

    fn with_exposure_counted<T>(
        &self,
        check: impl Fn(&MethodOptions) -> Result<T, OptionError>,
    ) -> Result<T, OptionError> {
        if self.traits.env.is_none() {
            return check(&self.method);
        }
        options::in_range("with --env, --order", Some(self.method.order), 1..=MAX_ORDER - 1)?;
        let order = self.method.order + 1;
        // A refusal must name the order as the user gave it.
        let as_given = format!("--env and --order {}, which make models of {order} loci", self.method.order);
        check(&MethodOptions { order, ..self.method.clone() })
            .map_err(|OptionError(problem)| OptionError(problem.replace(&format!("--order {order}"), &as_given)))
    }

    /// Every option by its name, including those that were not given.
    fn to_map(&self) -> Map<String, Value> {
        match json!(self) {
            Value::Object(options) => options,
            _ => unreachable!("a struct is serialised as an object"),
        }
    }

    /// What makes two runs the same analysis. The options must have their defaults filled in. One that names a file is
    /// left out, as the file is identified by its contents, under the option's name.
    pub(crate) fn identity(&self, study: &Study) -> Identity {
        let not_given = [Value::Null, json!(false), json!([])];
        let mut options = self.to_map();
        let in_use = [self.selection.hard_call_threshold(), self.selection.min_info()];
        for ((name, unstated), value) in UNSTATED_FOR_DOSAGES.into_iter().zip(in_use) {
            options[name] = json!((study.has_dosages && value != unstated).then_some(value));
        }
        options.retain(|name, value| {
            let names_a_file = study.inputs.iter().any(|input| input.role == *name);
            !not_given.contains(value) && !names_a_file && !NOT_IDENTIFYING.contains(&name.as_str())
        });
        Identity::new(options, study)
    }

    /// The genotype files and the specification that a run's manifest records.
    pub(crate) fn recorded(manifest: &Manifest) -> Result<(GenotypeFiles, Self), serde_json::Error> {
        let all_options = Self::default().to_map();
        let mut options = manifest.identity.options.clone();
        for (role, file) in &manifest.identity.inputs {
            let option = option_of(role);
            if all_options.get(option).is_some_and(Value::is_array) {
                let of_option = manifest.identity.inputs.iter().filter(|(role, _)| option_of(role) == option);
                options.insert(option.into(), of_option.map(|(_, file)| file.path.clone()).collect());
            } else if all_options.contains_key(role) {
                options.insert(role.clone(), json!(file.path));
            }
        }
        options.insert("genes".into(), json!(manifest.genes.as_ref().map(|file| &file.path)));
        for (name, unstated) in UNSTATED_FOR_DOSAGES {
            options.entry(name).or_insert(json!(unstated));
        }
        Ok((serde_json::from_value(json!(manifest.genotypes))?, serde_json::from_value(Value::Object(options))?))
    }
}
