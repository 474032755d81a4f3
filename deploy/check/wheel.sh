#!/usr/bin/env bash
# Builds the wheel, installs it in a new virtual environment, and runs the main job with no Rust on the path.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

python3 -m venv builder
builder/bin/pip install --quiet 'maturin>=1.9,<2'
(cd "$project" && "$scratch/builder/bin/maturin" build --release --out "$scratch")
python3 -m venv user
user/bin/pip install --no-index ./mdrscan-*.whl
cp "$project"/examples/cohort.* .
env -i PATH="$scratch/user/bin" mdrscan run --bfile cohort --out results
sed -n 2p results/models.tsv | grep -q 'snp104.*snp166'
passed
