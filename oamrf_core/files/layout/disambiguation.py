"""Settling by held-out error what the shapes of the arrays leave open."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from oamrf_core.files.layout.load_options import ORDERS, Ambiguous, LoadOptions
from oamrf_core.holdout import rank_candidates
from oamrf_core.problem import Problem

_AGAINST_THE_USUAL = 2  # times the evidence; scenes of stars or noise reach 1.6 by chance
_NO_CONVENTION = {"block_order", "origin"}
_SAID: dict[str, Callable[[Any], str]] = {
    "order": lambda order: f"a pattern's pixels run {ORDERS[order]}",
    "block_order": lambda order: f"the blocks run {ORDERS[order]}",
    "a_axis": lambda axis: f"the patterns run along axis {axis} of A",
    "y_axis": lambda axis: f"each {('column', 'row')[axis]} of y is one set of readings",
    "origin": lambda origin: f"the phase is measured from the image's {origin}",
}


def settle(
    given: LoadOptions, options: Mapping[str, Sequence[Any]], build: Callable[[LoadOptions], Problem], notes: list[str]
) -> tuple[Problem, LoadOptions]:
    """The problem that best predicts held-out readings, and the choices that gave it.

    ``options`` has the possible values of some fields of ``given``, the usual one first. One that is set stays so.
    Where no value is clearly the best, the usual one is taken, and a note says so. Blocks have no usual order.
    """
    options = {name: values for name, values in options.items() if getattr(given, name) is None}
    combinations = [replace(given, **dict(zip(options, values, strict=True))) for values in product(*options.values())]
    problems = {each: build(each) for each in combinations}
    undecided, best = [name for name, values in options.items() if len(values) > 1], combinations[0]
    while undecided:
        ranking = rank_candidates(problems)
        best = ranking.best
        # Readings beyond the number of pixels say no more of how those lie.
        ranking = replace(ranking, readings=min(problems[best].conditioned.A.shape))
        rivals = {name: [r for r in ranking.scores if getattr(r, name) != getattr(best, name)] for name in undecided}
        unusual = {name for name in undecided if getattr(best, name) != options[name][0]} - _NO_CONVENTION
        margins = {name: _AGAINST_THE_USUAL if name in unusual else 1 for name in undecided}
        doubts = [name for name in undecided if not all(ranking.beats(rival, margins[name]) for rival in rivals[name])]
        if not doubts:
            notes += [
                f"Going by held-out error ({ranking.scores[best]:.3f} against {ranking.scores[others[0]]:.3f}), "
                f"{_SAID[name](getattr(best, name))}."
                for name, others in rivals.items()
            ]
            break
        if doubts == ["block_order"]:
            cause = "The readings do not show whether the blocks run row by row (C) or column by column (F)"
            raise Ambiguous(cause, "block_order", [best.block_order, rivals["block_order"][0].block_order])
        name = min(doubts, key=lambda name: name == "block_order")
        notes.append(f"It is assumed that {_SAID[name](options[name][0])}; the readings do not settle it.")
        problems = {each: problem for each, problem in problems.items() if getattr(each, name) == options[name][0]}
        best = next(iter(problems))
        undecided.remove(name)
    return problems[best], best
