"""What a finished search has found, and whether the gain is more than noise."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from oamrf_core.errors import InputError
from oamrf_core.experiments.cases import Case
from oamrf_core.experiments.labels import title_of, value_text
from oamrf_core.experiments.report.comparison import doubts, failures
from oamrf_core.experiments.setup import Method
from oamrf_core.experiments.statistics import CONFIDENCE, difference, mean_intervals
from oamrf_core.experiments.tuning.objectives import TEST, TUNING
from oamrf_core.experiments.tuning.search import Rows, Search, Trial
from oamrf_core.options import Value, options_of


@dataclass(frozen=True)
class Answer:
    """The best trial beside the defaults.

    Attributes
    ----------
    values, method
        The best values of the searched options, and the method that has them.
    table
        A row for the defaults and one for the best trial: values, score on each part, and CPU time in the test.
    gain, low, high
        How much better than the defaults it was in the test, and the confidence interval of that.
    headline, evidence
        The conclusion in a sentence, and what it rests on.
    doubts, failures
        Lines on the best's test runs whose status is a warning, and on any runs that failed.
    """

    values: dict[str, Value]
    method: Method
    table: pd.DataFrame
    gain: float
    low: float
    high: float
    headline: str
    evidence: str
    doubts: list[str]
    failures: list[str]

    @property
    def is_better(self) -> bool:
        return self.low > 0


def answer_of(search: Search, rows: Rows) -> Answer:
    """Judge a search from its rows, which must be complete. Raises ``InputError`` if a run that it needs failed."""
    objective, trials = search.objective, search.trials(rows)
    best = search.best(trials, rows)
    _require_results("The defaults", search.defaults.cases, rows)
    lines, scores = [], []
    for name, trial in (("Defaults", search.defaults), ("Best found", best)):
        cases = search.test_cases(trial)
        _require_results(f"In the test, the {name.lower()}", cases, rows)
        own = [rows[case.key] for case in cases]
        scores.append(objective.scores(cases, own))
        test, seconds = (np.mean([row[measure] for row in own]) for measure in (objective.measure, "cpu_seconds"))
        title = title_of(objective.measure)
        measured = {
            f"{title}, tuning": search.score(trial, rows),
            f"{title}, test": test,
            title_of("cpu_seconds"): seconds,
        }
        lines.append({"": name, **{key: value_text(value) for key, value in trial.values.items()}, **measured})

    gains = scores[0].assign(score=objective.sign * difference(scores[1]["score"], scores[0]["score"]))
    gain, low, high = mean_intervals(gains, [], "score").loc[0, ["mean", "low", "high"]]
    evidence = (
        f"Tried {len(trials) - 1} settings on {objective.describe(TUNING)}, and tested the best on "
        f"{objective.describe(TEST)}."
    )
    notes = doubts(own), failures(list(rows.values()))
    declared = options_of(best.loaded.solver)
    changed = tuple(pair for pair in best.loaded.method.options if pair[1] != declared[pair[0]].default)
    method, headline = replace(best.loaded.method, options=changed), _headline(best, objective.measure, gain, low, high)
    return Answer(best.values, method, pd.DataFrame(lines), gain, low, high, headline, evidence, *notes)


def _require_results(who: str, cases: list[Case], rows: Rows) -> None:
    for case in cases:
        if reason := rows[case.key]["error"]:
            raise InputError(
                f"{who} failed on {case.labels['image']} ({reason.rstrip('.')})", "mend that, or tune on other data"
            )


def _headline(best: Trial, measure: str, gain: float, low: float, high: float) -> str:
    if not best.number:
        return "Keep the defaults: no setting that was tried beat them."
    values = ", ".join(f"{name} = {value_text(value)}" for name, value in best.values.items())
    decimals, unit = (3, " in SSIM") if measure == "ssim" else (2, " dB")
    size, least, most = (f"{number:+z.{decimals}f}" for number in (gain, low, high))
    figure = f"{size}{unit} ({CONFIDENCE:.0%} interval {least} to {most})"
    if low > 0:
        return f"Use {values}: in the test it gains {figure}."
    if high < 0:
        return f"Keep the defaults: {values} won the search, but in the test it loses, {figure}."
    return f"The best found is {values}, but its gain in the test, {figure}, is within noise."
