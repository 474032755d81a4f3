#!/usr/bin/env bash
# Times `run` beside a coordinator whose two workers are in another network namespace, behind a delay each way.
#
#   benches/latency.sh [MILLISECONDS [VARIANTS]]
#
# It needs the release build, Python 3, iproute2, and the right to make namespaces.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../deploy/check/namespaces.sh"
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
mdrscan=$project/target/release/mdrscan
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

mount -t tmpfs tmpfs /run
ip netns add workers
ip link add near type veth peer name far netns workers
ip address add 10.0.0.1/24 dev near
ip link set near up
ip -n workers address add 10.0.0.2/24 dev far
ip -n workers link set far up
python3 "$project/benches/delay.py" "${1:-20}" 10.0.0.1 7001 7000 &

"$mdrscan" simulate --model null --samples 3488 --variants "${2:-60000}" --seed "$RANDOM" --out cohort >/dev/null

here() { "$mdrscan" run --bfile cohort --threads 2 --overwrite --out here; }
afar() {
  rm -rf afar
  for _ in 1 2; do
    ip netns exec workers "$mdrscan" worker --access afar/access.json --threads 1 &
  done
  "$mdrscan" coordinator --bfile cohort --listen 127.0.0.1:7000 --advertise 10.0.0.1:7001 --out afar
}
# A shared machine's speed drifts, so the time that the cores were idle is the steadier measure of the delay's cost.
idle_ticks() { awk '/^cpu / { print $5 + $6 }' /proc/stat; }

for way in here afar here; do
  idle=$(idle_ticks)
  start=$EPOCHREALTIME
  "$way" >log 2>&1 || { cat log && exit 1; }
  awk -v way="$way" -v start="$start" -v end="$EPOCHREALTIME" -v idle="$(($(idle_ticks) - idle))" -v cores="$(nproc)" \
    'BEGIN { printf "%s: %.1f s, with the cores idle for %.1f%%\n", way, end - start, idle / cores / (end - start) }'
done
cmp here/models.tsv afar/models.tsv
cmp here/interactions.tsv afar/interactions.tsv
