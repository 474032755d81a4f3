//! BGEN 1.2 and 1.3, as specified at <https://www.chg.ox.ac.uk/~gav/bgen_format/spec/latest.html>.

mod header;
mod probabilities;

use std::{
    collections::HashSet,
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use shared::study::{SampleId, Text, Variant};
use tracing::warn;

use self::header::{Compression, Header};
use super::{
    batches,
    bytes::{Bytes, append, append_number, append_with_length},
    dosages::Rounding,
    reader::{GenotypeFile, Reader, Record, Sink, Wants},
    sample_file,
    sample_list::{SampleList, UNKNOWN},
};
use crate::{
    error::{Error, Location, Problem, quoted},
    lines::string,
};

struct Bgen {
    path: PathBuf,
    header: Header,
    rounding: Rounding,
}

pub fn open(path: &Path, sample_path: Option<&Path>, rounding: Rounding) -> Result<GenotypeFile, Error> {
    let location = Location::file(path);
    let mut header = Header::read(path).map_err(|error| location.unreadable(error))?;
    let names = header.sample_names.take();
    let sample_list = match (sample_path, &names) {
        (Some(sample_path), _) => sample_file::read(sample_path)?,
        (None, Some(names)) => list_of_names(names, &location)?,
        (None, None) => return Err(location.error("does not name its samples; give its .sample file with --sample")),
    };
    if sample_list.samples.len() != header.samples {
        return Err(sample_list.location.error(format!(
            "has {} samples, and {location} has {}, so they do not belong together",
            sample_list.samples.len(),
            header.samples
        )));
    }
    if let Some(names) = &names {
        check_order(&sample_list, names, &location)?;
    }
    let mut files = vec![("bgen", path.into())];
    if let Some(sample_path) = sample_path {
        files.push(("sample", sample_path.into()));
    }
    Ok(GenotypeFile { sample_list, files, reader: Box::new(Bgen { path: path.into(), header, rounding }) })
}

fn list_of_names(names: &[Text], location: &Location) -> Result<SampleList, Error> {
    let mut sample_list = SampleList::new(location.clone());
    for name in names {
        sample_list.add(1, [UNKNOWN, name], [UNKNOWN; 2], None)?;
    }
    sample_list.finish()
}

/// The names that a .bgen may have for a sample of a .sample file.
fn spellings(id: &SampleId) -> [Text; 3] {
    [id.individual.clone(), id.family.clone(), format!("{}_{}", id.family, id.individual).into()]
}

/// Refuses a .sample file that has the .bgen's samples in another order. If the .bgen has names that the .sample file
/// lacks, they may be placeholders, so that is only a warning.
fn check_order(sample_list: &SampleList, names: &[Text], bgen_location: &Location) -> Result<(), Error> {
    let mismatch = sample_list.samples.iter().zip(names).find(|(id, name)| !spellings(id).contains(name));
    let Some((id, name)) = mismatch else { return Ok(()) };
    let known: HashSet<Text> = sample_list.samples.iter().flat_map(spellings).collect();
    if names.iter().all(|name| known.contains(name)) {
        return Err(sample_list.location.error(format!(
            "has {} where {bgen_location} has {}; its samples must be in the genotypes' order",
            quoted(&id.individual),
            quoted(name)
        )));
    }
    warn!(
        "{}: its IDs are not those in {bgen_location}, so the samples are matched by their order",
        sample_list.location
    );
    Ok(())
}

/// A variant's bytes, as they stand in the file.
fn read_variant(file: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut record = Vec::new();
    append_with_length(file, 2, &mut record)?; // The variant's ID.
    append_with_length(file, 2, &mut record)?; // Its rsID.
    append_with_length(file, 2, &mut record)?; // Its chromosome.
    append(file, 4, &mut record)?; // Its position.
    let allele_count = append_number(file, 2, &mut record)?;
    for _ in 0..allele_count {
        append_with_length(file, 4, &mut record)?;
    }
    append_with_length(file, 4, &mut record)?; // Its genotype probabilities.
    Ok(record)
}

impl Reader for Bgen {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        let location = Location::file(&self.path);
        let file = File::open(&self.path).map_err(|error| location.unreadable(error))?;
        let mut file = BufReader::with_capacity(1 << 16, file);
        file.seek(SeekFrom::Start(self.header.first_variant)).map_err(|error| location.unreadable(error))?;
        let variants = self.header.variants;
        let mut unread = variants;
        let next = || {
            if unread > 0 {
                unread -= 1;
                read_variant(&mut file).map(Some)
            } else if file.fill_buf()?.is_empty() {
                Ok(None)
            } else {
                Err(io::Error::other(format!("it goes on after the {variants} variants that its header claims")))
            }
        };
        batches::pass_records(&location, sink, next, |index, record| self.record(index, record, wants))
    }
}

impl Bgen {
    fn record(&self, index: usize, record: &[u8], wants: &Wants) -> Result<Record, Problem> {
        let mut bytes = Bytes(record);
        let id = bytes.take_with_length(2)?;
        let rsid = bytes.take_with_length(2)?;
        let chromosome = bytes.take_with_length(2)?;
        let position = bytes.number(4)? as i64;
        let allele_count = bytes.number(2)?;
        let mut alleles = <[Text; 2]>::default();
        for number in 0..allele_count {
            let allele = bytes.take_with_length(4)?;
            if number < alleles.len() {
                alleles[number] = string(allele);
            }
        }
        let variant = Variant {
            id: string(if matches!(rsid, b"" | b".") { id } else { rsid }),
            chromosome: if chromosome.is_empty() { UNKNOWN.into() } else { string(chromosome) },
            position,
            alleles,
            levels: None,
        };
        let is_wanted = wants(index, &variant);
        Record::new(variant, is_wanted, allele_count, || {
            let data = self.decompress(Bytes(bytes.take_with_length(4)?))?;
            probabilities::calls(Bytes(&data), self.header.samples, self.rounding)
        })
    }

    fn decompress(&self, mut data: Bytes) -> Result<Vec<u8>, Problem> {
        if self.header.compression == Compression::None {
            return Ok(data.rest().to_vec());
        }
        let length = data.number(4)?;
        if length > probabilities::max_bytes(self.header.samples) {
            return Err("is damaged: it claims more data than its samples can have".into());
        }
        let mut bytes = vec![0; length];
        let found_length = if self.header.compression == Compression::Zlib {
            libdeflater::Decompressor::new().zlib_decompress(data.rest(), &mut bytes).ok()
        } else {
            zstd::bulk::decompress_to_buffer(data.rest(), &mut bytes).ok()
        };
        if found_length != Some(length) {
            return Err("is damaged: its data cannot be decompressed".into());
        }
        Ok(bytes)
    }
}
