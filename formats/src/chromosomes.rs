//! Chromosome labels, and the lists of them that `--chr` takes.

use std::{collections::BTreeSet, fmt, str::FromStr};

/// PLINK's numbers for X, Y, their pseudo-autosomal region, and the mitochondrion.
const NOT_AUTOSOMES: std::ops::RangeInclusive<u32> = 23..=26;
const LONGEST_RANGE: u32 = 10_000;

/// A label as it is compared: `chr1` is `1`, and `X` is `23`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chromosome {
    Number(u32),
    Name(String),
}

impl Chromosome {
    pub fn new(label: &str) -> Self {
        let label = label.trim().to_uppercase();
        match label.strip_prefix("CHR").unwrap_or(&label) {
            "X" | "0X" => Self::Number(23),
            "Y" | "0Y" => Self::Number(24),
            "XY" | "PAR1" | "PAR2" => Self::Number(25),
            "M" | "MT" | "0M" => Self::Number(26),
            other => other.parse().map_or_else(|_| Self::Name(other.into()), Self::Number),
        }
    }

    pub fn is_autosome(&self) -> bool {
        !matches!(self, Self::Number(number) if NOT_AUTOSOMES.contains(number))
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

/// A list such as `1,5-7,X`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chromosomes(pub(crate) BTreeSet<Chromosome>);

impl FromStr for Chromosomes {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut chromosomes = BTreeSet::new();
        for item in list.split([',', ' ']).filter(|item| !item.is_empty()) {
            match item.split_once('-').map(|(first, last)| (Chromosome::new(first), Chromosome::new(last))) {
                Some((Chromosome::Number(first), Chromosome::Number(last)))
                    if first > last || last - first > LONGEST_RANGE =>
                {
                    return Err(format!("{item} is not a range of chromosomes"));
                }
                Some((Chromosome::Number(first), Chromosome::Number(last))) => {
                    chromosomes.extend((first..=last).map(Chromosome::Number))
                }
                _ => chromosomes.extend([Chromosome::new(item)]),
            }
        }
        if chromosomes.is_empty() { Err("name a chromosome, as in 1,5-7,X".into()) } else { Ok(Self(chromosomes)) }
    }
}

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
        let list = |text: &str| text.parse::<Chromosomes>().map(|list| list.to_string());
        assert_eq!(list("chr7, 1,5-chr7,x,scaffold-12").unwrap(), "1,5,6,7,23,SCAFFOLD-12");
        assert!(list("7-5").is_err() && list(",").is_err());
    }
}
