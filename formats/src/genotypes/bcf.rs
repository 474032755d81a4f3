//! BCF 2.1 and 2.2, from section 6 of the VCF specification.

use std::{
    collections::HashMap,
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
};

use shared::study::{Text, Variant};

use super::{
    GenotypeFile, Packed, Problem, Reader, Record, Sink, Wants,
    bytes::{Bytes, append, append_number, number_in},
    codes::{self, MISSING},
    vcf::{self, Field},
};
use crate::{
    error::{Error, Place},
    lines::string,
    unpack::{self, Stream},
};

const FLOAT: u8 = 5;

struct Bcf {
    path: PathBuf,
    samples: usize,
    contigs: HashMap<usize, Text>,
    fields: HashMap<usize, Field>,
}

/// Leaves the stream at the first record, and returns the header's text.
fn start(path: &Path) -> io::Result<(BufReader<Stream<'static>>, String)> {
    let (mut source, mut header) = (BufReader::with_capacity(1 << 16, unpack::open(path)?), Vec::new());
    if !matches!(append(&mut source, 5, &mut header)?, [_, _, _, 2, 1 | 2]) {
        return Err(io::Error::other("it is not BCF 2.1 or 2.2"));
    }
    let length = append_number(&mut source, 4, &mut header)?;
    let text = String::from_utf8_lossy(append(&mut source, length, &mut header)?).trim_end_matches('\0').into();
    Ok((source, text))
}

/// The numbers by which records name what some kinds of header line define: their `IDX`, or else their order.
fn dictionary<'a>(header: &'a str, kinds: &[&str], first: Option<&'a str>) -> HashMap<usize, &'a str> {
    let mut numbers: HashMap<&str, usize> = first.map(|name| (name, 0)).into_iter().collect();
    let definition = |line: &'a str| {
        line.strip_prefix("##")?.split_once("=<").filter(|(kind, _)| kinds.contains(kind))?.1.strip_suffix('>')
    };
    for pairs in header.lines().filter_map(definition) {
        let Some(id) = pairs.split(',').find_map(|pair| pair.strip_prefix("ID=")) else { continue };
        let (given, next) = (pairs.rsplit(',').find_map(|pair| pair.strip_prefix("IDX=")?.parse().ok()), numbers.len());
        numbers.entry(id).or_insert(given.unwrap_or(next));
    }
    numbers.into_iter().map(|(name, number)| (number, name)).collect()
}

pub fn open(path: &Path) -> Result<GenotypeFile, Error> {
    let place = Place::file(path);
    let (_, header) = start(path).map_err(|error| place.unreadable(error))?;
    let (number, last) = crate::text::lines(&header).last().unwrap_or((1, ""));
    let roster = vcf::roster(&place, number, last.as_bytes())?;
    let strings = dictionary(&header, &["FILTER", "INFO", "FORMAT"], Some("PASS"));
    let reader = Bcf {
        path: path.into(),
        samples: roster.samples.len(),
        contigs: dictionary(&header, &["contig"], None)
            .into_iter()
            .map(|(number, name)| (number, name.into()))
            .collect(),
        fields: strings
            .into_iter()
            .filter_map(|(number, name)| Some((number, Field::named(name.as_bytes())?)))
            .collect(),
    };
    Ok(GenotypeFile { reader: Box::new(reader), roster, files: vec![("vcf", path.into())] })
}

/// Some vectors of one type and length.
struct Typed<'a> {
    kind: u8,
    /// The bytes of one value, and of one vector.
    width: usize,
    stride: usize,
    bytes: &'a [u8],
}

fn typed<'a>(bytes: &mut Bytes<'a>, vectors: usize) -> Result<Typed<'a>, Problem> {
    let width = |kind| match kind {
        0 | 1 | 7 => Ok(1),
        2 => Ok(2),
        3 | FLOAT => Ok(4),
        _ => Err(format!("is damaged: it has values of type {kind}")),
    };
    let descriptor = bytes.number(1)?;
    let (kind, mut length) = (descriptor as u8 & 15, descriptor >> 4);
    if length == 15 {
        let own = width(bytes.number(1)? as u8 & 15)?;
        length = bytes.number(own)?;
    }
    let (width, stride) = (width(kind)?, width(kind)? * length);
    Ok(Typed { kind, width, stride, bytes: bytes.take(stride * vectors)? })
}

impl Typed<'_> {
    /// One sample's values, up to the mark that ends a short vector. A genotype's become allele numbers.
    fn values(&self, vector: &[u8], field: Field, values: &mut Vec<Option<f64>>) {
        let (is_real, missing) =
            (self.kind == FLOAT, if self.kind == FLOAT { 0x7f80_0001 } else { 1 << (8 * self.width - 1) });
        let value = |bits: u64| match field {
            _ if bits == missing => None,
            _ if is_real => Some(f32::from_bits(bits as u32).into()),
            Field::Genotype => (bits >> 1).checked_sub(1).map(|allele| allele as f64),
            _ => Some(bits as f64),
        };
        values.clear();
        values.extend(vector.chunks(self.width).map(number_in).take_while(|&bits| bits != missing + 1).map(value));
    }

    fn calls(&self, field: Field) -> Result<(Packed, u32), Problem> {
        if (field, self.kind, self.stride) == (Field::Genotype, 1, 2) {
            // Less the bit of its phase, an allele is 0 if missing, 1 if the reference and 2 if the alternate.
            let plain = |&[a, b]: &[u8; 2]| match (a >> 1, b >> 1) {
                (0, 0) => MISSING,
                (a, b) => (a + b).wrapping_sub(2) | u8::from((a.wrapping_sub(1) > 1) | (b.wrapping_sub(1) > 1)) << 3,
            };
            let codes: Vec<u8> = self.bytes.as_chunks().0.iter().map(plain).collect();
            if codes.iter().fold(0, |all, code| all | code) < 8 {
                return Ok(codes::pack(&codes));
            }
        }
        let mut values = Vec::new();
        let code = |vector| {
            self.values(vector, field, &mut values);
            let is_sane = field != Field::Genotype || self.kind != FLOAT;
            field
                .code(&values)
                .filter(|_| is_sane)
                .ok_or_else(|| format!("has a call that is not {}", field.expected()))
        };
        Ok(codes::pack(&self.bytes.chunks(self.stride).map(code).collect::<Result<Vec<_>, _>>()?))
    }
}

impl Bcf {
    fn calls(&self, mut bytes: Bytes, fields: usize) -> Result<(Packed, u32), Problem> {
        let mut usable = Vec::new();
        for _ in 0..fields {
            let (key, values) = (number_in(typed(&mut bytes, 1)?.bytes) as usize, typed(&mut bytes, self.samples)?);
            usable.extend(self.fields.get(&key).filter(|_| values.stride > 0).map(|&field| (field, values)));
        }
        let best = usable.into_iter().min_by_key(|(field, _)| *field);
        best.map_or_else(|| Ok(codes::pack(&vec![MISSING; self.samples])), |(field, values)| values.calls(field))
    }

    fn record(&self, index: usize, record: &[u8], wants: &Wants) -> Result<Record, Problem> {
        let mut rest = Bytes(record);
        let (length, _) = (rest.number(4)?, rest.take(4)?);
        let mut site = Bytes(rest.take(length)?);
        let chromosome = self.contigs.get(&site.number(4)?).ok_or("is on a contig that the header lacks")?.clone();
        let (position, _) = (i64::from(site.number(4)? as i32) + 1, site.take(10)?);
        let (alleles, samples, fields) = (site.number(2)?, site.number(3)?, site.number(1)?);
        if samples != self.samples {
            return Err(format!("has calls for {samples} samples, and the header names {}", self.samples));
        }
        let mut texts = [const { Text::const_new(".") }; 3];
        for text in texts.iter_mut().take(1 + alleles) {
            *text = Some(string(typed(&mut site, 1)?.bytes)).filter(|own| !own.is_empty()).unwrap_or(".".into());
        }
        let [id, reference, alternate] = texts;
        let variant = Variant { id, chromosome, position, alleles: [alternate, reference] };
        let is_wanted = wants(index, &variant);
        Record::new(variant, is_wanted, alleles, || self.calls(rest, fields))
    }
}

impl Reader for Bcf {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        let place = Place::file(&self.path);
        let (mut source, _) = start(&self.path).map_err(|error| place.unreadable(error))?;
        let next = || {
            let mut record = Vec::new();
            if source.fill_buf()?.is_empty() {
                return Ok(None);
            }
            let length = append_number(&mut source, 4, &mut record)? + append_number(&mut source, 4, &mut record)?;
            append(&mut source, length, &mut record)?;
            Ok(Some(record))
        };
        super::pass_records(&place, sink, next, |index, record| self.record(index, record, wants))
    }
}
