//! The findings of a run that analyses each chromosome by itself, taken together.

use std::sync::Arc;

use shared::{model::Model, partial::Partial, source::LoadedGenotypes, study::Study};
use stats::isa::Isa;

use crate::{
    findings::Findings,
    finish, follow_up,
    network::Network,
    quantiles::Quantiles,
    reported::{Reported, ranked},
};

/// This many of each chromosome's first rows are listed, besides its optimal and its significant models. Under
/// `--p-threshold`, all its pairs are.
const ROWS: usize = 10;

/// The models get their places in the `whole` study, and go by their scores. The corrections count every chromosome.
/// `merged` has each chromosome's merged result.
pub fn combine(
    isa: Isa,
    genotypes: &LoadedGenotypes,
    whole: Arc<Study>,
    chromosomes: Vec<Findings>,
    merged: &[Partial],
) -> Findings {
    let lists: Vec<Findings> = chromosomes.iter().filter_map(|own| own.interactions.as_deref().cloned()).collect();
    let interactions = (!lists.is_empty()).then(|| Box::new(combine(isa, genotypes, whole.clone(), lists, &[])));
    let job = chromosomes[0].job.clone();
    let margins = chromosomes.iter().filter_map(|chromosome| chromosome.margin);
    let quantiles: Vec<&Quantiles> = chromosomes.iter().filter_map(|own| own.quantiles.as_ref()).collect();
    let combined = Findings {
        study: whole,
        models: Vec::new(),
        leading: Vec::new(),
        winners: Vec::new(),
        models_scanned: chromosomes.iter().map(|chromosome| chromosome.models_scanned).sum(),
        ncp: None,
        maxima: finish::maxima(merged, job.options.permutations()),
        margin: margins.min_by(|first, second| first.unused_share().total_cmp(&second.unused_share())),
        interactions,
        structure: chromosomes.iter().find_map(|chromosome| chromosome.structure),
        network: Network::default(),
        quantiles: (!quantiles.is_empty()).then(|| Quantiles::pooled(&quantiles)),
        job,
        chromosomes,
    };
    let mut models = Vec::new();
    for chromosome in &combined.chromosomes {
        let in_whole =
            |&place| combined.study.place_of(chromosome.study.row(place)).expect("the whole has every variant");
        for row in &chromosome.models {
            let is_notable = row.is_optimal() || combined.is_significant(row) || combined.is_interaction(row);
            if row.rank <= ROWS || is_notable || combined.job.least_score().is_some() {
                models.push(Reported { model: Model::new(row.model.variants().iter().map(in_whole)), ..row.clone() });
            }
        }
    }
    follow_up::with_clumps(isa, genotypes, Findings { models: ranked(models, Reported::scored), ..combined })
}
