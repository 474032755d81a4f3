"""Turns keywords into the program's options."""

import difflib
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from mdrscan import _native
from mdrscan._frames import as_text, is_path

Function = Literal["scan", "apply", "simulate"]
# These take one path each time that they are given. Any other list is joined by commas.
REPEATED = ("covar", "penetrance")


def items(value: Any) -> list[Any]:
    """The items of a list, or a single value as a list of one."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def check_keywords(function: Function, keywords: Iterable[str]) -> None:
    known = _native.options_of(function)
    for keyword in keywords:
        if keyword not in known:
            advice = "".join(f"; did you mean {near!r}?" for near in difflib.get_close_matches(keyword, known, n=1))
            raise TypeError(f"{function}() got an unexpected keyword argument {keyword!r}{advice}")


def _word(value: Any) -> str:
    return os.fspath(value) if is_path(value) else as_text(value)


def arguments(function: Function, keywords: Mapping[str, Any]) -> list[str]:
    """A keyword that is None or an empty list counts as not given."""
    takes_value = _native.options_of(function)
    words = []
    for keyword, value in keywords.items():
        option = "--" + keyword.replace("_", "-")
        values = [_word(item) for item in items(value)]
        if not takes_value[keyword]:
            if value not in (None, False, True):
                raise TypeError(f"{keyword} must be True or False")
            words += [option] if value else []
        elif keyword in REPEATED:
            words += [f"{option}={item}" for item in values]
        elif values:
            words.append(f"{option}={','.join(values)}")
    return words
