"""The visitor's own pictures or measurements, for a search. They stay in the session, and never go in a link."""

import streamlit as st

from oamrf_core.errors import InputError
from oamrf_core.experiments.datasets import Dataset
from oamrf_core.files.images import IMAGE_TYPES, read_picture
from oamrf_core.ui.controls.widgets import plain
from oamrf_core.ui.pages.tune.plan_cases import OwnData
from oamrf_core.ui.pages.your_data.state import open_problem

_MOST_PICTURES = 20
_WORKING_SIDE = 512
_UPLOADS, _PICTURES, _FAULTS = "tune.uploads", "tune.pictures", "tune.pictures.faults"


def own_data_control(kind: str) -> OwnData:
    """Show where "pictures" or "measurements" come from, and return them if there are any."""
    if kind == "measurements":
        problem = open_problem()
        st.caption("Those that are open on the page Your data." if problem else "None are open yet.")
        st.page_link("pages/your_data.py", label="Go to Your data", icon=":material/upload_file:")
        return problem
    hint = "Half serve for tuning and half for the test, so give six or more. No other visitor can see them."
    uploads = st.file_uploader(
        "Pictures", list(IMAGE_TYPES), accept_multiple_files=True, key=_UPLOADS, on_change=_read_uploads, help=hint
    )
    for fault in st.session_state.get(_FAULTS, ()):
        st.warning(plain(fault))
    pictures = st.session_state.get(_PICTURES)
    if pictures and not uploads:  # Streamlit empties the uploader when its page is left
        st.caption(f"Using the {len(pictures.items)} given before.")
    return pictures


def _read_uploads() -> None:
    uploads, names, images = st.session_state[_UPLOADS], [], []
    faults = [f"Only the first {_MOST_PICTURES} are used."] * (len(uploads) > _MOST_PICTURES)
    for upload in uploads[:_MOST_PICTURES]:
        try:
            images.append(read_picture(upload, at_most=_WORKING_SIDE).pixels)
            names.append(upload.name)
        except InputError as error:
            faults.append(f"Left out: {error}")
    st.session_state[_PICTURES] = Dataset(names, names, images, "pictures") if images else None
    st.session_state[_FAULTS] = faults
