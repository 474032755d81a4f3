#!/usr/bin/env bash
# part.sbatch MDRSCAN OUT PARTS OPTION...
#SBATCH --job-name=mdrscan-part
#SBATCH --nodes=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=8G
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
mdrscan=$1 out=$2 parts=$3
shift 3

exec "$mdrscan" run --out "$out" --part "$SLURM_ARRAY_TASK_ID/$parts" "$@"
