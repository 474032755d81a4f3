#!/usr/bin/env bash
# Builds the source archive and from it the wheel, installs that in a new virtual environment, and runs the main job with
# no Rust on the path.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

python3 -m venv builder
builder/bin/pip install --quiet 'maturin>=1.17,<2'
(cd "$project" && "$scratch/builder/bin/maturin" sdist --out "$scratch")
builder/bin/pip wheel --quiet --no-deps ./mdrscan-*.tar.gz
python3 -m venv user
user/bin/pip install --no-index ./mdrscan-*.whl
cp "$project"/examples/cohort.* .
env -i PATH="$scratch/user/bin" mdrscan run --bfile cohort --out results
sed -n 2p results/models.tsv | grep -q 'snp104.*snp166'
env -i user/bin/python -c 'import mdrscan; mdrscan.scan(bfile="cohort").save("from-python")'
cmp results/models.tsv from-python/models.tsv
passed
