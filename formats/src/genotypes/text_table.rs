//! Tables with a row for each sample: PLINK's .raw, and the text of MDR and GAMETES, whose last column is the trait.

use std::path::Path;

use rayon::prelude::*;
use shared::study::{Text, Variant};

use super::{
    GenotypeFile, Problem, Roster,
    alleles::{Alleles, Row},
    codes::{self, MISSING},
    matrix::Matrix,
    roster::NONE,
};
use crate::{
    MAX_VARIANTS,
    error::{Error, Place, quoted},
    lines::{Line, Lines, string},
    table::{self, Cell, layout},
};

const TITLE_LINES: usize = 100;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Family,
    Individual,
    Parent(usize),
    Phenotype,
    Unused,
    Calls,
}

struct Layout {
    /// A space stands for any run of blanks.
    separator: u8,
    names: Vec<Text>,
    roles: Vec<Role>,
    is_plink: bool,
}

fn separator_of(line: &[u8]) -> u8 {
    [b'\t', b';', b','].into_iter().find(|separator| line.contains(separator)).unwrap_or(b' ')
}

/// A line's cells, without their quotation marks.
#[inline(always)]
fn cells(line: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    let cells = line.split(move |&byte| byte == separator || separator == b' ' && byte == b'\t');
    cells.filter(move |cell| separator != b' ' || !cell.is_empty()).map(|cell| match cell.trim_ascii() {
        [b'"', inside @ .., b'"'] => inside.trim_ascii(),
        cell => cell,
    })
}

enum Call<'a> {
    Code(u8),
    Alleles(&'a [u8], &'a [u8]),
}

#[inline(always)]
fn call(cell: &[u8]) -> Option<Call<'_>> {
    Some(match cell {
        [digit @ b'0'..=b'2'] => Call::Code(digit - b'0'),
        b"NA" | b"00" | b"0/0" | b"0 0" | b"NN" | b"N/N" | b"--" | b"-/-" | b"./." | b"?" | b"??" | b"-1" | b"-9" => {
            Call::Code(MISSING)
        }
        _ if str::from_utf8(cell).is_ok_and(table::is_missing) => Call::Code(MISSING),
        [a, b] | [a, b'/' | b'|' | b' ' | b':' | b'_', b]
            if [a, b].iter().all(|own| own.is_ascii_alphabetic() || **own == b'-') =>
        {
            Call::Alleles(&cell[..1], &cell[cell.len() - 1..])
        }
        // A dosage has a decimal mark. A bare 3 or 12 may be a code for anything.
        _ if cell.contains(&b'.') || cell.contains(&b',') || cell.contains(&b'e') => {
            Call::Code(codes::checked_hard_call(Cell { line: 0, text: str::from_utf8(cell).ok()? }.number()?)?)
        }
        _ => return None,
    })
}

/// The names of a .raw are the ID, the counted allele and perhaps the other one, as in `rs1_A(/G)`.
fn variant(name: &str, is_plink: bool) -> Variant {
    let (named, other) = name.strip_suffix(')').and_then(|name| name.rsplit_once("(/")).unwrap_or((name, "?"));
    let (id, alleles) =
        named.rsplit_once('_').filter(|_| is_plink).map_or((name, ["", ""]), |(id, counted)| (id, [counted, other]));
    Variant { id: id.into(), chromosome: NONE.into(), position: 0, alleles: alleles.map(Text::from) }
}

impl Layout {
    fn new(mut names: Vec<Text>, separator: u8) -> Self {
        while names.pop_if(|name| name.is_empty()).is_some() {}
        let plink = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"];
        let is_plink = names.len() >= 6
            && names.iter().zip(plink).all(|(name, own)| name.trim_start_matches('#').eq_ignore_ascii_case(own));
        let mut roles = vec![Role::Calls; names.len()];
        if is_plink {
            roles[..6].copy_from_slice(&[
                Role::Family,
                Role::Individual,
                Role::Parent(0),
                Role::Parent(1),
                Role::Unused,
                Role::Phenotype,
            ]);
            // The dominance column of `--export AD` follows the count that it belongs to.
            let follows = |k: &usize| {
                names[*k].strip_suffix("HET").is_some_and(|stem| stem.ends_with('_') && names[k - 1].starts_with(stem))
            };
            (7..names.len()).filter(follows).for_each(|k| roles[k] = Role::Unused);
        } else if let Some(last) = roles.len().checked_sub(1) {
            let leading: Vec<String> = names.iter().take(last.min(3)).map(Text::to_string).collect();
            // R writes its row names in a first column that has no name.
            let unnamed = leading.first().is_some_and(String::is_empty);
            roles[0] = if unnamed { Role::Unused } else { roles[0] };
            if let Some((family, individual)) = layout::id_columns(&leading).or(unnamed.then_some((None, 0))) {
                family.into_iter().for_each(|family| roles[family] = Role::Family);
                roles[individual] = Role::Individual;
            }
            roles[last] = Role::Phenotype;
        }
        Self { separator, names, roles, is_plink }
    }

    /// Whether a line has about the width of one of this table's rows, and mostly calls.
    fn fits(&self, line: &[u8]) -> bool {
        let own: Vec<&[u8]> = cells(line, self.separator).collect();
        let calls = || own.iter().zip(&self.roles).filter(|(_, role)| **role == Role::Calls);
        own.iter().rposition(|cell| !cell.is_empty()) < Some(self.roles.len() + self.roles.len() / 4)
            && 2 * calls().filter(|(cell, _)| !cell.is_empty() && call(cell).is_some()).count()
                > self.roles.iter().filter(|role| **role == Role::Calls).count()
    }

    /// Leaves `lines` at the first row. The header is the line above it; without one, the columns are numbered.
    fn find(lines: &mut Lines) -> Result<Self, Error> {
        let mut above: Option<Self> = None;
        for _ in 0..TITLE_LINES {
            let Some((_, line)) = lines.peek()? else { break };
            let (separator, own) = (separator_of(line), || cells(line, separator_of(line)));
            if let Some(layout) = above.take_if(|layout| layout.is_plink || layout.fits(line)) {
                return Ok(layout);
            } else if own().any(|cell| matches!(cell, b"0" | b"1" | b"2"))
                && own().take(own().count() - 1).all(|cell| call(cell).is_some())
                && own().count() > 2
            {
                let numbered = (1..own().count()).map(|number| format!("SNP{number}").into());
                return Ok(Self::new(numbered.chain(["class".into()]).collect(), separator));
            } else if 2 * own().filter(|cell| !cell.is_empty()).count()
                > own().count().min(above.as_ref().map_or(0, |own| own.names.len()))
            {
                // A line that is mostly empty, such as one of units, does not take a fuller one's place as the header.
                above = Some(Self::new(own().map(string).collect(), separator));
            }
            lines.skip();
        }
        Err(lines.place.error("is not a table of genotypes, which has a header and then a row for each sample, with calls such as 0, 1, 2 or AG and the trait last"))
    }

    /// A row's IDs, parents and phenotype, and its calls.
    fn row<'a>(
        &self,
        line: &'a [u8],
        alleles: &[Alleles],
        counted: &mut [bool],
    ) -> Result<([&'a [u8]; 5], Row<'a>), Problem> {
        let (mut sample, mut row, mut k) =
            ([NONE.as_bytes(), b"", NONE.as_bytes(), NONE.as_bytes(), b""], Row::new(alleles.len()), 0);
        let mut cells = cells(line, self.separator);
        for (column, role) in self.roles.iter().enumerate() {
            // Blanks at the end of a line are gone, and with tabs they may have been an empty trait.
            let cell =
                cells.next().or((*role == Role::Phenotype && self.separator == b'\t' && !self.is_plink).then_some(b""));
            let cell = cell.ok_or_else(|| {
                format!(
                    "has {column} values, but the table has {} columns; it is truncated, or lacks an NA",
                    self.roles.len()
                )
            })?;
            match *role {
                Role::Family => sample[0] = cell,
                Role::Individual => sample[1] = cell,
                Role::Parent(parent) => sample[2 + parent] = cell,
                Role::Phenotype => sample[4] = cell,
                Role::Unused => {}
                Role::Calls => {
                    match call(cell) {
                        Some(Call::Code(code)) => (row.codes[k], counted[k]) = (code, counted[k] | (code != MISSING)),
                        Some(Call::Alleles(a, b)) => row.spell(k, &alleles[k], a, b),
                        None => {
                            let (cell, name) = (quoted(&string(cell)), quoted(&self.names[column]));
                            return Err(format!(
                                "{cell} in the column {name} is not a genotype; write 0, 1 or 2, two letters, or NA"
                            ));
                        }
                    }
                    k += 1;
                }
            }
        }
        match cells.find(|cell| !cell.is_empty()) {
            Some(_) => Err(format!("has more values than the table's {} columns", self.roles.len())),
            None => Ok((sample, row)),
        }
    }
}

pub fn open(path: &Path) -> Result<GenotypeFile, Error> {
    let (mut lines, place) = (Lines::open(path)?, Place::file(path));
    let layout = Layout::find(&mut lines)?;
    let named =
        |role| layout.names.iter().zip(&layout.roles).filter(move |(_, own)| **own == role).map(|(name, _)| name);
    let count = named(Role::Calls).count();
    if count > MAX_VARIANTS {
        return Err(place.error(format!("is past the limit of {MAX_VARIANTS} variants")));
    }
    let variants = named(Role::Calls).map(|name| variant(name, layout.is_plink)).collect();
    let mut matrix = Matrix { variants, alleles: vec![Alleles::default(); count], ..Matrix::default() };
    let (mut roster, mut counted) = (Roster::new(place.clone()), vec![false; count]);
    (roster.has_plink_codes, roster.phenotype_names) = (layout.is_plink, named(Role::Phenotype).cloned().collect());
    let has_ids = layout.roles.contains(&Role::Individual);
    lines.blocks(|block| {
        let is_filled = |(_, line): &Line| line.iter().any(|byte| !b" \t;,\"".contains(byte));
        let block: Vec<Line> = block.iter().copied().filter(is_filled).collect();
        let shares = super::in_order(
            block.par_chunks(block.len().div_ceil(4 * rayon::current_num_threads()).max(1)),
            |lines| {
                let mut counted = vec![false; count];
                let row = |&(number, line)| {
                    Ok((
                        number,
                        layout
                            .row(line, &matrix.alleles, &mut counted)
                            .map_err(|problem| place.line(number).error(problem))?,
                    ))
                };
                Ok((lines.iter().map(row).collect::<Result<Vec<_>, Error>>()?, counted))
            },
        )?;
        let mut settled = Vec::new();
        for (rows, own) in shares {
            counted.iter_mut().zip(own).for_each(|(counted, own)| *counted |= own);
            for (number, (sample, row)) in rows {
                let [family, individual, father, mother, phenotype] = sample.map(string);
                let individual = if has_ids { individual } else { (roster.samples.len() + 1).to_string().into() };
                roster.add(number, [&family, &individual], [&father, &mother], Some(&phenotype))?;
                settled.push(row);
            }
        }
        matrix.add(settled);
        Ok(())
    })?;
    for ((variant, alleles), is_counted) in matrix.variants.iter().zip(&matrix.alleles).zip(counted) {
        let problem = match alleles.are_known() {
            true if is_counted => "has both counts and letters",
            true if alleles.vary_in_case() => "has an allele in both upper and lower case",
            _ => continue,
        };
        return Err(place.column(&variant.id).error(format!("{problem}; write all its calls one way")));
    }
    Ok(GenotypeFile { roster: roster.finish()?, files: vec![("table", path.into())], reader: Box::new(matrix) })
}
