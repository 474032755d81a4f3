"""A table of results."""

from __future__ import annotations

import html
from pathlib import Path
from typing import Any

from mdrscan import _native

SHOWN_ROWS = 5
# A table shows itself without these, which are long or seldom wanted at first sight.
HIDDEN = ("alleles", "high_risk", "pos", "p_snp", "gene_distance")


def _shown(value: Any) -> str:
    return "NA" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


class Table:
    """One of the program's tables, in Arrow's memory. `pyarrow.table` and `polars.DataFrame` take it as it is.

    A missing value is null. A p-value below about 1e-308 is 0 here, and has its digits in the saved file.
    """

    def __init__(self, directory: Path, name: str) -> None:
        self._columns = _native.Columns(directory, f"{name}.tsv")

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._columns.stream()

    def __len__(self) -> int:
        return len(self._columns)

    def __getitem__(self, column: str) -> list[Any]:
        """A column's values, with None for a missing one."""
        return self._columns.values(column, len(self))

    @property
    def column_names(self) -> list[str]:
        return self._columns.names()

    def to_dict(self) -> dict[str, list[Any]]:
        """Each column's values, by its name."""
        return {name: self[name] for name in self.column_names}

    def to_pandas(self) -> Any:
        """The table as a `pandas.DataFrame`."""
        import pandas

        return pandas.DataFrame(self.to_dict())

    def _head(self) -> list[list[str]]:
        names = [name for name in self.column_names if not name.startswith(HIDDEN)]
        columns = [[name, *map(_shown, self._columns.values(name, SHOWN_ROWS))] for name in names]
        return [list(row) for row in zip(*columns, strict=True)]

    def _size(self) -> str:
        return f"{len(self):,} rows x {len(self.column_names)} columns"

    def __repr__(self) -> str:
        rows = self._head()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*lines, f"({self._size()})"])

    def _repr_html_(self) -> str:
        lines = []
        for index, row in enumerate(self._head()):
            tag = "td" if index > 0 else "th"
            lines.append("<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>")
        return f'<div style="overflow-x: auto"><table>{"".join(lines)}</table></div><p>{self._size()}</p>'
