"""The one sweep engine: cases in, a tidy table out."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, nullcontext
from pathlib import Path

import pandas as pd

from oamrf_core.errors import InputError
from oamrf_core.experiments.cases import Case, Row
from oamrf_core.experiments.store import Store, TableLayout
from oamrf_core.experiments.workers import run_locally, run_on_cluster

Rounds = Callable[[Mapping[str, Row]], Sequence[Case]]
"""Work that depends on its own results: given the rows so far, by key, all the cases that are known to be needed."""


def run_cases(
    cases: Sequence[Case] | Rounds,
    measures: Sequence[str],
    arrays: Sequence[str] = (),
    *,
    out: str | os.PathLike[str] | None = None,
    mix_code: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> pd.DataFrame:
    """Run the cases, and return a row for each in their order. Only the times depend on where they run.

    Parameters
    ----------
    cases
        A list; or a function of the rows so far, which is asked again until it names no new case.
    measures, arrays
        The names of the plain values, and of the arrays, that each case returns.
    out
        A CSV file that gains each row as it arrives. Cases already in it are not run again, unless they failed.
        It is locked meanwhile, and a second sweep into it is refused.
    mix_code
        Keep rows of ``out`` that other code made, rather than refuse the file. The column ``code`` tells them apart.
    jobs
        How many processes to use: by default one for each core. With 1 the cases run in this process.
    scheduler
        The address of a Dask scheduler, to use its workers instead.
    progress
        Called with the number of cases done and their total: at the start, and after each case.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs cannot be {jobs}", "give at least 1, or leave it out to use every core")
    needed = cases if callable(cases) else lambda _: cases
    report = progress or (lambda done, total: None)
    store = None if out is None else Store(Path(out), measures, arrays)
    with store.locked() if store else nullcontext():
        saved = store.read() if store else {}
        layout = TableLayout(needed(saved), measures)
        rows = store.resume(layout, saved, mix_code) if store else {}
        report(len(rows), len(layout.cases))
        while waiting := [case for key, case in layout.cases.items() if key not in rows]:
            with closing(run_on_cluster(waiting, scheduler) if scheduler else run_locally(waiting, jobs)) as outcomes:
                for case, row in outcomes:
                    rows[case.key] = row
                    if store:
                        store.add(layout, case, row)
                    report(len(rows), len(layout.cases))
            layout = TableLayout(needed(rows), measures)
            if store:
                store.rewrite(layout, rows)
    return layout.table(rows, arrays)


def sound_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that did not fail."""
    return table[table["error"] == ""].reset_index(drop=True)
