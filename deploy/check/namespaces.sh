# shellcheck shell=bash
# Starts the check again with a network, mounts and processes of its own, so that its daemons reach nothing else and
# end with it.
if [[ $$ != 1 ]]; then
  exec unshare --net --mount --uts --pid --fork --mount-proc --kill-child bash "$0" "$@"
fi
ip link set lo up
