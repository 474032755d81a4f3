#!/usr/bin/env bash
# Lints the Python module, installs its wheel in a virtual environment, and runs its tests from outside the checkout.
# It needs Rust, Python 3.10 or later, and PyPI. Any arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
project=$PWD
tools=$project/target/python/bin

if [[ ! -x $tools/pytest ]]; then
  python3 -m venv target/python
  "$tools/pip" install --quiet --upgrade pip
  "$tools/pip" install --quiet --group dev
fi
"$tools/ruff" format --check
"$tools/ruff" check
"$tools/mypy"

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
"$tools/maturin" build --profile dev --out "$scratch"
"$tools/pip" install --quiet --force-reinstall --no-index "$scratch"/mdrscan-*.whl
cd "$scratch"
"$tools/python" -m mypy.stubtest mdrscan._native
"$tools/pytest" --quiet "$project/python/tests" "$@"
