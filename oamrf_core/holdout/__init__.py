"""Judging without a true image, by readings that the solver never saw. This runs only when asked for.

``split`` checks a solver, ``ranking`` compares ways to read a file, and ``slips`` lists the usual misreadings.
The quick tests that end every run are in ``oamrf_core.final_status``.
"""

from oamrf_core.holdout.ranking import Ranking, rank_candidates, sketch
from oamrf_core.holdout.slips import Slip
from oamrf_core.holdout.split import USUAL_SOLVERS, Split, held_out, rank_solvers
from oamrf_core.holdout.verdicts import Check, Verdict

__all__ = [
    "USUAL_SOLVERS",
    "Check",
    "Ranking",
    "Slip",
    "Split",
    "Verdict",
    "held_out",
    "rank_candidates",
    "rank_solvers",
    "sketch",
]
