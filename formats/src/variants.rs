//! Chooses the variants to scan, and gathers them into chunks as the genotypes stream past.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use shared::{
    bits,
    chunk::{Builder, Calls, Genotypes},
    quality::{Excuse, Filters},
    study::{Excluded, Exclusion, Input, Variant},
};
use tracing::{info, warn};

use crate::{
    chromosomes::{Chromosome, Chromosomes},
    error::{Error, Place, listed},
    plink::{self, Bed},
    text,
};

/// About this much of a genotype file is in memory at a time.
const BATCH_BYTES: usize = 2 << 20;

#[derive(Clone, Debug)]
pub struct Selection {
    /// Without it, all but X, Y, XY and MT.
    pub chromosomes: Option<Chromosomes>,
    pub filters: Filters,
    pub set_a: Option<PathBuf>,
    /// Without it, list A is paired with all variants.
    pub set_b: Option<PathBuf>,
}

pub struct Loaded {
    pub variants: Vec<Variant>,
    pub genotypes: Genotypes,
    pub lists: Option<Vec<[bool; 2]>>,
    pub exclusions: Vec<Exclusion>,
    pub inputs: Vec<Input>,
}

impl Selection {
    fn by_place(&self, variant: &Variant, listed: bool) -> Excuse {
        let chromosome = Chromosome::new(&variant.chromosome);
        let reason = match &self.chromosomes {
            Some(chosen) if !chosen.0.contains(&chromosome) => "on a chromosome that --chr does not name",
            None if !chromosome.is_autosome() => "on X, Y, XY or MT (23 to 26), and not named by --chr",
            _ if variant.position < 0 => "a negative position, which in PLINK files marks a variant to skip",
            _ if !listed => "in neither --set-a nor --set-b",
            _ => return None,
        };
        Some((reason.into(), None))
    }

    fn check_chromosomes(&self, variants: &[Variant], bim: &Place) -> Result<(), Error> {
        let Some(chosen) = &self.chromosomes else { return Ok(()) };
        let labels: BTreeSet<&str> = variants.iter().map(|variant| variant.chromosome.as_str()).collect();
        let absent = Chromosomes(&chosen.0 - &labels.iter().map(|label| Chromosome::new(label)).collect());
        if absent == *chosen {
            return Err(
                bim.error(format!("has no variant on --chr {chosen}; its chromosomes are {}", listed(labels, 30)))
            );
        } else if !absent.0.is_empty() {
            warn!("{bim}: has no variant on chromosome {absent}");
        }
        Ok(())
    }
}

/// Whether each variant is in a list of IDs.
fn members(role: &'static str, path: &Path, variants: &[Variant], inputs: &mut Vec<Input>) -> Result<Vec<bool>, Error> {
    let ((text, input), place) = (text::read(role, path)?, Place::file(path));
    inputs.push(input);
    let ids = text
        .split(|c: char| c.is_whitespace() || c == ',')
        .map(|id| id.trim_matches(['"', ';']))
        .filter(|id| !id.is_empty());
    let mut unknown: BTreeSet<&str> = ids.collect();
    let wanted: HashSet<&str> = unknown.iter().copied().collect();
    // A shared ID names all its variants, and with the number that tells them apart, one.
    let mut is_named = |(place, variant): (usize, &Variant)| {
        let names = [
            variant.id.as_str(),
            variant
                .id
                .rsplit_once('#')
                .filter(|(_, number)| number.parse() == Ok(place + 1))
                .map_or(&variant.id, |(shared, _)| shared),
        ];
        names.iter().for_each(|name| _ = unknown.remove(*name));
        names.iter().any(|name| wanted.contains(name))
    };
    let members: Vec<bool> = variants.iter().enumerate().map(&mut is_named).collect();
    if unknown.len() == wanted.len() {
        let known = listed(variants.iter().map(|variant| variant.id.as_str()), 3);
        return Err(place.error(format!(
            "names no variant of the genotype file: it has {} IDs ({}), and the genotypes have {known}",
            unknown.len(),
            listed(unknown, 3)
        )));
    } else if !unknown.is_empty() {
        warn!("{place}: these are not in the genotype file: {}", listed(unknown.iter().copied(), 5));
    }
    info!("{place}: {} variants", members.iter().filter(|&&member| member).count());
    Ok(members)
}

/// Gives a variant with no ID its place and alleles for one, and numbers those that share an ID.
fn distinguish(variants: &mut [Variant]) {
    for Variant { id, chromosome, position, alleles } in variants.iter_mut().filter(|variant| variant.id == ".") {
        *id = format!("{chromosome}:{position}:{}:{}", alleles[0], alleles[1]);
    }
    let mut counts: HashMap<&str, usize> = HashMap::with_capacity(variants.len());
    variants.iter().for_each(|variant| *counts.entry(&variant.id).or_default() += 1);
    let repeated: Vec<usize> = (0..variants.len()).filter(|&place| counts[variants[place].id.as_str()] > 1).collect();
    if !repeated.is_empty() {
        warn!(
            "{} variants share their ID with another; each gets # and its number in the genotype file",
            repeated.len()
        );
    }
    repeated.into_iter().for_each(|place| variants[place].id += &format!("#{}", place + 1));
}

/// `wanted` are the indexes of the samples to keep, among the file's `samples`, in the order to keep them.
pub fn load(bfile: &Path, samples: usize, wanted: &[u32], selection: &Selection) -> Result<Loaded, Error> {
    let bim = plink::path(bfile, "bim")?;
    let (mut variants, input) = plink::read_bim(&bim)?;
    let mut bed = Bed::open(&plink::path(bfile, "bed")?, samples, variants.len(), wanted)?;
    let mut inputs = vec![input];
    selection.check_chromosomes(&variants, &Place::file(&bim))?;
    distinguish(&mut variants);
    let mut list = |role, path: &Option<PathBuf>| {
        path.as_ref().map(|path| members(role, path, &variants, &mut inputs)).transpose()
    };
    let (set_a, set_b) = (list("set-a", &selection.set_a)?, list("set-b", &selection.set_b)?);
    let lists_of = |place: usize| [&set_a, &set_b].map(|set| set.as_ref().is_none_or(|set| set[place]));

    let mut excuses: Vec<Excuse> = variants
        .iter()
        .enumerate()
        .map(|(place, variant)| selection.by_place(variant, lists_of(place).contains(&true)))
        .collect();
    let (width, mut builder) = (2 * bits::words(wanted.len()), Builder::new(wanted.len()));
    let batch = (BATCH_BYTES / samples.div_ceil(4)).max(64 * rayon::current_num_threads().min(16));
    for excuses in excuses.chunks_mut(batch) {
        let groups = bed.read(&excuses.iter().map(Option::is_none).collect::<Vec<_>>())?;
        let rows: Vec<&[u64]> = groups.iter().flat_map(|group| group.chunks_exact(width)).collect();
        let verdicts: Vec<Excuse> =
            rows.par_iter().map(|row| selection.filters.excuse(Calls::new(row), wanted.len())).collect();
        for ((excuse, verdict), row) in excuses.iter_mut().filter(|excuse| excuse.is_none()).zip(verdicts).zip(rows) {
            *excuse = verdict;
            if excuse.is_none() {
                builder.push(Calls::new(row));
            }
        }
    }
    inputs.push(bed.finish());

    let (mut kept, mut lists, mut exclusions) = (Vec::new(), Vec::new(), Vec::new());
    for (place, (variant, excuse)) in variants.into_iter().zip(excuses).enumerate() {
        if let Some((reason, detail)) = excuse {
            exclusions.push(Exclusion { what: Excluded::Variant(variant.id), reason, detail });
        } else {
            kept.push(variant);
            lists.push(lists_of(place));
        }
    }
    Ok(Loaded {
        variants: kept,
        genotypes: builder.finish(),
        lists: set_a.is_some().then_some(lists),
        exclusions,
        inputs,
    })
}
