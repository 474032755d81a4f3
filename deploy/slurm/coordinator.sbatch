#!/usr/bin/env bash
# coordinator.sbatch MDRSCAN OUT OPTION...
#SBATCH --job-name=mdrscan-coordinator
#SBATCH --nodes=1
#SBATCH --cpus-per-task=2
#SBATCH --mem=8G
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
mdrscan=$1 out=$2
shift 2

# Slurm signals the program too. The shell waits for it to stop, and leaves the workers for its successor.
trap 'exit 3' TERM
# After a requeue, the process that this one replaces may hold the directory for a while.
"$mdrscan" coordinator --out "$out" --wait 600 "$@"
status=$?

workers=(--user="$UID" --name="mdrscan-worker-$SLURM_JOB_ID")
if ((status == 0)); then
  scancel "${workers[@]}" --state=PENDING
else
  scancel "${workers[@]}"
fi
exit "$status"
