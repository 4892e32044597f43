"""The set-up that Live and Compare share."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from oamrf_core.arrays import Array
from oamrf_core.experiments.setup import Method, Scene
from oamrf_core.ui.state.page_state import PageState
from oamrf_core.ui.state.pictures import add_picture, fetch_linked_picture, keep_in_tab, own_pictures
from oamrf_core.viewer.links import read_query
from oamrf_core.viewer.query import Query
from oamrf_core.viewer.settings import Setup, opening_setup, workable_source
from oamrf_core.viewer.sources import OWN_IMAGE, Source

SAVED_RUN = "setup.recording"
"""Where the session holds an open run file."""


def _read(fields: tuple[str, ...], query: Query, old: Setup) -> tuple[Setup, list[str]]:
    """A page's link gives the scene and that page's ``fields``. The other page's are suited to its image."""
    picture = own_pictures().get(query.get("picture", ""))
    linked, ignored = read_query(query, picture)
    if (linked.scene.image, linked.picture) != (old.scene.image, old.picture):
        old = old.with_picture(picture) if picture and linked.picture else old.with_image(linked.scene.image)
    told = {"sensing", *fields}
    chosen = (old.chosen - told) | (linked.chosen & told)
    st.session_state.pop(SAVED_RUN, None)
    return replace(old, chosen=chosen, **{name: getattr(linked, name) for name in ("scene", *fields)}), ignored


LIVE = PageState("", "setup", opening_setup, partial(_read, ("method", "baselines")))
COMPARE = PageState("compare", "setup", opening_setup, partial(_read, ("rivals",)))


def follow_setup(page: PageState[Setup]) -> tuple[Setup, Source, list[str]]:
    """The page's set-up, the nearest scene that can be measured, and a sentence on any difference."""
    fetch_linked_picture()
    setup = page.follow()
    return setup, *workable_source(setup, own_pictures().get(setup.picture))


def publish_setup(page: PageState[Setup], query: Query) -> None:
    """Put ``query`` in the address, with the name of any own picture, which the tab then keeps."""
    picture = own_pictures().get(page.value.picture)
    page.publish(query | ({"picture": picture.id} if picture else {}))
    if picture:
        keep_in_tab(picture)


def revise(change: Callable[[Setup], Setup]) -> None:
    """Apply a visitor's change."""
    LIVE.set(change(LIVE.value))


def open_in_live(scene: Scene, method: Method, pixels: Array | None = None) -> None:
    """Go to Live, with ``method`` on ``scene``. Given ``pixels``, their central square is the visitor's own picture."""
    if pixels is None:
        setup = LIVE.value.with_image(scene.image)
    else:
        setup, scene = LIVE.value.with_picture(add_picture(pixels)), replace(scene, image=OWN_IMAGE)
    LIVE.set(setup.with_chosen_scene(replace(scene, size=scene.size or setup.scene.size)).with_chosen(method=method))
    st.session_state.pop(SAVED_RUN, None)
    st.switch_page("pages/live.py")
