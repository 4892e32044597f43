"""The axes of a sweep: the settings of a scene, its sensing and its noise by name, and their values as typed."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from oamrf_core.errors import InputError
from oamrf_core.experiments.setup import Scene
from oamrf_core.options import Option, Value, options_of
from oamrf_core.sensing.kinds import SENSING
from oamrf_core.simulation import Acquisition

MAX_VALUES = 10_000


def parameters_of(kinds: Collection[str]) -> dict[str, Option]:
    """The parameters that these kinds of sensing have of their own."""
    return {name: declared for kind in kinds for name, declared in options_of(SENSING[kind]).items()}


PARAMETERS = parameters_of(SENSING)
SETTINGS = options_of(Acquisition) | options_of(Scene) | PARAMETERS


def scene_of(settings: Mapping[str, Any]) -> Scene:
    """The scene with these settings. It passes over a parameter of another kind of sensing."""
    own = options_of(SENSING[settings.get("sensing", Acquisition.sensing)])
    taken = {name: value for name, value in settings.items() if name in own or name in options_of(Acquisition)}
    return Scene(acquisition=Acquisition.of(**taken), sparsity=settings.get("sparsity", Scene.sparsity))


def split(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def parse_values(name: str, text: str, declared: Option) -> list[Value]:
    """The distinct, checked values of "0.2, 0.3", or of "FROM:TO:STEP", which includes both ends."""
    words = [word for part in split(text) for word in (_stepped(name, part) if ":" in part else [part])]
    if not words:
        raise InputError(f"{name} has no values", "give at least one")
    return list(dict.fromkeys(declared.parsed(name, word) for word in words))


def _stepped(name: str, text: str) -> list[str]:
    try:
        first, last, step = map(float, text.split(":"))
    except ValueError:
        first = last = step = math.nan
    if not (first < last and 0 < step < math.inf):
        raise InputError(f"{name} has the range {text!r}", "write FROM:TO:STEP, rising, such as 0.1:0.5:0.1")
    if (last - first) / step >= MAX_VALUES:
        raise InputError(f"{name} has a range of over {MAX_VALUES:,} values", "use a larger step")
    return [f"{first + index * step:.12g}" for index in range(int((last - first) / step + 1e-9) + 1)]
