//! Chromosome labels, and the lists of them that `--chr` takes.

use std::{collections::BTreeSet, fmt};

use shared::study::bare_label;

pub const HUMAN_AUTOSOMES: u32 = 22;
const LONGEST_RANGE: u32 = 10_000;

/// A label as it is compared: `chr1` is `1`, and in humans `X` is `23`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chromosome {
    Number(u32),
    Name(String),
}

/// As in PLINK, the four numbers after the autosomes are X, Y, their pseudo-autosomal region, and the mitochondrion.
#[derive(Clone, Copy, Debug)]
pub struct Karyotype {
    pub autosomes: u32,
}

impl Karyotype {
    pub fn chromosome(self, label: &str) -> Chromosome {
        match bare_label(label.trim()).to_uppercase().as_str() {
            "X" | "0X" => Chromosome::Number(self.autosomes + 1),
            "Y" | "0Y" => Chromosome::Number(self.autosomes + 2),
            "XY" | "PAR1" | "PAR2" => Chromosome::Number(self.autosomes + 3),
            "M" | "MT" | "0M" => Chromosome::Number(self.autosomes + 4),
            other => match other.parse().ok().or_else(|| self.number_in_refseq(other)) {
                Some(number) => Chromosome::Number(number),
                None => Chromosome::Name(other.into()),
            },
        }
    }

    /// RefSeq calls the human chromosomes NC_000001 to NC_000024, each with a version, and the mitochondrion NC_012920.
    fn number_in_refseq(self, label: &str) -> Option<u32> {
        let accession = label.strip_prefix("NC_")?.split('.').next()?;
        match accession.parse().ok()? {
            number @ 1..=HUMAN_AUTOSOMES => Some(number),
            number @ (23 | 24) => Some(self.autosomes + number - HUMAN_AUTOSOMES),
            12_920 => Some(self.autosomes + 4),
            _ => None,
        }
    }

    /// Whether one sex has a single copy of a chromosome.
    pub fn is_sex_chromosome(self, chromosome: &Chromosome) -> bool {
        [1, 2].map(|offset| Chromosome::Number(self.autosomes + offset)).contains(chromosome)
    }

    /// Every chromosome but X, Y, XY and MT counts as an autosome, and so does an unplaced contig.
    pub fn is_autosome(self, chromosome: &Chromosome) -> bool {
        match chromosome {
            Chromosome::Number(number) => !(self.autosomes + 1..=self.autosomes + 4).contains(number),
            Chromosome::Name(_) => true,
        }
    }

    /// Reads a list such as `1,5-7,X`.
    pub fn list(self, list: &str) -> Result<Chromosomes, String> {
        let mut chromosomes = BTreeSet::new();
        for item in list.split([',', ' ']).filter(|item| !item.is_empty()) {
            // A name may have a hyphen too, as in `scaffold-12`.
            if let Some((first, last)) = item.split_once('-')
                && let Chromosome::Number(first) = self.chromosome(first)
                && let Chromosome::Number(last) = self.chromosome(last)
            {
                if first > last || last - first > LONGEST_RANGE {
                    return Err(format!("{item} is not a range of chromosomes"));
                }
                chromosomes.extend((first..=last).map(Chromosome::Number));
            } else {
                chromosomes.insert(self.chromosome(item));
            }
        }
        if chromosomes.is_empty() {
            return Err("name a chromosome, as in 1,5-7,X".into());
        }
        Ok(Chromosomes(chromosomes))
    }
}

impl fmt::Display for Chromosome {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Name(name) => name.fmt(formatter),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chromosomes(pub(crate) BTreeSet<Chromosome>);

impl fmt::Display for Chromosomes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().map(Chromosome::to_string).collect::<Vec<_>>().join(",").fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_take_ranges_prefixes_and_names() {
        let list = |autosomes, text: &str| Karyotype { autosomes }.list(text).map(|list| list.to_string());
        assert_eq!(list(22, "chr7, 1,5-chr7,x,scaffold-12").unwrap(), "1,5,6,7,23,SCAFFOLD-12");
        assert_eq!(list(29, "23,X").unwrap(), "23,30");
        assert!(list(22, "7-5").is_err());
        assert!(list(22, ",").is_err());
    }
}
