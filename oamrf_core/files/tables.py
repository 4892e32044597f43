"""Numbers in CSV or text, as spreadsheets, oscilloscopes and scripts write them."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from typing import IO

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.errors import InputError
from oamrf_core.files.cells import Dialect, Line, find_dialect

MAX_TEXT_BYTES = 500_000_000

_LINES_SAMPLED = 120
_LEAST_COUNTED = 8  # fewer values than this can rise by chance
_MISSING = re.compile(r"|-+|\?|n/?a|null|none|#.+", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """``arrays`` holds the table, and apart from it any column headed y. ``columns`` has each column by heading."""

    arrays: dict[str, Array]
    columns: dict[str, Array]
    notes: tuple[str, ...]


def read_table(stream: IO[bytes], name: str) -> Table:
    """Read the block of numbers, leaving out titles, comments, labels and a column that only counts or times rows."""
    lines = _lines(stream, name)
    dialect = find_dialect(_sample(lines), name)
    lines = [(number, text) for number, text in lines if text.strip(f' \t"{dialect.delimiter}')]
    layouts = Counter(_numeric_columns(dialect, text) for _, text in _sample(lines))
    columns = max(layouts, key=lambda layout: (len(layout) * layouts[layout], layouts[layout]), default=())
    if not columns:
        raise InputError(f"{name} holds no table of numbers; give .npz, .npy, .mat, or numbers in CSV or text.")

    first, last = 0, len(lines)
    while _is_prose(dialect, lines[first][1], columns):
        first += 1
    while _is_prose(dialect, lines[last - 1][1], columns):
        last -= 1
    values = np.array([_row(dialect, line, columns, name) for line in lines[first:last]])
    above = [cell.strip() for cell in dialect.split(lines[first - 1][1])] if first else []
    headings = [above[column] for column in columns] if len(above) > columns[-1] else []
    notes = [f"The text from line {lines[last][0]} of {name} onwards was left out."] if last < len(lines) else []
    return _table(values, headings, name, notes)


def _lines(stream: IO[bytes], name: str) -> list[Line]:
    if stream.seek(0, os.SEEK_END) > MAX_TEXT_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_TEXT_BYTES // 10**6} MB for text; save it as .npz or .mat.")
    stream.seek(0)
    text = stream.read().decode("utf-8-sig", errors="replace")  # only headings can be outside ASCII
    if "\0" in text:
        raise InputError(
            f"{name} is not in a format that holds measurements; save it as .npz, .npy, .mat or UTF-8 CSV."
        )
    numbered = enumerate(text.rstrip("\x1a").splitlines(), 1)
    return [(number, line) for number, line in numbered if line.strip() and not _is_comment(line)]


def _is_comment(line: str) -> bool:
    """A spreadsheet's errors, such as #DIV/0!, start as comments do, but stand for a missing value."""
    return line.lstrip().startswith(("#", "%", "//")) and not re.match(r"\s*#(N/A|[A-Z/0]+[!?])", line)


def _sample(lines: list[Line]) -> list[Line]:
    """The top of the file, where the headings are, and lines from all the rest."""
    top = _LINES_SAMPLED // 4
    return lines[:top] + lines[top :: 1 + len(lines) // _LINES_SAMPLED]


def _numeric_columns(dialect: Dialect, text: str) -> tuple[int, ...]:
    cells = dialect.split(text)
    if dialect.plain_numbers(cells) is not None:
        return tuple(range(len(cells)))
    return tuple(index for index, cell in enumerate(cells) if dialect.number(cell) is not None)


def _is_prose(dialect: Dialect, text: str, columns: tuple[int, ...]) -> bool:
    """Whether a line at the top or bottom is a title, heading or footer, as against a row with a fault in it."""
    cells = [cell.strip() for cell in dialect.split(text)]
    found = _numeric_columns(dialect, text)
    if set(columns) <= set(found):
        return False
    if found == columns[1:] and not cells[0] and [cells[index] for index in found] == list(map(str, range(len(found)))):
        return True  # pandas numbers its columns, and leaves the corner empty
    words = [cell for index, cell in enumerate(cells) if index not in found and not _MISSING.fullmatch(cell)]
    return columns[0] not in found and any(not re.fullmatch(r"[-+]?\d[\d.,eE+-]*", word) for word in words)


def _row(dialect: Dialect, line: Line, columns: tuple[int, ...], name: str) -> Array:
    number, cells = line[0], dialect.split(line[1])
    if len(cells) <= columns[-1] or any(dialect.number(cell) is not None for cell in cells[columns[-1] + 1 :]):
        raise InputError(
            f"Line {number} of {name} has {len(cells)} values where other lines have {columns[-1] + 1}; "
            "make every row the same length."
        )
    chosen = cells if len(cells) == len(columns) else [cells[column] for column in columns]
    row = dialect.plain_numbers(chosen)
    if row is None:
        row = np.array([np.nan if (value := dialect.number(cell)) is None else value for cell in chosen])
    if not np.isfinite(row).all():
        column = columns[int(np.argmin(np.isfinite(row)))]
        raise InputError(
            f"Line {number}, column {column + 1} of {name} holds {cells[column].strip()[:40]!r}, which is not a finite "
            "number; correct it, or remove that measurement and its pattern."
        )
    return row


def _table(values: Array, headings: list[str], name: str, notes: list[str]) -> Table:
    columns = {heading: column for heading, column in zip(headings, values.T, strict=False) if heading}
    if not headings and len(values) > 1 and _only_counts(values.T):
        values = values[1:]
        notes.append(f"The first row of {name} only counts or times the columns, and was left out.")
    is_index = bool(headings) and not headings[0] and np.array_equal(values[:, 0], np.arange(len(values)))
    if values.shape[1] > 1 and headings[:1] != ["y"] and (is_index or _only_counts(values)):
        values, headings = values[:, 1:], headings[1:]
        notes.append(f"The first column of {name} only counts or times the rows, and was left out.")
    arrays = {"table": values}
    if headings.count("y") == 1:
        rest = np.delete(values, headings.index("y"), axis=1)
        arrays = {"y": columns["y"]} | ({"table": rest} if rest.size else {})
    return Table(arrays, columns, tuple(notes))


def _only_counts(values: Array) -> bool:
    """Whether the first column rises all the way, as no measurements do, while some other does not."""
    rising = (np.diff(values.real, axis=0) > 0).all(axis=0)
    return len(values) >= _LEAST_COUNTED and bool(rising[0]) and not rising.all()
