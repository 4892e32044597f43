"""The run file: a NumPy archive of arrays and one JSON manifest, with no pickle, checked in full on opening."""

import io
import json
import math
import types
import zipfile
from dataclasses import fields, is_dataclass
from typing import Any, Literal, get_args, get_origin, get_type_hints

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.errors import InputError
from oamrf_core.solvers.registry import SOLVERS, solver_class
from oamrf_core.viewer.classroom_limits import MEGABYTE, allowance
from oamrf_core.viewer.exports import settled
from oamrf_core.viewer.frames import MAX_DRAWN_PIXELS, MOST_FRAMES, frame_bytes
from oamrf_core.viewer.on_demand import MOST_FILM_FRAMES
from oamrf_core.viewer.recording import Frame, Layer, Recording

FORMAT, VERSION = "oamrf-run", 2

_ARRAY_TYPES = ("float32", "float16", "uint8", "int32")
_MOST_TRACKS, _MOST_LAYERS = 32, 64


def largest_run_file() -> int:
    """In bytes, unpacked: a stepped run and every baseline."""
    return 4 * allowance().frame_bytes


def run_file_bytes(recording: Recording) -> bytes:
    """The array "truth" holds the true image, flat. The manifest names the array of every other layer."""
    arrays: dict[str, Any] = {}
    names: dict[int, str] = {id(recording.truth.values): "truth"} if recording.truth else {}

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            name = names.setdefault(id(value), f"layer{len(names)}")
            arrays[name] = value
            return name
        return {entry.name: getattr(value, entry.name) for entry in fields(value)}

    manifest = json.dumps({"format": FORMAT, "version": VERSION, "recording": recording}, default=plain)
    file = io.BytesIO()
    np.savez_compressed(file, manifest=np.array(manifest.encode()), **arrays)
    return file.getvalue()


def read_run_file(content: bytes) -> Recording:
    """The recording in a run file of any version. Anything else raises ``InputError``."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as packed:
            if sum(member.file_size for member in packed.infolist()) > largest_run_file():
                raise InputError(
                    f"This run file is over the limit of {largest_run_file() // MEGABYTE} MB, unpacked",
                    "save one with fewer methods, or of a smaller image",
                )
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            manifest = json.loads(archive["manifest"].item())
            _require(manifest["format"] == FORMAT)
            if manifest["version"] == 1:
                _upgrade_version_1(manifest["recording"])
            elif manifest["version"] != VERSION:
                raise InputError(
                    f"This run file's format is newer than version {VERSION}", "update OA-MRF Lab to open it"
                )
            recording = _Reader(archive).build(Recording, manifest["recording"])
        _check_sizes(recording)
    except InputError:
        raise
    except Exception:  # a damaged archive can fail in any of zipfile's, zlib's, NumPy's or JSON's ways
        raise InputError(
            "This is not a run file, or it is damaged", "export one from the viewer's Export menu"
        ) from None
    return settled(recording)


def _upgrade_version_1(recording: dict[str, Any]) -> None:
    """Version 1 named methods only by label, drew black at zero, and had one extra, the "survey"."""
    heading, truth = recording["heading"], recording["truth"]
    heading["pixels"] = heading["height"] * heading["width"]
    if truth:
        heading["levels"] = [0, 1 if 0.05 < truth["reach"] <= 1 else truth["reach"] or 1]
    solvers = {solver_class(name).title: name for name, home in SOLVERS.items() if isinstance(home, str)}
    for track in recording["tracks"]:
        title, _, settings = track["about"]["label"].partition(" · ")
        track["about"] |= {"title": title, "settings": settings, "solver": solvers.get(title, title)}
        for frame in () if truth else track["frames"]:
            frame["levels"] = [0, frame["layers"]["image"]["reach"] or 1]
    if survey := recording.pop("survey"):
        recording["extras"] = {"measured": survey, "decay": survey}


class _Reader:
    """Builds the recording's dataclasses from JSON, accepting only the types that their fields declare."""

    def __init__(self, archive: Any) -> None:
        self._archive = archive
        self._layers: dict[str, Layer] = {}
        self._hints: dict[Any, dict[str, Any]] = {}

    def build(self, kind: Any, value: Any) -> Any:
        origin, arguments = get_origin(kind), get_args(kind)
        if origin is types.UnionType:
            return None if value is None else self.build(arguments[0], value)
        if origin is tuple:
            _require(isinstance(value, list))
            return tuple(self.build(arguments[0], entry) for entry in value)
        if origin is dict:
            return {name: self.build(arguments[1], entry) for name, entry in value.items()}
        if origin is Literal:
            _require(value in arguments)
        elif kind is Layer:
            return self._layer(value)
        elif is_dataclass(kind):
            return self._fields(kind, value)
        else:
            _require(type(value) in (int, float) and math.isfinite(value) if kind is float else type(value) is kind)
        return value

    def _fields(self, kind: Any, value: dict[str, Any]) -> Any:
        if kind not in self._hints:
            self._hints[kind] = get_type_hints(kind)
        return kind(**{name: self.build(self._hints[kind][name], entry) for name, entry in value.items()})

    def _layer(self, value: dict[str, Any]) -> Layer:
        name = value["values"]
        if name not in self._layers:
            values: Array = self._archive[name]
            _require(values.ndim == 1 and values.dtype in _ARRAY_TYPES and bool(np.isfinite(values).all()))
            scale, reach = (self.build(float, value[part]) for part in ("scale", "reach"))
            self._layers[name] = Layer(values, scale, reach, self.build(tuple[int, ...], value["offsets"]))
        return self._layers[name]


def _check_sizes(recording: Recording) -> None:
    heading = recording.heading
    sites = heading.height * heading.width
    _require(min(heading.height, heading.width) > 0 and sites <= 2 * MAX_DRAWN_PIXELS)
    _require(heading.layout in ("live", "compare") and 0 < len(recording.tracks) <= _MOST_TRACKS)
    _require(recording.truth is None or recording.truth.values.size in (sites, 3 * sites))
    _require(len(recording.extras) <= _MOST_TRACKS and len(heading.levels) in (0, 2))
    sent = 0
    for name, track in [*(("", track) for track in recording.tracks), *recording.extras.items()]:
        _require(len(track.frames) <= (MOST_FILM_FRAMES if name else MOST_FRAMES))
        for before, frame in zip((None, *track.frames), track.frames, strict=False):
            _require(len(frame.layers) <= _MOST_LAYERS and len(frame.levels) in (0, 2))
            (_check_extra if name else _check_frame)(frame, sites)
            sent += frame_bytes(frame, before)
    _require(sent <= largest_run_file())  # one array may stand in many frames


def _check_frame(frame: Frame, sites: int) -> None:
    _require(frame.layers["image"].values.size in (sites, 3 * sites))
    for name, layer in frame.layers.items():
        values = layer.values
        if name == "boxes":
            _require(values.size % 4 == 0)
        elif name == "edges" and not layer.offsets:
            _require(values.size % 2 == 0 and bool(((values >= 0) & (values < sites)).all()))
        elif name != "image":
            _require(values.size == sites and len(layer.offsets) <= 8)


def _check_extra(frame: Frame, sites: int) -> None:
    sizes = {name: layer.values.size for name, layer in frame.layers.items()}
    for name, size in sizes.items():
        if name.startswith("decay"):
            _require(size == sizes["ranks"])
        elif name in ("measured", "unmeasured"):
            height, width = frame.captions["measured"].height, frame.captions["measured"].width
            _require(min(height, width) > 0 and size in (height * width, 3 * height * width))
        elif name not in ("y", "ranks"):
            _require(size in (sites, 3 * sites) and ("y" in sizes or not name.startswith("pattern")))


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
