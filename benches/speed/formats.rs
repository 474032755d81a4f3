//! Loading each genotype format. It runs from the start of `run` to that of its scan, with the filters and digests.

use crate::{
    Options, Result,
    job::{Job, Measured, Program, Scratch},
};

/// Each format's name, PLINK 2's options to write it and to read it, and mdrscan's.
const FORMATS: [[&str; 4]; 13] = [
    [".bed", "--make-bed", "--bfile x", "--bfile x"],
    ["sample-major .bed", "--export ind-major-bed", "--bfile x", "--bfile x"],
    [".pgen", "--make-pgen", "--pfile x", "--pfile x"],
    [".pgen, .pvar.zst", "--make-pgen vzs", "--pfile x vzs", "--pfile x"],
    ["VCF", "--export vcf id-paste=iid", "--vcf x.vcf", "--vcf x.vcf"],
    ["VCF, bgzip", "--export vcf bgz id-paste=iid", "--vcf x.vcf.gz", "--vcf x.vcf.gz"],
    ["BCF", "--export bcf id-paste=iid", "--bcf x.bcf", "--vcf x.bcf"],
    [
        "BGEN 1.2, 8 bits",
        "--export bgen-1.2 bits=8",
        "--bgen x.bgen ref-last --sample x.sample",
        "--bgen x.bgen --sample x.sample",
    ],
    [
        "BGEN 1.2, 16 bits",
        "--export bgen-1.2",
        "--bgen x.bgen ref-last --sample x.sample",
        "--bgen x.bgen --sample x.sample",
    ],
    [
        "BGEN 1.3, 8 bits",
        "--export bgen-1.3 bits=8",
        "--bgen x.bgen ref-last --sample x.sample",
        "--bgen x.bgen --sample x.sample",
    ],
    [".tped", "--export tped", "--tfile x", "--tfile x"],
    [".ped", "--export ped", "--pedmap x", "--file x"],
    // PLINK cannot read a .raw, so it is set against the .ped above.
    [".raw", "--export A", "--pedmap x", "--table x.raw"],
];

pub fn run(options: &Options) -> Result<()> {
    for variants in [5000, 50_000] {
        let scratch = Scratch::new(options, variants, 3488, "--missing 0.01 --ld 0.8")?;
        println!(
            "| Format | plink2 --make-bed: seconds | Loading | Ratio | A whole run of order 1 | Its peak MB |\n|---|--:|--:|--:|--:|--:|"
        );
        for [name, write, theirs, ours] in FORMATS {
            if name != ".raw" {
                scratch.finish("find", ". -name x.* -delete")?;
            }
            scratch.finish("plink2", &format!("--bfile data --out x {write}"))?;
            let job = |program, arguments| Job { name: name.into(), program, arguments };
            let results = scratch.measure(&[
                job(Program::Other("plink2"), format!("{theirs} --make-bed")),
                job(Program::Run, format!("{ours} --pheno data.pheno.tsv --pheno-name disease --order 1 --top 1")),
            ])?;
            let (theirs, ours, Measured { seconds, megabytes, .. }) =
                (results[0].seconds, results[1].timings.load, &results[1]);
            println!("| {name} | {theirs:.3} | {ours:.3} | {:.2} | {seconds:.3} | {megabytes:.0} |", ours / theirs);
        }
    }
    Ok(())
}
