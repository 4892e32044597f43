"""Text files and workbooks as grids of cells, and how the numbers in cells are spelled."""

import cmath
import csv
import io
import math
import re
import unicodedata
import warnings
from contextlib import closing, suppress
from functools import cache
from typing import IO, Any, NamedTuple

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.errors import InputError
from oamrf_core.files.sources import Budget, check_unpacked

_NO_DELIMITER = "\x1f"
_SAMPLED = 200  # lines, characters of each, or cells
_HEAD = 40  # lines, which hold most files' titles and headings
_INSPECTED = 1000  # lines of bare numbers: enough to outvote any head on which columns are the table
_BYTES_A_CELL = 64  # as Python holds it on the way to an array

# It begins with a line break, and not with ^, because a search for a plain character is far faster.
_COMMENT = re.compile(r"\n[ \t]*(%|//|#(?!N/A|[A-Z/0]+[!?])).*")  # #DIV/0! stands for a value
_BITS = re.compile(r"[01]{16,}")  # a pattern with nothing between its pixels
_HAS_NUMBER = re.compile(r"(^|[\t;|, \"])[-+−(]?\.?\d|(?i:true|false)")
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "’": "'"})
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([ '{other}]\d{{3}})+([{mark}]\d*)?") for mark, other in (".,", ",.")
}
_FAULTY = re.compile(r"[-+]?(nan|inf)|n/?a|null|none|#n/a|#.+[!?]|[-+]?\d+[.,][\d.,]*\D{0,2}\d*")


class Cells(NamedTuple):
    """A row for each line. ``numbers`` has NaN for text, and infinity where a number is missing or misspelled.

    ``rest`` holds the further lines of a long table, which are known to be bare numbers like those before them.
    """

    name: str
    text: Array
    numbers: Array
    rest: Array = np.empty((0, 0))


def text_cells(stream: IO[bytes], budget: Budget) -> Cells:
    name, most = budget.name, budget.max_entries
    if stream.seek(0, io.SEEK_END) > most:
        raise InputError(f"{name} is over the limit of {most / 1e6:g} MB for text", "save it as .npz or .mat")
    stream.seek(0)
    with io.TextIOWrapper(stream, "utf-8-sig", "replace") as decoded:  # only headings can be outside ASCII
        text = decoded.read()
    if "\0" in text:
        raise InputError(
            f"{name} is not in a format that holds measurements", "save it as .npz, .npy, .mat, .xlsx or UTF-8 CSV"
        )
    if any(mark in text for mark in "%/#"):
        text = _COMMENT.sub("\n", "\n" + text)[1:]
    lines = text.split("\n")
    del text  # it may be hundreds of megabytes
    while lines[1:] and not lines[-1].strip():
        lines.pop()
    lines[-1] = lines[-1].rstrip()
    if any(map(_BITS.fullmatch, lines[:_SAMPLED])):
        lines = [" ".join(line) if _BITS.fullmatch(line) else line for line in lines]
    delimiter = _delimiter(lines, name)
    if (numbers := _bare_matrix(lines, delimiter)) is not None:
        return Cells(name, numbers, numbers)

    # Only the head need be read cell by cell. It ends with two lines of the table, which show their decimal mark.
    is_bare = [_bare_matrix([line], delimiter) is not None for line in lines[:_HEAD]]
    head = 3 + max((index for index, bare in enumerate(is_bare) if not bare), default=_HEAD)
    body, height = _bare_matrix(lines[head:], delimiter), len(lines)
    lines = lines if body is None else lines[:head]
    lines = [" ".join(line.split()) for line in lines] if delimiter == " " else lines
    *rows, end = csv.reader([*lines, ""], delimiter=delimiter, skipinitialspace=True)
    if end:
        raise InputError(f"Line {len(rows) + 1} of {name} opens a quotation that never ends", "close it or remove it")
    width = max(1, *map(len, rows), 0 if body is None else body.shape[1])
    budget.spend((height, width), 16)
    # Spreadsheets turn to semicolons where the comma is the decimal mark.
    cells = _parsed(name, rows, width, comma_is_likely=delimiter == ";")
    if body is None:
        return cells
    numbers = np.pad(body[:_INSPECTED], ((0, 0), (0, width - body.shape[1])), constant_values=np.nan)
    marks = np.broadcast_to(np.where(np.isnan(numbers[0]), "", "number").astype(object), numbers.shape)
    return Cells(name, np.vstack([cells.text, marks]), np.vstack([cells.numbers, numbers]), body[_INSPECTED:])


def _bare_matrix(lines: list[str], delimiter: str) -> Array | None:
    """The lines' values, if they hold nothing else. Such a table can be large, and this is ten times as fast."""
    with suppress(ValueError):
        if any(lines):
            numbers = np.loadtxt(lines, delimiter=delimiter.strip(" ") or None, comments=None, ndmin=2)
            return numbers if np.isfinite(numbers).all() else None
    return None


def workbook_cells(stream: IO[bytes], budget: Budget) -> dict[str, Cells]:
    """The sheets that hold anything, by title."""
    import openpyxl

    sheets = {}
    # It warns of styles and extensions that it drops, and none of them holds a value.
    with (
        warnings.catch_warnings(action="ignore"),
        closing(openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)) as book,
    ):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # programs other than Excel often state them wrongly
            rows, width = [], 1
            for row in sheet.iter_rows(values_only=True):
                rows.append(["" if cell is None else cell for cell in row])
                width = max(width, len(row))
                check_unpacked(budget.name, budget.spent + len(rows) * width * _BYTES_A_CELL, budget.max_entries)
            budget.spend((len(rows), width), _BYTES_A_CELL)
            if any(cell != "" for row in rows for cell in row):
                sheets[sheet.title] = rows, width
    several = len(sheets) > 1
    return {title: _parsed(f"sheet {title!r}" if several else budget.name, *grid) for title, grid in sheets.items()}


def _number(cell: Any, decimal: str) -> float | complex:
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, int | float) else math.nan
    with suppress(ValueError):
        if (decimal == "." or "." not in cell) and math.isfinite(value := float(cell.replace(decimal, "."))):
            return value
    text = unicodedata.normalize("NFKC", cell).translate(_TYPOGRAPHY).strip().strip("[]").lower()
    text = re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", {"true": "1", "false": "0"}.get(text, text))
    if _GROUPED[decimal].fullmatch(text):
        text = re.sub(rf"[^-\d{decimal}]", "", text)
    spelled = re.sub(r" *([+-]) *", r"\1", text.replace(decimal, ".")).replace("+-", "-").replace("i", "j")
    with suppress(ValueError):
        if (decimal == "." or "." not in text) and re.search(r"\d", text):
            return complex(spelled) if "j" in spelled else float(spelled)
    return math.inf if _FAULTY.fullmatch(text) else math.nan


def _is_number(cell: str, decimals: str = ".,") -> bool:
    return any(cmath.isfinite(_number(cell, decimal)) for decimal in decimals)


def _parsed(name: str, rows: list[list[Any]], width: int, comma_is_likely: bool = False) -> Cells:
    """The decimal mark is the one under which more of the cells are numbers. A tie that matters is refused."""
    text = np.array([row + [""] * (width - len(row)) for row in rows], object)
    distinct = dict.fromkeys(text.flat)
    marked = [cell for cell in distinct if isinstance(cell, str) and ("," in cell or "." in cell)]
    marked = marked[:: 1 + len(marked) // _SAMPLED]
    votes = sum(_is_number(cell, ",") - _is_number(cell, ".") for cell in marked)
    doubtful = next((cell for cell in marked if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cell.strip())), None)
    if doubtful and not votes and not comma_is_likely:
        line = 1 + np.argwhere(text == doubtful)[0, 0]
        raise InputError(
            f"In {name}, the comma in {doubtful!r} on line {line} could mark decimals or thousands",
            "save it with decimal points and no thousands marks",
        )
    decimal = "," if votes > 0 or (doubtful and not votes) else "."
    numbers = {cell: _number(cell, decimal) for cell in distinct}
    return Cells(name, text, np.array([numbers[cell] for cell in text.flat]).reshape(text.shape))


def _delimiter(lines: list[str], name: str) -> str:
    """The mark under which most of the digits lie in cells that are numbers."""
    sample = [line[:_SAMPLED].strip(" ") for line in lines[:: 1 + len(lines) // _SAMPLED]]
    sample = list(filter(_HAS_NUMBER.search, sample))
    # A title can have any mark in it, so only those in most of the lines count.
    common = [mark for mark in "\t;|, " if 2 * sum(mark in line for line in sample) > len(sample)]
    last = [re.sub("(?i)true|false", "1", line) for line in sample[-20:]]

    @cache
    def share(mark: str) -> float:
        cells = [cell for line in last for cell in next(csv.reader([line], delimiter=mark))]
        digits = np.array([sum(map(str.isdecimal, cell)) for cell in cells])
        return round(digits @ [_is_number(cell.strip(' "')) for cell in cells] / max(1, digits.sum()), 1)

    delimiter = next((mark for mark in common if share(mark) == 1), None) or max([*common, _NO_DELIMITER], key=share)
    return _NO_DELIMITER if delimiter == "," and _is_one_column(lines[:_SAMPLED], name) else delimiter


def _is_one_column(lines: list[str], name: str) -> bool:
    """Whether lines such as 3,14 are numbers with decimal commas, and not pairs of whole numbers."""
    lines = [line[:_SAMPLED] for line in lines]
    body = {number: line.strip() for number, line in enumerate(lines) if re.fullmatch(r"[\W\deE]+", line.strip())}
    if not body or not all(len(line) < _SAMPLED and _is_number(line) for line in body.values()):
        return False
    if not all(re.fullmatch(r"(?!-0,)[+-]?\d+,(?!0\d)\d+", line) for line in body.values()):
        return True
    headings = [line for line in lines[: min(body)] if line.strip()]
    firsts = [int(line.partition(",")[0]) for line in body.values()]
    if (headings and "," in headings[-1]) or (len(firsts) > 3 and (np.diff(firsts) > 0).all()):
        return False
    if headings or not any(firsts):
        return True
    raise InputError(
        f"In {name}, {body[min(body)]!r} on line {min(body) + 1} could be one number or two",
        "add a heading to each column, or save it with decimal points",
    )
