"""A simulated cohort's files."""

import json
from pathlib import Path
from typing import Any

# The allele count that each two-bit code of a .bed stands for.
COUNTS_OF_CODES = (2, -1, 1, 0)
BED_HEADER_BYTES = 3


class SimulatedCohort:
    """What `simulate` wrote.

    Attributes:
        bfile: The prefix of the genotype files, for `scan(bfile=...)`.
        pheno: The table of traits and covariates, for `scan(pheno=...)`.
        truth: What was planted, as `truth.json` has it.
    """

    def __init__(self, prefix: Path, summary: str) -> None:
        self.bfile = prefix.absolute()
        self.pheno = self._file("pheno.tsv")
        self.truth: dict[str, Any] = json.loads(self._file("truth.json").read_text(encoding="utf-8"))
        self._summary = summary

    def _file(self, extension: str) -> Path:
        return Path(f"{self.bfile}.{extension}")

    def genotypes(self) -> Any:
        """The allele counts as a NumPy array of samples x variants, with -1 for no call."""
        import numpy

        samples = len(self._file("fam").read_bytes().splitlines())
        counts_of_byte = [[COUNTS_OF_CODES[byte >> shift & 3] for shift in (0, 2, 4, 6)] for byte in range(256)]
        packed = numpy.fromfile(self._file("bed"), dtype=numpy.uint8, offset=BED_HEADER_BYTES)
        counts = numpy.array(counts_of_byte, dtype=numpy.int8)[packed]
        return counts.reshape(-1, (samples + 3) // 4 * 4)[:, :samples].T

    def __repr__(self) -> str:
        return self._summary.rstrip()
