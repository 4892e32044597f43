"""What a sweep's table compares: which methods, under which conditions, and how they differ."""

from pathlib import Path
from typing import Any

import pandas as pd

from oamrf_core.errors import InputError, require_known
from oamrf_core.experiments.cases import LAST_COLUMNS, Row
from oamrf_core.experiments.engine import sound_rows
from oamrf_core.experiments.labels import method_title, title_of, value_text, value_title
from oamrf_core.experiments.recoveries import MEASURES
from oamrf_core.experiments.statistics import difference, mean_intervals
from oamrf_core.experiments.sweep_axes import SETTINGS
from oamrf_core.files.sources import opened
from oamrf_core.result import Status

SCORES = ("psnr_db", "held_out_db", "ssim", "nmse_db", "cpu_seconds", "seconds", "iterations")

_DRAW = ["image", "shape", "seed"]
_NOT_SETTINGS = {*_DRAW, *MEASURES, *SCORES, "held_out_parts", "trial", "method", *LAST_COLUMNS}
_TEXTS = ("set", "image", "solver", "status", "error")
_TROUBLE = [status.value for status in Status if status.is_trouble]


def read_table(path: Path) -> pd.DataFrame:
    """A table of recoveries, as a sweep or a search wrote it, or as a spreadsheet has saved it again."""
    with opened(path) as stream:
        separator = max(",;\t", key=stream.readline(10_000).decode("latin-1").count)
        stream.seek(0)
        how: dict[str, Any] = {"keep_default_na": False, "na_values": [""], "encoding_errors": "replace"}
        try:
            table = pd.read_csv(stream, sep=separator, dtype=dict.fromkeys(_TEXTS, str), low_memory=False, **how)
        except ValueError:
            table = pd.DataFrame()
    if not ({"solver", "status", "error", *_DRAW} <= set(table) and set(table) & set(SCORES[:2])):
        raise InputError(f"{path} is not a table of recoveries", "give a CSV file from 'oamrf sweep', 'tune' or Tune")
    for name in table:
        if name in _TEXTS:  # the apostrophe kept a spreadsheet from running the text
            table[name] = table[name].fillna("").str.replace(r"^'(?=\s*[=+@-])", "", regex=True)
        elif pd.api.types.is_string_dtype(table[name]):
            numbers = pd.to_numeric(table[name].str.replace(",", "."), errors="coerce")  # decimal commas
            if numbers.count() == table[name].count():
                table[name] = numbers
            elif name in SCORES:
                raise InputError(f"The column {name} of {path} holds text", "give the table as it was written")
    return table


def failures(rows: pd.DataFrame | list[Row]) -> list[str]:
    """A line for each reason that runs failed, the commonest first."""
    errors = pd.DataFrame(rows, columns=["error"])["error"]
    return [f"{count:,} failed: {reason}" for reason, count in errors[errors != ""].value_counts().items()]


def doubts(rows: pd.DataFrame | list[Row]) -> list[str]:
    """A line on any runs whose status warns of a wrong picture. To drop them would flatter a method."""
    statuses = pd.DataFrame(rows, columns=["status"])["status"]
    counts = ", ".join(f"{count:,} {name}" for name, count in statuses[statuses.isin(_TROUBLE)].value_counts().items())
    return [f"The means include runs that warned of a wrong picture: {counts}."] if counts else []


def troubles(rows: pd.DataFrame | list[Row]) -> list[str]:
    return doubts(rows) + failures(rows)


class Comparison:
    """The columns of a table, sorted by the part that they play.

    Attributes
    ----------
    methods
        The columns that tell methods apart: the solver, and those of its transform and options that vary.
    conditions
        The other columns that vary, such as M/N. A transform or option that all solvers go through alike is one.
    held
        The settings that never change, with their values.
    """

    def __init__(self, table: pd.DataFrame) -> None:
        self.table, self.rows = table, sound_rows(table)
        if self.rows.empty:
            raise InputError("The table has no run with a result", "its column 'error' says why")
        settings = [name for name in table if name not in _NOT_SETTINGS and name != "solver"]
        self.methods, self.conditions, self.held = ["solver"], [], {}
        for name in settings:
            values = table.groupby("solver")[name].unique().map(lambda each: frozenset(map(value_text, each)))
            is_own = name not in SETTINGS and table.columns.get_loc(name) > table.columns.get_loc("solver")
            if table[name].nunique(dropna=False) == 1:
                self.held[name] = table[name].iloc[0]
            elif not is_own or (len(values) > 1 and values.nunique() == 1):
                self.conditions.append(name)
            elif values.map(len).max() > 1:
                self.methods.append(name)

    @property
    def groups(self) -> list[str]:
        return [*self.conditions, *self.methods]

    def means(self, measure: str) -> pd.DataFrame:
        """The columns of ``mean_intervals``, for each method under each condition."""
        return mean_intervals(self.rows, self.groups, measure)

    def counts(self) -> pd.DataFrame:
        """For each row of ``means``: its runs, those of them whose status is a warning, and the runs that failed."""
        sound = self.table["error"] == ""
        flags = {"runs": sound, "doubtful": self.table["status"].isin(_TROUBLE), "failed": ~sound}
        sums = self.table.assign(**flags).groupby(self.groups, dropna=False)[list(flags)].sum().reset_index()
        counts = self.rows[self.groups].drop_duplicates().merge(sums)[list(flags)]
        return counts.loc[:, counts.any()]

    def summary(self) -> pd.DataFrame:
        """The usual means, and the counts."""
        means = {name: self.means(name)["mean"] for name in ("psnr_db", "ssim", "nmse_db", "cpu_seconds")}
        return self.rows[self.groups].drop_duplicates(ignore_index=True).assign(**means, **self.counts())

    def baseline(self, solver: str | None = None) -> pd.Series:
        """The table's first method, or its first with this solver."""
        if solver is not None:
            require_known("baseline", solver, list(self.rows["solver"].unique()))
        return self.rows.loc[self.rows["solver"] == (solver or self.rows["solver"][0]), self.methods].iloc[0]

    def differences(self, measure: str, baseline: pd.Series) -> pd.DataFrame:
        """As ``means``, for each other method's score less the baseline's on the very same measurements."""
        own = self.rows[self.methods]
        is_baseline = ((own == baseline) | (own.isna() & baseline.isna())).all(axis=1)
        pair = [*self.conditions, *_DRAW]
        theirs = self.rows.loc[is_baseline, [*pair, measure]].drop_duplicates(pair)
        pairs = self.rows[~is_baseline].merge(theirs, on=pair, suffixes=("", " of the baseline"))
        pairs[measure] = difference(pairs[measure], pairs[f"{measure} of the baseline"])
        return mean_intervals(pairs, self.groups, measure)


def method_label(method: pd.Series) -> str:
    """Such as "Lasso (dct, weight = 0.1)", from a solver's name and some of its columns."""
    texts = {name: value_title(name, value) for name, value in method.drop("solver").items()}
    parts = [text if name == "transform" else f"{name} = {text}" for name, text in texts.items() if text]
    return method_title(method["solver"]) + (f" ({', '.join(parts)})" if parts else "")


def condition_label(values: Any) -> str:
    """Such as "M/N = 0.3, Sensing = fast", from columns and their values."""
    return ", ".join(
        f"{title_of(name)} = {text}" for name, value in values.items() if (text := value_title(name, value))
    )
