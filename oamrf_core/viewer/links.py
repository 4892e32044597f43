"""A set-up as a URL's query, and back. The main settings are always written out, so that a link reads plainly."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from urllib.parse import urlencode

from oamrf_core.errors import InputError
from oamrf_core.experiments.setup import Mark, Method, Scene
from oamrf_core.gallery import gallery
from oamrf_core.options import Option, options_of
from oamrf_core.simulation import Acquisition
from oamrf_core.solvers.registry import SOLVERS, solver_class
from oamrf_core.transforms.catalogue import BASES, TRANSFORMS
from oamrf_core.viewer.query import Query, QueryReader, as_text
from oamrf_core.viewer.settings import LARGEST_SIZE, MOST_METHODS, SMALLEST_SIZE, Setup, live_methods, sensing_of
from oamrf_core.viewer.sources import OWN_IMAGE, OwnPicture

_SIZE = Option(SMALLEST_SIZE, "", SMALLEST_SIZE, LARGEST_SIZE)
_COLOUR = Option(False, "")
_TRANSFORM = Option("auto", "", choices=tuple(dict.fromkeys([*TRANSFORMS, *BASES])))


def live_query(scene: Scene, method: Method, baselines: Sequence[str] = Setup.baselines) -> Query:
    """The query of Live's address."""
    return scene_query(scene) | method_query(method, "") | {"baselines": " ".join(baselines)}


def compare_query(scene: Scene, methods: Sequence[Method]) -> Query:
    """The query of Compare's address."""
    query = scene_query(scene)
    for number, method in enumerate(methods, 1):
        query |= method_query(method, str(number))
    return query


def shareable_link(scene: Scene | None, methods: Sequence[Method], layout: str) -> str:
    """The page and query that run these methods again, relative to the app; empty for a visitor's own data."""
    if scene is None or scene.image not in gallery():
        return ""
    baselines = tuple(method.solver for method in methods[1:])
    if layout == "live" and live_methods(methods[0], baselines) == list(methods):
        return f"?{urlencode(live_query(scene, methods[0], baselines))}"
    return f"compare?{urlencode(compare_query(scene, methods))}"


def read_query(query: Mapping[str, str], picture: OwnPicture | None = None) -> tuple[Setup, list[str]]:
    """The set-up in a link, with defaults for what it leaves out; and a sentence for each part that was ignored.

    ``picture`` is the visitor's own picture that the link names, if they have it.
    """
    reader = QueryReader(query)
    usual = _read_image(reader, picture)
    numbers = [str(number) for number in range(1, MOST_METHODS + 1) if f"solver{number}" in query]
    rivals = tuple(method for number in numbers if (method := read_method(reader, number, None)))
    scene, method = read_scene(reader, usual.scene), read_method(reader, "", usual.method) or usual.method
    baselines = reader.names("baselines", SOLVERS, usual.baselines, MOST_METHODS)
    differs = {
        "sensing": sensing_of(scene.acquisition) != sensing_of(usual.scene.acquisition),
        "method": "solver" in query,
        "baselines": baselines != usual.baselines,
        "rivals": rivals not in ((), usual.rivals, Setup.rivals),
    }
    chosen = frozenset(name for name in differs if differs[name])
    # A link that names no solver keeps the four that it has always meant, and gains those that suit its image.
    four = {rival.solver for rival in Setup.rivals}
    rivals = rivals or (*Setup.rivals, *(rival for rival in usual.rivals if rival.solver not in four))[:MOST_METHODS]
    return Setup(scene, method, baselines, rivals, usual.picture, chosen), reader.ignored


def scene_query(scene: Scene) -> Query:
    """The part of a query that says what is measured, and how."""
    size = scene.size or gallery()[scene.image].pixels.shape[0]
    query = {"image": scene.image, "size": str(size)} | acquisition_query(scene.acquisition)
    if scene.colour:
        query["colour"] = "true"
    if scene.sparsity < 1:
        query["sparsity"] = as_text(scene.sparsity)
    if scene.mark:
        query |= {f"mark.{name}": as_text(value) for name, value in asdict(scene.mark).items()}
    return query


def read_scene(reader: QueryReader, usual: Scene) -> Scene:
    """``usual`` with whatever the link says of it, its image apart."""
    how = read_acquisition(reader, usual.acquisition)
    sparsity = reader.value("sparsity", options_of(Scene)["sparsity"], usual.sparsity)
    size, colour = reader.value("size", _SIZE, usual.size), reader.value("colour", _COLOUR, usual.colour)
    mark = usual.mark
    for name, option in options_of(Mark).items():
        if (value := reader.value(f"mark.{name}", option, None)) is not None:
            mark = replace(mark or Mark(), **{name: value})
    return Scene(usual.image, size, how, colour, sparsity, mark)


def acquisition_query(how: Acquisition) -> Query:
    """The sensing, M/N, SNR and seed, then whatever else differs from its default."""
    own = dict(how.parameters)
    texts = {name: as_text(value) for name, value in how.settings().items()}
    named = {f"sensing.{name}" if name in own else _link_name(name): text for name, text in texts.items()}
    return {"sensing": how.sensing} | named


def read_acquisition(reader: QueryReader, usual: Acquisition) -> Acquisition:
    """``usual`` with whatever the link says of it. As in ``simulate``, photons and no SNR mean no other noise."""
    declared, has_snr = options_of(Acquisition), "snr" in reader.unread
    how = usual.with_sensing(reader.value("sensing", declared["sensing"], usual.sensing))
    own = dict(how.parameters)
    own = {
        name: reader.value(f"sensing.{name}", o, own.get(name, o.default)) for name, o in options_of(how.kind).items()
    }
    how = replace(how, parameters=tuple(own.items()))
    with reader.trying("mask"):
        how = replace(how, mask=reader.unread.pop("mask", how.mask))
    for name, option in declared.items():
        with reader.trying(_link_name(name)):
            how = replace(how, **{name: reader.value(_link_name(name), option, getattr(how, name))})
    if how.counts_photons and not (usual.counts_photons or has_snr):
        return replace(how, snr_db=math.inf)
    return how


def _link_name(field: str) -> str:
    return field.removesuffix("_db")


def _read_image(reader: QueryReader, picture: OwnPicture | None) -> Setup:
    """The link's image, with the settings that suit it."""
    image = reader.unread.pop("image", Setup.scene.image)
    with reader.trying("image"):
        if image in gallery():
            return Setup().suited_to(image, gallery()[image].collection)
        if image != OWN_IMAGE:
            raise InputError(f"the gallery has no {image[:40]!r}", "pick one in the sidebar")
        reader.unread.pop("picture", None)
        if picture is None:
            raise InputError(
                "a link cannot carry your own picture, which stays in the tab where it was chosen",
                "choose it again under Your own, or open its run file",
            )
        return Setup().with_picture(picture)
    return Setup()


def method_query(method: Method, suffix: str) -> Query:
    """A method's part of a query. ``suffix`` is its number on Compare, and otherwise empty."""
    options = {f"solver{suffix}.{name}": as_text(value) for name, value in method.options}
    return {f"solver{suffix}": method.solver, f"transform{suffix}": method.transform} | options


def read_method(reader: QueryReader, suffix: str, usual: Method | None) -> Method | None:
    """The inverse of ``method_query``. Where the link names no solver, it is that of ``usual``."""
    solver = reader.value(f"solver{suffix}", Option("", "", choices=tuple(SOLVERS)), usual and usual.solver)
    if solver is None:
        return None
    cls = solver_class(solver)
    suited = usual.transform if usual and usual.transform in cls.transforms else "auto"
    options = reader.changed(options_of(cls), f"solver{suffix}.")
    return Method(solver, reader.value(f"transform{suffix}", _TRANSFORM, suited), options)
