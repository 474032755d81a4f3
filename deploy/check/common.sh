# shellcheck shell=bash
# What the checks share: a scratch folder, a job that takes a while, and its tables from an undisturbed run.
set -euo pipefail

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
mdrscan=$project/target/release/mdrscan
scratch=$(mktemp -d)
chmod 755 "$scratch"
cd "$scratch"
options=(--bfile cohort --permutations 19)

say() { echo "$(date +%T) $*"; }

# Polls a command for up to five minutes.
wait_until() {
  local deadline=$((SECONDS + 300))
  until "$@" >/dev/null 2>&1; do
    if ((SECONDS > deadline)); then
      echo "gave up waiting for: $*; see $scratch" >&2
      exit 1
    fi
    sleep 0.2
  done
}

make_cohort() {
  mkdir work
  cd work
  "$mdrscan" simulate --model velez-26 --samples 3000 --variants 14000 --missing 0.01 --out cohort >/dev/null 2>&1
  "$mdrscan" run "${options[@]}" --out undisturbed >/dev/null 2>&1
}

shards_done() { ("$mdrscan" status "$1" --json 2>/dev/null || true) | grep -oP '"shards_done": ?\K\d+' || echo 0; }
has_more_than() { (($(shards_done "$1") > $2)); }
logged() { (($(grep -c "\"event\":\"$1\"" results/run.log) >= $2)); }

# Waits for more of a run to be done, and fails if all of it is.
advance() {
  wait_until has_more_than "$1" "$(shards_done "$1")"
  test ! -e "$1/models.tsv"
}

same_tables() {
  for table in models folds samples excluded; do cmp "undisturbed/$table.tsv" "$1/$table.tsv"; done
  say "$1 has the tables of the undisturbed run"
}

passed() {
  cd /
  rm -rf "$scratch"
  say passed
}
