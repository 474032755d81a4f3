//! Finds the header of a genotype table, and works out what each column holds.

use shared::study::{Text, Variant};

use super::cells::{self, parse_call};
use crate::{
    error::Error,
    genotypes::sample_list::UNKNOWN,
    lines::{Lines, string},
    table::{IdColumns, TITLE_LINES},
};

/// The columns that a .raw starts with.
const PLINK_COLUMNS: [(&str, Role); 6] = [
    ("FID", Role::Family),
    ("IID", Role::Individual),
    ("PAT", Role::Father),
    ("MAT", Role::Mother),
    ("SEX", Role::Unused),
    ("PHENOTYPE", Role::Phenotype),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Family,
    Individual,
    Father,
    Mother,
    Phenotype,
    Unused,
    Calls,
}

pub struct Header {
    pub separator: u8,
    pub names: Vec<Text>,
    pub roles: Vec<Role>,
    /// Whether the table is PLINK's .raw.
    pub is_plink: bool,
}

impl Header {
    /// Leaves `lines` at the first row of genotypes. The header is the line above it. If there is none, the columns
    /// are numbered.
    pub fn find(lines: &mut Lines) -> Result<Self, Error> {
        let mut candidate: Option<Self> = None;
        for _ in 0..TITLE_LINES {
            let Some(line) = lines.peek()? else { break };
            if let Some(header) = candidate.take_if(|header| header.is_plink || header.fits(line.text)) {
                return Ok(header);
            }
            let separator = cells::separator_of(line.text);
            let cells: Vec<&[u8]> = cells::split(line.text, separator).collect();
            if are_calls_and_trait(&cells) {
                return Ok(Self::numbered(cells.len(), separator));
            }
            // A line that is mostly empty, such as one of units, does not replace a fuller line as the header.
            let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
            let candidate_width = candidate.as_ref().map_or(0, |header| header.names.len());
            if 2 * filled > cells.len().min(candidate_width) {
                candidate = Some(Self::new(cells.into_iter().map(string).collect(), separator));
            }
            lines.skip();
        }
        Err(lines.location.error(
            "is not a table of genotypes, which has a header and then a row for each sample, \
             with calls such as 0, 1, 2 or AG and the trait last",
        ))
    }

    fn new(mut names: Vec<Text>, separator: u8) -> Self {
        while names.last().is_some_and(|name| name.is_empty()) {
            names.pop();
        }
        let is_plink = has_plink_columns(&names);
        let roles = if is_plink { plink_roles(&names) } else { mdr_roles(&names) };
        Self { separator, names, roles, is_plink }
    }

    fn numbered(width: usize, separator: u8) -> Self {
        let mut names: Vec<Text> = (1..width).map(|number| format!("SNP{number}").into()).collect();
        names.push("class".into());
        Self::new(names, separator)
    }

    /// Whether a line could be a row under this header: it is not much wider, and has calls in most of their columns.
    fn fits(&self, line: &[u8]) -> bool {
        let cells: Vec<&[u8]> = cells::split(line, self.separator).collect();
        let filled_width = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        if filled_width > self.roles.len() + self.roles.len() / 4 {
            return false;
        }
        let in_call_columns = cells.iter().zip(&self.roles).filter(|(_, role)| **role == Role::Calls);
        let calls = in_call_columns.filter(|(cell, _)| !cell.is_empty() && parse_call(cell).is_some()).count();
        2 * calls > self.names_with(Role::Calls).count()
    }

    pub fn names_with(&self, wanted: Role) -> impl Iterator<Item = &Text> {
        self.names.iter().zip(&self.roles).filter(move |(_, role)| **role == wanted).map(|(name, _)| name)
    }

    /// The variant of a column. In a .raw, its name is the ID, the counted allele and perhaps the other allele, as in
    /// `rs1_A(/G)`.
    pub fn variant(&self, name: &str) -> Variant {
        let mut variant = Variant { id: name.into(), chromosome: UNKNOWN.into(), ..Variant::default() };
        let with_other_allele = name.strip_suffix(')').and_then(|name| name.rsplit_once("(/"));
        let (id_and_counted, other) = with_other_allele.unwrap_or((name, "?"));
        if self.is_plink
            && let Some((id, counted)) = id_and_counted.rsplit_once('_')
        {
            variant.id = id.into();
            variant.alleles = [counted.into(), other.into()];
        }
        variant
    }
}

/// Whether a line is a row of a table that has neither a header nor IDs.
fn are_calls_and_trait(cells: &[&[u8]]) -> bool {
    cells.len() > 2
        && cells.iter().any(|cell| matches!(*cell, b"0" | b"1" | b"2"))
        && cells[..cells.len() - 1].iter().all(|cell| parse_call(cell).is_some())
}

fn has_plink_columns(names: &[Text]) -> bool {
    let mut pairs = names.iter().zip(PLINK_COLUMNS);
    names.len() >= PLINK_COLUMNS.len()
        && pairs.all(|(name, (expected, _))| name.trim_start_matches('#').eq_ignore_ascii_case(expected))
}

fn plink_roles(names: &[Text]) -> Vec<Role> {
    let mut roles: Vec<Role> = PLINK_COLUMNS.iter().map(|&(_, role)| role).collect();
    roles.resize(names.len(), Role::Calls);
    // `--export AD` writes a dominance column, such as `rs1_HET`, after each column of counts.
    for column in PLINK_COLUMNS.len() + 1..names.len() {
        if let Some(stem) = names[column].strip_suffix("HET")
            && stem.ends_with('_')
            && names[column - 1].starts_with(stem)
        {
            roles[column] = Role::Unused;
        }
    }
    roles
}

/// In the tables of MDR and GAMETES, the trait is last. Any IDs are among the first three columns.
fn mdr_roles(names: &[Text]) -> Vec<Role> {
    let mut roles = vec![Role::Calls; names.len()];
    let Some(last) = names.len().checked_sub(1) else { return roles };
    let leading: Vec<String> = names.iter().take(last.min(3)).map(Text::to_string).collect();
    // R writes its row names in a first column that has no name.
    let has_row_names = leading.first().is_some_and(String::is_empty);
    if let Some(ids) = IdColumns::find(&leading) {
        if has_row_names {
            roles[0] = Role::Unused;
        }
        if let Some(family) = ids.family {
            roles[family] = Role::Family;
        }
        roles[ids.individual] = Role::Individual;
    } else if has_row_names {
        roles[0] = Role::Individual;
    }
    roles[last] = Role::Phenotype;
    roles
}
