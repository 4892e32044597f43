"""The bytes that the viewer reads: the length of a JSON header, the header, then the layers' arrays."""

import base64
import gzip
import json
import struct
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from oamrf_core.experiments.palette import method_styles, setting_styles
from oamrf_core.result import Status
from oamrf_core.transforms.catalogue import TRANSFORMS, transform_title
from oamrf_core.viewer.recording import About, Frame, Heading, Layer, Recording, Track

_ALIGNMENT = 4  # typed arrays must start at a multiple of their item's size
_TROUBLES = {"failed", *(status.value for status in Status if status.is_trouble)}


class Packet:
    """Some of a recording, which assets/viewer/data/recording.js adds to what it holds."""

    def __init__(self) -> None:
        self.size = 0
        self._header: dict[str, Any] = {"tracks": {}}
        self._arrays: list[bytes] = []

    def add_heading(
        self, heading: Heading, truth: Layer | None, methods: Sequence[About], extras: Iterable[str]
    ) -> None:
        """What never changes. A method's slot is its place among them, and an extra's slot is its name."""
        styles = method_styles([about.solver for about in methods])
        self._header |= {
            "heading": heading,
            "truth": truth and self._layer(truth),
            "methods": [vars(about) | {"style": style} for about, style in zip(methods, styles, strict=True)],
            "extras": list(extras),
            "transforms": {
                name: {"title": transform_title(name), "style": style}
                for name, style in zip(TRANSFORMS, setting_styles(len(TRANSFORMS)), strict=True)
            },
        }

    def add_track(self, slot: str, track: Track, start: int = 0, limit: float = float("inf")) -> None:
        """The frames from ``start`` on, until the packet holds ``limit`` bytes. A layer left as null is unchanged."""
        frames = []
        for index in range(start, len(track.frames)):
            frames.append(self._frame(track.frames[index], track.frames[index - 1] if index else None))
            if self.size >= limit:
                break
        complete = start + len(frames) == len(track.frames)
        self._header["tracks"][slot] = {
            "id": track.id,
            "state": track.state if complete else "running",
            "note": track.note,
            "done": track.done and complete,
            "trouble": complete and track.state in _TROUBLES,
            "start": start,
            "frames": frames,
        }

    def __bytes__(self) -> bytes:
        header = _padded(json.dumps(self._header, separators=(",", ":"), allow_nan=False, default=vars).encode(), b" ")
        return b"".join([struct.pack("<I", len(header)), header, *self._arrays])

    def _frame(self, frame: Frame, before: Frame | None) -> dict[str, Any]:
        held = before.layers if before else {}
        layers = {name: None if held.get(name) is layer else self._layer(layer) for name, layer in frame.layers.items()}
        given = {name: value for name, value in vars(frame).items() if value not in (None, ())}
        return given | {"layers": layers}

    def _layer(self, layer: Layer) -> list[Any]:
        entry = [layer.values.dtype.name, self.size, layer.values.size, layer.scale, layer.reach, layer.offsets]
        self._arrays.append(_padded(layer.values.tobytes(), b"\0"))
        self.size += len(self._arrays[-1])
        return entry


def whole_packet(recording: Recording) -> bytes:
    """All of a recording at once."""
    packet = Packet()
    methods = {str(index): track for index, track in enumerate(recording.tracks)}
    packet.add_heading(recording.heading, recording.truth, [one.about for one in methods.values()], recording.extras)
    for slot, track in (methods | recording.extras).items():
        packet.add_track(slot, track)
    return bytes(packet)


def packed_text(recording: Recording) -> str:
    """A recording as text for a page that stands alone, without the link and the script that need the app."""
    packet = whole_packet(replace(recording, heading=replace(recording.heading, link="", script="")))
    return base64.b64encode(gzip.compress(packet, compresslevel=3)).decode()


def _padded(content: bytes, filler: bytes) -> bytes:
    return content + filler * (-len(content) % _ALIGNMENT)
