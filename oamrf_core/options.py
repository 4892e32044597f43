"""Options declared once: checks, widgets, command flags and the docs' tables all read these declarations."""

import math
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from oamrf_core.errors import InputError, require_known

Value = bool | int | float | str
V = TypeVar("V", bool, int, float, str)

_TRUTH_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Option:
    """One setting. Its type is the type of its default; ``log`` asks for a logarithmic control."""

    default: Value
    help: str
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] = ()
    log: bool = False

    def checked(self, name: str, value: object) -> Value:
        """``value`` as this option's type, or an error that says what is allowed."""
        if isinstance(self.default, str):
            require_known(name, value, self.choices)
            return str(value)
        if isinstance(self.default, bool):
            if not isinstance(value, bool | np.bool_):
                raise InputError(f"{name} cannot be {value!r}", "give true or false")
            return bool(value)
        whole = isinstance(self.default, int)
        if isinstance(value, Real) and not isinstance(value, bool) and self.low <= value <= self.high:  # type: ignore[operator]
            if not whole:
                return float(value)
            if isinstance(value, Integral) or float(value).is_integer():
                return int(value)  # type: ignore[call-overload]
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{name} cannot be {value!r}", f"give {kind} from {self.low:.12g} to {self.high:.12g}")

    def parsed(self, name: str, text: str) -> Value:
        """The checked value of ``text``, as typed in a command, a link or a lesson."""
        if isinstance(self.default, bool):
            return self.checked(name, _TRUTH_WORDS.get(text.lower(), text))
        if isinstance(self.default, str):
            return self.checked(name, text)
        try:
            number = float(text)
        except ValueError:
            return self.checked(name, text)
        return self.checked(name, int(number) if number.is_integer() and abs(number) < 2**53 else number)


def option(
    default: V,
    help: str,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    choices: tuple[str, ...] = (),
    log: bool = False,
) -> V:
    """Declare a dataclass field as an option."""
    return field(default=default, metadata={"option": Option(default, help, low, high, choices, log)})


def options_of(owner: Any) -> dict[str, Option]:
    """The options that a dataclass declares, by name."""
    return {entry.name: entry.metadata["option"] for entry in fields(owner) if "option" in entry.metadata}


def check_options(instance: Any) -> None:
    """Check every option of a frozen dataclass, and store it as its declared type."""
    for name, declared in options_of(instance).items():
        object.__setattr__(instance, name, declared.checked(name, getattr(instance, name)))
