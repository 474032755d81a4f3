//! PLINK 2's .pgen, from its specification (`pgen_spec.pdf` in the plink-ng repository).
//!
//! Only each record's first track is read. That holds the hard calls, which PLINK has already made of any dosages.

mod record;

use std::{
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use super::{
    GenotypeFile, Packed, Reader, Record, Sink, Wants, at_variant,
    bed::MAGIC,
    bytes::{append, append_number, number_in},
    plink2::{self, Pvar},
    sibling,
};
use crate::{
    MAX_VARIANTS,
    error::{Error, Place},
    unpack,
};

const BLOCK: usize = 1 << 16;

struct Pgen {
    path: PathBuf,
    pvar: PathBuf,
    samples: usize,
}

pub fn open(prefix: &Path) -> Result<GenotypeFile, Error> {
    let [path, plain, packed, psam] = ["pgen", "pvar", "pvar.zst", "psam"].map(|extension| sibling(prefix, extension));
    let (roster, pvar) = (plink2::read_psam(&psam)?, if packed.exists() && !plain.exists() { packed } else { plain });
    let files = vec![("pvar", pvar.clone()), ("pgen", path.clone()), ("psam", psam)];
    Ok(GenotypeFile { reader: Box::new(Pgen { path, pvar, samples: roster.samples.len() }), roster, files })
}

/// Reads the header, and leaves the file at the first record. Returns each record's type and length.
fn index(file: &mut BufReader<File>, samples: usize) -> io::Result<Vec<(u8, u32)>> {
    let (size, refuse) = (file.get_ref().metadata()?.len(), |problem: String| Err(io::Error::other(problem)));
    let mut header = Vec::new();
    let mode = match *append(file, 3, &mut header)? {
        [a, b, mode] if [a, b] == MAGIC => mode,
        _ => return refuse("it does not start as a .pgen does".into()),
    };
    match mode {
        0x02..=0x04 | 0x10 | 0x11 => {}
        0x00 | 0x01 => return refuse("it is a PLINK 1 .bed under another name; read it with --bfile".into()),
        0x20 | 0x21 => {
            return refuse("its index is in a separate .pgi file; rewrite it with plink2 --make-pgen".into());
        }
        _ => return refuse(format!("its storage mode {mode:#04x} is not in the specification")),
    }
    let (variants, claimed) = (append_number(file, 4, &mut header)?, append_number(file, 4, &mut header)?);
    let format = append_number(file, 1, &mut header)?;
    if claimed != samples {
        return refuse(format!(
            "it has {claimed} samples, and the .psam has {samples}, so they do not belong together"
        ));
    } else if variants > MAX_VARIANTS || variants as u64 > size {
        return refuse(format!(
            "it claims {variants} variants, which is more than it holds or than the limit of {MAX_VARIANTS}"
        ));
    } else if format & 8 != 0 {
        return refuse("its record types are stored in a way that is not in the specification".into());
    }
    let flag_bytes = |count: usize| if format >> 6 == 3 { count.div_ceil(8) } else { 0 };
    let (start, records) = if mode < 0x10 {
        // The fixed widths: calls alone, then with dosages, then also with their phases.
        let width = samples.div_ceil(4) + 2 * samples * usize::from(mode - 2);
        ((header.len() + flag_bytes(variants)) as u64, vec![(0, width as u32); variants])
    } else {
        let start = number_in(append(file, 8 * variants.div_ceil(BLOCK), &mut header)?.get(..8).unwrap_or_default());
        let (type_bits, length_bytes, mut records) =
            (if format & 4 == 0 { 4 } else { 8 }, (format & 3) + 1, Vec::new());
        for count in (0..variants).step_by(BLOCK).map(|first| BLOCK.min(variants - first)) {
            let (mut types, mut lengths) = (Vec::new(), Vec::new());
            append(file, (count * type_bits).div_ceil(8), &mut types)?;
            append(file, count * (length_bytes + (format >> 4 & 3)) + flag_bytes(count), &mut lengths)?;
            let kind = |k: usize| types[k * type_bits / 8] >> (k * type_bits % 8) & 7;
            records.extend(
                lengths
                    .chunks(length_bytes)
                    .take(count)
                    .enumerate()
                    .map(|(k, length)| (kind(k), number_in(length) as u32)),
            );
        }
        (start, records)
    };
    if records.iter().fold(start, |end, record| end.saturating_add(record.1.into())) > size {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    file.seek(SeekFrom::Start(start))?;
    Ok(records)
}

impl Reader for Pgen {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        let place = Place::file(&self.path);
        let mut file = BufReader::new(unpack::open_file(&self.path).map_err(|error| place.unreadable(error))?);
        let (records, mut pvar) =
            (index(&mut file, self.samples).map_err(|error| place.unreadable(error))?, Pvar::open(&self.pvar)?);
        let mismatch = |more| {
            place.error(format!(
                "has {} variants, and the .pvar has {more}, so they do not belong together",
                records.len()
            ))
        };
        let (mut first, mut bytes, mut last_base) = (0, Vec::new(), Packed::new());
        while first < records.len() {
            // Dosages may make a record many times as long as its calls.
            let lengths = records[first..].iter().take(super::batch_size(self.samples)).scan(0, |end, record| {
                let start = std::mem::replace(end, *end + record.1 as usize);
                (start < super::BATCH_BYTES << 6).then_some((record.0, start..*end))
            });
            let batch: Vec<_> = lengths.collect();
            let variants =
                batch.iter().map(|_| pvar.next()?.ok_or_else(|| mismatch("fewer"))).collect::<Result<Vec<_>, _>>()?;
            bytes.resize(batch[batch.len() - 1].1.end, 0);
            file.read_exact(&mut bytes).map_err(|error| place.unreadable(error))?;

            // Each run starts with a record that stands alone, and the rest of the run holds differences from that.
            let items: Vec<_> = (first..).zip(batch.iter().zip(variants)).collect();
            let runs: Vec<_> = items.chunk_by(|_, (_, ((kind, _), _))| record::is_relative(*kind)).collect();
            let decoded = super::in_order(runs.par_iter().enumerate(), |(number, run)| {
                let (base_index, ((base_kind, base_range), _)) = &run[0];
                let wanted: Vec<bool> = run.iter().map(|(index, (_, (variant, _)))| wants(*index, variant)).collect();
                let base = match record::is_relative(*base_kind) {
                    true => Ok(last_base.clone()),
                    false if wanted.contains(&true) || number + 1 == runs.len() => {
                        record::decode(*base_kind, &bytes[base_range.clone()], self.samples, &[])
                    }
                    false => Ok(Packed::new()),
                };
                let base = base.map_err(|problem| at_variant(&place, *base_index, &problem))?;
                let records =
                    run.iter().zip(wanted).map(|((index, ((kind, range), (variant, alleles))), is_wanted)| {
                        let calls = || {
                            if record::is_relative(*kind) {
                                record::decode(*kind, &bytes[range.clone()], self.samples, &base)
                            } else {
                                Ok(base.clone())
                            }
                        };
                        Record::new(variant.clone(), is_wanted, *alleles, || Ok((calls()?, 0)))
                            .map_err(|problem| at_variant(&place, *index, &problem))
                    });
                Ok((records.collect::<Result<Vec<_>, _>>()?, (number + 1 == runs.len()).then_some(base)))
            })?;
            let (records, bases): (Vec<_>, Vec<_>) = decoded.into_iter().unzip();
            (first, last_base) = (first + batch.len(), bases.into_iter().flatten().next().unwrap_or_default());
            sink(records.into_iter().flatten().collect())?;
        }
        pvar.next()?.map_or(Ok(()), |_| Err(mismatch("more")))
    }
}
