#!/usr/bin/env bash
# Builds the image as mdrscan:check, on bases made here, for where no image registry can be reached.
# Needs root, Docker, debootstrap and a Debian mirror.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

if ! docker image inspect mdrscan-builder:check mdrscan-runtime:check >/dev/null 2>&1; then
  debootstrap --variant=minbase bookworm root >debootstrap.log
  import() { tar -C root -c --exclude={./var/cache/apt/\*,./var/lib/apt/lists/\*,./usr/share/{doc,man,locale}} . | docker import "$@"; }
  import - mdrscan-runtime:check
  chroot root apt-get install -y --no-install-recommends gcc libc6-dev >>debootstrap.log
  cp -r "$(cd "$project" && rustc --print sysroot)"/{bin,lib} root/usr/local
  mkdir root/.cargo
  (cd "$project" && cargo vendor --locked "$scratch/root/vendor" 2>/dev/null) | sed "s|$scratch/root||" >root/.cargo/config.toml
  import --change 'ENV PATH=/usr/local/bin:/usr/bin:/bin' - mdrscan-builder:check
fi
docker build --network none --file "$project/deploy/Dockerfile" --tag mdrscan:check \
  --build-arg BUILDER=mdrscan-builder:check --build-arg RUNTIME=mdrscan-runtime:check "$project"
test "$(docker run --rm --network none --entrypoint id mdrscan:check -u)" = 65532
docker images --format '{{.Repository}} {{.Size}}' 'mdrscan*:check'
passed
