//! Follows up every reported model.

use rayon::prelude::*;
use shared::{
    cells::Cells,
    findings::{Findings, FollowUp, Reported},
    follow_up::{Alone, Examiner},
    isa::Isa,
    library::Holding,
    regression::LANES,
    separation,
    study::Study,
};

use crate::clump;

/// Enough that the fits can be sorted into batches with as many terms.
const TOGETHER: usize = 4 * LANES;

/// The places of the variants in some models, ascending.
pub fn places(models: &[Reported]) -> Vec<u32> {
    let mut places: Vec<u32> = models.iter().flat_map(|row| row.model.variants()).copied().collect();
    places.sort_unstable();
    places.dedup();
    places
}

/// Where the covariates fit the trait perfectly, the tests have no values.
pub fn follow_up(isa: Isa, study: &Study, genotypes: &Holding, findings: &mut Findings) {
    let mut models = std::mem::take(&mut findings.models);
    let (examiner, places) = (Examiner::new(isa, &study.outcome, &study.covariate_values()).ok(), places(&models));
    let examine = |places: &[u32]| {
        let variant = |&place: &u32| {
            (
                genotypes.calls(study.rows[place as usize]),
                !study.not_autosomes.contains(&study.chromosomes[place as usize]),
            )
        };
        let variants: Vec<_> = places.iter().map(variant).collect();
        examiner.as_ref().map_or(vec![Alone::default(); places.len()], |examiner| examiner.alone(&variants))
    };
    let alone: Vec<Alone> = places.par_chunks(TOGETHER).flat_map_iter(examine).collect();
    models.par_chunks_mut(TOGETHER).for_each(|rows| {
        let cells: Vec<_> =
            rows.iter().map(|row| Cells::new(study.samples.len(), &study.calls(genotypes, row.model))).collect();
        let tests = examiner
            .as_ref()
            .filter(|_| rows[0].model.variants().len() > 1)
            .map(|examiner| examiner.interactions(&cells));
        for (k, row) in rows.iter_mut().enumerate() {
            let loci: Vec<_> = row.model.variants().iter().map(|&place| study.locus(place as usize)).collect();
            row.follow_up = FollowUp {
                alone: row
                    .model
                    .variants()
                    .iter()
                    .map(|place| alone[places.partition_point(|own| own < place)])
                    .collect(),
                p_interaction: tests.as_ref().and_then(|tests| tests[k]),
                r2: separation::largest_r2(isa, &study.calls(genotypes, row.model)),
                distance: separation::pairs(&loci).filter_map(|(&a, &b)| separation::distance(a, b)).min(),
                ..FollowUp::default()
            };
        }
        let survivors = rows.iter_mut().zip(cells).filter(|(row, _)| findings.survives(row.follow_up.p_interaction));
        let (rows, cells): (Vec<_>, Vec<_>) = survivors.unzip();
        let Some((examiner, first)) = examiner.as_ref().zip(rows.first()) else { return };
        let beyond = (first.model.variants().len() > 2).then(|| examiner.beyond_subsets(&cells));
        for (k, (row, p_cautious)) in rows.into_iter().zip(examiner.cautious_interactions(&cells)).enumerate() {
            let own = &mut row.follow_up;
            (own.p_cautious, own.p_beyond_subsets) =
                (p_cautious, beyond.as_ref().map_or(own.p_interaction, |tests| tests[k]));
        }
    });
    clump::assign(isa, study, genotypes, &mut models);
    findings.models = models;
}
