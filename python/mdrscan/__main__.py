"""The `mdrscan` program."""

import sys

from mdrscan import _native


def main() -> int:
    return _native.main(["mdrscan", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
