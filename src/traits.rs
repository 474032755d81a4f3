//! Analyses many traits in turn, each in a run directory of its own.

use std::path::Path;

use coordinator::part::Part;
use findings::Findings;
use formats::{Input, Scrutiny};
use report::{
    names,
    text::printable,
    traits::{TraitResult, TraitResults, TraitsRecord},
};
use tracing::{info, subscriber::NoSubscriber, warn};

use crate::{
    error::Error, network::NetworkOptions, output::Output, resources::Resources, scan, serving::Serving,
    specification::Specification, stored_run,
};

/// The traits of a specification whose `pheno_name` is a list or a range of columns.
#[derive(Clone, Debug)]
pub struct Traits {
    input: Input,
    specification: Specification,
    names: Vec<String>,
}

/// One trait's turn.
struct Turn {
    specification: Specification,
    output: Output,
    is_last: bool,
}

/// Whether an error may be due to one trait alone, so that the others can go on.
fn concerns_the_trait(error: &Error) -> bool {
    matches!(error, Error::Options(_) | Error::Input(_) | Error::Study(_) | Error::Adjustment(_))
}

impl Traits {
    /// It is `None` where the specification names one trait, which [`scan`](crate::scan()) analyses.
    pub fn of(input: &Input, specification: &Specification) -> Result<Option<Self>, Error> {
        let Some(given) = specification.traits.pheno_name.as_ref().filter(|given| given.contains([',', '-'])) else {
            return Ok(None);
        };
        let request = specification.request(input, Scrutiny::Fresh)?;
        let names = tracing::subscriber::with_default(NoSubscriber::new(), || formats::trait_names(&request))?;
        let is_one = names.is_empty() || names == std::slice::from_ref(given);
        Ok((!is_one).then(|| Self { input: input.clone(), specification: specification.clone(), names }))
    }

    /// Their columns.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The specification of one of them alone.
    pub fn specification_of(&self, name: &str) -> Specification {
        let mut specification = self.specification.clone();
        specification.traits.pheno_name = Some(name.into());
        specification
    }

    /// Under a ceiling on memory, the files are read again for each trait.
    fn input_within(&self, resources: &Resources) -> Input {
        if resources.memory.is_none() { self.input.retained() } else { self.input.clone() }
    }

    /// Scans each on this machine. The same call resumes a run that was interrupted.
    pub fn scan(&self, output: &Output, resources: &Resources) -> Result<TraitResults, Error> {
        let input = self.input_within(resources);
        let results = self
            .in_turn(output, |turn| scan::scan(&input, &turn.specification, Some(&turn.output), resources).map(Some))?;
        results.write(&output.out)?;
        Ok(results)
    }

    /// Scans one part of each. Once every part has done so, [`Self::merge`] gives the results.
    pub fn scan_part(&self, output: &Output, resources: &Resources, part: Part) -> Result<(), Error> {
        scan::check_part(part, output)?;
        self.in_turn(output, |turn| {
            scan::scan_part(&self.input, &turn.specification, &turn.output, resources, part)?;
            Ok(None)
        })?;
        Ok(())
    }

    /// Has each scanned by the same workers.
    pub fn coordinate(
        &self,
        output: &Output,
        resources: &Resources,
        network: &NetworkOptions,
    ) -> Result<TraitResults, Error> {
        let input = self.input_within(resources);
        let mut serving = Serving::open(network, &output.out)?;
        let results = self.in_turn(output, |turn| {
            serving.scan(&input, &turn.specification, &turn.output, resources, turn.is_last).map(Some)
        })?;
        results.write(&output.out)?;
        serving.close()?;
        Ok(results)
    }

    /// Finishes a job array of many traits, as [`merge`](crate::merge) does one of a single trait.
    pub fn merge(directory: &Path, resources: &Resources) -> Result<TraitResults, Error> {
        Self::gather(directory, |run| match stored_run::merge(run, resources)? {
            Some(findings) => Ok(findings),
            None => stored_run::rewrite_report(run, resources),
        })
    }

    /// Writes the reports of a finished run of many traits again.
    pub fn rewrite_report(directory: &Path, resources: &Resources) -> Result<TraitResults, Error> {
        Self::gather(directory, |run| stored_run::rewrite_report(run, resources))
    }

    fn gather(directory: &Path, finish: impl Fn(&Path) -> Result<Findings, Error>) -> Result<TraitResults, Error> {
        let record = TraitsRecord::read(directory)
            .ok_or_else(|| Error::options(format!("{} holds no run of many traits", directory.display())))?;
        let mut results = TraitResults::default();
        for own in record.traits {
            let run = directory.join(own.folder());
            if own.refusal.is_none() && !run.join(names::MANIFEST).exists() {
                return Err(Error::Incomplete(format!("the trait {} has not been begun", printable(&own.name))));
            }
            let findings = if own.refusal.is_none() { Some(finish(&run)?) } else { None };
            results.0.push(TraitResult::new(own, findings.as_ref()));
        }
        results.write(directory)?;
        Ok(results)
    }

    /// A trait that cannot be analysed is passed over. If none can be, the first one's error is returned.
    fn in_turn(
        &self,
        output: &Output,
        mut analyse: impl FnMut(Turn) -> Result<Option<Findings>, Error>,
    ) -> Result<TraitResults, Error> {
        let mut record = TraitsRecord::new(self.names.clone());
        record.check_vacant(&output.out, output.overwrite)?;
        let is_new = TraitsRecord::read(&output.out).is_none();
        if is_new {
            record.write(&output.out)?;
        }
        let traits = self.names.len();
        let mut results = TraitResults::default();
        let mut first_refusal = None;
        for (number, own) in (1..).zip(&mut record.traits) {
            let name = printable(&own.name);
            info!(event = "trait", name, number, traits, "trait {number} of {traits}: {name}");
            let output = Output { out: output.out.join(own.folder()), ..output.clone() };
            let findings = match analyse(Turn {
                specification: self.specification_of(&own.name),
                output,
                is_last: number == traits,
            }) {
                Err(error) if concerns_the_trait(&error) => {
                    warn!(event = "trait_refused", name, "{name} cannot be analysed: {error}");
                    own.refusal = Some(error.to_string());
                    first_refusal.get_or_insert(error);
                    None
                }
                analysed => analysed?,
            };
            results.0.push(TraitResult::new(own.clone(), findings.as_ref()));
        }
        if let Some(error) = first_refusal.filter(|_| results.analysed() == 0) {
            if is_new {
                std::fs::remove_file(output.out.join(names::TRAITS_RECORD)).ok();
                std::fs::remove_dir(&output.out).ok();
            }
            return Err(error);
        }
        record.write(&output.out)?;
        Ok(results)
    }
}
