//! Chromosome labels, and the lists of them that `--chr` takes.

use std::{collections::BTreeSet, fmt};

pub const HUMAN_AUTOSOMES: u32 = 22;
const LONGEST_RANGE: u32 = 10_000;

/// A label as it is compared: `chr1` is `1`, and in humans `X` is `23`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chromosome {
    Number(u32),
    Name(String),
}

/// A label less any `chr` before it.
pub fn bare(label: &str) -> &str {
    label.split_at_checked(3).filter(|(prefix, _)| prefix.eq_ignore_ascii_case("chr")).map_or(label, |(_, rest)| rest)
}

/// As in PLINK, the four numbers after the autosomes are X, Y, their pseudo-autosomal region, and the mitochondrion.
#[derive(Clone, Copy, Debug)]
pub struct Karyotype {
    pub autosomes: u32,
}

impl Karyotype {
    pub fn chromosome(self, label: &str) -> Chromosome {
        match bare(label.trim()).to_uppercase().as_str() {
            "X" | "0X" => Chromosome::Number(self.autosomes + 1),
            "Y" | "0Y" => Chromosome::Number(self.autosomes + 2),
            "XY" | "PAR1" | "PAR2" => Chromosome::Number(self.autosomes + 3),
            "M" | "MT" | "0M" => Chromosome::Number(self.autosomes + 4),
            other => other.parse().map_or_else(|_| Chromosome::Name(other.into()), Chromosome::Number),
        }
    }

    pub fn is_autosome(self, chromosome: &Chromosome) -> bool {
        !matches!(chromosome, Chromosome::Number(number) if (self.autosomes + 1..=self.autosomes + 4).contains(number))
    }

    /// Reads a list such as `1,5-7,X`.
    pub fn list(self, list: &str) -> Result<Chromosomes, String> {
        let mut chromosomes = BTreeSet::new();
        for item in list.split([',', ' ']).filter(|item| !item.is_empty()) {
            match item.split_once('-').map(|(first, last)| (self.chromosome(first), self.chromosome(last))) {
                Some((Chromosome::Number(first), Chromosome::Number(last)))
                    if first > last || last - first > LONGEST_RANGE =>
                {
                    return Err(format!("{item} is not a range of chromosomes"));
                }
                Some((Chromosome::Number(first), Chromosome::Number(last))) => {
                    chromosomes.extend((first..=last).map(Chromosome::Number))
                }
                _ => chromosomes.extend([self.chromosome(item)]),
            }
        }
        if chromosomes.is_empty() {
            Err("name a chromosome, as in 1,5-7,X".into())
        } else {
            Ok(Chromosomes(chromosomes))
        }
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
        assert!(list(22, "7-5").is_err() && list(22, ",").is_err());
    }
}
