//! BGEN 1.2 and 1.3, as specified at <https://www.chg.ox.ac.uk/~gav/bgen_format/spec/latest.html>.

mod probabilities;

use std::{
    collections::HashSet,
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use shared::study::{Text, Variant};

use super::{
    GenotypeFile, Problem, Reader, Record, Roster, Sink, Wants,
    bytes::{Bytes, append, append_number},
    roster::NONE,
    sample_file,
};
use crate::{
    MAX_SAMPLES, MAX_VARIANTS,
    error::{Error, Place, quoted},
    lines::string,
    unpack,
};

/// The fields of a variant with no names, no alleles and no data.
const SMALLEST_VARIANT: u64 = 16;

#[derive(Clone, Copy, PartialEq)]
enum Compression {
    None,
    Zlib,
    Zstd,
}

struct Bgen {
    path: PathBuf,
    samples: usize,
    variants: usize,
    first_variant: u64,
    compression: Compression,
}

/// Also returns the samples' names, if the file has them.
fn header(path: &Path) -> io::Result<(Bgen, Option<Vec<Text>>)> {
    let (mut file, mut bytes) = (BufReader::new(unpack::open_file(path)?), Vec::new());
    let (size, refuse) = (file.get_ref().metadata()?.len(), |problem: String| Err(io::Error::other(problem)));
    let mut number = |file: &mut BufReader<File>, width| append_number(file, width, &mut bytes);
    let (offset, length, variants, samples) =
        (number(&mut file, 4)?, number(&mut file, 4)?, number(&mut file, 4)?, number(&mut file, 4)?);
    if ![0, u32::from_le_bytes(*b"bgen") as usize].contains(&number(&mut file, 4)?) || !(20..=offset).contains(&length)
    {
        return refuse("it does not start as a BGEN file does".into());
    } else if samples > MAX_SAMPLES || variants > MAX_VARIANTS {
        return refuse(format!(
            "its {samples} samples or {variants} variants are past the limits of {MAX_SAMPLES} and {MAX_VARIANTS}"
        ));
    } else if 4 + offset as u64 + SMALLEST_VARIANT * variants as u64 > size {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    file.seek(SeekFrom::Start(length as u64))?;
    let flags = number(&mut file, 4)?;
    let compression = match (flags >> 2 & 15, flags & 3) {
        (2, 0) => Compression::None,
        (2, 1) => Compression::Zlib,
        (2, 2) => Compression::Zstd,
        (0 | 1, _) => return refuse("it is BGEN 1.0 or 1.1; rewrite it as 1.2, or with plink2 --make-pgen".into()),
        _ => return refuse("its layout or its compression is not in the specification".into()),
    };
    let mut names = None;
    if flags >> 31 == 1 {
        if (number(&mut file, 4)?, number(&mut file, 4)?).1 != samples {
            return refuse("it has two different numbers of samples".into());
        }
        let name = |_| {
            let length = number(&mut file, 2)?;
            Ok(string(append(&mut file, length, &mut Vec::new())?))
        };
        names = Some((0..samples).map(name).collect::<io::Result<_>>()?);
    }
    Ok((Bgen { path: path.into(), samples, variants, first_variant: 4 + offset as u64, compression }, names))
}

/// Refuses a .sample that has the file's own samples in another order. Names that it lacks may be placeholders.
fn check_order(roster: &Roster, names: &[Text], place: &Place) -> Result<(), Error> {
    let spellings = |k: usize| {
        let id = &roster.samples[k];
        [id.individual.clone(), id.family.clone(), format!("{}_{}", id.family, id.individual).into()]
    };
    let Some(odd) = (0..names.len()).find(|&k| !spellings(k).contains(&names[k])) else { return Ok(()) };
    let known: HashSet<Text> = (0..names.len()).flat_map(spellings).collect();
    if names.iter().all(|name| known.contains(name)) {
        let (own, other) = (quoted(&roster.samples[odd].individual), quoted(&names[odd]));
        return Err(roster
            .place
            .error(format!("has {own} where {place} has {other}; its samples must be in the genotypes' order")));
    }
    tracing::warn!("{}: its IDs are not those in {place}, and are taken in their order", roster.place);
    Ok(())
}

pub fn open(path: &Path, samples: Option<&Path>) -> Result<GenotypeFile, Error> {
    let place = Place::file(path);
    let (bgen, names) = header(path).map_err(|error| place.unreadable(error))?;
    let roster = match (samples, &names) {
        (Some(samples), _) => sample_file::read(samples)?,
        (None, None) => return Err(place.error("does not name its samples; give its .sample file with --sample")),
        (None, Some(names)) => {
            let mut roster = Roster::new(place.clone());
            names.iter().try_for_each(|name| roster.add(1, [NONE, name], [NONE; 2], None))?;
            roster.finish()?
        }
    };
    if roster.samples.len() != bgen.samples {
        return Err(roster.place.error(format!(
            "has {} samples, and {place} has {}, so they do not belong together",
            roster.samples.len(),
            bgen.samples
        )));
    }
    check_order(&roster, names.as_deref().unwrap_or_default(), &place)?;
    let files = [("bgen", path)]
        .into_iter()
        .chain(samples.map(|path| ("sample", path)))
        .map(|(role, path)| (role, path.into()))
        .collect();
    Ok(GenotypeFile { roster, files, reader: Box::new(bgen) })
}

/// A variant's names, position, alleles and data, as they stand in the file.
fn read_variant(file: &mut BufReader<File>) -> io::Result<Vec<u8>> {
    let mut record = Vec::new();
    let counted = |file: &mut BufReader<File>, width, record: &mut Vec<u8>| {
        let length = append_number(file, width, record)?;
        append(file, length, record).map(drop)
    };
    (0..3).try_for_each(|_| counted(file, 2, &mut record))?;
    append(file, 4, &mut record)?;
    (0..=append_number(file, 2, &mut record)?).try_for_each(|_| counted(file, 4, &mut record))?;
    Ok(record)
}

impl Bgen {
    fn unpacked(&self, mut data: Bytes) -> Result<Vec<u8>, Problem> {
        if self.compression == Compression::None {
            return Ok(data.0.to_vec());
        }
        let length = data.number(4)?;
        if length > probabilities::most_bytes(self.samples) {
            return Err("is damaged: it claims more data than its samples can have".into());
        }
        let mut bytes = vec![0; length];
        let found = match self.compression {
            Compression::Zlib => libdeflater::Decompressor::new().zlib_decompress(data.0, &mut bytes).ok(),
            _ => zstd::bulk::decompress_to_buffer(data.0, &mut bytes).ok(),
        };
        if found == Some(length) { Ok(bytes) } else { Err("is damaged: its data cannot be decompressed".into()) }
    }

    fn record(&self, index: usize, record: &[u8], wants: &Wants) -> Result<Record, Problem> {
        let mut bytes = Bytes(record);
        let (name, rsid, chromosome) = (bytes.counted(2)?, bytes.counted(2)?, string(bytes.counted(2)?));
        let (position, count, mut alleles) = (bytes.number(4)? as i64, bytes.number(2)?, <[Text; 2]>::default());
        for k in 0..count {
            let allele = bytes.counted(4)?;
            alleles.get_mut(k).into_iter().for_each(|own| *own = string(allele));
        }
        let id = string(if matches!(rsid, b"" | b".") { name } else { rsid });
        let variant =
            Variant { id, chromosome: if chromosome.is_empty() { NONE.into() } else { chromosome }, position, alleles };
        let is_wanted = wants(index, &variant);
        Record::new(variant, is_wanted, count, || {
            probabilities::calls(Bytes(&self.unpacked(Bytes(bytes.counted(4)?))?), self.samples)
        })
    }
}

impl Reader for Bgen {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        let place = Place::file(&self.path);
        let mut file =
            BufReader::with_capacity(1 << 16, File::open(&self.path).map_err(|error| place.unreadable(error))?);
        file.seek(SeekFrom::Start(self.first_variant)).map_err(|error| place.unreadable(error))?;
        let mut left = 0..self.variants;
        let next = || match left.next() {
            Some(_) => read_variant(&mut file).map(Some),
            None if file.fill_buf()?.is_empty() => Ok(None),
            None => {
                Err(io::Error::other(format!("it goes on after the {} variants that its header claims", self.variants)))
            }
        };
        super::pass_records(&place, sink, next, |index, record| self.record(index, record, wants))
    }
}
