//! Writes a cohort as PLINK files and a table of traits.

use std::{fmt::Write, fs, io, path::Path};

use shared::study::{SampleId, Variant};

use crate::Cohort;

impl Cohort {
    /// Writes `.bed`, `.bim`, `.fam` (with the case status) and `.pheno.tsv` after the prefix.
    pub fn write(&self, prefix: &Path) -> io::Result<()> {
        let mut bed = vec![0x6c, 0x1b, 0x01];
        for four in self.codes.iter().flat_map(|codes| codes.chunks(4)) {
            bed.push(four.iter().rev().fold(0, |byte, &code| byte << 2 | [0b11, 0b10, 0b00, 0b01][usize::from(code)]));
        }
        let [bim, fam, table] = self.texts().map_err(io::Error::other)?.map(String::into_bytes);
        for (extension, bytes) in [("bed", bed), ("bim", bim), ("fam", fam), ("pheno.tsv", table)] {
            fs::write(prefix.with_added_extension(extension), bytes)?;
        }
        Ok(())
    }

    fn texts(&self) -> Result<[String; 3], std::fmt::Error> {
        let [mut bim, mut fam, mut table] = [const { String::new() }; 3];
        for place in 0..self.codes.len() {
            let Variant { id, chromosome, position, alleles: [first, second] } = self.variant(place);
            writeln!(bim, "{chromosome}\t{id}\t0\t{position}\t{first}\t{second}")?;
        }
        let name = |index: usize| {
            ["age", "sex"].get(index).map_or(format!("pc{}", index.saturating_sub(1)), |name| name.to_string())
        };
        let names: String = (0..self.covariates.len()).map(|index| format!("\t{}", name(index))).collect();
        writeln!(table, "FID\tIID\tdisease\tyears\tdied\tlevel{names}")?;
        for s in 0..self.cases.len() {
            let (SampleId { family, individual }, case) = (Self::sample(s), u8::from(self.cases[s]));
            writeln!(fam, "{family} {individual} 0 0 0 {}", case + 1)?;
            write!(
                table,
                "{family}\t{individual}\t{case}\t{}\t{}\t{}",
                self.times[s],
                u8::from(self.events[s]),
                self.quantities[s]
            )?;
            for (index, covariate) in self.covariates.iter().enumerate() {
                match index {
                    0 => write!(table, "\t{:.3}", 60.0 + 10.0 * covariate[s])?,
                    1 => write!(table, "\t{}", if covariate[s] > 0.5 { "male" } else { "female" })?,
                    _ => write!(table, "\t{}", covariate[s])?,
                }
            }
            table.push('\n');
        }
        Ok([bim, fam, table])
    }
}
