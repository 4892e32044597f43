"""The Live page: one method, stepped beside its baselines."""

import streamlit as st

from oamrf_core.experiments.setup import Method
from oamrf_core.ui.controls.method import method_menus, method_options
from oamrf_core.ui.controls.saved_runs import show_saved_run
from oamrf_core.ui.controls.scene import folded_scene_controls, scene_controls
from oamrf_core.ui.controls.widgets import folded, solvers_menu
from oamrf_core.ui.state.page_state import show_notes
from oamrf_core.ui.state.shared_setup import LIVE, follow_setup, publish_setup, revise
from oamrf_core.ui.viewer import show_viewer
from oamrf_core.viewer.links import live_query
from oamrf_core.viewer.settings import MOST_METHODS, live_methods, workable_method, workable_methods


def live_page() -> None:
    """Draw the page."""
    setup, source, notes = follow_setup(LIVE)
    if show_saved_run(LIVE):
        return
    assert source.scene is not None
    method, changes = workable_method(setup.method, source)
    methods, left_out = workable_methods(live_methods(method, setup.baselines), source)

    # The viewer comes first, so that its runs are under way while the sidebar is drawn.
    show_notes(notes + changes * ("method" in setup.chosen) + left_out)
    show_viewer(source, methods, key="live")
    publish_setup(LIVE, live_query(source.scene, method, setup.baselines))

    with st.sidebar:
        scene_controls(source, setup.picture)
        method_menus(method, source, "live", _set_method)
        solvers_menu(
            "Baselines",
            "live.baselines",
            setup.baselines,
            lambda names: revise(lambda setup: setup.with_chosen(baselines=names)),
            max_selections=MOST_METHODS,
            placeholder="None",
            help="They get the same measurements, and the same transform unless they choose their own.",
        )
        folded("Options of the method", lambda: method_options(method, "live", _set_method))
        folded_scene_controls(source)


def _set_method(method: Method) -> None:
    revise(lambda setup: setup.with_chosen(method=method))
