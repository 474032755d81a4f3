"""Finds SNP-SNP interactions behind a disease, a survival time or a quantitative trait.

>>> import mdrscan
>>> cohort = mdrscan.simulate(model="velez-26", variants=200)
>>> result = mdrscan.scan(bfile=cohort.bfile)
>>> result.interactions["interaction"][0]
1

Keywords are the options of the `mdrscan` program, with underscores. `mdrscan run --help` describes each one.
"""

from mdrscan._errors import Error, IncompleteError, InputError
from mdrscan._functions import apply, load, scan, simulate
from mdrscan._native import VERSION
from mdrscan._replication import Replication
from mdrscan._result import Report, Result
from mdrscan._simulated import SimulatedCohort
from mdrscan._table import Table

__version__: str = VERSION
__all__ = [
    "Error",
    "IncompleteError",
    "InputError",
    "Replication",
    "Report",
    "Result",
    "SimulatedCohort",
    "Table",
    "apply",
    "load",
    "scan",
    "simulate",
]
