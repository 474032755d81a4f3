//! BCF 2.1 and 2.2, from section 6 of the VCF specification.

mod header;
mod vectors;

use std::{
    collections::HashMap,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use shared::study::{Text, Variant};

use self::vectors::Vectors;
use super::{
    batches,
    bytes::{Bytes, append, append_number, number_in},
    codes::HardCalls,
    dosages::Rounding,
    reader::{GenotypeFile, Reader, Record, Sink, Wants},
    vcf_field::{self, Field},
    vcf_samples,
};
use crate::{
    error::{Error, Location, Problem},
    lines::{Line, string},
    text,
    unpack::{self, Stream},
};

struct Bcf {
    path: PathBuf,
    samples: usize,
    rounding: Rounding,
    contigs: HashMap<usize, Text>,
    fields: HashMap<usize, Field>,
}

/// Whether the file starts as a BCF does, whatever it is called.
pub fn is_bcf(path: &Path) -> Result<bool, Error> {
    let unreadable = |error| Location::file(path).unreadable(error);
    let source = unpack::open(path).map_err(unreadable)?;
    let mut start = Vec::new();
    source.take(3).read_to_end(&mut start).map_err(unreadable)?;
    Ok(start == b"BCF")
}

pub fn open(path: &Path, rounding: Rounding) -> Result<GenotypeFile, Error> {
    let location = Location::file(path);
    let (header, _records) = open_stream(path).map_err(|error| location.unreadable(error))?;
    let (number, last_line) = text::lines(&header).last().unwrap_or((1, ""));
    let sample_list = vcf_samples::parse(&location, Line { number, text: last_line.as_bytes() })?;
    let reader = Bcf {
        path: path.into(),
        samples: sample_list.samples.len(),
        rounding,
        contigs: header::contigs(&header),
        fields: header::fields(&header),
    };
    Ok(GenotypeFile { sample_list, files: vec![("vcf", path.into())], reader: Box::new(reader) })
}

/// Returns the header's text, and the stream of the records after it.
fn open_stream(path: &Path) -> io::Result<(String, BufReader<Stream<'static>>)> {
    let mut source = BufReader::with_capacity(1 << 16, unpack::open(path)?);
    let header = header::read(&mut source)?;
    Ok((header, source))
}

/// The next record's bytes, starting with the lengths of its two parts.
fn read_record(source: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    if source.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut record = Vec::new();
    let site_length = append_number(source, 4, &mut record)?;
    let samples_length = append_number(source, 4, &mut record)?;
    append(source, site_length + samples_length, &mut record)?;
    Ok(Some(record))
}

/// An ID or an allele. An empty one is `.`, as in a VCF.
fn read_text(site: &mut Bytes) -> Result<Text, Problem> {
    let bytes = Vectors::read(site, 1)?.bytes;
    Ok(if bytes.is_empty() { ".".into() } else { string(bytes) })
}

impl Reader for Bcf {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        let location = Location::file(&self.path);
        let (_header, mut records) = open_stream(&self.path).map_err(|error| location.unreadable(error))?;
        let next = || read_record(&mut records);
        batches::pass_records(&location, sink, next, |index, record| self.record(index, record, wants))
    }
}

impl Bcf {
    fn record(&self, index: usize, record: &[u8], wants: &Wants) -> Result<Record, Problem> {
        let mut rest = Bytes(record);
        let site_length = rest.number(4)?;
        rest.skip(4)?; // The length of the samples' part.
        let mut site = Bytes(rest.take(site_length)?);

        let contig = site.number(4)?;
        let chromosome = self.contigs.get(&contig).ok_or("is on a contig that the header does not define")?.clone();
        // BCF counts positions from 0.
        let position = i64::from(site.number(4)? as i32) + 1;
        site.skip(10)?; // The reference allele's length, the quality, and the number of INFO fields.
        let allele_count = site.number(2)?;
        let samples = site.number(3)?;
        let field_count = site.number(1)?;
        if samples != self.samples {
            return Err(format!("has calls for {samples} samples, and the header names {}", self.samples));
        }
        let id = read_text(&mut site)?;
        let reference = if allele_count >= 1 { read_text(&mut site)? } else { ".".into() };
        let alternate = if allele_count >= 2 { read_text(&mut site)? } else { ".".into() };

        let variant = Variant { id, chromosome, position, alleles: [alternate, reference], levels: None };
        let is_wanted = wants(index, &variant);
        Record::new(variant, is_wanted, allele_count, || self.calls(rest, field_count))
    }

    /// Takes the calls from the best of a record's FORMAT fields.
    fn calls(&self, mut bytes: Bytes, field_count: usize) -> Result<HardCalls, Problem> {
        let mut usable = Vec::new();
        for _ in 0..field_count {
            let key = number_in(Vectors::read(&mut bytes, 1)?.bytes) as usize;
            let vectors = Vectors::read(&mut bytes, self.samples)?;
            if let Some(&field) = self.fields.get(&key)
                && vectors.have_values()
            {
                usable.push((field, vectors));
            }
        }
        vcf_field::best_calls(usable, self.samples, |field, vectors| vectors.calls(field, self.rounding))
    }
}
