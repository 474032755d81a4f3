//! One simulated cohort, analysed on one thread by the code that analyses any other.

use std::sync::Arc;

use coordinator::{
    finish::finish,
    plan::Plan,
    prepare::{Prepared, Settings, prepare},
};
use shared::{
    chunk::Genotypes,
    findings::Findings,
    isa::Isa,
    model::Model,
    partial::Partial,
    quality::Filters,
    shard::{Lease, Shard},
    study::Study,
    top::{Scored, TopList},
};
use simulate::{Cohort, Simulation};
use worker::scan::{Chunks, Held, Scanner};

/// Replicate `k`, from 0, is the cohort that `mdrscan simulate` makes from the seed plus `k`.
pub fn replicate(simulation: &Simulation, k: u32) -> Simulation {
    Simulation { seed: simulation.seed.wrapping_add(k.into()), ..simulation.clone() }
}

pub struct Trial {
    pub study: Study,
    pub prepared: Prepared,
    isa: Isa,
}

impl Trial {
    /// `None` where `mdrscan run` would refuse the cohort.
    pub fn new(isa: Isa, cohort: &Cohort, genotypes: &Genotypes, settings: &Settings) -> Option<Self> {
        let kind = cohort.planted[0].kind;
        let mut study = cohort.people.study(settings.method, kind, cohort.variants().collect(), genotypes);
        let excuse = |place: usize| Filters::DEFAULT.excuse(genotypes.calls(place as u32), cohort.simulation.samples);
        study.exclude_variants(excuse);
        if study.outcome.status().is_some_and(|status| !status.contains(&true)) {
            return None;
        }
        Some(Self { prepared: prepare(isa, &mut study, settings).ok()?, study, isa })
    }

    /// The model of some simulated variants, unless one was filtered out.
    pub fn model(&self, cohort: &Cohort, places: &[usize]) -> Option<Model> {
        let ids = places.iter().map(|&place| cohort.variant(place).id);
        let places =
            ids.map(|id| (0..).zip(&self.study.variants).find(|(_, own)| own.id == id).map(|(place, _)| place));
        places.collect::<Option<Vec<u32>>>().map(Model::new)
    }

    /// Works through those of the job's shards that are wanted.
    pub fn work(&self, wanted: impl Fn(&Shard) -> bool) -> Partial {
        let Prepared { job, genotypes, .. } = &self.prepared;
        let scanner = Scanner::new(self.isa, Arc::new(job.clone())).expect("the job was prepared");
        let chunks: Chunks = (0..).zip(genotypes.0.iter().map(|chunk| Arc::new(Held::new(chunk.clone())))).collect();
        let (plan, mut merged) = (Plan::new(job, None), Partial::new(job));
        for shard in (0..plan.shards()).map(|number| plan.shard(number)).filter(wanted) {
            merged.merge(&scanner.work(Lease { shard, cutoffs: merged.cutoffs() }, &chunks));
        }
        merged
    }

    /// Also reports the `extra` models, after those of the top list.
    pub fn finish(&self, mut merged: Partial, extra: &[Model]) -> Findings {
        let Prepared { job, analysis, genotypes } = &self.prepared;
        let listed = std::mem::replace(&mut merged.top, TopList::new(usize::MAX));
        let extra = extra.iter().filter(|&&model| listed.iter().all(|entry| entry.model != model));
        let entries = listed.iter().chain(extra.map(|&model| Scored { score: f64::MIN, model }));
        entries.for_each(|entry| merged.top.insert(entry));
        finish(job, analysis, genotypes, &merged)
    }
}
