"""The Lessons page: predict, watch the real solver, then read why."""

from dataclasses import dataclass, field, replace
from functools import partial
from html import escape
from typing import Any

import streamlit as st

from oamrf_core.errors import require_known
from oamrf_core.experiments.setup import Scene
from oamrf_core.options import Option
from oamrf_core.ui.controls.acquisition import acquisition_controls
from oamrf_core.ui.controls.painting import mark_control
from oamrf_core.ui.controls.widgets import bound, markdown_table, plain, preview
from oamrf_core.ui.state.page_state import PageState, show_notes
from oamrf_core.ui.viewer import show_viewer
from oamrf_core.viewer.lesson_files import Lesson, LessonStep, lessons_folder, read_lessons
from oamrf_core.viewer.links import read_query, scene_query
from oamrf_core.viewer.marks import PlantedMark
from oamrf_core.viewer.query import Query, QueryReader
from oamrf_core.viewer.recorder import source_title
from oamrf_core.viewer.settings import Setup, workable_source
from oamrf_core.viewer.sources import Source


@dataclass(frozen=True)
class Progress:
    """Where a student is, counting steps from 1, and what they have answered at each place.

    ``scene`` is the step's own as they have changed it, if they have. Answers stay out of the link, so that a copied
    address never gives one away.
    """

    lesson: str = ""
    step: int = 1
    scene: Scene | None = None
    answers: dict[tuple[str, int], str] = field(default_factory=dict)


def _read(query: Query, old: Progress) -> tuple[Progress, list[str]]:
    lessons, reader = read_lessons(lessons_folder())[0], QueryReader(query)
    name, step = reader.unread.pop("lesson", next(iter(lessons), "")), 1
    with reader.trying("lesson"):
        require_known("lesson", name, lessons)
        step = reader.value("step", Option(1, "", 1, len(lessons[name].steps)), 1)
    reader.unread.pop("step", None)
    if "image" not in reader.unread:
        return Progress(name, step, None, old.answers), reader.ignored
    setup, ignored = read_query(reader.unread)
    reader.unread.clear()
    return Progress(name, step, setup.scene, old.answers), reader.ignored + ignored


PROGRESS = PageState("lessons", "lessons.progress", Progress, _read)


def lessons_page() -> None:
    """Draw the page."""
    folder, progress = lessons_folder(), PROGRESS.follow()
    lessons, faults = read_lessons(folder)
    for fault in faults:
        st.sidebar.warning(plain(fault))
    places = [(name, number) for name, lesson in lessons.items() for number in range(1, len(lesson.steps) + 1)]
    if not places:
        st.info(f"There are no lessons in the folder {plain(folder.name)}. Each is a file that ends in .toml.")
        return
    if (progress.lesson, progress.step) not in places:
        progress = Progress(*places[0], None, progress.answers)
    here, lesson = (progress.lesson, progress.step), lessons[progress.lesson]
    step = lesson.steps[progress.step - 1]
    source, notes = workable_source(Setup(progress.scene or step.scene), None)
    assert source.scene is not None
    changed = scene_query(source.scene) if progress.scene not in (None, step.scene) else {}

    show_notes(notes)
    _heading(lesson, places, here, step.layout, _with_scene(step, source.scene))
    asking, telling = st.container(key="lesson-text").columns(2, gap="medium")
    guess = progress.answers.get(here)
    with asking:
        _ask(lesson, step, here, guess)
    with telling.container(border=True):
        _tell(step, guess, bool(changed))
    if guess is None:
        _show_subject(lesson, source)
    else:
        mark = PlantedMark.of(source)
        tracks = show_viewer(
            source,
            step.methods,
            key="lesson-run",
            layout=step.layout,
            panels=step.panels,
            by_phase=step.by_phase,
            notify=bool(mark),
        ).tracks()
        if mark:
            asking.markdown(markdown_table(mark.table(tracks)))
        if lesson.diagram:
            with st.expander("The diagram again"):
                _show_diagram(lesson)
    PROGRESS.publish({"lesson": progress.lesson, "step": str(progress.step)} | changed)

    with st.sidebar:
        if step.controls:
            _controls(step, source, here, bool(changed))
        titles = {name: f"{number} · {plain(lessons[name].title)}" for number, name in enumerate(lessons, 1)}
        bound(st.radio, "Lessons", "lesson", progress.lesson, _go, options=list(lessons), format_func=titles.get)
        if progress.answers:
            st.button("Clear my answers", on_click=partial(PROGRESS.update, answers={}))


def _go(name: str, step: int = 1) -> None:
    PROGRESS.update(lesson=name, step=step, scene=None)


def _with_scene(step: LessonStep, scene: Scene) -> Query:
    """The step's link, with the student's changes."""
    return {name: text for name, text in step.query.items() if name not in scene_query(step.scene)} | scene_query(scene)


def _heading(lesson: Lesson, places: list[tuple[str, int]], here: tuple[str, int], page: str, query: Query) -> None:
    position = places.index(here)
    with st.container(key="lesson-heading", horizontal=True, vertical_alignment="center"):
        st.subheader(plain(lesson.title), anchor=False, width="content")
        st.caption(f"Question {here[1]} of {len(lesson.steps)}", width="stretch")
        st.page_link(f"pages/{page}.py", label=f"Explore in {page.title()}", query_params=query)
        for label, target in (("Previous", position - 1), ("Next", position + 1)):
            exists = 0 <= target < len(places)
            st.button(label, on_click=_go, args=places[target] if exists else here, disabled=not exists)


def _ask(lesson: Lesson, step: LessonStep, here: tuple[str, int], guess: str | None) -> None:
    def answer(choice: str) -> None:
        PROGRESS.update(answers=PROGRESS.value.answers | {here: choice})

    choices = step.offered
    st.markdown(lesson.introduction)
    shown = guess if guess in choices else None
    bound(st.pills, f"**{step.question}**", f"guess-{here}", shown, answer, options=choices, required=True, wrap=True)


def _tell(step: LessonStep, guess: str | None, is_changed: bool) -> None:
    if guess is None:
        st.markdown("**Predict first.** Pick an answer, and the real solver runs to settle it.")
        return
    st.markdown(f"**{step.verdict(guess)}: “{step.answer}”.**\n\n{step.explanation}")
    if is_changed:
        st.caption("That is about the question's own settings. The run below has your changes.")


def _show_subject(lesson: Lesson, source: Source) -> None:
    """A prediction needs the image that it is about."""
    assert source.truth is not None
    subject, beside = st.container(key="lesson-subject").columns([1, 2], gap="medium")
    subject.image(preview(source.truth, source.truth), output_format="PNG", alt="The image to be recovered")
    subject.markdown(f"**The image to be recovered:** {plain(source_title(source))}")
    if lesson.diagram:
        with beside:
            _show_diagram(lesson)


def _show_diagram(lesson: Lesson) -> None:
    caption = escape(lesson.caption)
    st.html(
        f'<figure class="diagram"><img src="{lesson.diagram}" alt="Diagram"><figcaption>{caption}</figcaption></figure>'
    )


def _controls(step: LessonStep, source: Source, here: tuple[str, int], is_changed: bool) -> None:
    scene = source.scene
    assert scene is not None and source.truth is not None

    def change(name: str, value: Any) -> None:
        PROGRESS.update(lesson=here[0], step=here[1], scene=replace(PROGRESS.value.scene or scene, **{name: value}))

    st.markdown("**Try it yourself**")
    acquisition_controls(scene.acquisition, "lesson.scene", partial(change, "acquisition"), step.controls, source.grid)
    if "mark" in step.controls:
        mark_control(scene.mark, source.truth, "lesson.mark", partial(change, "mark"))
    st.button("Back to the question's settings", on_click=_go, args=here, disabled=not is_changed)
