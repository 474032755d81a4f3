//! Writes a cohort as PLINK files, a table of traits, and the truth behind them.

use std::{
    io::{self, Write},
    sync::Arc,
};

use serde_json::{Value, json};
use shared::{
    bits::spread,
    chunk::Chunk,
    method::TraitKind,
    study::{SampleId, Variant},
};

use crate::{
    Cohort, People, Planted, Simulation,
    people::{AGE, SEX},
};

const TRUTH_FORMAT_VERSION: u32 = 1;

/// The table's columns for a trait.
fn columns(kind: TraitKind) -> &'static [&'static str] {
    match kind {
        TraitKind::Binary => &["disease"],
        TraitKind::Survival => &["years", "died"],
        TraitKind::Quantitative => &["level"],
    }
}

/// Whether the table has a column of this name for something else than a covariate.
pub fn is_reserved(name: &str) -> bool {
    let traits = [TraitKind::Binary, TraitKind::Survival, TraitKind::Quantitative].map(columns);
    traits.concat().iter().chain(&["FID", "IID"]).any(|own| own.eq_ignore_ascii_case(name))
}

pub fn write_bed(batches: impl Iterator<Item = Arc<Chunk>>, to: &mut dyn Write) -> io::Result<()> {
    to.write_all(&[0x6c, 0x1b, 0x01])?;
    let mut row = Vec::new();
    for batch in batches {
        let bytes = batch.samples().div_ceil(4);
        for [low, high] in batch.variants().map(|calls| calls.planes()) {
            row.clear();
            for (low, high) in low.iter().zip(high) {
                let half = |shift: u32| spread((!(low ^ high) >> shift) as u32) | spread((!high >> shift) as u32) << 1;
                row.extend_from_slice([half(0).to_le_bytes(), half(32).to_le_bytes()].as_flattened());
            }
            row[bytes - 1] &= u8::MAX >> (2 * (4 * bytes - batch.samples()));
            to.write_all(&row[..bytes])?;
        }
    }
    to.flush()
}

pub fn write_bim(variants: impl Iterator<Item = Variant>, to: &mut dyn Write) -> io::Result<()> {
    for Variant { id, chromosome, position, alleles: [first, second] } in variants {
        writeln!(to, "{chromosome}\t{id}\t0\t{position}\t{first}\t{second}")?;
    }
    to.flush()
}

/// The phenotype is the case status, or missing where there is none.
pub fn write_fam(people: &People, to: &mut dyn Write) -> io::Result<()> {
    for (sample, SampleId { family, individual }) in people.ids().enumerate() {
        let status = people.cases.get(sample).map_or(-9, |&case| 1 + i8::from(case));
        writeln!(to, "{family} {individual} 0 0 0 {status}")?;
    }
    to.flush()
}

pub fn write_table(people: &People, to: &mut dyn Write) -> io::Result<()> {
    let numbers = |values: &[f64]| values.iter().map(f64::to_string).collect::<Vec<_>>();
    let flags = |flags: &[bool]| flags.iter().map(|&flag| u8::from(flag).to_string()).collect::<Vec<_>>();
    let names = [TraitKind::Binary, TraitKind::Survival, TraitKind::Quantitative].map(columns).concat();
    let traits = [flags(&people.cases), numbers(&people.times), flags(&people.events), numbers(&people.quantities)];
    let mut table: Vec<_> = names.into_iter().zip(traits).filter(|(_, cells)| !cells.is_empty()).collect();
    for covariate in &people.covariates {
        let cell = |&value: &f64| match covariate.name.as_str() {
            AGE => format!("{:.3}", 60.0 + 10.0 * value),
            SEX => if value > 0.5 { "male" } else { "female" }.into(),
            _ => value.to_string(),
        };
        table.push((&covariate.name, covariate.values.iter().map(cell).collect()));
    }
    writeln!(to, "FID\tIID{}", table.iter().flat_map(|(name, _)| ["\t", name]).collect::<String>())?;
    for (sample, SampleId { family, individual }) in people.ids().enumerate() {
        let cells: String = table.iter().flat_map(|(_, cells)| ["\t", &cells[sample]]).collect();
        writeln!(to, "{family}\t{individual}{cells}")?;
    }
    to.flush()
}

/// What was planted, and everything else that fixes the files.
pub fn truth(cohort: &Cohort) -> Value {
    let Simulation { seed, draw, samples, variants, model, traits, background, .. } = cohort.simulation;
    let id = |&place: &usize| cohort.variant(place).id.into_string();
    let describe = |Planted { kind, places, main_effect }: &Planted| {
        json!({
            "trait": kind.name(),
            "columns": columns(*kind),
            "planted": places.iter().map(id).collect::<Vec<_>>(),
            "main_effect": main_effect.as_ref().map(id),
        })
    };
    json!({
        "format_version": TRUTH_FORMAT_VERSION,
        "program_version": env!("CARGO_PKG_VERSION"),
        "planted": cohort.planted.iter().flat_map(|planted| &planted.places).map(id).collect::<Vec<_>>(),
        "traits": cohort.planted.iter().map(describe).collect::<Vec<_>>(),
        "model": {
            "name": model.name,
            "order": model.order(),
            "maf": (model.order() > 0).then_some(model.frequency),
            "penetrances": model.table,
            "prevalence": model.prevalence(),
            "heritability": model.heritability(),
            "ease_of_detection": model.ease(),
        },
        "options": {
            "seed": seed,
            "draw": draw,
            "samples": samples,
            "variants": variants,
            "maf": background.frequencies,
            "missing": background.missing,
            "ld": background.linkage,
            "ld-block": background.block,
            "chromosomes": background.chromosomes,
            "alpha": traits.alpha,
            "gamma": traits.gamma,
            "delta": traits.delta,
            "covariates": traits.covariates,
            "case-share": traits.case_share,
            "censoring": traits.censoring,
            "skew": traits.skew,
        },
    })
}
