//! PLINK 2's lists of samples and of variants, as specified at <https://www.cog-genomics.org/plink/2.0/formats>.

use std::path::Path;

use shared::study::Variant;

use super::{
    plink,
    sample_list::{SampleList, UNKNOWN},
};
use crate::{
    error::{Error, Location, Problem},
    lines::{self, Line, Lines, string},
    text,
};

/// Every other column of a .psam is a trait.
const SAMPLE_COLUMNS: [&str; 6] = ["FID", "IID", "SID", "PAT", "MAT", "SEX"];

/// A .psam that has no header is read as a .fam.
pub fn read_psam(path: &Path) -> Result<SampleList, Error> {
    let text = text::read(path)?;
    let location = Location::file(path);
    let Some(header) = psam_header(&text) else { return plink::read_fam(path) };
    let names: Vec<&str> = header[1..].split_whitespace().collect();
    let column = |wanted| names.iter().position(|name| *name == wanted);
    let family = column("FID");
    let individual = column("IID").ok_or_else(|| location.error("has no column IID"))?;
    let father = column("PAT");
    let mother = column("MAT");
    let traits: Vec<usize> = (0..names.len()).filter(|&index| !SAMPLE_COLUMNS.contains(&names[index])).collect();

    let mut sample_list = SampleList::new(location.clone());
    sample_list.phenotype_names = traits.iter().map(|&index| names[index].into()).collect();
    for row in plink::rows(&text, &location, names.len(), names.len()) {
        let plink::Row { line, fields } = row?;
        let optional = |column: Option<usize>| column.map_or(UNKNOWN, |index| fields[index]);
        let phenotype = traits.first().map(|&index| fields[index]);
        sample_list.add(
            line,
            [optional(family), fields[individual]],
            [optional(father), optional(mother)],
            phenotype,
        )?;
    }
    sample_list.finish()
}

fn psam_header(text: &str) -> Option<&str> {
    let mut comments = text::lines(text).map(|(_, line)| line).take_while(|line| line.starts_with('#'));
    comments.find(|line| line.starts_with("#FID") || line.starts_with("#IID"))
}

/// Reads the line `##chrSet=<autosomePairCt=26,X,Y>`, which may come anywhere among the header's first lines.
pub fn stated_autosomes(path: &Path) -> Option<u32> {
    let mut lines = Lines::open(path).ok()?;
    loop {
        let line = lines.peek().ok()??.text;
        if let Some(pairs) = line.strip_prefix(b"##chrSet=<") {
            let mut pairs = str::from_utf8(pairs).ok()?.split([',', '>']);
            return pairs.find_map(|pair| pair.strip_prefix("autosomePairCt=")?.parse().ok());
        }
        // A BCF has a few bytes before its first line.
        if !line.starts_with(b"##") && !line.starts_with(b"BCF") {
            return None;
        }
        lines.skip();
    }
}

/// A variant of a .pvar or a VCF. Its calls count the alternate allele.
pub struct Site {
    pub variant: Variant,
    pub allele_count: usize,
}

impl Site {
    /// Takes the columns `CHROM`, `POS`, `ID`, `REF` and `ALT`.
    pub fn parse([chromosome, position, id, reference, alternates]: [&[u8]; 5]) -> Result<Self, Problem> {
        let variant = Variant {
            id: string(id),
            chromosome: string(chromosome),
            position: plink::position(&string(position))?,
            alleles: [string(alternates), string(reference)],
            levels: None,
        };
        Ok(Self { variant, allele_count: 2 + memchr::memchr_iter(b',', alternates).count() })
    }
}

/// Where a line has `CHROM`, `POS`, `ID`, `REF` and `ALT`, in that order.
type SiteColumns = [usize; 5];

const BIM_COLUMNS: SiteColumns = [0, 3, 1, 5, 4];
const BIM_COLUMNS_WITHOUT_CENTIMORGANS: SiteColumns = [0, 2, 1, 4, 3];

/// Reads the variants of a .pvar. One that has no header is read as a .bim.
pub struct Pvar {
    lines: Lines,
    columns: SiteColumns,
}

impl Pvar {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut lines = Lines::open(path)?;
        while let Some(line) = lines.peek()? {
            if !line.text.starts_with(b"#") {
                let lacks_centimorgans = lines::words(line.text).count() == 5;
                let columns = if lacks_centimorgans { BIM_COLUMNS_WITHOUT_CENTIMORGANS } else { BIM_COLUMNS };
                return Ok(Self { lines, columns });
            }
            if line.text.starts_with(b"#CHROM") {
                let columns = header_columns(line, &Location::file(path))?;
                lines.skip();
                return Ok(Self { lines, columns });
            }
            lines.skip();
        }
        // The file has no variants, so the columns are never used.
        Ok(Self { lines, columns: BIM_COLUMNS })
    }

    pub fn next(&mut self) -> Result<Option<Site>, Error> {
        let Some(Line { number, text }) = self.lines.peek()? else { return Ok(None) };
        let site =
            parse_line(text, &self.columns).map_err(|problem| self.lines.location.line(number).error(problem))?;
        self.lines.skip();
        Ok(Some(site))
    }
}

fn header_columns(header: Line, location: &Location) -> Result<SiteColumns, Error> {
    let column = |name: &str| {
        let index = lines::words(header.text).position(|word| word == name.as_bytes());
        index.ok_or_else(|| location.line(header.number).error("lacks one of the columns POS, ID, REF and ALT"))
    };
    Ok([column("#CHROM")?, column("POS")?, column("ID")?, column("REF")?, column("ALT")?])
}

fn parse_line(line: &[u8], columns: &SiteColumns) -> Result<Site, Problem> {
    let needed_words = columns.iter().max().map_or(0, |last| last + 1);
    let mut fields: [&[u8]; 5] = Default::default();
    for (index, word) in lines::words(line).take(needed_words).enumerate() {
        if let Some(field) = columns.iter().position(|&column| column == index) {
            fields[field] = word;
        }
    }
    if fields.iter().any(|field| field.is_empty()) {
        return Err("has too few fields; a variant needs a chromosome, a position, an ID and its alleles".into());
    }
    Site::parse(fields)
}
