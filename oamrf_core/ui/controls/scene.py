"""The sidebar's controls for the image and how it is measured, which Live and Compare share."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import streamlit as st

from oamrf_core.arrays import Array
from oamrf_core.experiments.setup import Scene
from oamrf_core.gallery import COLLECTIONS, gallery
from oamrf_core.options import options_of
from oamrf_core.ui.controls.acquisition import DETECTOR, MEASURING, SHARES, acquisition_controls
from oamrf_core.ui.controls.own_picture import picture_dialog
from oamrf_core.ui.controls.painting import mark_control
from oamrf_core.ui.controls.saved_runs import run_file_control
from oamrf_core.ui.controls.widgets import bound, canvas_control, folded, including
from oamrf_core.ui.state.pictures import own_pictures
from oamrf_core.ui.state.shared_setup import revise
from oamrf_core.viewer.sources import Source
from oamrf_core.viewer.thumbnails import data_url

_SIZES = (16, 28, 32, 48, 64, 96, 128, 192, 256)
_THUMBNAIL = 64


def scene_controls(source: Source, picture: str) -> None:
    """The gallery, the size, and how the image is measured. ``picture`` is the id of any own picture in use."""
    scene = source.scene
    assert scene is not None
    _picker(picture or scene.image)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
        bound(
            st.selectbox,
            "Size",
            "scene.size",
            scene.size,
            partial(_set, "size"),
            options=including(_SIZES, scene.size or _SIZES[0]),
            format_func=lambda size: f"{size} × {size}",
            label_visibility="collapsed",
        )
        if st.button("Your own", icon=":material/add_photo_alternate:"):
            picture_dialog()
    pixels = (own_pictures().get(picture) or gallery()[scene.image]).pixels
    if pixels.ndim == 3 and (pixels[..., 1:] != pixels[..., :1]).any():
        bound(st.toggle, "Colour", "scene.colour", scene.colour, partial(_set, "colour"))
    change = partial(_set, "acquisition")
    acquisition_controls(scene.acquisition, "scene", change, (*MEASURING, "seed"), source.grid)


def folded_scene_controls(source: Source) -> None:
    """The controls that are needed less often, each group folded away."""
    scene = source.scene
    assert scene is not None and source.truth is not None
    how = scene.acquisition
    detector = partial(acquisition_controls, how, "scene", partial(_set, "acquisition"), DETECTOR)
    folded("Photons and bits", detector, expanded=how.counts_photons or bool(how.bits))
    folded("More", partial(_rare_controls, scene, source.truth))


def _rare_controls(scene: Scene, truth: Array) -> None:
    mark_control(scene.mark, truth, "scene.mark", partial(_set, "mark"))
    slider = {"options": including(SHARES, scene.sparsity), "help": options_of(Scene)["sparsity"].help}
    bound(st.select_slider, "Pixels kept, K/N", "scene.sparsity", scene.sparsity, partial(_set, "sparsity"), **slider)
    run_file_control()


def _set(name: str, value: Any) -> None:
    revise(lambda setup: setup.with_chosen_scene(replace(setup.scene, **{name: value})))


def _picker(chosen: str) -> None:
    def pick(key: Any) -> None:
        if picture := own_pictures().get(str(key)):
            revise(lambda setup: setup.with_picture(picture))
        elif str(key) in gallery():
            revise(lambda setup: setup.with_image(key))

    yours = [
        {"key": key, "name": f"Your picture {number}", "src": data_url(picture.pixels, _THUMBNAIL, "webp")}
        for number, (key, picture) in enumerate(own_pictures().items(), 1)
    ]
    groups = [*gallery_groups(), *[{"title": "Yours", "images": yours}] * bool(yours)]
    canvas_control("picker", "scene.picker", {"groups": groups, "chosen": chosen}, pick)


@cache
def gallery_groups() -> list[dict[str, Any]]:
    """Each collection's title and thumbnails, as the picker takes them."""
    return [
        {
            "title": title,
            "images": [
                {"key": key, "name": key, "src": data_url(image.pixels / 255, _THUMBNAIL, "webp")}
                for key, image in gallery().items()
                if image.collection == collection
            ],
        }
        for collection, title in COLLECTIONS.items()
    ]
