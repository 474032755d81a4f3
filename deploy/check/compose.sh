#!/usr/bin/env bash
# Runs deploy/compose.yaml on the image from image.sh; kills a worker, cuts another off, and kills the coordinator.
# Needs root, a release build and docker-compose.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

make_cohort
chown -R 1234:1234 .
export IMAGE=mdrscan:check WORK=$PWD OWNER=1234:1234 OPTIONS="${options[*]} --lease 3 --log-format json"
name=mdrscan-check-$$
compose() { docker-compose --file "$project/deploy/compose.yaml" --project-name "$name" "$@"; }
trap 'compose down --timeout 1 2>/dev/null' EXIT

compose up --detach --scale worker=3
coordinator=$(compose ps --quiet coordinator)
mapfile -t workers < <(compose ps --quiet worker)
wait_until logged worker_joined 3
docker kill "${workers[0]}" >/dev/null
wait_until logged worker_lost 1
docker network disconnect "${name}_default" "${workers[1]}"
wait_until logged worker_lost 2
docker network connect "${name}_default" "${workers[1]}"
wait_until logged worker_joined 4
advance results
docker kill "$coordinator" >/dev/null
docker start "$coordinator" >/dev/null
test "$(docker wait "$coordinator" "${workers[@]:1}" | xargs)" = "0 0 0"
grep -E '"event":"(worker_lost|resumed)"' results/run.log
logged resumed 1
same_tables results
passed
