"""Whether the app serves a class, and what each visitor may then ask of it."""

import os
from dataclasses import dataclass

MEGABYTE = 2**20


@dataclass(frozen=True)
class Allowance:
    """The most entries in a simulated dense matrix, and the bytes of frames kept for a stepped run."""

    matrix_entries: int
    frame_bytes: int


_ALONE = Allowance(100_000_000, 64 * MEGABYTE)
_IN_A_CLASS = Allowance(20_000_000, 24 * MEGABYTE)


def is_shared() -> bool:
    return os.environ.get("OAMRF_SHARE") == "1"


def allowance() -> Allowance:
    return _IN_A_CLASS if is_shared() else _ALONE
