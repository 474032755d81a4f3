#!/usr/bin/env bash
# part.sbatch MDRSCAN OUT PARTS[:EARLIER] OPTION...
# EARLIER is the number of parts that other arrays hold before this one.
#SBATCH --job-name=mdrscan-part
#SBATCH --nodes=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=8G
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
mdrscan=$1 out=$2
IFS=: read -r parts earlier <<<"$3"
shift 3

exec "$mdrscan" run --out "$out" --part "$((SLURM_ARRAY_TASK_ID + ${earlier:-0}))/$parts" "$@"
