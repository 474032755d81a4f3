//! The genes of a GTF or a GFF3, whose lines are features of any kind.

use std::{collections::BTreeMap, io};

use noodles_gff::{self as gff, feature::Record};
use noodles_gtf as gtf;
use shared::study::Text;

use super::{PlacedGene, intervals::placed};
use crate::error::Problem;

/// The attributes that can name a gene's own line, in the order in which they are preferred.
const NAMES: [&str; 5] = ["gene_name", "Name", "gene", "gene_id", "ID"];
/// Those that can name the gene on the line of a transcript or an exon.
const NAMES_ON_PARTS: [&str; 3] = ["gene_name", "gene", "gene_id"];
/// What GENCODE, RefSeq and Ensembl call a gene's type.
const TYPES: [&str; 3] = ["gene_type", "gene_biotype", "biotype"];

#[derive(Clone, Copy)]
pub enum Dialect {
    Gtf,
    Gff3,
}

impl Dialect {
    /// A GFF3 has `=` after an attribute's name, and a GTF has a space.
    pub fn of(attributes: &str) -> Self {
        match attributes.trim().chars().find(|&c| c == '=' || c == ' ') {
            Some(' ') => Self::Gtf,
            _ => Self::Gff3,
        }
    }
}

#[derive(Default)]
pub struct Features {
    genes: Vec<PlacedGene>,
    /// Some files, as UCSC's, have no lines for genes. A gene then spans the features that name it, which are kept here
    /// by chromosome and name.
    spans: BTreeMap<[Text; 2], Vec<PlacedGene>>,
    span_count: usize,
}

/// Features of one name that are further apart than this are separate copies of a gene. The longest human intron has
/// 1.2 million bases.
const LONGEST_GAP: i64 = 2_000_000;

fn is_gene(kind: &[u8]) -> bool {
    kind == b"gene" || kind == b"pseudogene" || kind.ends_with(b"_gene")
}

/// The value of the first of some attributes that a feature has.
fn attribute(record: &dyn Record, names: &[&str]) -> io::Result<Option<String>> {
    let attributes = record.attributes();
    for name in names {
        if let Some(value) = attributes.get(name.as_bytes()).transpose()?
            && let Some(first) = value.iter().next().transpose()?
            && !first.is_empty()
        {
            return Ok(Some(first.to_string()));
        }
    }
    Ok(None)
}

fn gene_of(record: &dyn Record, names: &[&str]) -> io::Result<Option<PlacedGene>> {
    let Some(name) = attribute(record, names)? else { return Ok(None) };
    let span = [record.feature_start()?.get(), record.feature_end()?.get()];
    let mut placed = placed(&record.reference_sequence_name().to_string(), &name, span).map_err(io::Error::other)?;
    placed.gene.codes_protein = attribute(record, &TYPES)?.is_some_and(|kind| kind == "protein_coding");
    Ok(Some(placed))
}

impl Features {
    pub fn add(&mut self, dialect: Dialect, line: &str) -> Result<(), Problem> {
        let (added, format) = match dialect {
            Dialect::Gtf => (self.add_gtf(line), "GTF"),
            Dialect::Gff3 => (self.add_gff3(line), "GFF3"),
        };
        added.map_err(|error| format!("is not a line of a {format} ({error})"))
    }

    fn add_gtf(&mut self, text: &str) -> io::Result<()> {
        let mut line = gtf::Line::default();
        gtf::io::Reader::new(text.as_bytes()).read_line(&mut line)?;
        let Some(record) = line.as_record().transpose()? else { return Ok(()) };
        if !self.is_wanted(record.ty()) {
            return Ok(());
        }
        // Through the trait that both formats share, malformed attributes would be a panic.
        record.attributes()?;
        self.add_record(&record)
    }

    fn add_gff3(&mut self, text: &str) -> io::Result<()> {
        let mut line = gff::Line::default();
        gff::io::Reader::new(text.as_bytes()).read_line(&mut line)?;
        match line.as_record().transpose()? {
            Some(record) if self.is_wanted(&record.ty()) => self.add_record(&record),
            _ => Ok(()),
        }
    }

    fn is_wanted(&self, kind: &[u8]) -> bool {
        self.genes.is_empty() || is_gene(kind)
    }

    fn add_record(&mut self, record: &dyn Record) -> io::Result<()> {
        if is_gene(&record.ty()) {
            self.genes.extend(gene_of(record, &NAMES)?);
        } else if let Some(part) = gene_of(record, &NAMES_ON_PARTS)? {
            self.add_part(part);
        }
        Ok(())
    }

    fn add_part(&mut self, part: PlacedGene) {
        let copies = self.spans.entry([part.chromosome.clone(), part.gene.name.clone()]).or_default();
        let gap = |copy: &PlacedGene| (part.gene.start - copy.gene.end).max(copy.gene.start - part.gene.end);
        match copies.iter_mut().find(|copy| gap(copy) <= LONGEST_GAP) {
            Some(PlacedGene { gene, .. }) => {
                gene.start = gene.start.min(part.gene.start);
                gene.end = gene.end.max(part.gene.end);
            }
            None => {
                copies.push(part);
                self.span_count += 1;
            }
        }
    }

    pub fn count(&self) -> usize {
        self.genes.len() + self.span_count
    }

    pub fn into_genes(self) -> Vec<PlacedGene> {
        if self.genes.is_empty() { self.spans.into_values().flatten().collect() } else { self.genes }
    }
}
