#!/usr/bin/env bash
# Fills a real file system in mid-run, frees it, and resumes. Needs root and a release build.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/namespaces.sh"
source "$(dirname "$0")/common.sh"

make_cohort
mkdir small
mount -t tmpfs -o size=20m tmpfs small
"$mdrscan" run "${options[@]}" --out small/results 2>first.log &
advance small/results
cat /dev/zero >small/filler 2>/dev/null || true
wait $! && exit 1
grep "No space left on device" first.log
rm small/filler
"$mdrscan" run "${options[@]}" --out small/results 2>&1 | grep resuming
same_tables small/results
umount small
passed
