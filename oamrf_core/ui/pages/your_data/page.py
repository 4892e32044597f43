"""The Your data page: a visitor's own A and y, recovered in the viewer and checked without a true image."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from oamrf_core.errors import InputError
from oamrf_core.files.layout.load_options import Ambiguous, NoPatterns
from oamrf_core.files.problems import describe
from oamrf_core.ui.controls.widgets import download_button, folded, plain
from oamrf_core.ui.pages.your_data import findings
from oamrf_core.ui.pages.your_data.checked_problem import CheckedProblem
from oamrf_core.ui.pages.your_data.controls import ask, changing_files, file_control, method_controls, reading_controls
from oamrf_core.ui.pages.your_data.pattern_maker import pattern_maker
from oamrf_core.ui.pages.your_data.state import STATE, choose, current_problem, uploads
from oamrf_core.ui.pages.your_data.uploads import EXAMPLE_NAME, example_file
from oamrf_core.ui.state.page_state import show_notes
from oamrf_core.ui.viewer import show_viewer
from oamrf_core.viewer.sources import Source

_PICTURES = ("estimate", "baselines", "std")
_WELCOME = """
Drop the readings **y** from your own bench, with the patterns **A** or without, and watch the image come back. Some
readings are held back and predicted from the rest, which shows whether to believe it, and which method suits it.
"""
_ACCEPTED = """
| | May be |
|---|---|
| Files | MATLAB .mat (any version), NumPy .npz or .npy, HDF5, Excel .xlsx, CSV or text |
| A | a matrix or stack; pattern pictures; a mask of pixels or k-space; or just Hadamard, Haar or Fourier, by name |
| y | a row or a column in any units, complementary pairs, many frames, or a row for each block of a block camera |
"""


def your_data_page() -> None:
    settings, files = STATE.follow(), uploads()
    messages = show_notes()
    STATE.publish(settings.query)
    if files.fault:
        messages.error(plain(files.fault), icon=":material/error:")
    if settings.files and not files.files:
        lost = f"The app keeps no files, so {settings.files} did not outlast the reload or come with the link"
        messages.info(f"{plain(lost)}. Drop the same again, and your settings return.", icon=":material/refresh:")
    if "y" not in files.files:
        _welcome()
        return

    with st.sidebar:
        file_control("y")
        file_control("A")
        reading_controls()
    if files.set_aside:
        aside = plain(f"{files.set_aside.variables.name} came with earlier readings, and is not used for these.")
        messages.caption(aside)
    try:
        with messages, st.spinner("Reading the files…"):
            checked = current_problem()
        _recover(checked, messages)
    except Ambiguous as doubt:
        with messages:
            ask(doubt)
    except NoPatterns as lack:
        cure = "Add the patterns in the sidebar, or name them and give the image's shape."
        messages.info(f"{plain(lack.cause)}. {cure}", icon=":material/help:")
        if not settings.typed.keys() & {"sensing", "shape"}:
            messages.button("Try the usual orderings", on_click=choose, args=("sensing", "auto"), type="primary")
    except InputError as error:
        messages.error(plain(str(error)), icon=":material/error:")


def _welcome() -> None:
    with st.container(horizontal_alignment="center"), st.container(width=860):
        st.header("Recover your own measurements", anchor=False)
        st.markdown(_WELCOME)
        for column, role in zip(st.columns(2), "yA", strict=True):
            with column:
                file_control(role)
        with st.container(horizontal=True):
            example = partial(changing_files, uploads().take_example)
            st.button("Try an example", on_click=example, type="primary", icon=":material/play_arrow:")
            download_button(f"Download {EXAMPLE_NAME}", example_file, EXAMPLE_NAME)
        offer = "No patterns yet? Make a set for your mirror array or projector"
        folded(offer, pattern_maker, icon=":material/grid_on:")
        st.markdown(_ACCEPTED)
        st.caption(
            "The example is a simulated single-pixel camera. "
            "Files go only to the computer that runs this app, and no other visitor can see them."
        )


def _recover(checked: CheckedProblem, messages: DeltaGenerator) -> None:
    source, settings = Source.measured(checked.problem), STATE.value
    with st.sidebar:
        method_controls(source)
    verdict, mending = messages.empty(), messages.empty()
    pictures = _PICTURES if source.truth is None else ("truth", *_PICTURES)
    session = show_viewer(
        source, settings.methods, key="data", panels=None if settings.shows_maps else pictures, notify=True
    )
    checks, sketches, result = checked.checks(settings.methods), checked.sketches(), session.result(0)
    other_level = checked.other_dark_level(settings.method)
    if other_level:
        messages.info("The readings cannot settle the dark level, so both pictures are below.", icon=":material/help:")
    if result and result.status.is_trouble:
        messages.warning(plain(result.status.advice), icon=":material/warning:")

    doubt = st.empty()
    reading, ranking, saving = st.columns(3, border=True)
    reading.markdown("**Pixel order**")
    orders = reading.empty()
    ranking.markdown("**Methods, by held-out error**")
    table = ranking.empty()
    ranking.caption("Each predicts the same held-out measurements. Lower is better; a gap of 10% can be chance.")
    with saving:
        findings.show_downloads(settings.method, result, checked.file.name)
    st.markdown("**How the files were read**")
    notes = [describe(checked.problem), *(result.notes if result else checked.problem.notes)]
    st.caption("\n".join(f"- {plain(note)}" for note in notes))

    def draw() -> None:
        findings.show_verdict(verdict, checks)
        findings.show_ranking(table, checks)
        findings.show_orders(orders, sketches, checked.settled.order or "C")

    findings.follow([*checks.values(), sketches, *filter(None, [other_level])], draw, st.empty())
    findings.offer_mending(mending, checks, checked)
    if other_level and other_level.items and result:
        findings.show_dark_levels(doubt, result, *other_level.items[0])
