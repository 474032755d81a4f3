#!/usr/bin/env bash
# Runs a coordinator and some one-thread workers on loopback, to rehearse a cluster job on one machine.
#
#   deploy/one-machine.sh WORKERS OUT OPTION...
#
# The options are those of `mdrscan run`, less --out. MDRSCAN names the program if it is not on the path.
set -euo pipefail

if (($# < 3)) || ! [[ $1 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 WORKERS OUT OPTION..." >&2
  exit 2
fi
count=$1
out=$2
shift 2
mdrscan=${MDRSCAN:-mdrscan}

# Workers would otherwise keep waiting for a coordinator that refused its input.
workers=()
trap 'kill "${workers[@]}" 2>/dev/null || true' EXIT
for ((worker = 0; worker < count; worker++)); do
  "$mdrscan" worker --access "$out/access.json" --threads 1 &
  workers+=($!)
done
"$mdrscan" coordinator --listen 127.0.0.1:0 --out "$out" "$@"
wait
workers=()
