//! The IDs by which variants are reported.

use rayon::prelude::*;
use shared::{
    index::Row,
    study::{Study, Text, Variant},
};
use tracing::warn;

/// The variant's ID or, if it has none, its chromosome, position and alleles.
pub fn id_of(variant: &Variant) -> Text {
    let Variant { id, chromosome, position, alleles, .. } = variant;
    if id == "." || id.is_empty() {
        format!("{chromosome}:{position}:{}:{}", alleles[0], alleles[1]).into()
    } else {
        id.clone()
    }
}

/// Adds a variant's number in the genotype files, counted from 1, as in `rs1#7`.
pub fn with_number(id: &str, row: usize) -> Text {
    format!("{id}#{}", row + 1).into()
}

/// Undoes [`with_number`], and returns any other ID as it is.
pub fn without_number(id: &str) -> &str {
    match id.rsplit_once('#') {
        Some((stem, number)) if number.parse::<u32>().is_ok() => stem,
        _ => id,
    }
}

/// Adds their numbers to the variants that share an ID, whether they are analysed or left out. `excluded_rows` has the
/// row of each variant among the study's exclusions.
pub fn number_duplicates(study: &mut Study, excluded_rows: &[Row]) {
    let kept_ids = study.variants.iter_mut().map(|variant| &mut variant.id);
    let excluded_ids = study.excluded_variants.iter_mut().map(|exclusion| &mut exclusion.what.id);
    let mut ids: Vec<(&mut Text, &Row)> = kept_ids.zip(&study.rows).chain(excluded_ids.zip(excluded_rows)).collect();
    ids.par_sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
    let mut count = 0;
    for duplicates in ids.chunk_by_mut(|(a, _), (b, _)| a == b).filter(|group| group.len() > 1) {
        count += duplicates.len();
        for (id, row) in duplicates {
            **id = with_number(id, row.index());
        }
    }
    if count > 0 {
        warn!("{count} variants share their ID with another; each gets # and its number in the genotype file");
    }
}
