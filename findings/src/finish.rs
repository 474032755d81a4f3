//! Gives each model of a merged result its method's own statistics.

use std::{cmp::Reverse, collections::BTreeMap};

use methods::{
    analysis::Analysis,
    cross_validated::{CrossValidated, Winner},
    evidence::Evidence,
    interaction::Interaction,
    job::Job,
    prepare::PreparedJob,
    unified::{Mean, Noncentrality, PermutedModels, Unified},
};
use rayon::prelude::*;
use shared::{
    cells::Cells,
    chunk::Calls,
    index::{Row, at_places},
    margin::Margin,
    model::Model,
    partial::{NullSum, Partial},
    source::LoadedGenotypes,
    stage::Stage,
    study::Study,
};
use stats::{isa::Isa, regression::LANES, tails::PValue};

use crate::{
    findings::Findings,
    network::Network,
    quantiles::Quantiles,
    reported::{Reported, ranked},
};

/// The number of models that one thread fits at a time.
const TOGETHER: usize = 4 * LANES;

/// The rows of the variants that [`finish`] reads.
pub fn rows_needed<'a>(study: &'a Study, merged: &'a Partial, sampled: &'a [Model]) -> impl Iterator<Item = Row> {
    let winners = merged.fronts.iter().flat_map(|front| front.iter().map(|(_, model)| model));
    let models = merged.top.iter().map(|entry| entry.model).chain(winners).chain(sampled.iter().copied());
    models.flat_map(|model| at_places(&study.rows, model.variants()))
}

/// The findings of one job, with no follow-up yet. The `sampled` pairs are those of [`crate::sample_pairs`].
pub fn finish(
    isa: Isa,
    prepared: &PreparedJob,
    genotypes: &LoadedGenotypes,
    merged: &Partial,
    margin: Option<Margin>,
    sampled: &[Model],
) -> Findings {
    let job = &prepared.job;
    let stage = Stage::counting("scoring the reported models", merged.top.iter().count() + sampled.len());
    let finisher = Finisher { isa, study: &prepared.study, job, genotypes, merged, stage };
    let mut winners = Vec::new();
    let mut quantiles = None;
    let models = match Analysis::new(isa, job) {
        Analysis::CrossValidated(analysis) => {
            winners = finisher.winners(&analysis);
            finisher.cross_validated(&analysis, &winners)
        }
        Analysis::Unified(analysis) => finisher.unified(&analysis),
        Analysis::Interaction(analysis) => {
            let pairs = finisher.interactions(&analysis);
            quantiles = Some(finisher.quantiles(&analysis, &pairs, sampled));
            pairs
        }
    };
    Findings {
        study: prepared.study.clone(),
        job: job.clone(),
        models,
        leading: Vec::new(),
        winners,
        models_scanned: merged.scanned / (job.fold_count() as u64 + 1),
        ncp: merged.null.noncentrality(),
        maxima: maxima(std::slice::from_ref(merged), job.options.permutations()),
        margin,
        chromosomes: Vec::new(),
        interactions: None,
        structure: None,
        network: Network::default(),
        quantiles,
    }
}

/// Each permutation's best score over some jobs, ascending. One in which no model had a score is beaten by all.
pub fn maxima(merged: &[Partial], permutations: u32) -> Vec<f64> {
    let best = |permutation| {
        let of_jobs = merged.iter().filter_map(|job| job.maxima.get(&permutation));
        of_jobs.copied().fold(f64::MIN, f64::max)
    };
    let mut maxima: Vec<f64> = (0..permutations).map(best).collect();
    maxima.sort_by(f64::total_cmp);
    maxima
}

struct Finisher<'a> {
    isa: Isa,
    study: &'a Study,
    job: &'a Job,
    genotypes: &'a LoadedGenotypes,
    merged: &'a Partial,
    /// A model counts as done when its cells are asked for.
    stage: Stage,
}

impl Finisher<'_> {
    fn cells(&self, model: Model) -> Cells {
        self.stage.advance(1);
        self.study.cells(self.genotypes, model)
    }

    fn winners(&self, analysis: &CrossValidated) -> Vec<Winner> {
        let mut wins = Vec::new();
        for (fold, front) in self.merged.fronts.iter().enumerate() {
            wins.extend(front.iter().map(|(_, model)| (fold, model)));
        }
        wins.sort_unstable();
        wins.par_iter()
            .map(|&(fold, model)| analysis.winner(fold, model, &self.study.cells(self.genotypes, model)))
            .collect()
    }

    /// The top list and the winners, ranked by the folds that they won and then by their scores.
    fn cross_validated(&self, analysis: &CrossValidated, winners: &[Winner]) -> Vec<Reported> {
        let mut wins: BTreeMap<Model, Vec<&Winner>> =
            self.merged.top.iter().map(|entry| (entry.model, Vec::new())).collect();
        for winner in winners {
            wins.entry(winner.model).or_default().push(winner);
        }
        let most_wins = wins.values().map(Vec::len).max().unwrap_or(0);
        let models: Vec<Model> = wins.keys().copied().collect();
        let report = |&model: &Model| {
            let cells = self.cells(model);
            Reported::new(model, &cells, analysis.judge(&cells, &wins[&model], most_wins), Evidence::CrossValidated)
        };
        ranked(models.par_iter().map(report).collect(), |row| (Reverse(wins[&row.model].len()), row.scored()))
    }

    /// The top list. A model may have entered it at its ceiling, and is now ranked by its exact statistic.
    fn unified(&self, analysis: &Unified) -> Vec<Reported> {
        let mut models: Vec<Model> = self.merged.top.iter().map(|entry| entry.model).collect();
        models.sort_unstable();
        let permutations = self.job.options.unified.permutations_for(Noncentrality::PerModel);
        let design = self.job.null_design().filter(|_| permutations > 0);
        let permuted = design.map(|design| PermutedModels::new(self.isa, design, 0));
        let report = |models: &[Model]| {
            let calls: Vec<Vec<Calls>> = models.iter().map(|&model| self.study.calls(self.genotypes, model)).collect();
            let noncentralities = match &permuted {
                Some(permuted) => own_noncentralities(permuted, permutations, &calls),
                None => vec![self.merged.null.noncentrality(); models.len()],
            };
            let mut rows = Vec::new();
            for ((&model, judgement), ncp) in models.iter().zip(analysis.judge(&calls)).zip(noncentralities) {
                if let Some(mut judgement) = judgement {
                    judgement.evidence.ncp = ncp;
                    rows.push(Reported::new(model, &self.cells(model), judgement, Evidence::Unified));
                }
            }
            rows
        };
        ranked(models.par_chunks(TOGETHER).flat_map_iter(report).collect(), Reported::scored)
    }

    /// The same, for the interaction list.
    fn interactions(&self, analysis: &Interaction) -> Vec<Reported> {
        let models: Vec<Model> = self.merged.top.iter().map(|entry| entry.model).collect();
        let report = |models: &[Model]| {
            let cells: Vec<Cells> = models.iter().map(|&model| self.cells(model)).collect();
            let mut rows = Vec::new();
            for ((&model, cells), judgement) in models.iter().zip(&cells).zip(analysis.judge(&cells)) {
                rows.extend(judgement.map(|judgement| Reported::new(model, cells, judgement, Evidence::Interaction)));
            }
            rows
        };
        ranked(models.par_chunks(TOGETHER).flat_map_iter(report).collect(), Reported::scored)
    }

    fn quantiles(&self, analysis: &Interaction, listed: &[Reported], sampled: &[Model]) -> Quantiles {
        let approximate_p = analysis.approximation();
        let p_of = |&pair: &Model| {
            let is_scanned = self.job.separation().allows(self.isa, pair, &self.study.calls(self.genotypes, pair));
            if is_scanned { approximate_p(self.cells(pair)) } else { None }
        };
        let sampled: Vec<PValue> = sampled.par_iter().filter_map(p_of).collect();
        let listed: Vec<PValue> = listed.iter().filter_map(|pair| pair.p).collect();
        Quantiles::new(self.job, self.merged.scanned, &listed, &sampled)
    }
}

/// Each model's non-centrality, from its own statistics under the permutations.
fn own_noncentralities(permuted: &PermutedModels, permutations: u32, models: &[Vec<Calls>]) -> Vec<Option<f64>> {
    let mut sums = vec![NullSum::default(); models.len()];
    for statistics in permuted.statistics(0..permutations, Mean::PerModel, |_| models.concat()) {
        for (sum, statistic) in sums.iter_mut().zip(statistics) {
            if let Some(statistic) = statistic {
                sum.add(statistic);
            }
        }
    }
    sums.into_iter().map(NullSum::noncentrality).collect()
}
