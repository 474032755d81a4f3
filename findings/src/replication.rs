//! A run's models, with their labels frozen, tested in another cohort.

use methods::{
    factors::RatioTest,
    interaction::{InteractionOptions, InteractionTester},
    null_fit::Phenotypes,
};
use rayon::prelude::*;
use shared::{
    cells::{self, Cells, Labels},
    chunk::Calls,
    column::{Column, Shown},
    index::Place,
    source::LoadedGenotypes,
    study::{Study, Variant},
};
use stats::{
    bits,
    confusion::{Confusion, Counts},
    isa::Isa,
    outcome::TraitKind,
    regression::{Estimate, LANES, ModelTerms, PerfectFit, Precision, Regression, SurvivalModel, Test},
    tails::PValue,
};

use crate::{
    detail::{EffectMeasure, Interval},
    findings::LEVEL,
    risk_groups::RiskGroups,
};

/// The number of models that one thread fits at a time.
const TOGETHER: usize = 4 * LANES;

/// A model that an earlier run reported.
#[derive(Clone, Debug)]
pub struct StoredModel {
    pub rank: usize,
    pub variants: Vec<Variant>,
    pub labels: Labels,
}

/// A stored model whose variants were all found in this cohort.
#[derive(Clone, Debug)]
pub struct MatchedModel {
    pub stored: StoredModel,
    /// This cohort's variant for each of the model's.
    pub places: Vec<Place>,
    /// Whether each of those counts the other allele.
    pub are_swapped: Vec<bool>,
}

/// A variant that was not found.
#[derive(Clone, Debug)]
pub struct Unmatched {
    pub variant: Variant,
    pub reason: String,
    /// The number of models that it keeps out.
    pub models: usize,
}

/// A stored model's result in this cohort.
#[derive(Clone, Debug)]
pub struct AppliedModel {
    pub model: MatchedModel,
    groups: RiskGroups,
    /// The test of the high-risk group, beside the covariates.
    pub test: Option<Test>,
    pub p_interaction: Option<PValue>,
}

/// How a run's models fared in another cohort.
#[derive(Clone, Debug)]
pub struct Replication {
    pub study: Study,
    pub applied: Vec<AppliedModel>,
    pub unmatched: Vec<Unmatched>,
    /// The number of models that were to be applied, whether or not they could be.
    pub models: usize,
}

impl MatchedModel {
    /// The stored labels, for cells that count this cohort's alleles.
    fn labels(&self) -> Labels {
        let order = self.places.len();
        let stored_cell = |cell| {
            let counts = cells::genotypes_of(cell, order).zip(&self.are_swapped);
            counts.fold(0, |number, (count, &is_swapped)| 3 * number + if is_swapped { 2 - count } else { count })
        };
        Labels::from_fn(3usize.pow(order as u32), |cell| self.stored.labels.is_high(stored_cell(cell)))
    }

    fn cells(&self, study: &Study, genotypes: &LoadedGenotypes) -> Cells {
        let calls: Vec<Calls> = self.places.iter().map(|&place| genotypes.calls(study.row(place))).collect();
        Cells::new(study.samples.len(), &calls)
    }
}

impl AppliedModel {
    /// Tests each model in a study. Its interaction gets the test that the run's `options` chose.
    pub fn test_all(
        isa: Isa,
        study: &Study,
        genotypes: &LoadedGenotypes,
        models: &[MatchedModel],
        options: &InteractionOptions,
    ) -> Result<Vec<Self>, PerfectFit> {
        let covariates = &study.covariates;
        let regression = Regression::new(isa, &study.outcome, covariates)?;
        let tester = InteractionTester::new(isa, options, Phenotypes { outcome: &study.outcome, covariates })?;
        let apply = |models: &[MatchedModel]| {
            let cells: Vec<Cells> = models.iter().map(|model| model.cells(study, genotypes)).collect();
            let groups: Vec<RiskGroups> =
                models.iter().zip(&cells).map(|(model, cells)| RiskGroups::new(cells, model.labels())).collect();
            let terms: Vec<ModelTerms> = groups.iter().map(RiskGroups::terms).collect();
            let tests = regression.test(&terms, true, Precision::Full);
            let interactions = tester.test(&cells);
            let mut applied = Vec::new();
            for (index, groups) in groups.into_iter().enumerate() {
                let model = models[index].clone();
                let p_interaction = interactions[index].map(RatioTest::p);
                applied.push(Self { model, groups, test: tests[index], p_interaction });
            }
            applied
        };
        Ok(models.par_chunks(TOGETHER).flat_map_iter(apply).collect())
    }

    /// Whether a sample, by its position in the job's order, is at high risk. It is `None` if the sample lacks a call.
    pub fn is_high_risk(&self, position: usize) -> Option<bool> {
        let is_high = bits::contains(&self.groups.high, position);
        (is_high || bits::contains(&self.groups.low, position)).then_some(is_high)
    }

    fn estimate(&self) -> Option<Estimate> {
        self.test?.estimate
    }

    fn lr(&self) -> Option<f64> {
        self.test?.lr
    }

    /// The two-sided p-value, from the likelihood ratio.
    pub fn p(&self) -> Option<PValue> {
        Some(PValue::chi_square(self.lr()?, 1))
    }
}

impl Replication {
    pub fn p_bonferroni(&self, row: &AppliedModel) -> Option<PValue> {
        Some(row.p()?.times(self.applied.len() as f64))
    }

    /// Whether the high-risk group is again at higher risk, beyond chance.
    pub fn replicates(&self, row: &AppliedModel) -> bool {
        let is_higher = match row.estimate() {
            Some(estimate) => estimate.effect > 0.0,
            // With no finite effect, the direction shows in the groups' shares of cases or events.
            None => self.balanced_accuracy(row) > Some(0.5),
        };
        is_higher && self.p_bonferroni(row).is_some_and(|p| p.value() <= LEVEL)
    }

    /// Whether its variants interact in this cohort too, beyond chance. A main effect alone can make the risk groups
    /// replicate.
    pub fn interaction_replicates(&self, row: &AppliedModel) -> bool {
        row.p_interaction.is_some_and(|p| p.times(self.applied.len() as f64).value() <= LEVEL)
    }

    fn balanced_accuracy(&self, row: &AppliedModel) -> Option<f64> {
        let status = self.study.outcome.status()?;
        let counts = |group: &[u64]| {
            let cases = bits::members(group).filter(|&sample| status[sample]).count() as u32;
            Counts { cases, controls: bits::count(group) - cases }
        };
        Confusion { high: counts(&row.groups.high), low: counts(&row.groups.low) }.ccr()
    }

    /// The columns of the replication's `models.tsv`.
    pub fn columns(&self) -> Vec<Column<'_, AppliedModel>> {
        let kind = self.study.outcome.kind();
        let order = self.applied.first().map_or(0, |row| row.model.places.len());
        let measure = EffectMeasure::of(kind, SurvivalModel::Cox);
        let interval_column = |name, part: fn(Interval) -> f64| {
            Column::new(name, Shown::InSummary, move |row: &AppliedModel| Some(part(measure.interval(row.estimate()?))))
        };

        let mut columns = vec![Column::new("rank", Shown::InSummary, |row: &AppliedModel| row.model.stored.rank)];
        for index in 0..order {
            let id = move |row: &AppliedModel| row.model.stored.variants[index].id.to_string();
            columns.push(Column::new(format!("snp{}", index + 1), Shown::InSummary, id));
        }
        columns.extend([
            Column::new("n", Shown::InFile, |row: &AppliedModel| {
                bits::count(&row.groups.high) + bits::count(&row.groups.low)
            }),
            Column::new("n_high", Shown::InFile, |row: &AppliedModel| bits::count(&row.groups.high)),
            Column::new("effect", Shown::InFile, |row: &AppliedModel| Some(row.estimate()?.effect)),
            Column::new("se", Shown::InFile, |row: &AppliedModel| Some(row.estimate()?.se)),
            interval_column(measure.column(), |interval| interval.value),
            interval_column("ci_low", |interval| interval.low),
            interval_column("ci_high", |interval| interval.high),
        ]);
        if kind == TraitKind::Binary {
            columns.push(Column::new("ccr", Shown::InFile, |row| self.balanced_accuracy(row)));
        }
        columns.extend([
            Column::new("lr", Shown::InFile, AppliedModel::lr),
            Column::new("p", Shown::InSummary, AppliedModel::p),
            Column::new("p_bonferroni", Shown::InSummary, |row| self.p_bonferroni(row)),
            Column::new("p_interaction", Shown::InSummary, |row: &AppliedModel| row.p_interaction),
            Column::new("replicated", Shown::InSummary, |row| self.replicates(row)),
            Column::new("interaction_replicated", Shown::InSummary, |row| self.interaction_replicates(row)),
        ]);
        for index in 0..order {
            let id = move |row: &AppliedModel| self.study.variant(row.model.places[index]).id.to_string();
            columns.push(Column::new(format!("matched{}", index + 1), Shown::InFile, id));
        }
        columns
    }
}
