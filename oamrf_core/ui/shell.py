"""What surrounds every page."""

import streamlit as st

from oamrf_core._support.paths import ASSETS
from oamrf_core.solvers.registry import plugin_names, solver_class
from oamrf_core.viewer.assets import stylesheet
from oamrf_core.viewer.classroom_limits import is_shared

_PLUGIN_POLL_SECONDS = 1
_SHARING_NOTICE = (
    "This app is shared with the local network, without a password or encryption. "
    "Visitors cannot see one another's pictures or files."
)


def draw_shell() -> None:
    icon = str(ASSETS / "viewer" / "icon.svg")
    st.set_page_config("OA-MRF Lab", icon, "wide", initial_sidebar_state=300)
    st.logo(str(ASSETS / "viewer" / "logo.svg"), icon_image=icon, size="large")
    st.html(f"<style>{stylesheet('controls/shell.css')}</style>")
    if is_shared():
        st.container(key="sharing").caption(f":material/lan: {_SHARING_NOTICE}")
    if plugin_names():
        _follow_plugins(_plugin_classes())


@st.fragment(run_every=_PLUGIN_POLL_SECONDS)
def _follow_plugins(drawn: list[type]) -> None:
    """Draw the page again once a plug-in's file has been saved."""
    if _plugin_classes() != drawn:
        st.rerun()


def _plugin_classes() -> list[type]:
    return [solver_class(name) for name in plugin_names()]
