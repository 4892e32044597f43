"""The block of numbers in a grid of cells, as spreadsheets, oscilloscopes and scripts lay it out."""

import re
from collections import Counter
from itertools import compress

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.errors import InputError
from oamrf_core.files.formats.cells import Cells
from oamrf_core.files.sources import Variables

BELOW_HEADING = "table below its numbered heading"

_LEAST_COUNTED = 8  # fewer values than this can rise by chance
_NO_NAME = re.compile(r"(?i)|[-+.\d].*|[(\[].*[)\]]|[munµ]?[svaw]|a\.?u\.?|(count|volt|sec|second|amp|ampere|watt)s?")
_CLOCK = re.compile(r"\W?(time.*|.*time|t|seconds?|[munµ]?s|index|idx)([)\]]| ?[(\[_].*)?", re.IGNORECASE)
_CHANNEL = re.compile(r"(c|ch|chan|channel|ai|input)[ _]?\d+\b.*", re.IGNORECASE)


def read_table(cells: Cells) -> Variables:
    """Leave out titles, settings, labels and clocks. ``arrays`` has the table, and any columns that could be y."""
    name, numbers = cells.name, cells.numbers
    rows, notes = np.flatnonzero((cells.text != "").any(axis=1)), []
    layouts = Counter(map(bytes, ~np.isnan(numbers[rows[:: 1 + len(rows) // 1000]])))
    layout = max(layouts, key=lambda layout: (sum(layout) * layouts[layout], layouts[layout]), default=b"\0")
    is_data = np.frombuffer(layout, bool) & (np.isfinite(numbers).any(axis=0) | (len(rows) == 1))
    if not (columns := np.flatnonzero(is_data)).size:
        raise InputError(f"{name} holds no table of numbers", "give .npz, .npy, .mat, or numbers in CSV or text")

    first, last = _extent(cells, rows, columns)
    _check(cells, rows[first:last], columns)
    values = numbers[rows[first:last]].take(columns, axis=1)
    rest = cells.rest if last == len(rows) else cells.rest[:0]
    values = np.vstack([values, rest]) if rest.size else values
    if last - first < len(rows):
        end = rows[last - 1] + 1 + len(rest)
        notes.append(f"The numbers in {name} were read from line {rows[first] + 1} to line {end}.")
    if gaps := sorted(set(range(columns[0], columns[-1])) - set(columns)):
        notes.append(f"Columns of {name} that hold no numbers were left out, starting with column {gaps[0] + 1}.")
    above = [[" ".join(str(cell).split()) for cell in cells.text[row, columns]] for row in rows[:first]]
    values = values if np.iscomplexobj(values) and values.imag.any() else values.real
    return _variables(name, values, [row for row in above if row[-1]], notes)


def _extent(cells: Cells, rows: Array, columns: Array) -> tuple[int, int]:
    """Which of ``rows`` hold the numbers, as a slice. A row with a fault in it stays, to be reported."""

    def label(row: int) -> str:
        return str(cells.text[row, 0]).strip().casefold() if np.isnan(cells.numbers[row, 0]) else ""

    def is_prose(row: int) -> bool:
        values = cells.numbers[row, columns]
        found = values[~np.isnan(values)]
        if label(row) in ("total", "sum", "mean", "average"):
            return True
        # A title or setting starts with words, and pandas heads its columns with their numbers.
        is_numbered = any(np.array_equal(found, start + np.arange(len(found))) for start in (0, 1))
        is_setting = label(row) and not columns[0] and (len(found) < 2 or not style(row)[1])
        return bool(np.isnan(values[0]) and (is_numbered or is_setting))

    def style(row: int) -> tuple[bool, bool]:
        """Whether the row has a label, and whether that has digits, as a date or a misspelled number does."""
        return bool(label(row)), any(map(str.isdigit, label(row)))

    first, last = 0, len(rows)
    while last > 1 and is_prose(rows[last - 1]):
        last -= 1
    for index, row in enumerate(rows[: last - 1]):
        if is_prose(row):
            first = index + 1
        elif style(row) == style(rows[last - 1]):  # otherwise it is a setting, if a heading follows
            break
    return first, last


def _check(cells: Cells, rows: Array, columns: Array) -> None:
    is_number = np.isfinite(cells.numbers)[rows]
    wrong = is_number ^ np.isin(np.arange(is_number.shape[1]), columns)
    if columns[0]:  # an oscilloscope lists its settings to the left of the first rows, beyond an empty column
        wrong[cells.text[rows, columns[0] - 1] == "", : columns[0]] = False
    if not wrong.any():
        return
    index, column = np.argwhere(wrong)[0]
    line, text = f"Line {rows[index] + 1}", cells.text[rows[index]]
    if is_number[index, column]:
        raise InputError(
            f"{line} of {cells.name} has a number in column {column + 1}, where other lines have none",
            "fill that column with numbers, or remove it",
        )
    if (text[column:] == "").all():
        raise InputError(
            f"{line} of {cells.name} has {column} values where other lines have {columns[-1] + 1}",
            "make every row the same length",
        )
    raise InputError(
        f"{line}, column {column + 1} of {cells.name} holds {str(text[column]).strip()[:40]!r}, which is not a "
        "finite number",
        "correct it, or remove that measurement and its pattern",
    )


def _variables(name: str, values: Array, above: list[list[str]], notes: list[str]) -> Variables:
    """``above`` are the rows of names, settings and units. Any word there that marks one column can choose it."""
    columns = {
        word: column
        for row, counts in zip(above, map(Counter, above), strict=True)
        for word, column in zip(row, values.T, strict=True)
        if word and counts[word] == 1
    }
    # The names are the last row with the most different words in it.
    headings = max(reversed(above), key=lambda row: sum(not _NO_NAME.fullmatch(word) for word in set(row)), default=[])
    if not headings and counting_columns(values.T)[0]:
        values = values[1:]
        notes.append(f"The first row of {name} only counts or times the columns, and was left out.")
    clocks = _named_clocks(values, headings, above) if headings else counting_columns(values)
    if clocks.any() and not clocks.all():
        which = ", ".join(repr(headings[i]) if headings and headings[i] else str(i + 1) for i in np.flatnonzero(clocks))
        notes.append(f"Columns that only count or time the rows of {name} were left out: {which}.")
        values, headings = values[:, ~clocks], list(compress(headings, ~clocks))
    if values.shape[1] == 1 and _steps_evenly(values[:, 0]):
        raise InputError(f"The one column of numbers in {name} only counts or times the rows", "add the readings")

    arrays = {"table": values}
    named = {heading: columns[heading] for heading in headings if heading in columns}
    if not headings and np.array_equal(values[0], np.arange(len(values[0]))) and np.any(values[1:].real % 1):
        arrays[BELOW_HEADING] = values[1:]  # pandas heads a column 0; A's size will tell
    if {"x", "y"} <= {heading.lower() for heading in headings}:
        # These are a lock-in amplifier's two phases, so the name does not say which holds the signal.
        arrays = {f"column {heading}": column for heading, column in named.items()}
    elif len(called_y := [heading for heading in named if heading in ("y", "Y")]) == 1:
        rest = np.delete(values, headings.index(called_y[0]), axis=1)
        arrays = {"y": named[called_y[0]]} | ({"table": rest} if rest.size else {})
    elif len({word if _CHANNEL.fullmatch(word) else re.sub(r"\d", "", word) for word in headings}) > 1:
        # "signal" and "reference" are rivals for y, as "CH1" and "CH2" are; "frame 1" and "frame 2" belong together.
        arrays = named | arrays
    return Variables(name, arrays, columns=columns, notes=tuple(notes))


def _named_clocks(values: Array, headings: list[str], above: list[list[str]]) -> Array:
    """A signal can rise too, so a named column is a clock only if a heading says so, or it leads in even steps."""
    says_so = [any(map(_CLOCK.fullmatch, words)) for words in zip(*above, strict=True)]
    clocks = np.array(
        [says and (np.diff(column) >= 0).all() for says, column in zip(says_so, values.real.T, strict=True)]
    )
    if not all(headings):
        clocks |= counting_columns(values) & [not heading for heading in headings]
    is_index = not headings[0] and np.array_equal(values[:, 0], np.arange(len(values)))
    clocks[0] |= is_index or (_steps_evenly(values[:, 0]) and headings[0] not in ("y", "Y"))
    return clocks


def _steps_evenly(column: Array) -> bool:
    steps = np.diff(column.real)
    return len(column) >= _LEAST_COUNTED and bool(np.ptp(steps) < 1e-3 * abs(steps[0]))


def counting_columns(values: Array) -> Array:
    """The columns that rise all the way, as no measurements do, if some other does not.

    Only the first is suspected in a wide table, where one of many could rise by chance.
    """
    rising = np.greater(values.real[1:], values.real[:-1], order="F" if len(values) > values.shape[1] else "C").all(
        axis=0
    )
    if len(values) < _LEAST_COUNTED or rising.all():
        return np.zeros_like(rising)
    rising[1:] &= len(values) > 2 * len(rising)
    return rising
