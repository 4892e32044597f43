"""What one viewer on one visitor's page is showing. Its token is all that the browser needs to ask for it."""

import secrets
import weakref
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from oamrf_core.errors import InputError
from oamrf_core.experiments.setup import Method
from oamrf_core.result import Result, Status
from oamrf_core.solvers.registry import solver_class
from oamrf_core.ui.jobs.runs import STORE, BackgroundRun
from oamrf_core.ui.jobs.scheduler import BYTES_A_PIXEL
from oamrf_core.viewer.on_demand import extra_frames, extra_names
from oamrf_core.viewer.python_export import script_for
from oamrf_core.viewer.recorder import (
    PageLayout,
    Role,
    describe_methods,
    make_heading,
    role_of,
    solver_frames,
    truth_layer,
)
from oamrf_core.viewer.recording import About, Heading, Layer, Recording, Track
from oamrf_core.viewer.settings import obstacle
from oamrf_core.viewer.sources import Source

SESSIONS: "weakref.WeakValueDictionary[str, ViewSession]" = weakref.WeakValueDictionary()
"""By token, which cannot be guessed. Only its visitor's page keeps a session alive."""

_BACKGROUND_LAG = 10.0  # the stepped method goes first


class Slot:
    """One track of a view. This one never changes."""

    def __init__(self, track: Track) -> None:
        self.about, self._track = track.about, track

    def track(self) -> Track:
        return self._track

    def cancel(self) -> None:
        """Stop wanting the run, and keep what it has given."""

    @property
    def result(self) -> Result | None:
        return None

    @property
    def is_absent(self) -> bool:
        """Whether asking for the track would begin a run."""
        return False


class RunSlot(Slot):
    """Follows a run, and begins it again if it was abandoned or dropped from the store.

    A run without a key is private: it never enters the store, and lasts as long as the slot.
    """

    def __init__(self, about: About, key: Hashable | None, make: Callable[[], BackgroundRun], watcher: str) -> None:
        self.about, self._key, self._make, self._watcher = about, key, make, watcher
        self._run: Callable[[], BackgroundRun | None] = lambda: None
        self._ended: Track | None = None

    def track(self) -> Track:
        if self._ended:
            return self._ended
        run = self._run()
        if run is None or run.job.stopped:
            try:
                run = self._begin()
            except InputError as error:
                return Track("", self.about, "waiting", str(error), False)
        run.job.want(self._watcher)
        return run.track(self.about)

    def cancel(self) -> None:
        run = self._run()
        if run is None or not run.job.done:
            so_far = run.track(self.about) if run else Track("", self.about, "", "", True)
            self._ended = replace(so_far, state=Status.CANCELLED.value, note=Status.CANCELLED.advice, done=True)
        if run:
            run.job.cancel(self._watcher)

    @property
    def result(self) -> Result | None:
        run = self._run()
        return run.result if run else None

    @property
    def is_absent(self) -> bool:
        run = self._run()
        return not self._ended and (run is None or run.job.stopped)

    def _begin(self) -> BackgroundRun:
        if self._key is None:
            run = self._make()
            self._run = lambda: run
        else:
            run = STORE.get(self._key, self._make, self._watcher)
            self._run = weakref.ref(run)
        return run


class FollowingSlot(RunSlot):
    """A private run that is made from others' results, so it begins only once they have ended."""

    def __init__(self, leaders: Sequence[Slot], make: Callable[[], BackgroundRun], watcher: str) -> None:
        super().__init__(About(), None, make, watcher)
        self._leaders = leaders

    def track(self) -> Track:
        if self.is_absent and not all(slot.track().done for slot in self._leaders):
            return Track("", self.about, "waiting", "Waiting for the run to end.", False)
        return super().track()


class ViewSession:
    """A slot for each method, and the ``extras``, which are computed only once somebody looks at them."""

    def __init__(self, heading: Heading, truth: Layer | None) -> None:
        self.heading, self.truth = heading, truth
        self.slots: list[Slot] = []
        self.extras: dict[str, Slot] = {}
        self.token = secrets.token_urlsafe(24)
        SESSIONS[self.token] = self

    def tracks(self) -> list[Track]:
        return [slot.track() for slot in self.slots]

    def result(self, index: int) -> Result | None:
        """The final result of a run on a measured problem, once it has ended by itself."""
        return self.slots[index].result

    def recording(self) -> Recording:
        """The runs as they stand, with those extras that have been begun."""
        begun = {name: slot.track() for name, slot in self.extras.items() if not slot.is_absent}
        return Recording(self.heading, self.truth, tuple(self.tracks()), begun)

    def close(self) -> None:
        for slot in [*self.slots, *self.extras.values()]:
            slot.cancel()
        SESSIONS.pop(self.token, None)


def start_session(source: Source, methods: Sequence[Method], layout: PageLayout, link: str = "") -> ViewSession:
    """Begin the runs. ``link`` is the query that sets them up again."""
    described = list(zip(methods, describe_methods(methods), strict=True))
    runnable = [(method, about.label) for method, about in described if not obstacle(method, source)]
    script = script_for(source, *zip(*runnable, strict=True)) if source.scene and runnable else ""
    session = ViewSession(replace(make_heading(source, layout), link=link, script=script), truth_layer(source))
    for index, (method, about) in enumerate(described):
        session.slots.append(_solver_slot(source, method, about, role_of(index, layout), session.token))
    for name in extra_names(source, methods[0] if layout == "live" else None):
        session.extras[name] = _extra_slot(name, source, methods[0], session.slots, session.token)
    session.tracks()
    return session


def reopened_session(recording: Recording) -> ViewSession:
    # A file can come from anyone, so its script is never offered as ours.
    session = ViewSession(replace(recording.heading, script=""), recording.truth)
    session.slots = [Slot(track) for track in recording.tracks]
    session.extras = {name: Slot(track) for name, track in recording.extras.items()}
    return session


def _solver_slot(source: Source, method: Method, about: About, role: Role, watcher: str) -> Slot:
    try:
        source.check()
        method.check(source.grid, source.measurements, has_truth=source.truth is not None)
    except InputError as error:
        return Slot(Track("", about, "failed", str(error), True))
    solver, is_private = solver_class(method.solver), source.scene is None

    def make() -> BackgroundRun:
        lag = 1 if role == "stepped" else _BACKGROUND_LAG
        return BackgroundRun(solver_frames(source, method, role), _weight(source, method), lag, watcher, is_private)

    # The class is in the key because a plug-in's changes when its file is saved.
    return RunSlot(about, None if is_private else (source.key, method, solver, role), make, watcher)


def _extra_slot(name: str, source: Source, first: Method, slots: Sequence[Slot], watcher: str) -> Slot:
    def make() -> BackgroundRun:
        steps = extra_frames(name, source, first, slots[0].track(), [slot.result for slot in slots])
        return BackgroundRun(
            steps,
            _weight(source, first if name == "bars" else None),
            1 if name == "measured" else _BACKGROUND_LAG,
            watcher,
        )

    if name in ("split", "bars", "film"):
        return FollowingSlot(slots if name == "film" else slots[:1], make, watcher)
    return RunSlot(About(), (source.key, name) if source.scene else None, make, watcher)


def _weight(source: Source, method: Method | None) -> int:
    """The bytes that a run holds: two copies each of a simulated matrix and of one that it builds, and its state."""
    builds_matrix = method is not None and solver_class(method.solver).max_entries is not None
    return 16 * (source.is_dense + builds_matrix) * source.entries + BYTES_A_PIXEL * source.grid[0] * source.grid[1]
