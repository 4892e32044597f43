"""How a text table is punctuated: what parts its cells, and how its numbers are spelled."""

import csv
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.errors import InputError

Line = tuple[int, str]
"""A line's number in the file, and its text."""

_DELIMITERS = ("\t", ";", "|", ",", " ")
_NO_DELIMITER = "\0"
_CELLS_SAMPLED = 40  # of each sampled line

_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "’": "'"})
_ACCOUNTANTS_MINUS = re.compile(r"^\(([\d.,]+)\)$|^([\d.,]+)-$")
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([ '{other}]\d{{3}})+([{mark}]\d*)?") for mark, other in (".,", ",.")
}
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_ONE_COMMA = re.compile(r"([+-]?[\d.]*),(\d+)([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    decimal: str = "."

    def split(self, line: str) -> list[str]:
        """The cells, without empty ones at the end."""
        if '"' in line:
            cells = next(csv.reader([line.strip(" ")], delimiter=self.delimiter, skipinitialspace=True))
        else:
            cells = re.split("[ \t]+", line.strip()) if self.delimiter == " " else line.split(self.delimiter)
        while cells and not cells[-1].strip():
            cells.pop()
        return cells

    def number(self, cell: str) -> float | complex | None:
        """The cell's value, or None if it is not a number."""
        text = unicodedata.normalize("NFKC", cell).translate(_TYPOGRAPHY).strip().strip("[]").lower()
        text = _ACCOUNTANTS_MINUS.sub(r"-\1\2", text)
        if text in ("true", "false"):
            return float(text == "true")
        if _GROUPED[self.decimal].fullmatch(text):
            text = re.sub(rf"[^-\d{self.decimal}]", "", text)
        elif self.decimal == "," and "." in text:
            return None
        text = text.replace(self.decimal, ".")
        with suppress(ValueError):
            return float(text)
        if re.search(r"\d[ij]\)?$", text):
            with suppress(ValueError):
                return complex(re.sub(r" *([+-]) *", r"\1", text).replace("+-", "-").replace("i", "j"))
        return None

    def plain_numbers(self, cells: list[str]) -> Array | None:
        """The quick way through a row of ordinary real numbers; None for any other row."""
        if self.decimal == ",":
            cells = [cell.replace(".", "?").replace(",", ".") for cell in cells]
        with suppress(ValueError):
            return np.array(cells, float)
        return None


def find_dialect(sample: list[Line], name: str) -> Dialect:
    """The punctuation under which most of the sample is numbers. A sample that reads two ways is refused."""
    texts = [text for _, text in sample]
    numeric = [text.strip(" ") for text in texts if re.search(r"(^|[\t;|, \"])[-+−(]?\.?\d|(?i:true|false)", text)]
    common = [mark for mark in _DELIMITERS if 2 * sum(mark in text for text in numeric) > len(numeric)]
    delimiter = max([*common, _NO_DELIMITER], key=lambda mark: _share_of_numbers(mark, numeric))
    if delimiter == "," and _is_one_column(sample, name):
        delimiter = _NO_DELIMITER
    return Dialect(delimiter, _decimal_mark(sample, delimiter, name))


def _cells(delimiter: str, texts: Iterable[str]) -> list[str]:
    return [cell.strip() for text in texts for cell in Dialect(delimiter).split(text)[:_CELLS_SAMPLED] if cell.strip()]


def _share_of_numbers(delimiter: str, texts: list[str]) -> float:
    """Of the sample's digits, the share that lie in cells that are numbers."""
    cells = _cells(delimiter, texts)
    digits = np.array([sum(map(str.isdigit, cell)) for cell in cells])
    good = [any(Dialect(delimiter, mark).number(cell) is not None for mark in ".,") for cell in cells]
    return round(float(digits @ good / digits.sum()), 1) if digits.any() else float(np.mean(good or [False]))


def _is_one_column(sample: list[Line], name: str) -> bool:
    """Whether lines such as 3,14 are numbers with decimal commas, and not pairs of whole numbers."""
    bare = Dialect(_NO_DELIMITER, ",")
    body = [(number, text.strip()) for number, text in sample if not re.search(r"[^\W\deE]", text)]
    if not body or any(bare.number(text) is None and not _GROUPED["."].fullmatch(text) for _, text in body):
        return False
    pairs = [match for _, text in body if (match := _ONE_COMMA.fullmatch(text))]
    if len(pairs) < len(body) or any(re.match(r"0\d", pair[2]) or pair[3] or pair[1] in ("-0", "") for pair in pairs):
        return True
    headings = [text for number, text in sample if number < body[0][0]]
    if headings and "," in headings[-1]:
        return False
    firsts = [float(pair[1]) for pair in pairs]
    if len(firsts) > 3 and (np.diff(firsts) > 0).all():
        return False
    if headings or not any(firsts):
        return True
    raise InputError(
        f"In {name}, {body[0][1]!r} on line {body[0][0]} could be one number or two; "
        "add a heading to each column, or save it with decimal points."
    )


def _decimal_mark(sample: list[Line], delimiter: str, name: str) -> str:
    point, comma = Dialect(delimiter, "."), Dialect(delimiter, ",")
    cells = [(number, cell) for number, text in sample for cell in _cells(delimiter, [text])]
    votes = sum((comma.number(cell) is not None) - (point.number(cell) is not None) for _, cell in cells)
    if votes:
        return "," if votes > 0 else "."
    doubtful = next(((number, cell) for number, cell in cells if _EITHER_WAY.fullmatch(cell)), None)
    if doubtful and delimiter != ";":  # spreadsheets turn to semicolons where the comma is the decimal mark
        raise InputError(
            f"In {name}, the comma in {doubtful[1]!r} on line {doubtful[0]} could mark decimals or thousands; "
            "save it with decimal points and no thousands marks."
        )
    return "," if doubtful else "."
