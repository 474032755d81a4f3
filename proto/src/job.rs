//! The job on the wire.

use std::{mem::take, sync::Arc};

use methods::{
    job::{Job, Panel},
    null_fit::NullFits,
    options::MethodOptions,
};
use prost::Message;
use shared::{folds::MAX_FOLDS, index::Place, model::MAX_ORDER, separation::Locus, space::ModelSpace};
use stats::{outcome::Outcome, survival::Lifetimes};

use crate::{Malformed, present, require, wire};

fn encode(job: &Job) -> wire::Job {
    let space = wire::Space {
        order: job.space.order() as u32,
        places: job.space.places().iter().map(|place| place.0).collect(),
        head_slots: job.space.head_slots().end,
        first_tail: job.space.tail_slots().start,
    };
    let values = match &*job.outcome {
        Outcome::Binary { .. } => Vec::new(),
        Outcome::Quantitative(values) | Outcome::Survival(Lifetimes { times: values, .. }) => values.clone(),
    };
    let (entries, baseline_strata) = match &*job.outcome {
        Outcome::Survival(lifetimes) => (lifetimes.entries.clone(), lifetimes.strata.clone()),
        Outcome::Binary { .. } | Outcome::Quantitative(_) => Default::default(),
    };
    let encode_panel = |Panel { variants, head_slots, first_tail }| wire::Panel { variants, head_slots, first_tail };
    wire::Job {
        options: serde_json::json!(job.options).to_string(),
        space: Some(space),
        status: job.outcome.status().unwrap_or_default().to_vec(),
        values,
        entries,
        baseline_strata,
        offsets: job.outcome.offsets().to_vec(),
        covariates: job.covariates.iter().map(|values| wire::Covariate { values: values.clone() }).collect(),
        folds: job.folds.to_vec(),
        strata: job.strata.to_vec(),
        chromosomes: job.loci.iter().map(|locus| locus.chromosome).collect(),
        positions: job.loci.iter().map(|locus| locus.position).collect(),
        panel: job.panel.map(encode_panel),
        labelling_fit: job.null_fits.labelling.clone(),
        testing_fit: job.null_fits.testing.clone(),
    }
}

pub fn to_bytes(job: &Job) -> Vec<u8> {
    encode(job).encode_to_vec()
}

pub fn from_bytes(bytes: &[u8]) -> Result<Job, Malformed> {
    decode(present(wire::Job::decode(bytes).ok(), "job")?)
}

fn decode_space(space: wire::Space) -> Result<ModelSpace, Malformed> {
    let order = space.order as usize;
    require((1..=MAX_ORDER).contains(&order), "order")?;
    let places = space.places.into_iter().map(Place).collect();
    present(ModelSpace::new(order, places, space.head_slots, space.first_tail), "model space")
}

fn decode_outcome(job: &mut wire::Job) -> Result<Outcome, Malformed> {
    let status = take(&mut job.status);
    let values = take(&mut job.values);
    let samples = status.len().max(values.len());
    let lengths = [status.len(), values.len(), job.entries.len(), job.baseline_strata.len(), job.offsets.len()];
    require(lengths.iter().all(|&length| length == 0 || length == samples), "number of samples")?;
    let offsets = take(&mut job.offsets);
    Ok(if values.is_empty() {
        Outcome::Binary { cases: status, offsets }
    } else if status.is_empty() {
        Outcome::Quantitative(values)
    } else {
        let entries = take(&mut job.entries);
        let strata = take(&mut job.baseline_strata);
        Outcome::Survival(Lifetimes { times: values, events: status, entries, strata, offsets })
    })
}

fn decode(mut job: wire::Job) -> Result<Job, Malformed> {
    let outcome = decode_outcome(&mut job)?;
    let options: MethodOptions = present(serde_json::from_str(&job.options).ok(), "options")?;
    let method = present(options.method, "method")?;
    let space = decode_space(present(job.space, "model space")?)?;

    let loci = job.chromosomes.into_iter().zip(job.positions);
    let loci: Vec<Locus> = loci.map(|(chromosome, position)| Locus { chromosome, position }).collect();

    let samples = outcome.samples();
    require([0, space.places().len()].contains(&loci.len()), "number of positions")?;
    require(samples > 0 && method.traits.contains(&outcome.kind()), "trait")?;
    require(job.covariates.iter().all(|covariate| covariate.values.len() == samples), "covariate")?;
    require(job.folds.len() == if method.has_folds() { samples } else { 0 }, "number of folds")?;
    require(job.folds.iter().all(|&fold| usize::from(fold) < MAX_FOLDS), "fold")?;
    require([0, samples].contains(&job.strata.len()), "number of strata")?;
    let decode_panel = |wire::Panel { variants, head_slots, first_tail }| Panel { variants, head_slots, first_tail };
    Ok(Job {
        method,
        options,
        space,
        outcome: Arc::new(outcome),
        covariates: Arc::new(job.covariates.into_iter().map(|covariate| covariate.values).collect()),
        folds: job.folds.into(),
        strata: job.strata.into(),
        loci,
        panel: job.panel.map(decode_panel),
        null_fits: NullFits { labelling: job.labelling_fit, testing: job.testing_fit },
    })
}

#[cfg(test)]
mod tests {
    use methods::method::Method;
    use simulate::fixture::Design;
    use stats::isa::Isa;

    use super::*;

    #[test]
    fn every_method_survives_the_wire() {
        let cohort = Design::new(1, 40, 6).cohort();
        for method in Method::ALL {
            for &kind in method.traits {
                let mut job = cohort.job(method, kind, 3).0.with_null_fits(Isa::best()).unwrap();
                job.panel = Some(Panel { variants: 5, head_slots: 3, first_tail: 1 });
                job.loci = vec![Locus { chromosome: 1, position: 5 }; 6];
                job.strata = vec![3; 40].into();
                job.options.seed = u64::MAX;
                job.options.max_r2 = Some(0.1 + 0.2);
                job.options.unified.adjust_main = true;
                job.options.unified.null_permutations = Some(7);
                assert_eq!(decode(encode(&job)), Ok(job));
            }
        }
    }

    #[test]
    fn a_short_covariate_is_refused() {
        let method = Method::named("cox-ummdr").unwrap();
        let mut job = encode(&Design::new(1, 40, 6).cohort().job(method, method.traits[0], 2).0);
        job.covariates[1].values.pop();
        assert_eq!(decode(job), Err(Malformed("bad covariate".into())));
    }
}
