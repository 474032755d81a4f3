#!/usr/bin/env bash
# Fuzzes parsers under a memory cap, starting from the tests' fixtures. Needs cargo-fuzz and a C++ compiler.
#
#   fuzz/run.sh [SECONDS [TARGET...]]
#
# Each target runs for SECONDS, 300 by default. An input that fails is left in fuzz/artifacts.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:-300}
targets=("${@:2}")
if ((${#targets[@]} == 0)); then
  targets=(bed pgen vcf bcf bgen ped tped table traits genes)
fi

# seed TARGET FILE...: joins the files into one input, decompressing any that are gzip or bgzip.
seed() {
  local corpus="fuzz/corpus/$1"
  local files=("${@:2}")
  local separator=""
  mkdir -p "$corpus"
  for file in "${files[@]}"; do
    printf '%s' "$separator"
    gzip -cdf "tests/formats/$file"
    separator=$'\n@@next@@\n'
  done >"$corpus/seed-${files[0]}-${#files[@]}"
}
seed bed small.bed small.bim small.fam
seed pgen small.pgen small.pvar small.psam
seed pgen linked.pgen linked.pvar linked.psam.gz
seed vcf small.vcf.gz
seed vcf odd.vcf
seed bcf small.bcf
seed bcf odd.bcf
seed bgen small.bgen small.sample
seed bgen small-zstd.bgen
seed bgen small-plain.bgen
seed ped small.ped small.map
seed tped small.tped small.tfam
seed table small.raw
seed table letters.csv
seed traits small.pheno.tsv
seed traits small.pheno.tsv small.fam small.map
seed genes genes.gtf
seed genes genes.gff3
seed genes genes.bed

# The parsers have no unsafe code, so no sanitizer is needed, and the stable compiler is enough.
for target in "${targets[@]}"; do
  cargo fuzz run --sanitizer none --debug-assertions --codegen-units 16 "$target" -- \
    -max_total_time="$seconds" -rss_limit_mb=1024 -timeout=10 -max_len=16384
done
