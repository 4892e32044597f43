"""Which code makes a row: a version number says nothing of a solver that has been edited since."""

import hashlib
import inspect
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import oamrf_core

_PACKAGE = Path(oamrf_core.__file__).parent
_COMPUTES_NO_ROWS = ("ui", "cli", "_app")


def _library_digest() -> str:
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(_PACKAGE).parts for path in _PACKAGE.rglob("[!.]*.py")):
        if name[0] not in _COMPUTES_NO_ROWS:
            digest.update(_PACKAGE.joinpath(*name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


LIBRARY_CODE = _library_digest()
"""Read on import, since a process goes on running the code that it loaded."""


@lru_cache(maxsize=64)
def code_of(function: Callable[..., object]) -> str:
    """The version, and a digest of the library's source and the function's own."""
    try:
        source = "" if function.__module__.startswith("oamrf_core.") else inspect.getsource(function)
    except (OSError, TypeError):  # typed at a prompt
        source = ""
    return f"{oamrf_core.__version__}+{hashlib.sha256((LIBRARY_CODE + source).encode()).hexdigest()[:10]}"
