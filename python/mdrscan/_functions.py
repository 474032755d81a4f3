"""The module's functions."""

from __future__ import annotations

import atexit
import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from mdrscan import _native
from mdrscan._arguments import arguments, check_keywords
from mdrscan._cohort import Cohort
from mdrscan._errors import InputError
from mdrscan._replication import Replication
from mdrscan._result import Result
from mdrscan._simulated import SimulatedCohort
from mdrscan._watcher import Watcher

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from mdrscan._keywords import ApplyKeywords, ScanKeywords, SimulateKeywords

# The keywords that are no options of the program.
IN_MEMORY = {"genotypes", "samples", "variants", "trait"}


@contextlib.contextmanager
def _watching(shows_progress: bool) -> Iterator[Watcher]:
    watcher = Watcher(shows_progress)
    try:
        yield watcher
    finally:
        watcher.clear()


def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="mdrscan-", ignore_cleanup_errors=True)


def scan(*, progress: bool = True, **keywords: Unpack[ScanKeywords]) -> Result:
    """Scans every pair of variants, as `mdrscan run` does.

    Each option of `mdrscan run` is a keyword, with underscores for its hyphens. A list stands for values with commas
    between them. These keywords take data as well as paths or names:

    Args:
        genotypes: An array or a frame of samples x variants, in place of `bfile`, `vcf` and the like. A call is 0, 1 or
            2 copies of an allele, or NaN or -1 where it is missing.
        samples: The IDs of its rows.
        variants: The IDs of its columns, or a frame with `id` and perhaps `chr` and `pos`, or `a1` and `a2`.
        pheno, covar: A pandas, polars or Arrow frame, or a dict of columns. It is matched with the samples by its
            column of IDs or its index or, where the genotypes have no IDs, row by row.
        trait, time, event: A column, or its name in `pheno`. So may be any other option that names one column.
        keep, remove, extract, exclude, set_a, set_b: A list of IDs.
        out: The run directory. With it, the same call resumes a scan that was interrupted.
        progress: Whether to show the progress on standard error. The log goes to the logger "mdrscan".

    Raises:
        InputError: The options or the input must be corrected.
    """
    check_keywords("scan", keywords.keys() - IN_MEMORY)
    cohort = Cohort(keywords)
    scratch = None if "out" in cohort.options else _scratch()
    directory = Path(scratch.name if scratch else cohort.options["out"])
    words = arguments("scan", {**cohort.options, "out": directory})
    with _watching(progress) as watcher:
        _native.scan(words, cohort.frames, cohort.packed_genotypes(), watcher)
    return Result(directory, scratch)


def load(directory: str | os.PathLike[str]) -> Result:
    """Reads a run directory that the program or `Result.save` wrote."""
    return Result(Path(directory))


def apply(
    run: Result | str | os.PathLike[str], *, progress: bool = True, **keywords: Unpack[ApplyKeywords]
) -> Replication:
    """Tests a run's models in another cohort, as `mdrscan apply` does.

    The cohort is given as it is to `scan`. The tables are saved only if `out` names a directory.
    """
    check_keywords("apply", keywords.keys() - IN_MEMORY)
    # Samples that have only numbers must not be taken for those of the run that have the same ones.
    cohort = Cohort(keywords, id_prefix="new")
    if cohort.has_unnamed_variants():
        raise InputError(
            "apply finds the run's variants by their IDs, so name the array's columns with variants; a run on an "
            "array with no names has numbered its own from 1"
        )
    run_directory = run.directory if isinstance(run, Result) else Path(run)
    with _scratch() as scratch, _watching(progress) as watcher:
        directory = Path(cohort.options.get("out", scratch))
        words = arguments("apply", {**cohort.options, "out": directory})
        verdict = _native.apply(run_directory, words, cohort.frames, cohort.packed_genotypes(), watcher)
        return Replication(directory, verdict)


def simulate(**keywords: Unpack[SimulateKeywords]) -> SimulatedCohort:
    """Writes a cohort with variants planted in it, as `mdrscan simulate` does.

    Each option of that command is a keyword. Without `out`, the files last until Python ends.
    """
    check_keywords("simulate", keywords)
    prefix = keywords.get("out")
    if prefix is None:
        scratch = tempfile.mkdtemp(prefix="mdrscan-")
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)
        prefix = Path(scratch, "cohort")
    with _watching(shows_progress=True) as watcher:
        summary = _native.simulate(arguments("simulate", {**keywords, "out": prefix}), watcher)
    return SimulatedCohort(Path(prefix), summary)
