//! The genotype files of a study, one or one for each chromosome, read as a single run of variants.

use std::{
    collections::HashMap,
    io,
    path::{Path, PathBuf},
    sync::OnceLock,
    time::SystemTime,
};

use rayon::prelude::*;
use shared::{
    bits,
    chunk::Calls,
    library::{Holding, Library, Unreadable},
    study::{Input, SampleId, Variant},
};
use tracing::{info, warn};

use crate::{
    MAX_VARIANTS,
    chromosomes::Chromosome,
    error::{Error, Place, quoted},
    genotypes::{Content, GenotypeFile, Record, Roster, Source},
    selection::Selection,
    text, unpack,
};

const CHROMOSOME: &str = "{chr}";

struct Member {
    /// What stands for `{chr}`, if anything does.
    label: Option<String>,
    file: GenotypeFile,
    /// Known after the first pass.
    variants: OnceLock<usize>,
}

pub struct Fileset {
    members: Vec<Member>,
    /// Each file's size and time when it was opened.
    stamps: Vec<Option<(u64, SystemTime)>>,
}

/// A batch of records. Those that were wanted have their calls rearranged for the analysis.
pub struct Batch {
    pub first_row: usize,
    pub records: Vec<Record>,
    /// The bit planes of those with calls, in groups.
    groups: Vec<Vec<u64>>,
    width: usize,
}

impl Batch {
    pub fn calls(&self) -> Vec<Calls<'_>> {
        self.groups.iter().flat_map(|group| group.chunks_exact(self.width)).map(Calls::new).collect()
    }
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// The chromosomes that have files, among those that are to be scanned.
fn expand(source: &Source, selection: &Selection) -> Result<Vec<(Option<String>, Source)>, Error> {
    if !source.path.to_str().is_some_and(|path| path.contains(CHROMOSOME)) {
        return Ok(vec![(None, source.clone())]);
    }
    let named = selection.chromosomes.iter().flat_map(|chosen| &chosen.0).map(Chromosome::to_string);
    let numbers = (1..100).flat_map(|number| [format!("{number}"), format!("{number:02}")]);
    let mut found = std::collections::BTreeMap::new();
    for label in numbers.chain(["X", "Y", "XY", "MT", "M"].map(String::from)).chain(named) {
        let chromosome = selection.karyotype.chromosome(&label);
        let filled = |path: &Path| path.to_str().map_or(path.into(), |path| path.replace(CHROMOSOME, &label).into());
        let own = Source {
            format: source.format,
            path: filled(&source.path),
            samples: source.samples.as_deref().map(filled),
        };
        if own.main_file().exists() {
            found.entry(chromosome).or_insert((Some(label), own));
        }
    }
    let place = Place::file(&source.main_file());
    selection.check_species(found.values().filter_map(|(label, _)| label.as_deref()), &place)?;
    found.retain(|chromosome, _| selection.excuse_for_chromosome(chromosome).is_none());
    if found.is_empty() {
        return Err(place.error(format!(
            "there is no such file for any chromosome to scan; {CHROMOSOME} stands for 1, 2, X and so on"
        )));
    }
    info!(
        "{place}: files for the chromosomes {}",
        found.values().filter_map(|(label, _)| label.as_deref()).collect::<Vec<_>>().join(", ")
    );
    let gaps = (1..=selection.karyotype.autosomes).filter(|&number| !found.contains_key(&Chromosome::Number(number)));
    let gaps: Vec<String> = gaps.map(|number| number.to_string()).collect();
    if selection.chromosomes.is_none() && !gaps.is_empty() {
        warn!("{place}: there is no file for chromosome {}", gaps.join(", "));
    }
    Ok(found.into_values().collect())
}

impl Fileset {
    pub fn open(source: &Source, selection: &Selection) -> Result<Self, Error> {
        let open = |(label, source): (Option<String>, Source)| {
            Ok(Member { label, file: source.open()?, variants: OnceLock::new() })
        };
        let mut fileset = Self {
            members: expand(source, selection)?.into_iter().map(open).collect::<Result<_, _>>()?,
            stamps: Vec::new(),
        };
        fileset.stamps = fileset.paths().map(|(_, path)| stamp(path)).collect();
        info!("{}: {} samples", fileset.roster().place, fileset.roster().samples.len());
        Ok(fileset)
    }

    /// The first file's samples stand for those of all.
    pub fn roster(&self) -> &Roster {
        &self.members[0].file.roster
    }

    /// Where the variants are listed.
    pub fn place(&self) -> Place {
        Place::file(&self.members[0].file.files[0].1)
    }

    /// Each file with its role.
    fn paths(&self) -> impl Iterator<Item = (String, &PathBuf)> {
        self.members.iter().flat_map(|Member { label, file, .. }| {
            file.files.iter().map(move |(role, path)| {
                (label.as_ref().map_or(role.to_string(), |label| format!("{role}:{label}")), path)
            })
        })
    }

    pub fn digests(&self) -> Result<Vec<Input>, Error> {
        let digest = |(role, path): (String, &PathBuf)| {
            let hash = || Ok::<_, io::Error>(blake3::Hasher::new().update_reader(unpack::open_file(path)?)?.finalize());
            Ok(text::input(&role, path, hash().map_err(|error| Place::file(path).unreadable(error))?))
        };
        self.paths().collect::<Vec<_>>().into_par_iter().map(digest).collect()
    }

    /// Where a file's rows have the low bits of the samples' codes, and then the high bits, each run in whole words.
    fn columns(&self, own: &Roster, samples: &[u32]) -> Result<Vec<u32>, Error> {
        let (first, mut samples) = (self.roster(), samples.to_vec());
        if own.samples != first.samples {
            let places: HashMap<&SampleId, u32> = own.samples.iter().zip(0..).collect();
            for sample in &mut samples {
                let id = &first.samples[*sample as usize];
                *sample = *places.get(id).ok_or_else(|| {
                    let id = quoted(&id.individual);
                    own.place.error(format!(
                        "lacks the sample {id} of {}; leave out such samples with --keep or --remove",
                        first.place
                    ))
                })?;
            }
        }
        let samples = &samples;
        let plane = |bit: u32| {
            (0..64 * bits::words(samples.len()))
                .map(move |k| samples.get(k).map_or(u32::MAX, |sample| 2 * sample + bit))
        };
        Ok(plane(0).chain(plane(1)).collect())
    }

    /// Reads the variants that `wants` accepts by their rows, for the given samples in the given order. After the
    /// first pass, a file is not read unless `visits` accepts the range of its rows.
    pub fn pass(
        &self,
        samples: &[u32],
        visits: impl Fn(std::ops::Range<usize>) -> bool,
        wants: impl Fn(usize, &Variant) -> bool + Sync,
        mut sink: impl FnMut(Batch) + Send,
    ) -> Result<(), Error> {
        let mut first_row = 0;
        for Member { file, variants, .. } in &self.members {
            let start = first_row;
            if let Some(count) = variants.get().filter(|&count| !visits(start..start + count)) {
                first_row += count;
                continue;
            }
            let (columns, place) = (self.columns(&file.roster, samples)?, Place::file(&file.files[0].1));
            // Each batch goes to the sink, which is serial, while the next is rearranged.
            let mut waiting = None;
            file.reader.pass(&|index, variant| wants(start + index, variant), &mut |records| {
                let rows = records.iter().filter_map(|record| {
                    if let Content::Calls(row, _) = &record.content { Some(&row[..]) } else { None }
                });
                let gather =
                    || rows.collect::<Vec<_>>().par_chunks(64).map(|rows| bits::gather(rows, &columns)).collect();
                let (_, groups) = rayon::join(|| waiting.take().map(&mut sink), gather);
                let batch = waiting.insert(Batch { first_row, records, groups, width: columns.len() / 64 });
                first_row += batch.records.len();
                if first_row > MAX_VARIANTS {
                    return Err(place.error(format!("is past the limit of {MAX_VARIANTS} variants")));
                }
                Ok(())
            })?;
            waiting.into_iter().for_each(&mut sink);
            if *variants.get_or_init(|| first_row - start) == 0 {
                return Err(place.error("lists no variants"));
            }
        }
        let changed = self.paths().zip(&self.stamps).find(|((_, path), before)| stamp(path) != **before);
        changed.map_or(Ok(()), |((_, path), _)| Err(Place::file(path).error("changed while it was being read")))
    }
}

/// A study's genotypes, left in their files.
pub struct Shelf {
    pub fileset: Fileset,
    pub samples: Vec<u32>,
}

impl Library for Shelf {
    fn visit(&self, rows: &[u32], visit: &mut (dyn FnMut(&[Calls]) + Send)) -> Result<(), Unreadable> {
        let below = |row: usize| rows.partition_point(|&own| (own as usize) < row);
        let wants = |row: usize, _: &Variant| rows.binary_search(&(row as u32)).is_ok();
        let passed = self.fileset.pass(
            &self.samples,
            |own| below(own.start) < below(own.end),
            wants,
            |batch| visit(&batch.calls()),
        );
        passed.map_err(|error| Unreadable(error.to_string()))
    }

    fn in_memory(&self) -> Option<&Holding> {
        None
    }
}
