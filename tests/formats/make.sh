#!/usr/bin/env bash
# Writes the fixtures in this folder: one simulated cohort in every format, as PLINK and bcftools write them.
# Needs mdrscan, plink1.9, plink2, bcftools, zstd, and Python with openpyxl.
set -euo pipefail
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

"${MDRSCAN:-mdrscan}" simulate --model velez-26 --trait case-control,survival,quantitative --covariates age,sex \
  --samples 41 --variants 10 --chromosomes 2 --maf 0.15-0.4 --missing 0.05 --out small --overwrite
plink2 --bfile small --make-pgen --out small
zstd -qf small.pvar
plink2 --bfile small --export vcf bgz --out small
bcftools view --no-version -Ob -o small.bcf small.vcf.gz
plink2 --bfile small --export bgen-1.2 bits=8 --out small
plink2 --bfile small --export bgen-1.3 bits=11 id-paste=iid --out small-zstd
plink2 --bfile small --export ind-major-bed --out small-by-sample
plink1.9 --bfile small --keep-allele-order --recode --out small
plink1.9 --bfile small --keep-allele-order --recode transpose --out small
plink1.9 --bfile small --keep-allele-order --recode AD include-alt --out small
plink2 --bfile small --pca 2 --bad-freqs --out small
bcftools view --no-version -Ob -o odd.bcf odd.vcf
python3 - <<'END'
import struct
import zlib

import openpyxl

# PLINK cannot write a BGEN without compression, so this undoes that of its first.
data = open("small.bgen", "rb").read()
at = struct.unpack_from("<I", data)[0] + 4
plain = bytearray(data[:at])
plain[20] &= ~3
while at < len(data):
    start = at
    for _ in range(3):
        at += 2 + struct.unpack_from("<H", data, at)[0]
    at += 6
    for _ in range(2):
        at += 4 + struct.unpack_from("<I", data, at)[0]
    size = struct.unpack_from("<I", data, at)[0]
    plain += data[start:at] + data[at + 4 : at + 8] + zlib.decompress(data[at + 8 : at + 4 + size])
    at += 4 + size
open("small-plain.bgen", "wb").write(plain)

with open("letters.csv", "w") as table:
    print(",".join(["ID", *(f"snp{k}" for k in range(1, 11)), "Class"]), file=table)
    for fields in map(str.split, open("small.ped")):
        calls = [a + b for a, b in zip(fields[6::2], fields[7::2])]
        print(",".join([fields[1], *calls, str(int(fields[5]) - 1)]), file=table)

book = openpyxl.Workbook()
book.active.append(["Clinical data, site 4"])
for line in open("small.pheno.tsv"):
    book.active.append([cell if cell[0].isalpha() else float(cell) for cell in line.split()])
book.save("small.pheno.xlsx")
END

# Dosages in each of a .pgen's three tracks, with and without phase, and a workbook with merged cells.
python3 - <<'END'
import random

import openpyxl

random.seed(1)
with open("dosages.vcf", "w") as vcf:
    print('##fileformat=VCFv4.2\n##FORMAT=<ID=GT,Number=1,Type=String,Description="Call">', file=vcf)
    print('##FORMAT=<ID=DS,Number=1,Type=Float,Description="Dosage">', file=vcf)
    print("#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT".replace(" ", "\t"), *range(1, 101), sep="\t", file=vcf)
    for number, (share, mark) in enumerate([(s, m) for m in "/|" for s in (0, 0.03, 0.4, 1)], 1):
        cells = []
        for _ in range(100):
            alleles = random.choices((0, 1), k=2)
            error = random.choice((0.03, 0.2, 0.45)) * (random.random() < share)
            dosage = abs(sum(alleles) - error)
            cells.append(f"{alleles[0]}{mark}{alleles[1]}:{dosage:g}")
        print(1, number, f"rs{number}", "G", "A", ".", ".", ".", "GT:DS", *cells, sep="\t", file=vcf)

book = openpyxl.load_workbook("small.pheno.xlsx")
column = book.active.max_column + 1
for row, value in ((2, "site"), (3, "north"), (21, "south")):
    book.active.cell(row, column, value)
for first, last in ((3, 20), (21, 43)):
    book.active.merge_cells(start_row=first, end_row=last, start_column=column, end_column=column)
book.save("merged.xlsx")
END
plink2 --vcf dosages.vcf dosage=DS --make-pgen --out dosages

# Enough samples, linkage and rare alleles for every kind of .pgen record. The test simulates the same cohort.
"${MDRSCAN:-mdrscan}" simulate --model null --samples 1500 --variants 60 --maf 0.001-0.3 --ld 0.9 --ld-block 3 \
  --missing 0.002 --out "$scratch/linked"
awk 'NR % 2 { print $2, $5 }' "$scratch/linked.bim" >"$scratch/flipped"
plink2 --bfile "$scratch/linked" --ref-allele force "$scratch/flipped" 2 1 --make-pgen psam-cols=fid --out linked
gzip -nf linked.psam
rm -f ./*.log ./*.nosex ./*.eigenval small.truth.json small-zstd.sample small-by-sample.{bim,fam}
