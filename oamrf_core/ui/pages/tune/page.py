"""The Tune page: controls, a chart that fills in as runs finish, and what can be taken away."""

from functools import partial

import streamlit as st

from oamrf_core.errors import InputError
from oamrf_core.experiments.report.comparison import doubts, failures
from oamrf_core.ui.controls.widgets import download_button, plain
from oamrf_core.ui.pages.tune.chart import search_chart, sweep_chart
from oamrf_core.ui.pages.tune.controls import STATE, presentation, sidebar
from oamrf_core.ui.pages.tune.link import to_query
from oamrf_core.ui.pages.tune.plan import Plan
from oamrf_core.ui.pages.tune.plan_cases import ExperimentWork, SearchWork, SweepWork
from oamrf_core.ui.pages.tune.queued_cases import Work
from oamrf_core.ui.pages.tune.results import show_answer, show_experiment
from oamrf_core.ui.pages.tune.run_summaries import pinned_data
from oamrf_core.ui.pages.tune.visit import MAX_PINNED_RUNS, Visit, csv_of
from oamrf_core.ui.state.page_state import show_notes
from oamrf_core.viewer.assets import es_module, stylesheet

_CHART = "tune-chart"
_SHOWN_FAILURES = 4
_POLL_SECONDS, _ROWS_A_SECOND = 0.5, 4000
_NO_DATA = {
    "pictures": "Add some pictures in the sidebar. A link or a reload does not bring them back.",
    "measurements": "Open your measurements on the page Your data, then come back. A reload does not keep them.",
}


def tune_page() -> None:
    """Draw the page."""
    plan = STATE.follow().repaired()  # an edited plug-in may have lost an option
    visit: Visit = st.session_state.setdefault("tune.visit", Visit())
    with st.sidebar:
        own = sidebar(plan)
    toolbar = st.container(horizontal=True, vertical_alignment="bottom")
    with toolbar:
        presentation(plan)
    messages = show_notes()
    STATE.publish(to_query(plan))
    if plan.is_search and plan.data != "gallery" and own is None:
        visit.release()
        messages.info(_NO_DATA[plan.data])
        return
    try:
        work = visit.follow(plan, own)
    except InputError as error:
        messages.error(plain(str(error)))
        return
    finished = work.finished  # read once, and first: if the last row lands after this, the chart reruns the page
    with toolbar:
        _buttons(plan, visit, work, finished)
    if finished and isinstance(work, SearchWork):
        with messages:
            show_answer(work)
    # While runs are left, the chart alone is drawn again and again; less often for a long table, which is slow to send.
    pause = None if finished or plan.cancelled else _POLL_SECONDS + work.total / _ROWS_A_SECOND
    st.fragment(_chart, run_every=pause)(plan, visit, work, finished)
    if finished and isinstance(work, ExperimentWork):
        show_experiment(work)


def _buttons(plan: Plan, visit: Visit, work: Work, finished: bool) -> None:
    stopped, kept = plan.cancelled and not finished, visit.overlays(plan)
    switch = partial(STATE.update, cancelled=not stopped)
    st.button("Resume" if stopped else "Cancel", key="tune-stop", on_click=switch, disabled=finished)
    table, name = partial(csv_of, [work, *kept]), "trials.csv" if plan.is_search else "sweep.csv"
    download_button("CSV", table, name, mime="text/csv", key="tune-csv")
    if not isinstance(work, SweepWork) or plan.is_heat_map:
        return
    why = "Leave these curves on the chart, to compare with the next settings that you try on the same axes."
    st.button("Keep curves", key="tune-keep", on_click=visit.keep_curves, disabled=work in visit.kept_sweeps, help=why)
    if work in visit.kept_sweeps or kept:
        st.button("Clear kept", key="tune-clear", on_click=visit.kept_sweeps.clear)


def _chart(plan: Plan, visit: Visit, work: Work, finished: bool) -> None:
    if not finished and not plan.cancelled and not visit.keep_going():
        st.rerun()
    rows = list(work.rows.values())
    chart = search_chart(work) if isinstance(work, SearchWork) else None
    data = {
        "running": not (finished or plan.cancelled),
        "done": len(work.rows),
        "total": work.total,
        "status": _status(work, finished, plan.cancelled),
        "failures": failures(rows)[:_SHOWN_FAILURES],
        "doubts": [] if plan.is_search else doubts(rows),
        "chart": sweep_chart(plan, work, visit.overlays(plan)) if isinstance(work, SweepWork) else chart,
        "pinned": {**pinned_data(visit.pinned_runs.values()), "most": MAX_PINNED_RUNS},
    }
    component = st.components.v2.component("tune", css=stylesheet("tune/tune.css"), js=es_module("tune/main.js"))
    component(data=data, key=_CHART, on_pin_change=partial(_pin, visit))


def _pin(visit: Visit) -> None:
    visit.toggle_pin(str(st.session_state[_CHART]["pin"]).partition(" ")[0])


def _status(work: Work, finished: bool, cancelled: bool) -> str:
    count = f"{len(work.rows):,} of {work.total:,} runs"
    if finished or cancelled:
        return f"Finished {work.total:,} runs" if finished else f"Cancelled after {count}"
    if (seconds := work.seconds_left()) is None:
        return count
    return f"{count}, about {f'{seconds / 60:.0f} min' if seconds > 90 else f'{max(seconds, 1):.0f} s'} left"
