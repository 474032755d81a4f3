//! The job on the wire.

use shared::{
    job::{Job, MAX_FOLDS, Outcome, Panel},
    method::Method,
    model::MAX_ORDER,
    separation::Separation,
    space::ModelSpace,
};

use crate::{Malformed, present, require, wire};

pub fn encode(job: &Job) -> wire::Job {
    wire::Job {
        method: job.method.name.into(),
        space: Some(wire::Space {
            order: job.space.order() as u32,
            places: job.space.places().to_vec(),
            head_slots: job.space.head_slots().end,
            first_tail: job.space.tail_slots().start,
        }),
        status: job.outcome.status().unwrap_or_default().to_vec(),
        values: match &job.outcome {
            Outcome::Binary(_) => Vec::new(),
            Outcome::Quantitative(values) | Outcome::Survival { times: values, .. } => values.clone(),
        },
        covariates: job.covariates.iter().map(|values| wire::Covariate { values: values.clone() }).collect(),
        folds: job.folds.clone(),
        top: job.top as u32,
        seed: job.seed,
        adjust_main: job.adjust_main,
        aft: job.aft,
        null_permutations: job.null_permutations,
        panel: job.panel.map(|Panel { variants, head_slots, first_tail }| wire::Panel {
            variants,
            head_slots,
            first_tail,
        }),
        screen: job.screen,
        strata: job.strata.clone(),
        max_r2: job.separation.max_r2,
        min_distance: job.separation.min_distance,
        chromosomes: job.separation.loci.iter().map(|locus| locus.0).collect(),
        positions: job.separation.loci.iter().map(|locus| locus.1).collect(),
    }
}

pub fn decode(job: wire::Job) -> Result<Job, Malformed> {
    let method = present(Method::named(&job.method), "method")?;
    let space = present(job.space, "model space")?;
    require((1..=MAX_ORDER).contains(&(space.order as usize)), "order")?;
    let loci: Vec<_> = job.chromosomes.into_iter().zip(job.positions).collect();
    require([0, space.places.len()].contains(&loci.len()), "number of positions")?;
    let space = ModelSpace::new(space.order as usize, space.places, space.head_slots, space.first_tail);
    let outcome = match (job.status.len(), job.values.len()) {
        (_, 0) => Outcome::Binary(job.status),
        (0, _) => Outcome::Quantitative(job.values),
        (events, times) => {
            require(events == times, "number of events")?;
            Outcome::Survival { times: job.values, events: job.status }
        }
    };
    let samples = outcome.samples();
    require(samples > 0 && method.traits.contains(&outcome.kind()), "trait")?;
    require(job.covariates.iter().all(|covariate| covariate.values.len() == samples), "covariate")?;
    require(job.folds.len() == if method.is_unified() { 0 } else { samples }, "number of folds")?;
    require(job.folds.iter().all(|&fold| usize::from(fold) < MAX_FOLDS), "fold")?;
    require([0, samples].contains(&job.strata.len()), "number of strata")?;
    Ok(Job {
        strata: job.strata,
        separation: Separation { max_r2: job.max_r2, min_distance: job.min_distance, loci },
        method,
        space: present(space, "model space")?,
        outcome,
        covariates: job.covariates.into_iter().map(|covariate| covariate.values).collect(),
        folds: job.folds,
        top: job.top as usize,
        seed: job.seed,
        adjust_main: job.adjust_main,
        aft: job.aft,
        null_permutations: job.null_permutations,
        panel: job.panel.map(|wire::Panel { variants, head_slots, first_tail }| Panel {
            variants,
            head_slots,
            first_tail,
        }),
        screen: job.screen,
    })
}

#[cfg(test)]
mod tests {
    use simulate::fixture::Design;

    use super::*;

    #[test]
    fn every_method_survives_the_wire() {
        let cohort = Design::new(1, 40, 6).cohort();
        for method in Method::ALL {
            for &kind in method.traits {
                let panel = Some(Panel { variants: 5, head_slots: 3, first_tail: 1 });
                let separation = Separation { max_r2: Some(0.2), min_distance: 9, loci: vec![(1, 5); 6] };
                let job = Job {
                    panel,
                    separation,
                    strata: vec![3; 40],
                    adjust_main: true,
                    null_permutations: 7,
                    ..cohort.job(method, kind, 3).0
                };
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
