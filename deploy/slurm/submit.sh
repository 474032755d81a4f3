#!/usr/bin/env bash
# Submits an analysis to Slurm, and prints its two job IDs. Submitting it again resumes it.
#
#   submit.sh pool WORKERS OUT OPTION...    a coordinator, and an array of workers
#   submit.sh array PARTS OUT OPTION...     an array of parts that need no network, and their merge
#
# The options are those of `mdrscan run`, less --out. MDRSCAN names the program if it is not on the path. Slurm's own
# SBATCH_PARTITION, SBATCH_ACCOUNT, SBATCH_TIMELIMIT and SBATCH_MEM_PER_NODE override the .sbatch files.
set -euo pipefail

if (($# < 4)) || ! [[ $1 =~ ^(pool|array)$ && $2 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 pool|array COUNT OUT OPTION..." >&2
  exit 2
fi
kind=$1 count=$2 out=$3
shift 3
# The path is an argument, because a site may keep the environment from jobs.
if ! mdrscan=$(command -v "${MDRSCAN:-mdrscan}"); then
  echo "$0: put mdrscan on the path, or name it with MDRSCAN" >&2
  exit 2
fi
scripts=$(dirname "$0")
mkdir -p -- "$out/slurm"
logs=${out//%/%%}/slurm

# On a federation, sbatch prints ID;CLUSTER.
submit() { sbatch --parsable "$@" | cut -d';' -f1; }

if [[ $kind == pool ]]; then
  first=$(submit --output="$logs/coordinator-%j.log" "$scripts/coordinator.sbatch" "$mdrscan" "$out" "$@")
  second=$(submit --output="$logs/worker-%A_%a.log" --array="1-$count" --dependency="after:$first" \
    --job-name="mdrscan-worker-$first" "$scripts/worker.sbatch" "$mdrscan" "$out" "$first")
else
  first=$(submit --output="$logs/part-%A_%a.log" --array="1-$count" "$scripts/part.sbatch" "$mdrscan" "$out" "$count" "$@")
  # After any ending, so that it can list the parts that are missing.
  second=$(submit --output="$logs/merge-%j.log" --dependency="afterany:$first" "$scripts/merge.sbatch" "$mdrscan" "$out")
fi
echo "$first $second"
