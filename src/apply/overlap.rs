//! Finds the people of a second cohort who were in the first, as they would replicate anything.

use std::{collections::HashSet, path::Path};

use findings::duplicates::{self, CommonVariant, FEWEST_VARIANTS};
use formats::{Cohort, Scrutiny, matching::Matcher};
use report::{Manifest, stored};
use shared::{
    folds::Folds,
    index::{Place, at_places},
    source::LoadedGenotypes,
    study::{SampleId, Study, Variant},
};
use tracing::{info, subscriber::NoSubscriber};

use crate::{error::Error, stored_run};

/// The family of a sample that has none.
const NO_FAMILY: &str = "0";
/// About this many of the run's variants are looked for in the second cohort, which may have only a few of them.
const SOUGHT_VARIANTS: usize = 4000;
/// A variant is compared only if strangers differ at it this often, as they do from an allele frequency of 0.1.
const LEAST_DISCORDANCE: f64 = 0.3;

/// The people whom a run analysed.
pub struct FirstCohort {
    ids: Vec<SampleId>,
    /// It is `None` where the run's files cannot be opened again.
    genotypes: Option<SampledGenotypes>,
}

/// Some variants from all over a study.
struct SampledGenotypes {
    study: Study,
    places: Vec<Place>,
    calls: LoadedGenotypes,
}

impl SampledGenotypes {
    fn read(run: &Path, manifest: &Manifest) -> Result<Self, Error> {
        let (input, specification) = stored_run::recorded(run, manifest, manifest.permutations)?;
        let request = specification.request(&input, Scrutiny::Recorded)?;
        let (study, source) = Cohort::read(&request)?.into_study(Folds::None, false)?;
        let variants = study.variant_count();
        let places: Vec<Place> = Place::all(variants).step_by(variants.div_ceil(SOUGHT_VARIANTS).max(1)).collect();
        let calls = source.hold(study.samples.len(), &at_places(&study.rows, &places))?;
        Ok(Self { study, places, calls })
    }
}

impl FirstCohort {
    pub fn read(run: &Path, manifest: &Manifest) -> Result<Self, Error> {
        // The account of the run's own input would be taken for the second cohort's.
        let read = || SampledGenotypes::read(run, manifest);
        let genotypes = tracing::subscriber::with_default(NoSubscriber::new(), read);
        if let Err(cause) = &genotypes {
            info!("the run's genotypes cannot be compared with this cohort's: {cause}");
        }
        Ok(Self { ids: stored::samples(run)?, genotypes: genotypes.ok() })
    }

    /// The variants that the second cohort is to be searched for.
    pub fn sought_variants(&self) -> impl Iterator<Item = &Variant> {
        self.genotypes.iter().flat_map(|first| first.places.iter().map(|&place| first.study.variant(place)))
    }

    /// The second cohort's samples that were in this one. Calls decide where there are enough to compare, since two
    /// cohorts may number different people alike.
    pub fn shared_with(
        &self,
        second: &Study,
        genotypes: &LoadedGenotypes,
        matcher: &Matcher,
    ) -> (HashSet<SampleId>, &'static str) {
        match self.shared_by_calls(second, genotypes, matcher) {
            Some(shared) => (shared, "genotypes"),
            None => (shared_by_id(&self.ids, &second.samples), "ID"),
        }
    }

    fn shared_by_calls(&self, second: &Study, calls: &LoadedGenotypes, matcher: &Matcher) -> Option<HashSet<SampleId>> {
        let first = self.genotypes.as_ref()?;
        let mut variants = Vec::new();
        for &place in &first.places {
            let earlier = first.calls.calls(first.study.row(place));
            if duplicates::discordance_of_strangers(earlier) >= LEAST_DISCORDANCE
                && let Ok(found) = matcher.find(first.study.variant(place))
            {
                let later = calls.calls(second.row(found.place));
                variants.push(CommonVariant { earlier, later, is_swapped: found.is_swapped });
            }
        }
        if variants.len() < FEWEST_VARIANTS {
            return None;
        }
        let are_shared = duplicates::duplicates(&variants, first.study.samples.len(), second.samples.len());
        let shared = second.job_order.iter().zip(are_shared).filter(|&(_, is_shared)| is_shared);
        Some(shared.map(|(&sample, _)| second.samples[sample as usize].clone()).collect())
    }
}

/// An IID that one sample alone has in each cohort is enough, whatever the FID. A VCF has no families, and PLINK joins
/// both IDs when it writes one.
fn shared_by_id(earlier: &[SampleId], later: &[SampleId]) -> HashSet<SampleId> {
    let iids = |samples: &[SampleId]| samples.iter().map(|id| id.individual.clone()).collect::<HashSet<_>>();
    let joined = |id: &SampleId| format!("{}_{}", id.family, id.individual);
    let earlier_iids = iids(earlier);
    let are_unique = earlier_iids.len() == earlier.len() && iids(later).len() == later.len();
    let earlier_joined: HashSet<String> = earlier.iter().map(joined).collect();
    let is_shared = |id: &&SampleId| {
        are_unique && earlier_iids.contains(&id.individual)
            || earlier_joined.contains(&joined(id))
            || id.family == NO_FAMILY && earlier_joined.contains(id.individual.as_str())
            || earlier_iids.contains(joined(id).as_str())
    };
    later.iter().filter(is_shared).cloned().collect()
}
