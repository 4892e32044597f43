"""The files that a visitor has brought to the Your data page. Nothing here draws."""

import io
import math
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from oamrf_core._support.limits import MAX_MATRIX_ENTRIES
from oamrf_core.errors import InputError
from oamrf_core.files.formats.pictures import PICTURE_TYPES
from oamrf_core.files.formats.variables import read_variables
from oamrf_core.files.images import load_image
from oamrf_core.files.layout.candidates import matrices_and_readings
from oamrf_core.files.layout.load_options import LoadOptions
from oamrf_core.files.patterns import read_patterns
from oamrf_core.files.saved import holds_operator, problem_bytes
from oamrf_core.files.sources import Budget, Variables
from oamrf_core.gallery import gallery_image
from oamrf_core.problem import Problem
from oamrf_core.simulation import simulate
from oamrf_core.viewer.classroom_limits import allowance, is_shared

EXAMPLE_NAME = "example.mat"
EXAMPLE_DIGEST = "0" * 8  # not its checksum, which changes with the date that a .mat file holds


class Upload(NamedTuple):
    variables: Variables
    checksum: int


@dataclass
class Uploads:
    """They outlive a bad file, and a visit to another page.

    Attributes
    ----------
    files
        The readings under "y", and under "A" the patterns, if they came in a file of their own.
    set_aside
        The patterns of earlier readings, which are used again only if the visitor says so.
    fault
        Why the last upload was refused.
    """

    files: dict[str, Upload] = field(default_factory=dict)
    set_aside: Upload | None = None
    fault: str = ""
    count: int = 0

    @property
    def names(self) -> str:
        return " and ".join(self.files[role].variables.name for role in "yA" if role in self.files)

    @property
    def digest(self) -> str:
        """Tells these files from others of the same names."""
        return "".join(f"{self.files[role].checksum:08x}" for role in "yA" if role in self.files)

    def variables(self, role: str) -> Variables | None:
        return self.files[role].variables if role in self.files else None

    def take(self, role: str, dropped: Sequence[Any]) -> None:
        """Read what was dropped on the place for ``role``. If any of it is bad, nothing changes."""
        self.count += 1
        try:
            new = _by_role(role, _read(dropped))
        except InputError as error:
            self.fault = str(error)
            return
        if "y" in new and ("y" in self.files or _has_patterns(new["y"].variables)):
            self.remove("y")
        self.files, self.fault = self.files | new, ""
        self.set_aside = None if "A" in new else self.set_aside

    def take_example(self) -> None:
        example = io.BytesIO(example_file())
        example.name = EXAMPLE_NAME
        self.remove("y")
        self.files = {"y": Upload(read_variables(example), int(EXAMPLE_DIGEST))}

    def remove(self, role: str) -> None:
        """Patterns go with their readings."""
        patterns, self.fault = self.files.pop("A", None), ""
        if role == "y":
            self.files, self.set_aside = {}, patterns or self.set_aside

    def restore_patterns(self) -> None:
        if self.set_aside:
            self.files["A"], self.set_aside = self.set_aside, None


def _read(dropped: Sequence[Any]) -> list[Upload]:
    """Many pictures are one set of patterns."""
    most = allowance().matrix_entries if is_shared() else MAX_MATRIX_ENTRIES
    pictures = [file for file in dropped if PurePath(file.name).suffix[1:].lower() in (*PICTURE_TYPES, "json")]
    pictures = pictures if len(pictures) > 2 else []
    others = [file for file in dropped if file not in pictures]
    if len(others) + bool(pictures) > 2:
        raise InputError(f"{len(dropped)} files were dropped together", "drop the readings, and one file of patterns")
    read = [Upload(read_variables(file, most), zlib.crc32(file.getbuffer())) for file in others]
    if pictures:
        stack = read_patterns({file.name: file.getvalue for file in pictures}, Budget(f"{len(pictures):,} files", most))
        read.append(Upload(stack, zlib.crc32(b"".join(file.getvalue() for file in pictures))))
    return read


def _by_role(role: str, read: list[Upload]) -> dict[str, Upload]:
    """Of two files, the patterns are the larger; a mask is as large as its samples, but has fewer values."""

    def likeness(upload: Upload) -> tuple[bool, int, int]:
        largest = max(upload.variables.arrays.values(), key=lambda array: math.prod(array.shape), default=np.empty(0))
        values = len(np.unique(largest.flat[:100_000])) if isinstance(largest, np.ndarray) else 0
        return _is_pattern_set(upload.variables), math.prod(largest.shape), -values

    if len(read) == 2:
        return dict(zip("yA", sorted(read, key=likeness), strict=True))
    return {"A" if _is_pattern_set(read[0].variables) else role: read[0]}


def _is_pattern_set(file: Variables) -> bool:
    return bool(file.manifest or file.picture_size)


def _has_patterns(file: Variables) -> bool:
    with suppress(InputError):
        return holds_operator(file) or bool(matrices_and_readings(file, None, LoadOptions())[0])
    return False


@cache
def example_file() -> bytes:
    """A simulated single-pixel camera, saved as a bench would save it: on/off patterns, volts, and no true image."""
    scene = load_image(gallery_image("camera"), (40, 48), crop=(0.1, 0.05, 0.85, 0.65))
    measured = simulate(scene, rate=0.4, snr_db=70, sensing="binary")
    return problem_bytes(Problem(measured.A.astype(np.uint8), measured.y / 400, scene.shape), ".mat")
