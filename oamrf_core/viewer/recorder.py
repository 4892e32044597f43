"""Run some methods on one problem, and record them for the viewer. The app does the same in the background."""

from collections import Counter
from collections.abc import Collection, Generator, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeVar, cast

from oamrf_core import metrics
from oamrf_core.errors import InputError
from oamrf_core.experiments.setup import Method
from oamrf_core.options import options_of
from oamrf_core.problem import Problem
from oamrf_core.result import Result, Status
from oamrf_core.solvers.base import Solver
from oamrf_core.solvers.registry import AnySolver, make_solver, solver_class, solver_name
from oamrf_core.transforms.catalogue import transform_title
from oamrf_core.viewer.classroom_limits import allowance
from oamrf_core.viewer.frames import frame_bytes, kept_iterations, make_frame, picture_frame, picture_layer, stride
from oamrf_core.viewer.on_demand import extra_frames, extra_names, picture_count
from oamrf_core.viewer.recording import About, Frame, Heading, Layer, Recording, Track
from oamrf_core.viewer.sources import Source

T = TypeVar("T")

PageLayout = Literal["live", "compare"]
"""In "live" the first method is stepped, with its maps, beside the others' pictures; "compare" treats all alike."""

Role = Literal["stepped", "baseline", "rival"]
"""A method's place on the page, which sets how much its frames hold."""


def record(
    subject: Problem | Source,
    methods: Sequence["Method | AnySolver"],
    *,
    layout: PageLayout = "live",
    without: Collection[str] = (),
) -> Recording:
    """Run each method to its end. ``exports.replay_html`` makes a page of the result, and ``run_file_bytes`` a file.

    Parameters
    ----------
    subject
        A problem, with or without its truth, or a simulated scene.
    methods
        Solvers by name, class or instance, or ``Method``s. One that cannot take the problem gets a track that says why.
    without
        Extras to leave out, for a smaller recording: "measured", "decay", "split", "bars" or "film".
    """
    source = subject if isinstance(subject, Source) else Source.measured(subject)
    chosen = [as_method(method) for method in methods]
    if not chosen:
        raise InputError("There is no method to run", "name at least one")
    source.check()
    problem = source.problem()  # held, so that it is simulated once
    tracks, results = [], []
    for index, (method, about) in enumerate(zip(chosen, describe_methods(chosen), strict=True)):
        result: Result | None = None
        try:
            frames, result = _run_out(solver_frames(source, method, role_of(index, layout)))
            tracks.append(Track(str(index), about, result.status.value, result.status.advice, True, frames))
        except InputError as error:
            tracks.append(Track(str(index), about, "failed", str(error), True))
        results.append(result)
    made = {}
    for name in extra_names(source, chosen[0] if layout == "live" else None):
        if name not in without:
            frames, _ = _run_out(extra_frames(name, source, chosen[0], tracks[0], results))
            made[name] = Track(name, About(), Status.CONVERGED.value, "", True, frames)
    del problem
    return Recording(make_heading(source, layout), truth_layer(source), tuple(tracks), made)


def role_of(index: int, layout: PageLayout) -> Role:
    return "rival" if layout == "compare" else "baseline" if index else "stepped"


def solver_frames(source: Source, method: Method, role: Role) -> Generator[Frame | None, None, Result]:
    """Yield a frame for each iteration that is stored and ``None`` for any other, then return the last result."""
    results, budget = source.iterate(method), allowance().frame_bytes
    yield None
    frame: Frame | None = None
    kept = frozenset([1])
    for result in results:
        if result.status is Status.RUNNING and (result.iterations not in kept or budget <= 0):
            yield None
            continue
        is_brief = role == "baseline" and result.status is Status.RUNNING
        before, frame = frame, picture_frame(result) if is_brief else make_frame(result, role == "stepped", frame)
        if before is None:
            frame = _with_phases_used(frame, result) if role == "stepped" else frame
            kept = kept_iterations(frame.layers["image"], source.grid[0] * source.grid[1], budget)
        budget -= frame_bytes(frame, before)
        yield frame
    return result


def make_heading(source: Source, layout: PageLayout) -> Heading:
    height, width = (len(range(0, side, stride(source.grid))) for side in source.grid)
    how = source.scene and source.scene.acquisition
    return Heading(
        source_title(source),
        height,
        width,
        source.grid[0] * source.grid[1],
        source.measurements,
        layout,
        pictures=picture_count(source),
        readings=how.kind.readings if how else Heading.readings,
        photons=large_number(how.photons) if how and how.counts_photons else "",
        levels=() if source.truth is None else metrics.value_range(source.truth),
    )


def truth_layer(source: Source) -> Layer | None:
    return None if source.truth is None else picture_layer(source.truth, source.grid)


def source_title(source: Source) -> str:
    """One line that says what was measured, and how."""
    size = f"{source.grid[0]} × {source.grid[1]}"
    if source.scene is None:
        return f"{size} · {source.measurements:,} measurements"
    how, image = source.scene.acquisition, source.scene.image + " with a planted mark" * bool(source.scene.mark)
    rate = how.rate if how.uses_rate else round(source.measurements / (source.grid[0] * source.grid[1]), 2)
    noises = [f"SNR {how.snr_db:g} dB"] * (how.snr_db < float("inf"))
    noises += [f"{large_number(how.photons)} photons"] * how.counts_photons + [f"{how.bits} bits"] * bool(how.bits)
    measured = f"{source.measurements:,} {how.kind.readings} (M/N {rate:g})"
    return " · ".join([image, size, measured, *(noises or ["no noise"]), f"seed {how.seed}"])


def large_number(count: float) -> str:
    """As it is said: "30,000", "3 million"."""
    for size, word in ((1e9, "billion"), (1e6, "million")):
        if count >= size:
            return f"{count / size:,.4g} {word}"
    return f"{count:,.6g}"


def describe_methods(methods: Sequence[Method]) -> list[About]:
    """Each method's own words, labelled with the settings that tell it from others of the same solver."""
    described = []
    seen: Counter[tuple[Any, ...]] = Counter()
    for method in methods:
        solver = _configured(method)
        twins = [other for other in methods if solver_class(other.solver) is solver_class(method.solver)]
        transform = [transform_title(method.transform)] * (len({twin.transform for twin in twins}) > 1)
        options = [f"{k}={v}" for k, v in method.options if not all((k, v) in twin.options for twin in twins)]
        seen[key := (solver.title, *transform, *options)] += 1
        number = f" ({seen[key]})" if seen[key] > 1 else ""
        about = About(
            label=" · ".join(key) + number,
            title=solver.title + number,
            settings=", ".join(options),
            solver=solver_name(method.solver),
            summary=solver.summary,
            caveat=solver.caveat,
            maps=dict(solver.map_info),
            phases=solver.phases,
            glossaries=tuple(phase.glossary(solver.symbols) for phase in solver.phases),
        )
        described.append(about)
    return described


def as_method(solver: "Method | AnySolver") -> Method:
    """A solver, however it is given, with the options that differ from its defaults."""
    if isinstance(solver, Method):
        return solver
    instance = make_solver(solver)
    options = {name: getattr(instance, name) for name in options_of(instance)}
    changed = sorted(item for item in options.items() if item[1] != options_of(instance)[item[0]].default)
    # ``iterate`` takes a class or an instance as it does a name.
    return Method(cast(str, solver), options=tuple(changed))


def _with_phases_used(frame: Frame, result: Result) -> Frame:
    solver = result.method
    phases = solver.phases_used(result.channels[0].state)
    if phases == solver.phases:
        return frame
    return replace(frame, phases=phases, glossaries=tuple(phase.glossary(solver.symbols) for phase in phases))


def _configured(method: Method) -> Solver[Any] | type[Solver[Any]]:
    """The solver with its options, which its phases may follow. If they are bad its class, and the run says why."""
    try:
        return make_solver(method.solver, **dict(method.options))
    except InputError:
        return solver_class(method.solver)


def _run_out(steps: Generator[Frame | None, None, T]) -> tuple[tuple[Frame, ...], T]:
    frames = []
    while True:
        try:
            frames.append(next(steps))
        except StopIteration as end:
            return tuple(filter(None, frames)), end.value
