"""What the Your data page finds: the verdict, the ranking, both sides of each doubt, and the files to save."""

import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from oamrf_core.arrays import Array
from oamrf_core.experiments.setup import Method, solver_title
from oamrf_core.files.results import display_levels, image_bytes, scaling_note
from oamrf_core.holdout import Check, Verdict
from oamrf_core.problem import Problem
from oamrf_core.result import Result
from oamrf_core.transforms.catalogue import transform_title
from oamrf_core.ui.controls.widgets import download_button, markdown_table, plain, preview
from oamrf_core.ui.jobs.scheduler import Job
from oamrf_core.ui.pages.your_data.checked_problem import CheckedProblem
from oamrf_core.ui.pages.your_data.state import ORDER_LABELS, choose

_POLL_SECONDS = 0.2
_SAVED = {".png": "Picture (PNG)", ".tif": "Float TIFF", ".npy": "NumPy", ".mat": "MATLAB"}
_FILM = {".gif": "Film (GIF)"}


def follow(jobs: list[Job[Any]], draw: Callable[[], None], pulse: DeltaGenerator) -> None:
    """Call ``draw`` now and whenever a job ends, until all have. Any click interrupts this, so it comes last."""
    drawn = None
    while drawn != len(jobs):
        ended = sum(job.done for job in jobs)
        if ended != drawn:
            draw()
            drawn = ended
        else:
            time.sleep(_POLL_SECONDS)
            pulse.empty()  # Streamlit notices a click, or that the visitor has left, only while the script draws
        for job in jobs:
            job.want()


def show_verdict(place: DeltaGenerator, jobs: dict[Method, Job[Check]]) -> None:
    """The best method's verdict: one that predicts well shows that A and y agree, however the others do."""
    first = next(iter(jobs.values()))
    best = _best(jobs)
    if best and best.verdict is Verdict.AGREE:
        place.success(plain(str(best)), icon=":material/verified:")
    elif not first.done or (best is None and not all(job.done for job in jobs.values())):
        place.info("Checking: some measurements are held back, to be predicted from the rest.", icon=":material/timer:")
    elif best is None:
        place.warning(plain(first.error or "The held-out check was stopped."), icon=":material/warning:")
    else:
        alert = place.error if best.verdict is Verdict.MISMATCH else place.warning
        alert(plain(str(best)), icon=":material/warning:")


def offer_mending(place: DeltaGenerator, jobs: dict[Method, Job[Check]], checked: CheckedProblem) -> None:
    if (best := _best(jobs)) and best.slip:
        note = f"As the check suggested, this was mended: {best.slip.description}"
        place.button("Recover it that way", on_click=checked.mend, args=(best.slip.problem, note), type="primary")


def _best(jobs: dict[Method, Job[Check]]) -> Check | None:
    return min((job.items[0] for job in jobs.values() if job.items), key=lambda check: check.error, default=None)


def show_ranking(place: DeltaGenerator, jobs: dict[Method, Job[Check]]) -> None:
    def rank(method: Method) -> float:
        return jobs[method].items[0].error if jobs[method].items else math.inf

    rows = [["Method", "Transform", "Error"]]
    for method in sorted(jobs, key=rank):
        job = jobs[method]
        if job.items:
            check = job.items[0]
            cells = transform_title(check.transform), "none" if math.isnan(check.error) else f"{check.error:.3f}"
        else:
            cells = (job.error, "") if job.error else ("", "…")
        rows.append([solver_title(method.solver), *cells])
    place.markdown(markdown_table(rows, labels=2))


def show_orders(place: DeltaGenerator, job: Job[tuple[str, Array]], chosen: str) -> None:
    if not job.done or job.error or job.stopped:
        place.caption(plain(job.error or "Sketching the image both ways…"))
        return
    sketches = dict(job.items)
    if np.array_equal(sketches["C"], sketches["F"]):
        place.caption("These patterns carry their own shape, so the pixel order makes no difference.")
        return
    with place.container():
        for column, (order, image) in zip(st.columns(2, gap="xsmall", wrap=False), sketches.items(), strict=True):
            label = ORDER_LABELS[order]
            caption = f"✓ {label}" if order == chosen else label
            column.image(preview(image), caption, "stretch", output_format="PNG", alt=f"The image read {label.lower()}")
        st.caption("Quick sketches. The wrong order turns a square image on its side, and scrambles any other.")


def show_dark_levels(place: DeltaGenerator, result: Result, other: Problem, other_image: Array) -> None:
    problem = result.problem
    is_kept = other.dark_level is not None
    level = f"{other.dark_level if is_kept else problem.dark_level_in_doubt:.6g}"
    sides = [(result.image, "none" if is_kept else level), (other_image, level if is_kept else "none")]
    card = place.container(border=True)
    card.markdown(
        "**Is there a dark level?** Every pattern lights the corner pixel, so a constant in the detector reads the "
        "same as a bright corner. Choose the picture that matches your scene (the first is the one above), or cover "
        "the detector and type its reading under Dark level."
    )
    row = card.container(horizontal=True)
    for image, choice in sides:
        label = "No dark level" if choice == "none" else f"A dark level of {float(level):.3g}"
        with row.container(width=200):
            st.image(preview(problem.still(image)), width="stretch", output_format="PNG", alt=label)
            st.button(label, on_click=choose, args=("dark_level", choice), width="stretch")


def show_downloads(method: Method, result: Result | None, name: str) -> None:
    frames = len(result.image) if result and result.image.ndim == 3 and not result.problem.is_colour else 0
    st.markdown(f"**Save {plain(solver_title(method.solver))}'s {f'{frames:,} frames' if frames else 'image'}**")
    levels, stem = display_levels(result.image, result.problem.truth) if result else None, PurePath(name).stem
    with st.container(horizontal=True, gap="xsmall"):
        for suffix, label in (_SAVED | _FILM if frames else _SAVED).items():
            content = partial(image_bytes, result.image, suffix, levels) if result else bytes
            download_button(label, content, f"{stem}-recovered{suffix}", key=f"data.save{suffix}", disabled=not result)
        if result and result.std is not None:
            download_button("Error bars", partial(image_bytes, result.std, ".tif"), f"{stem}-error-bars.tif")
    if levels:
        st.caption(
            f"{scaling_note(levels)} That is for pictures, here and above; the other files hold the values themselves."
        )
    else:
        st.caption("These are ready once the method has run to its end.")
