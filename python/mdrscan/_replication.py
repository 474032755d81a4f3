"""A run's models, tested in another cohort."""

import html
from pathlib import Path

from mdrscan._table import Table


class Replication:
    """The tables of `apply`.

    Attributes:
        verdict: The program's summary.
        models: One row for each model that was applied.
        risk: Each sample's risk group under each model.
        unmatched: The variants that were not found, with the reasons.
        excluded: The samples that were left out.
    """

    def __init__(self, directory: Path, verdict: str) -> None:
        self.verdict = verdict
        self.models = Table(directory, "models")
        self.risk = Table(directory, "risk")
        self.unmatched = Table(directory, "unmatched")
        self.excluded = Table(directory, "excluded")

    def __repr__(self) -> str:
        return self.verdict

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.verdict)}</pre>"
