//! Loading each genotype format. It runs from the start of `run` to that of its scan, with the filters and digests.

use crate::{
    Options, Result,
    job::{Job, Measured, Program, Scratch},
};

/// A format, with the options that write it and read it.
struct Format {
    name: &'static str,
    plink_write: &'static str,
    plink_read: &'static str,
    mdrscan_read: &'static str,
}

const FORMATS: [Format; 13] = [
    Format { name: ".bed", plink_write: "--make-bed", plink_read: "--bfile x", mdrscan_read: "--bfile x" },
    Format {
        name: "sample-major .bed",
        plink_write: "--export ind-major-bed",
        plink_read: "--bfile x",
        mdrscan_read: "--bfile x",
    },
    Format { name: ".pgen", plink_write: "--make-pgen", plink_read: "--pfile x", mdrscan_read: "--pfile x" },
    Format {
        name: ".pgen, .pvar.zst",
        plink_write: "--make-pgen vzs",
        plink_read: "--pfile x vzs",
        mdrscan_read: "--pfile x",
    },
    Format {
        name: "VCF",
        plink_write: "--export vcf id-paste=iid",
        plink_read: "--vcf x.vcf",
        mdrscan_read: "--vcf x.vcf",
    },
    Format {
        name: "VCF, bgzip",
        plink_write: "--export vcf bgz id-paste=iid",
        plink_read: "--vcf x.vcf.gz",
        mdrscan_read: "--vcf x.vcf.gz",
    },
    Format {
        name: "BCF",
        plink_write: "--export bcf id-paste=iid",
        plink_read: "--bcf x.bcf",
        mdrscan_read: "--vcf x.bcf",
    },
    Format {
        name: "BGEN 1.2, 8 bits",
        plink_write: "--export bgen-1.2 bits=8",
        plink_read: "--bgen x.bgen ref-last --sample x.sample",
        mdrscan_read: "--bgen x.bgen --sample x.sample",
    },
    Format {
        name: "BGEN 1.2, 16 bits",
        plink_write: "--export bgen-1.2",
        plink_read: "--bgen x.bgen ref-last --sample x.sample",
        mdrscan_read: "--bgen x.bgen --sample x.sample",
    },
    Format {
        name: "BGEN 1.3, 8 bits",
        plink_write: "--export bgen-1.3 bits=8",
        plink_read: "--bgen x.bgen ref-last --sample x.sample",
        mdrscan_read: "--bgen x.bgen --sample x.sample",
    },
    Format { name: ".tped", plink_write: "--export tped", plink_read: "--tfile x", mdrscan_read: "--tfile x" },
    Format { name: ".ped", plink_write: "--export ped", plink_read: "--pedmap x", mdrscan_read: "--file x" },
    // PLINK cannot read a .raw, so it is set against the .ped above.
    Format { name: ".raw", plink_write: "--export A", plink_read: "--pedmap x", mdrscan_read: "--table x.raw" },
];

const ANALYSIS: &str = "--pheno data.pheno.tsv --pheno-name disease --order 1 --top 1";

pub fn run(options: &Options) -> Result<()> {
    for variants in [5000, 50_000] {
        let scratch = Scratch::new(options, variants, 3488, "--missing 0.01 --ld 0.8")?;
        println!("| Format | plink2 --make-bed: seconds | Loading | Ratio | A whole run of order 1 | Its peak MB |");
        println!("|---|--:|--:|--:|--:|--:|");
        for Format { name, plink_write, plink_read, mdrscan_read } in FORMATS {
            if name != ".raw" {
                scratch.finish("find", ". -name x.* -delete")?;
            }
            scratch.finish("plink2", &format!("--bfile data --out x {plink_write}"))?;
            let job = |program, arguments| Job { name: name.into(), program, arguments };
            let results = scratch.measure(&[
                job(Program::Other("plink2"), format!("{plink_read} --make-bed")),
                job(Program::Run, format!("{mdrscan_read} {ANALYSIS}")),
            ])?;
            let theirs = results[0].seconds;
            let ours = results[1].timings.load;
            let Measured { seconds, megabytes, .. } = &results[1];
            println!("| {name} | {theirs:.3} | {ours:.3} | {:.2} | {seconds:.3} | {megabytes:.0} |", ours / theirs);
        }
    }
    Ok(())
}
