#!/usr/bin/env bash
# Runs deploy/slurm under a real Slurm with one node, and requeues jobs in mid-run.
# Needs root, a release build, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/namespaces.sh"
source "$(dirname "$0")/common.sh"

hostname localhost
# getaddrinfo's AI_ADDRCONFIG finds nothing on a host whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
mungekey --create --keyfile "$scratch/munge.key"
munged --force --key-file "$scratch/munge.key" --socket "$scratch/munge" --pid-file "$scratch/munge.pid" \
  --log-file "$scratch/munge.log" --seed-file "$scratch/munge.seed"
export SLURM_CONF=$scratch/slurm.conf MDRSCAN=$mdrscan
cat >"$SLURM_CONF" <<END
ClusterName=check
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$scratch/munge,cred_expire=5
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=sched_interval=2
SlurmdParameters=config_overrides
MailProg=/bin/true
JobCompType=jobcomp/none
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=18 RealMemory=64000
PartitionName=all Nodes=ALL Default=YES
END
mkdir state spool
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D >slurmd.log 2>&1 &
is_idle() { [[ $(sinfo --noheader --format=%t) == idle && ! $(squeue --noheader) ]]; }
ended() { scontrol --oneliner show job "$1" | grep "JobState=$2 .* Restarts=$3 .* ExitCode=$4:0" >/dev/null; }
wait_until is_idle
say "$(sinfo --version) is up"
make_cohort
submit=$project/deploy/slurm/submit.sh

out='pool 100%j'
read -r coordinator workers < <("$submit" pool 3 "$out" "${options[@]}")
advance "$out"
scontrol requeue "${workers}_1"
wait_until grep "left" "$out/slurm/coordinator-$coordinator.log"
advance "$out"
scontrol requeue "$coordinator"
wait_until is_idle
ended "$coordinator" COMPLETED 1 0
grep -q "stopped by a signal" "$out/slurm/coordinator-$coordinator.log"
grep "resuming" "$out/slurm/coordinator-$coordinator.log"
same_tables "$out"

read -r parts merge < <("$submit" array 3 array "${options[@]}")
wait_until test -s array/parts/1.log
for _ in 1 2 3 4; do advance array; done
scontrol requeue "${parts}_1"
wait_until is_idle
ended "${parts}_1" COMPLETED 1 0
ended "$merge" COMPLETED 0 0
grep "resuming" "array/slurm/part-${parts}_1.log"
same_tables array

read -r parts merge < <("$submit" array 3 cancelled --bfile cohort)
scancel "${parts}_3"
wait_until is_idle
ended "$merge" FAILED 0 3
grep "cannot be merged" "cancelled/slurm/merge-$merge.log"

read -r coordinator workers < <("$submit" pool 3 refused --bfile absent)
wait_until is_idle
ended "$coordinator" FAILED 0 2
say "a refused input ends the workers too"
passed
