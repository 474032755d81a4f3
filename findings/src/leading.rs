//! Chooses the models that deserve a closer look, and works out their details.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use methods::{evidence::Evidence, interaction::InteractionTester, method::Family};
use rayon::prelude::*;
use shared::{cells::Cells, source::LoadedGenotypes};
use stats::{
    bits,
    isa::Isa,
    outcome::Outcome,
    regression::{Estimate, Precision, Regression},
    survival::Lifetimes,
    tails::PValue,
};

use crate::{
    detail::{CellEffects, CellSummary, Detail, Effect, EffectMeasure, SurvivalDetail},
    findings::{Findings, LeadingModel},
    reported::Reported,
    risk_groups::RiskGroups,
};

/// This many clumps are shown for their rank, and at most as many again for being interactions.
const LEADING: usize = 5;

#[derive(Clone, Copy)]
struct Clump<'a> {
    best: &'a Reported,
    size: usize,
}

/// Best first.
fn clumps(models: &[Reported]) -> Vec<Clump<'_>> {
    let mut clumps = BTreeMap::<usize, Clump>::new();
    for model in models {
        clumps.entry(model.follow_up.clump).or_insert(Clump { best: model, size: 0 }).size += 1;
    }
    let mut clumps: Vec<Clump> = clumps.into_values().collect();
    clumps.sort_by_key(|clump| clump.best.rank);
    clumps
}

/// A strong main effect may fill the top of the list, so interactions and a significant model are taken from further
/// down too.
pub fn choose(isa: Isa, genotypes: &LoadedGenotypes, findings: &Findings) -> Vec<LeadingModel> {
    let mut chosen = clumps(&findings.models);
    let rest = chosen.split_off(LEADING.min(chosen.len()));
    chosen.extend(rest.iter().filter(|clump| findings.is_interaction(clump.best)).take(LEADING));
    if !chosen.iter().any(|clump| findings.is_significant(clump.best)) {
        chosen.extend(rest.iter().find(|clump| findings.is_significant(clump.best)));
    }
    chosen.sort_by_key(|clump| clump.best.rank);

    let study = &findings.study;
    let covariates = &study.covariates;
    let regression = Regression::new(isa, &study.outcome, covariates).ok();
    let job = &findings.job;
    let has_cell_effects = |model: &Reported| {
        job.method.is_interaction() || findings.interactions.is_none() && findings.is_interaction(model)
    };
    let tester = LazyLock::new(|| InteractionTester::new(isa, &job.options.interaction, job.phenotypes()).ok());
    let cell_effects = |cells: &Cells| {
        let (reference, cells) = tester.as_ref()?.factors().cell_effects(cells)?;
        Some(CellEffects { reference, cells })
    };
    let describe = |clump: &Clump| {
        let cells = study.cells(genotypes, clump.best.model);
        let groups = RiskGroups::new(&cells, clump.best.labels);
        let test = |regression: &Regression| regression.test(&[groups.terms()], false, Precision::Full)[0]?.estimate;
        let estimate = regression.as_ref().and_then(test);
        let p_proportional_hazards =
            estimate.and_then(|_| groups.proportional_hazards(isa, &study.outcome, covariates));
        let detail = Detail {
            cells: cells.iter().map(|cell| summarise(&study.outcome, cell)).collect(),
            overall_mean: summarise(&study.outcome, cells.called()).mean,
            effect: effect(findings, clump.best, estimate),
            survival: survival_detail(&study.outcome, &groups, p_proportional_hazards),
            cell_effects: if has_cell_effects(clump.best) { cell_effects(&cells) } else { None },
        };
        LeadingModel { reported: clump.best.clone(), clump_size: clump.size, detail }
    };
    chosen.par_iter().map(describe).collect()
}

fn summarise(outcome: &Outcome, set: &[u64]) -> CellSummary {
    let samples = bits::count(set) as usize;
    match outcome {
        Outcome::Binary { cases: status, .. } | Outcome::Survival(Lifetimes { events: status, .. }) => {
            CellSummary { samples, affected: bits::members(set).filter(|&sample| status[sample]).count(), mean: None }
        }
        Outcome::Quantitative(values) => {
            let values: Vec<f64> = bits::members(set).map(|sample| values[sample]).collect();
            CellSummary { samples, affected: 0, mean: (samples > 0).then(|| stats::mean(&values)) }
        }
    }
}

/// A unified method has an effect of its own, which the table gives too. Under any other method the effect is
/// `beside_covariates`.
fn effect(findings: &Findings, model: &Reported, beside_covariates: Option<Estimate>) -> Effect {
    let job = &findings.job;
    let measure = EffectMeasure::of(job.outcome.kind(), job.options.unified.survival_model());
    let takes_covariates = match job.method.family {
        Family::CrossValidated(_) | Family::Interaction => true,
        Family::Unified(definition) => definition.tests_with_covariates,
    };
    let estimate = match model.evidence {
        Evidence::CrossValidated(_) | Evidence::Interaction(_) => beside_covariates,
        Evidence::Unified(evidence) => evidence.estimate,
    };
    Effect {
        measure,
        estimate: estimate.map(|estimate| measure.interval(estimate)),
        has_covariates: takes_covariates && !findings.study.covariates.is_empty(),
        has_main_effects: job.options.unified.adjust_main,
    }
}

fn survival_detail(
    outcome: &Arc<Outcome>,
    groups: &RiskGroups,
    p_proportional_hazards: Option<PValue>,
) -> Option<SurvivalDetail> {
    let Outcome::Survival(lifetimes) = &**outcome else { return None };
    let log_rank = groups.log_rank(lifetimes);
    Some(SurvivalDetail {
        outcome: outcome.clone(),
        groups: [groups.high.clone(), groups.low.clone()],
        log_rank,
        p_log_rank: PValue::chi_square(log_rank, 1),
        p_proportional_hazards,
    })
}
