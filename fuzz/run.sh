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
((${#targets[@]} > 0)) || targets=(bed pgen vcf bcf bgen ped tped table traits)

# seed TARGET FILE...: joins the files into one input, unpacking any that gzip or bgzip packed.
seed() {
  mkdir -p "fuzz/corpus/$1"
  for file in "${@:2}"; do
    gzip -cdf "tests/formats/$file"
    [[ $file == "${*: -1}" ]] || printf '\n@@next@@\n'
  done >"fuzz/corpus/$1/seed-$2-$#"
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

# The parsers have no unsafe code, so no sanitizer is needed, and the stable compiler serves.
for target in "${targets[@]}"; do
  cargo fuzz run --sanitizer none --debug-assertions --codegen-units 16 "$target" -- \
    -max_total_time="$seconds" -rss_limit_mb=1024 -timeout=10 -max_len=16384
done
