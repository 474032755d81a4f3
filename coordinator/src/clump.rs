//! Groups the reported models that are one finding, seen through linked variants.

use rayon::prelude::*;
use shared::{findings::Reported, isa::Isa, library::Holding, quality, study::Study};

use crate::follow_up;

const LINKED_R2: f64 = 0.5;
/// A variant is compared with this many of the reported variants on either side of it in the input. That is all of them
/// under the default `--top`, and keeps a far longer list from taking quadratic time.
const WINDOW: usize = 4096;

/// Gives each model the best one that it duplicates: each of its variants is, or is linked with, one of that model's.
pub fn assign(isa: Isa, study: &Study, genotypes: &Holding, models: &mut [Reported]) {
    let places = follow_up::places(models);
    let calls: Vec<_> = places.iter().map(|&place| genotypes.calls(study.rows[place as usize])).collect();
    let is_linked = |a: usize, b: usize| {
        a == b || a.abs_diff(b) <= WINDOW && quality::correlation(isa, calls[a], calls[b]).powi(2) >= LINKED_R2
    };
    let variants_of =
        |row: &Reported| row.model.variants().iter().map(|place| places.partition_point(|own| own < place)).collect();
    let (variants, mut users): (Vec<Vec<usize>>, _) =
        (models.iter().map(variants_of).collect(), vec![Vec::new(); places.len()]);
    variants.iter().enumerate().for_each(|(model, own)| own.iter().for_each(|&variant| users[variant].push(model)));

    // A few variants are in most models. Only those need to be compared with every other.
    let anchor = |own: &Vec<usize>| own.iter().copied().max_by_key(|&variant| users[variant].len()).unwrap_or(0);
    let mut anchored: Vec<Vec<usize>> = vec![Vec::new(); places.len()];
    variants.iter().enumerate().for_each(|(model, own)| anchored[anchor(own)].push(model));
    let clumps = anchored.par_iter().enumerate().filter(|(_, own)| !own.is_empty()).flat_map(|(anchor, own)| {
        let is_early = |&other: &usize| users[other][0] <= own[own.len() - 1];
        let near = (anchor.saturating_sub(WINDOW)..places.len().min(anchor + WINDOW + 1)).filter(is_early);
        let mut candidates: Vec<usize> =
            near.filter(|&other| is_linked(anchor, other)).flat_map(|other| users[other].iter().copied()).collect();
        candidates.sort_unstable();
        candidates.dedup();
        let variants = &variants;
        own.par_iter().map(move |&model| {
            let rest: Vec<usize> = variants[model].iter().copied().filter(|&own| own != anchor).collect();
            let with_anchor: Vec<bool> = rest.iter().map(|&own| is_linked(own, anchor)).collect();
            let has_link = |k: usize, other: usize| {
                variants[other].iter().any(|&b| if b == anchor { with_anchor[k] } else { is_linked(rest[k], b) })
            };
            let covers = |other: usize| (0..rest.len()).all(|k| has_link(k, other));
            (model, candidates.iter().copied().find(|&other| covers(other)).unwrap_or(model))
        })
    });
    for (model, clump) in clumps.collect::<Vec<_>>() {
        models[model].follow_up.clump = clump;
    }
}
