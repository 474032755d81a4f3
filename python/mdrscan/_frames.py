"""Reads the columns of pandas, polars and Arrow frames, and writes them as the text of a table.

None of those libraries is imported here, since an object from one shows that it is loaded.
"""

import csv
import io
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from mdrscan._errors import InputError


@dataclass(frozen=True)
class Frame:
    """A table or a list that the library reads as it would a file."""

    keyword: str
    name: str
    text: str


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_from(library: str, value: object) -> bool:
    return any(kind.__module__.partition(".")[0] == library for kind in type(value).__mro__)


def is_frame(value: object) -> bool:
    return isinstance(value, Mapping) or hasattr(value, "column_names") or hasattr(value, "columns")


def as_text(value: Any) -> str:
    """A value as a table's cell. A column with gaps holds its integers as floats, so a whole number has no point."""
    if value is None:
        return "NA"
    if isinstance(value, float):
        if math.isnan(value):
            return "NA"
        return str(int(value)) if value.is_integer() and abs(value) < 2**53 else repr(float(value))
    return value.decode() if isinstance(value, bytes) else str(value)


def texts_of(column: Any) -> list[str]:
    """The cells of a one-dimensional array, series or sequence."""
    if getattr(column, "ndim", 1) != 1:
        raise InputError(f"a column must have one dimension, and this one has the shape {column.shape}")
    if is_from("pandas", column):
        gaps = column.isna().tolist()
        return ["NA" if is_gap else as_text(value) for value, is_gap in zip(column.tolist(), gaps, strict=True)]
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, method):
            return [as_text(value) for value in getattr(column, method)()]
    return [as_text(value) for value in column]


def column_names(frame: Any) -> dict[str, Any]:
    """The name of each of a frame's columns as text, with the key that selects it."""
    keys = list(frame.column_names if is_from("pyarrow", frame) else getattr(frame, "columns", frame))
    names = {as_text(key): key for key in keys}
    if len(names) < len(keys):
        raise InputError("a frame has two columns of one name; rename or drop one of them")
    return names


def columns_of(frame: Any) -> dict[str, Any]:
    """A frame's columns by their names. They are not converted yet."""
    return {name: frame[key] for name, key in column_names(frame).items()}


def is_categorical(column: Any) -> bool:
    kind = str(column.type if is_from("pyarrow", column) else getattr(column, "dtype", ""))
    return kind.lower().startswith(("categor", "dictionary", "enum"))


def table_text(columns: Mapping[str, Iterable[str]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*columns.values(), strict=True))
    return text.getvalue()
