#!/usr/bin/env bash
# Runs `run`, and a coordinator with a worker, each in a container that has less memory than the genotypes take.
# Each is given as many threads as on a large node.
# Needs root, a release build, GNU time and the runtime base from image.sh.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

# capped MEGABYTES ARGUMENT...
# The kernel drops mapped pages before it kills, so the resident size is checked too.
capped() {
  docker run --rm --network host --memory "$1m" --memory-swap "$1m" --volume "$PWD:/work" --workdir /work \
    --volume "$mdrscan:/mdrscan:ro" --volume /usr/bin/time:/time:ro mdrscan-runtime:check \
    /time --format "$2 under $1 MiB: a peak of %M KiB, in %e s" /mdrscan "${@:2}" --memory "$1M" --threads 32 2>&1 >/dev/null |
    grep -E "error|peak" | tee "$2.peak"
  (($(grep -oP 'peak of \K\d+' "$2.peak") <= $1 * 1024))
}

# check MEGABYTES VARIANTS SAMPLES OPTION...
check() {
  rm -rf undisturbed local remote
  "$mdrscan" simulate --model velez-26 --trait case-control,survival --variants "$2" --samples "$3" --missing 0.01 \
    --chromosomes 22 --out cohort --overwrite >/dev/null 2>&1
  say "$2 x $3, in $(du -m cohort.bed | cut -f1) MiB: ${*:4}"
  options=(--bfile cohort "${@:4}")
  command time --format "run with no ceiling: a peak of %M KiB, in %e s" "$mdrscan" run "${options[@]}" --out undisturbed 2>&1 >/dev/null | grep -E "error|peak"
  capped "$1" run "${options[@]}" --out local
  capped "$1" coordinator "${options[@]}" --out remote --listen 127.0.0.1:0 &
  capped "$1" worker --access remote/access.json
  wait $!
  for out in local remote; do cmp undisturbed/models.tsv $out/models.tsv; done
}

seq 1 7 4000 | sed 's/^/snp/' >some.txt
head -n 100 some.txt >few.txt
check 180 18000 50000 --set-a some.txt --top 100
check 80 60000 8000 --by-chr --permutations 1 --top 100
check 150 36000 20000 --set-a few.txt --top 20 --pheno cohort.pheno.tsv --time years --event died --covar-name z --null-permutations 5
passed
