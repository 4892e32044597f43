"""Which code makes a row: a version number says nothing of a solver that has been edited since."""

import hashlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType
from typing import Any

import numpy as np

import oamrf_core
from oamrf_core._support.caching import cached_property
from oamrf_core._support.paths import source_digest

_COMPUTES_NO_ROWS = ("viewer", "ui", "cli", "_app")
_NOT_USERS = sys.stdlib_module_names | {"oamrf_core"}

LIBRARY_CODE = source_digest(lambda layer, _: layer not in _COMPUTES_NO_ROWS)
"""Read on import, since a process goes on running the code that it loaded."""


def code_version(*revisions: str) -> str:
    """The package's version, and a digest of its source and of these revisions of the user's code."""
    return f"{oamrf_core.__version__}+{_digest(LIBRARY_CODE + ''.join(revisions))}"


def revision_of(thing: object) -> str:
    """A digest of the user's own code in a function, class or tuple, and of the helpers and constants it names.

    It is read from the loaded code, so it serves in a notebook too.
    """
    return _digest("\n".join(_contents(thing, {})))


def is_users(thing: Any) -> bool:
    """Whether a function or class comes from neither this package, Python itself, nor an installed library."""
    module = getattr(thing, "__module__", None) or ""
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    is_installed = module != "__main__" and ("site-packages" in file or "dist-packages" in file)
    return not (is_installed or module.partition(".")[0] in _NOT_USERS)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


def _contents(thing: Any, seen: dict[int, Any]) -> Iterator[str]:
    if isinstance(thing, int | float | complex | str | bytes | np.generic):
        yield repr(thing)
    elif isinstance(thing, np.ndarray):
        yield hashlib.sha256(thing.tobytes()).hexdigest()
    elif id(thing) not in seen:
        seen[id(thing)] = thing  # held, or a later object could take its id
        for part in _parts(thing):
            yield from _contents(part, seen)


def _parts(thing: Any) -> list[Any]:
    """What decides how ``thing`` behaves. Lists and dictionaries are left out, since they are often logs and caches."""
    if isinstance(thing, tuple | frozenset):
        return sorted(map(repr, thing)) if isinstance(thing, frozenset) else list(thing)
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_names, thing.co_consts]
    if isinstance(thing, partial):
        return [thing.func, thing.args, *thing.keywords.items()]
    if isinstance(thing, property | cached_property):
        return [thing.fget if isinstance(thing, property) else thing.func]
    if inspect.ismethod(thing):
        return [thing.__self__, thing.__func__]
    if inspect.isclass(thing):
        members = (item for base in thing.__mro__ if is_users(base) for item in vars(base).items())
        return [member for name, member in members if callable(member) or not name.startswith("__")]
    if inspect.isfunction(thing):
        return _function_parts(thing) if is_users(thing) else [thing.__qualname__]
    if hasattr(thing, "__wrapped__"):  # a static method, or a function under a cache or a compiler
        return [thing.__wrapped__]
    holds_settings = hasattr(thing, "__dataclass_fields__") or is_users(type(thing))
    return [type(thing), *getattr(thing, "__dict__", {}).values()] if holds_settings else []


def _function_parts(function: Any) -> list[Any]:
    named = [function.__globals__.get(name) for name in _names(function.__code__)]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not assigned yet
            named.append(cell.cell_contents)
    return [function.__code__, function.__defaults__, *(function.__kwdefaults__ or {}).values(), *named]


def _names(code: CodeType) -> list[str]:
    inner = (name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant))
    return [*code.co_names, *inner]
