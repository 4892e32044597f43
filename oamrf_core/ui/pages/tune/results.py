"""What the Tune page shows once the work is over: a search's answer, or an experiment's figures."""

from functools import partial

import streamlit as st

from oamrf_core.errors import InputError
from oamrf_core.experiments.engine import sound_rows
from oamrf_core.experiments.labels import readable, rounded
from oamrf_core.experiments.store import TableLayout
from oamrf_core.ui.controls.widgets import download_button, plain
from oamrf_core.ui.pages.tune.plan_cases import ExperimentWork, SearchWork
from oamrf_core.ui.pages.your_data.state import STATE as YOUR_DATA
from oamrf_core.ui.state.shared_setup import open_in_live


def show_answer(work: SearchWork) -> None:
    try:
        answer = work.answer
    except InputError as error:
        st.error(plain(str(error)))
        return
    words = f"**{plain(answer.headline)}** {plain(' '.join([answer.evidence, *answer.doubts]))}"
    (st.success if answer.is_better else st.info)(words)
    scores, button = st.columns([3, 1], vertical_alignment="center")
    scores.table(answer.table.map(rounded).map(plain).rename(columns=plain).set_index(""))
    is_real = work.plan.data == "measurements"
    if not button.button(f"Open the best in {'Your data' if is_real else 'Live'}", type="primary"):
        return
    if is_real:
        YOUR_DATA.update(method=answer.method)
        st.switch_page("pages/your_data.py")
    tested = work.search.test_cases(work.search.defaults)[0].arguments[0]
    open_in_live(tested.scene, answer.method, None if work.plan.data == "gallery" else tested.sample.pixels)


def show_experiment(work: ExperimentWork) -> None:
    from oamrf_core.experiments.figures import figure_bytes  # Matplotlib is slow to load, and only this needs it

    table = sound_rows(TableLayout(work.cases.values(), work.measures).table(work.rows, work.experiment.arrays))
    if table.empty:
        return
    with st.spinner("Drawing the figures"):
        work.figures = work.figures or [
            (one, figure_bytes(one, "svg").decode()) for one in work.experiment.figures(table)
        ]
    for number, (figure, svg) in enumerate(work.figures, 1):
        st.image(svg[svg.index("<svg") :], width=round(105 * figure.get_figwidth()), alt=figure.get_suptitle())
        with st.container(horizontal=True):
            for format in ("svg", "png", "pdf"):
                name = f"{work.plan.experiment}-{number}.{format}"
                download_button(format.upper(), partial(figure_bytes, figure, format), name, key=name)
    summary = work.experiment.summary(table)
    st.subheader(str(summary.columns.name or "Summary"))
    st.dataframe(readable(summary), hide_index=True)
    st.caption(f"This is the quick setting. For the full one, run `oamrf reproduce {work.plan.experiment} --full`.")
