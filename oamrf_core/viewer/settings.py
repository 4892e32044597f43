"""Everything that a visitor has chosen on Live and Compare, and the nearest set-up that can run."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from oamrf_core.errors import InputError
from oamrf_core.experiments.setup import Method, Scene, solver_title
from oamrf_core.gallery import gallery
from oamrf_core.options import options_of
from oamrf_core.simulation import Acquisition
from oamrf_core.solvers.registry import DEFAULT_SOLVER, SOLVERS, plugin_names, solver_class
from oamrf_core.viewer.sources import OWN_IMAGE, OwnPicture, Source

SMALLEST_SIZE, LARGEST_SIZE = 4, 256
MOST_METHODS = 8

_MATRIX_FREE_SENSING = "fast"
# At this rate OA-MRF leads its ablations on average (docs/claims.md), and its lead on this digit is a typical one.
_OPENING_IMAGE, _OPENING_RATE = "digit-2", 0.22


class _Suited(NamedTuple):
    """What comes with an image of some collection. Live has ``baselines``, and Compare has ``rivals``."""

    size: int
    sensing: str
    transform: str
    baselines: tuple[str, ...] = (DEFAULT_SOLVER, "bernoulli", "lasso", "tv")
    rivals: tuple[str, ...] = ("oamrf", DEFAULT_SOLVER, "lasso", "tv")


_LARGE = (DEFAULT_SOLVER, "turbo-amp", "lasso", "tv"), (DEFAULT_SOLVER, "learned", "lasso", "tv")

# A link that leaves a setting out gets it from here, so to change any but ``rivals`` is to change old links.
_SUITED = {
    "digits": _Suited(28, "bernoulli", "identity"),
    "faces": _Suited(32, "bernoulli", "dct"),
    "pictures": _Suited(32, "bernoulli", "db2"),
    "photos": _Suited(128, _MATRIX_FREE_SENSING, "auto", *_LARGE),
    "scans": _Suited(128, "radial", "auto", *_LARGE),
    "charts": _Suited(128, _MATRIX_FREE_SENSING, "auto", *_LARGE),
}


@dataclass(frozen=True)
class Setup:
    """Live steps ``method`` beside ``baselines``; Compare runs ``rivals``. Both measure ``scene``.

    The defaults are what a link means by leaving a setting out. The bare address has ``opening_setup`` instead.

    Attributes
    ----------
    picture
        The ``id`` of the visitor's own picture, if the scene is of one.
    chosen
        Which of "sensing", "method", "baselines" and "rivals" the visitor chose. Those stay when the kind of image
        changes, and the page says why if they cannot.
    """

    scene: Scene = Scene("digit-3", 28)
    method: Method = Method("oamrf", "identity")
    baselines: tuple[str, ...] = _SUITED["digits"].baselines
    rivals: tuple[Method, ...] = tuple(map(Method, _SUITED["digits"].rivals))
    picture: str = ""
    chosen: frozenset[str] = field(default=frozenset(), compare=False)

    def with_image(self, key: str) -> Self:
        """Another gallery image. One of another kind brings the settings that suit it."""
        old, new = gallery().get(self.scene.image), gallery()[key]
        if old and old.collection == new.collection:
            return self.with_scene(image=key)
        return self.suited_to(key, new.collection)

    def with_picture(self, picture: OwnPicture) -> Self:
        """The visitor's own picture, with the settings that suit it."""
        return replace(self.suited_to(OWN_IMAGE, picture.collection), picture=picture.id)

    def suited_to(self, image: str, collection: str) -> Self:
        """``image`` with the size, transform, sensing and methods that suit ``collection``, less those chosen."""
        suited, how, plugins = _SUITED[collection], self.scene.acquisition, tuple(plugin_names())
        if "sensing" not in self.chosen:
            how = replace(how, mask="").with_sensing(suited.sensing)
        transform = suited.transform if suited.transform in solver_class(self.method.solver).transforms else "auto"
        # Compare's methods get the transforms that Live's do, so that a method scores the same on both pages.
        first, *others = (name for name in suited.rivals + plugins if name in SOLVERS)
        rivals = tuple(live_methods(Method(first, suited.transform), others))
        methods = {"baselines": suited.baselines + plugins, "rivals": rivals}
        unchosen: dict[str, Any] = {
            name: some[:MOST_METHODS] for name, some in methods.items() if name not in self.chosen
        }
        setup = self.with_scene(image=image, size=suited.size, acquisition=how)
        return replace(setup, method=replace(self.method, transform=transform), picture="", **unchosen)

    def with_scene(self, **values: Any) -> Self:
        """Some of the scene's fields changed."""
        return replace(self, scene=replace(self.scene, **values))

    def with_chosen_scene(self, scene: Scene) -> Self:
        """The scene as the visitor changed it."""
        same = sensing_of(scene.acquisition) == sensing_of(self.scene.acquisition)
        return replace(self, scene=scene, chosen=self.chosen if same else self.chosen | {"sensing"})

    def with_chosen(self, **values: Any) -> Self:
        """The visitor's own ``method``, ``baselines`` or ``rivals``."""
        return replace(self, chosen=self.chosen | set(values), **values)


def opening_setup() -> Setup:
    """What the bare address shows."""
    return Setup().suited_to(_OPENING_IMAGE, "digits").with_scene(acquisition=Acquisition(rate=_OPENING_RATE))


def sensing_of(how: Acquisition) -> tuple[object, ...]:
    """The part of an acquisition that the choice of sensing covers."""
    return how.kind, how.mask


def workable_source(setup: Setup, picture: OwnPicture | None) -> tuple[Source, list[str]]:
    """The scene or, if that cannot be measured, the nearest that can; and a sentence on any such change."""
    source, how = Source.simulated(setup.scene, picture), setup.scene.acquisition
    try:
        source.check()
    except InputError as error:
        how = replace(how, mask="") if how.mask else how.with_sensing(_MATRIX_FREE_SENSING)
        source, notes = workable_source(setup.with_scene(acquisition=how), picture)
        return source, [f"{error.cause}, so the sensing is “{how.kind.title}” instead.", *notes]
    return source, []


def workable_method(method: Method, source: Source) -> tuple[Method, list[str]]:
    """``method``, or else it with another transform, or else the default solver; and a sentence on any change."""
    method = as_declared(method)
    reason = obstacle(method, source)
    if reason is None:
        return method, []
    cause = reason.cause
    if obstacle(automatic := replace(method, transform="auto"), source) is None:
        return automatic, [f"{cause}, so the transform is chosen automatically instead."]
    fallback = Method(DEFAULT_SOLVER, method.transform)
    fallback = Method(DEFAULT_SOLVER) if obstacle(fallback, source) else fallback
    return fallback, [f"{cause}, so {solver_title(DEFAULT_SOLVER)} runs instead."]


def workable_methods(methods: Sequence[Method], source: Source) -> tuple[list[Method], list[str]]:
    """Those that can take this source, or a stand-in if none can; and a sentence for each that is left out."""
    reasons = {method: obstacle(method, source) for method in methods}
    if able := [method for method in methods if not reasons[method]]:
        return able, list(dict.fromkeys(f"{why.cause}, so it is left out." for why in reasons.values() if why))
    method, notes = workable_method(methods[0], source)
    return [method], notes


def obstacle(method: Method, source: Source) -> InputError | None:
    """Why the method cannot take this source, if it cannot."""
    try:
        method.check(source.grid, source.measurements)
    except InputError as error:
        return error
    return None


def as_declared(method: Method) -> Method:
    """``method`` without the options that its solver does not take as they are: a plug-in's change as it is edited."""
    declared, options = options_of(solver_class(method.solver)), []
    for name, value in method.options:
        with suppress(KeyError, InputError):
            options.append((name, declared[name].checked(name, value)))
    return replace(method, options=tuple(options))


def live_methods(stepped: Method, baselines: Sequence[str]) -> list[Method]:
    """A baseline shares the stepped method's transform, unless it can choose its own or cannot take that one."""
    methods = [stepped]
    for name in baselines:
        takes = solver_class(name).transforms
        methods.append(
            Method(name, stepped.transform if stepped.transform in takes and "auto" not in takes else "auto")
        )
    return list(dict.fromkeys(methods))
