"""A sweep's table on disk: a CSV file that grows by a row at a time, and from which the sweep resumes."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

from oamrf_core.errors import InputError
from oamrf_core.experiments.cases import LAST_COLUMNS, Case, Row
from oamrf_core.experiments.legacy_keys import released_key
from oamrf_core.files.sources import opened
from oamrf_core.files.writing import check_output, csv_bytes, whole_file, write_whole

_ELSEWHERE = "choose another output, or move it"


class TableLayout:
    """A table's cases, by key, and its columns: labels, measures, why a case failed, the code that ran, and the key."""

    def __init__(self, cases: Iterable[Case], measures: Sequence[str]) -> None:
        self.cases = {case.key: case for case in cases}
        labels = dict.fromkeys(name for case in self.cases.values() for name in case.labels)
        self.columns = [*labels, *measures, *LAST_COLUMNS]

    def records(self, rows: Mapping[str, Row]) -> list[Row]:
        """The finished rows, given by key, with their labels and in the order of the cases."""
        return [_record(case, rows[key]) for key, case in self.cases.items() if key in rows]

    def table(self, rows: Mapping[str, Row], arrays: Sequence[str] = ()) -> pd.DataFrame:
        return pd.DataFrame(self.records(rows), columns=[*self.columns, *arrays])

    def csv(self, records: Iterable[Row]) -> bytes:
        return csv_bytes(self.columns, ([_cell(record.get(name)) for name in self.columns] for record in records))


class Store:
    """Arrays, where the rows have any, go in a folder beside the table, in a file for each case."""

    def __init__(self, path: Path, measures: Sequence[str], arrays: Sequence[str] = ()) -> None:
        check_output(path)
        if path.suffix.lower() != ".csv" and not path.exists():
            raise InputError(
                f"{path} would hold CSV", "end its name with .csv; 'oamrf report' turns that into LaTeX and figures"
            )
        self.path, self.measures, self.arrays = path, measures, arrays
        self.folder = path.with_name(f"{path.stem}-arrays")
        if arrays and self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{self.folder} is in the way of this table's pictures", "choose another output")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other sweeps out. The system frees the lock when its process ends, however that happens."""
        target = self.path.resolve()
        try:
            held = FileLock(target.with_name(f".{target.name}.lock")).acquire(blocking=False)
        except Timeout:
            cure = "run this again when that has ended, or choose another output"
            raise InputError(f"Another sweep is writing {self.path}", cure) from None
        except OSError as error:
            raise InputError(f"Cannot lock {self.path} ({error.strerror})", "write the output elsewhere") from None
        with held:
            yield

    def read(self) -> dict[str, Row]:
        """The rows in the file, by key, without their labels and arrays. Any other kind of file is refused."""
        if not self.path.exists() or not self.path.stat().st_size:
            return {}
        names = [*self.measures, *LAST_COLUMNS]
        with opened(self.path) as stream:
            content = stream.read()
        try:
            header, *lines = csv.reader(io.StringIO(content.decode("utf-8-sig", "replace"), newline=""))
        except (csv.Error, ValueError):
            header, lines = [], []
        if lines and not content.endswith(b"\n") and not re.fullmatch("c[0-9a-f]{16}", "".join(lines[-1][-1:])):
            lines.pop()  # the sweep was killed in the middle of a row
        if header[-len(names) :] != names or any(len(line) != len(header) for line in lines if line):
            raise InputError(f"{self.path} exists and is not this sweep's table", _ELSEWHERE)
        rows = {}
        for *cells, error, code, key in (line[-len(names) :] for line in lines if line):
            rows[key] = {**dict(zip(self.measures, map(_value, cells), strict=True)), "error": error, "code": code}
        return rows

    def resume(self, layout: TableLayout, saved: Mapping[str, Row], mix_code: bool) -> dict[str, Row]:
        """Those of the ``saved`` rows that need not run again, with their arrays.

        A file that holds anything but this sweep's rows is refused, and so are rows of other code unless ``mix_code``.
        """
        cases = layout.cases
        if not saved.keys() <= cases.keys():
            cases = cases | {released_key(case): case for case in cases.values()}
        if not saved.keys() <= cases.keys():
            raise InputError(f"{self.path} holds rows of other settings or images", _ELSEWHERE)
        sound = {key: row for key, row in saved.items() if not row["error"]}
        if not mix_code and (stale := sum(row["code"] != cases[key].code for key, row in sound.items())):
            raise InputError(
                f"{stale:,} of the rows in {self.path} were made by another version of the code, or before an edit "
                "to it",
                f"{_ELSEWHERE}. If the change cannot affect them, keep them with --mix-code (in Python, mix_code=True)",
            )
        rows = {}
        for key, row in sound.items():
            if (arrays := self._load_arrays(key)) is not None:
                rows[cases[key].key] = row | arrays
                if arrays and key != cases[key].key:
                    self._array_file(key).replace(self._array_file(cases[key].key))
        self.rewrite(layout, rows)
        return rows

    def add(self, layout: TableLayout, case: Case, row: Row) -> None:
        line = layout.csv([_record(case, row)]).removeprefix(layout.csv([]))
        try:
            if self.arrays and not row["error"]:
                self.folder.mkdir(exist_ok=True)
                with whole_file(self._array_file(case.key)) as stream:
                    np.savez_compressed(stream, **{name: row[name] for name in self.arrays if name in row})
            with self.path.open("ab") as table:
                table.write(line)
        except OSError as error:
            raise InputError(f"Cannot write {self.path} ({error.strerror})", "mend that, then run this again") from None

    def rewrite(self, layout: TableLayout, rows: Mapping[str, Row]) -> None:
        write_whole(self.path, layout.csv(layout.records(rows)))

    def _array_file(self, key: str) -> Path:
        return self.folder / f"{key}.npz"

    def _load_arrays(self, key: str) -> Row | None:
        if not self.arrays:
            return {}
        try:
            with opened(self._array_file(key)) as stream, np.load(stream) as archive:
                return dict(archive)
        except InputError:
            return None  # lost or damaged, so the case runs again


def _record(case: Case, row: Row) -> Row:
    return {**case.labels, "code": case.code, **row, "case": case.key}


def _cell(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value


def _value(cell: str) -> Any:
    for number in (int, float):
        try:
            return number(cell)
        except ValueError:
            continue
    return {"": math.nan, "True": True, "False": False}.get(cell, cell)
