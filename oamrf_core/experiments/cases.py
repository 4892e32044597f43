"""The unit of work of every sweep: a function, its arguments, and the labels of the row that it fills."""

import hashlib
import json
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np

from oamrf_core._support.caching import cached_property
from oamrf_core.errors import InputError
from oamrf_core.experiments.code_digest import code_version, revision_of
from oamrf_core.options import Value

Row = dict[str, Any]

LAST_COLUMNS = ("error", "code", "case")
"""Of every table: why a case failed, the code that ran it, and its key."""


@dataclass(frozen=True, eq=False)
class Case:
    """``function(*arguments)`` returns the measures of one row, and depends on nothing else.

    The function may be a generator that yields None between its steps, so that the app can pause or cancel it.
    ``revision`` stands for any code of the user's among the arguments, such as a solver.
    """

    labels: Mapping[str, Value]
    function: Callable[..., Mapping[str, Any] | Generator[None, None, Row]]
    arguments: tuple[Any, ...] = ()
    revision: str = ""

    @cached_property
    def key(self) -> str:
        """A digest of the row's inputs, pixels included. The letter stops spreadsheets reading a number."""
        name = f"{self.function.__module__}.{self.function.__qualname__}"
        return "c" + fingerprint([name, dict(self.labels), self.arguments])

    @cached_property
    def code(self) -> str:
        """Which code makes the row."""
        return code_version(revision_of(self.function), self.revision)

    def run(self) -> Row:
        """The measures, and ``error``: the reason for a failure, or an empty string."""
        return next(row for row in self.steps() if row is not None)

    def steps(self) -> Generator[Row | None, None, None]:
        """None at each point where the case can pause, and then its row."""
        try:
            outcome = self.function(*self.arguments)
            measures = outcome if isinstance(outcome, Mapping) else (yield from outcome)
            row = {name: value.item() if isinstance(value, np.generic) else value for name, value in measures.items()}
        except InputError as error:
            row = failure(str(error))
        except Exception as error:  # one broken case must not end a sweep of thousands
            row = failure(f"{type(error).__name__}: {error}")
        yield {"error": "", **row}


def failure(reason: str) -> Row:
    """The row of a case that gave no result."""
    return {"error": " ".join(reason.split())}


def fingerprint(value: Any) -> str:
    """A digest of plain values, arrays and dataclasses that is the same in every process."""
    return hashlib.sha256(json.dumps(value, default=_plain, sort_keys=True).encode()).hexdigest()[:16]


def _plain(value: Any) -> Any:
    if hasattr(value, "digest"):  # large and shared by many cases, so it keeps its own
        return value.digest
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    if is_dataclass(value):
        return [type(value).__name__, {entry.name: getattr(value, entry.name) for entry in fields(value)}]
    raise TypeError(f"A case's arguments cannot hold a {type(value).__name__}.")
