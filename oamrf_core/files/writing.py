"""Writing files whole or not at all, and tables that a spreadsheet will not run."""

import csv
import io
import os
import secrets
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from oamrf_core.errors import InputError

PathLike = str | os.PathLike[str]

_FORMULA_STARTS = ("=", "+", "-", "@")


def checked_suffix(path: PathLike, suffixes: Sequence[str]) -> str:
    """The output's ending, which chooses its format."""
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        raise InputError(f"Cannot tell the format of {Path(path)}", f"end its name with one of {', '.join(suffixes)}")
    return suffix


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse an output that cannot be written or is one of ``inputs``. Call it before the work, too."""
    target = Path(path)
    try:
        if target.exists() and any(other and Path(other).exists() and target.samefile(other) for other in inputs):
            raise InputError(f"{target} is an input and would be overwritten", "choose another name for the output")
        if target.exists() and not target.is_file():
            raise InputError(f"{target} is a folder or a device", "give the name of a file for the output")
        if not target.parent.is_dir():
            raise InputError(f"The folder {target.parent} does not exist", "create it, or write the output elsewhere")
        if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
            raise InputError(f"{target} is write-protected", "write the output elsewhere")
    except OSError as error:
        raise _unwritable(target, error) from None


@contextmanager
def whole_file(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Iterator[IO[bytes]]:
    """A binary stream that becomes ``path`` only if the block ends well; until then an older file is untouched."""
    check_output(path, inputs)
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with draft.open("x+b") as stream:
            yield stream
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise _unwritable(Path(path), error) from None
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def whole_folder(path: PathLike) -> Iterator[Path]:
    """As ``whole_file``, for a folder that is new or empty: older files in it would be taken for part of the set."""
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise InputError(f"{Path(path)} is there already, and is no empty folder", "choose another name for it")
        draft.mkdir()
        yield draft
        if not target.exists():
            draft.rename(target)
        for file in draft.glob("*"):
            file.rename(target / file.name)
    except OSError as error:
        raise _unwritable(Path(path), error) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def prepare_folder(folder: Path, names: Iterable[str], mark: str) -> None:
    """Make ``folder``, and refuse it if a file of one of these names is there and does not hold our ``mark``."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in (folder / name for name in names):
            check_output(path)
            if path.exists() and mark.encode() not in path.read_bytes():
                raise InputError(f"{path} exists and was not written by {mark}", "choose another output, or move it")
    except OSError as error:
        raise _unwritable(folder, error) from None


def write_zip(stream: IO[bytes], files: Iterable[tuple[str, bytes]]) -> None:
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files:
            archive.writestr(name, content)


def write_whole(path: PathLike, content: bytes, inputs: Iterable[PathLike | None] = ()) -> None:
    with whole_file(path, inputs) as stream:
        stream.write(content)


def csv_bytes(header: Sequence[object], rows: Iterable[Sequence[object]], encoding: str = "utf-8") -> bytes:
    """A table. Text that a spreadsheet would take for a formula gains a leading apostrophe; numbers do not."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)
    return text.getvalue().encode(encoding)


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write {path} ({error.strerror or error})", "write the output elsewhere")
