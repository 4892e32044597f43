"""A question's runs, at its own M/N and at the other stops of its slider."""

import json
from dataclasses import replace
from typing import NamedTuple

from oamrf_core.viewer.lesson_files import LessonStep
from oamrf_core.viewer.marks import PlantedMark
from oamrf_core.viewer.packets import packed_text
from oamrf_core.viewer.panels import unneeded_extras
from oamrf_core.viewer.recorder import record
from oamrf_core.viewer.settings import Setup, workable_source
from oamrf_core.viewer.sources import Source
from oamrf_core.viewer.thinning import thinned

_FACTORS = (0.5, 0.7, 1.4, 2)  # of the question's own M/N
_OWN_BYTES, _OTHER_BYTES = 1_400_000, 300_000  # so that a page, with every stop loaded, comes to about 3 MB at most


class Stop(NamedTuple):
    """One position of the slider."""

    rate: float
    source: Source
    is_own: bool


def stops_of(step: LessonStep) -> list[Stop]:
    """Only the question's own, where M/N does not apply to its sensing."""
    how = step.scene.acquisition
    others = {min(float(f"{how.rate * factor:.2g}"), 1.0) for factor in _FACTORS if how.uses_rate}
    scenes = {rate: replace(step.scene, acquisition=replace(how, rate=rate)) for rate in sorted({how.rate, *others})}
    return [Stop(rate, workable_source(Setup(scene), None)[0], rate == how.rate) for rate, scene in scenes.items()]


def run_json(step: LessonStep, stop: Stop) -> str:
    """Run the step's methods at this stop: the packed recording, and the table on any planted mark."""
    recording = record(stop.source, step.methods, layout=step.layout, without=unneeded_extras(step.panels))
    mark = PlantedMark.of(stop.source)
    packed = packed_text(thinned(recording, _OWN_BYTES if stop.is_own else _OTHER_BYTES))
    return json.dumps({"packed": packed, "table": mark.table(recording.tracks) if mark else []})
