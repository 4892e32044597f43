"""One visitor's hold on the work, and the runs and curves that they have kept."""

import secrets
import threading
from contextlib import suppress
from weakref import WeakValueDictionary

from oamrf_core.errors import InputError
from oamrf_core.experiments.cases import Case, Row
from oamrf_core.experiments.store import TableLayout
from oamrf_core.solvers.registry import solver_class
from oamrf_core.ui.pages.tune.plan import Plan
from oamrf_core.ui.pages.tune.plan_cases import OwnData, SweepWork, make_work
from oamrf_core.ui.pages.tune.queued_cases import Work

MAX_PINNED_RUNS = 12
MAX_KEPT_SWEEPS = 2

_lock = threading.Lock()
_shared: "WeakValueDictionary[object, Work]" = WeakValueDictionary()


class Visit:
    """Visitors share equal work on the gallery, as a class does that opens one link."""

    def __init__(self) -> None:
        self.work: Work | None = None
        self.pinned_runs: dict[str, tuple[Case, Row]] = {}
        self.kept_sweeps: list[SweepWork] = []
        self._name = secrets.token_hex(8)
        self._request: object = None
        self._own: OwnData = None

    def follow(self, plan: Plan, own: OwnData = None) -> Work:
        """The work of ``plan``, kept running unless it is cancelled. Any earlier work is let go."""
        request = plan.work, tuple(map(solver_class, plan.running_solvers))  # an edited plug-in is another class
        if self.work is None or request != self._request or own is not self._own:
            self.release()
            with _lock:
                self.work = (own is None and _shared.get(request)) or make_work(plan.work, own)
                if own is None:
                    _shared[request] = self.work
            self._request, self._own = request, own
        (self.work.cancel if plan.cancelled else self.work.want)(self._name)
        return self.work

    def keep_going(self) -> bool:
        """Go on wanting the work. Returns false once it has ended, well or badly."""
        with suppress(InputError):
            if self.work:
                self.work.want(self._name)
                return not self.work.finished
        return False

    def release(self) -> None:
        if self.work:
            self.work.cancel(self._name)
        self.work = None

    def overlays(self, plan: Plan) -> list[SweepWork]:
        """The kept sweeps that the chart of ``plan`` shows beneath its own curves."""
        if plan.is_heat_map or not isinstance(self.work, SweepWork):
            return []
        return [
            one for one in self.kept_sweeps if one is not self.work and (one.plan.x, one.plan.y) == (plan.x, plan.y)
        ]

    def keep_curves(self) -> None:
        """Keep this sweep's curves on the chart, under those of later sweeps."""
        if isinstance(self.work, SweepWork) and self.work not in self.kept_sweeps:
            self.kept_sweeps = [*self.kept_sweeps, self.work][-MAX_KEPT_SWEEPS:]

    def toggle_pin(self, key: str) -> None:
        if not self.pinned_runs.pop(key, None) and len(self.pinned_runs) < MAX_PINNED_RUNS:
            for work in (*self.kept_sweeps, self.work):
                if work and "estimate" in work.rows.get(key, {}) and not work.plan.experiment:
                    self.pinned_runs[key] = work.cases[key], work.rows[key]


def csv_of(works: list[Work]) -> bytes:
    """The finished runs of all these, each once, as the commands write them."""
    layouts = [TableLayout(work.cases.values(), work.measures) for work in works]
    records = (record for layout, work in zip(layouts, works, strict=True) for record in layout.records(work.rows))
    whole = TableLayout((case for work in works for case in work.cases.values()), works[0].measures)
    return whole.csv({(record["case"], record["code"]): record for record in records}.values())
