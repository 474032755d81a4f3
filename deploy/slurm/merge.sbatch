#!/usr/bin/env bash
# merge.sbatch MDRSCAN OUT
#SBATCH --job-name=mdrscan-merge
#SBATCH --nodes=1
#SBATCH --cpus-per-task=2
#SBATCH --mem=8G
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --open-mode=append

exec "$1" merge "$2"
