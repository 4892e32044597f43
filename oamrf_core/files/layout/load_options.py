"""The options of ``load_problem``, as people type them, and the errors that ask for one.

Nothing heavy is imported, since the command's help needs this.
"""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from oamrf_core.errors import InputError

ORDERS = {"C": "row by row", "F": "column by column"}
MOST_LISTED = 12


@dataclass(frozen=True)
class LoadOptions:
    """The arguments of ``load_problem``, which describes them. None leaves a choice to the file and its readings."""

    shape: tuple[int, ...] | None = None
    sensing: str | None = None
    order: str | None = None
    block_order: str | None = None
    pairs: bool | None = None
    a_name: str | None = None
    y_name: str | None = None
    a_axis: int | None = None
    y_axis: int | None = None
    origin: str | None = None
    dark_level: Literal["auto"] | float | None = "auto"
    mend: bool = True
    invert: bool | None = None


def parse_shape(text: str) -> tuple[int, int]:
    """32x48 as (32, 48), and 32 as (32, 32)."""
    match = re.fullmatch(r" *0*([1-9]\d{0,8})(?: *[xX×,] *0*([1-9]\d{0,8}))? *", text)
    if not match:
        raise InputError(f"Cannot read {text!r} as a shape", "write it as HEIGHTxWIDTH, such as 32x48")
    return int(match[1]), int(match[2] or match[1])


def parse_image_shape(text: str) -> tuple[int, ...]:
    """As ``parse_shape``, or 32x48x3 for colour."""
    colour = re.fullmatch(r"(.+[xX×,].+)[xX×,]3", text)
    return (*parse_shape(colour[1]), 3) if colour else parse_shape(text)


def shape_text(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))


def parse_dark_level(text: str) -> Literal["auto"] | float | None:
    word = text.strip().lower()
    if word in ("auto", "none"):
        return "auto" if word == "auto" else None
    with suppress(ValueError):
        if math.isfinite(level := float(word)):
            return level
    raise InputError(f"Cannot read {text[:40]!r} as a dark level", "write auto, none, or its value, such as 0.25")


class Ambiguous(InputError):
    """The file reads more than one way. ``argument`` settles it, and ``choices`` are its likely values."""

    def __init__(self, cause: str, argument: str, choices: Sequence[Any]) -> None:
        self.argument, self.choices = argument, tuple(choices)
        super().__init__(cause, f"give {argument} as {self.listed(repr)}")

    def listed(self, spell: Callable[[Any], str]) -> str:
        words = [*map(spell, self.choices[:MOST_LISTED]), *["another"][: len(self.choices) > MOST_LISTED]]
        return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.cause, self.argument, self.choices)


class NoPatterns(InputError):
    """There are readings, but no patterns and no ordering that is known to fit them."""
