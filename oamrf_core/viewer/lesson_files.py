"""Lessons are TOML files in a folder. Each step's run is a link copied from Live or Compare."""

import base64
import os
import re
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from urllib.parse import parse_qsl, urlsplit

from oamrf_core._support.paths import ASSETS
from oamrf_core.errors import InputError, require_known
from oamrf_core.experiments.setup import Method, Scene
from oamrf_core.options import options_of
from oamrf_core.simulation import Acquisition
from oamrf_core.viewer.links import read_query
from oamrf_core.viewer.panels import check_panels
from oamrf_core.viewer.query import Query
from oamrf_core.viewer.settings import live_methods

FOLDER = ASSETS / "lessons"

CONTROLS = (*options_of(Acquisition), "parameters", "mask", "mark")
"""What a step may let the student change."""

_NO_GUESS = "Just show me"
_LESSON_ENTRIES = ("title", "introduction", "diagram", "caption", "steps")
_STEP_ENTRIES = ("question", "choices", "answer", "link", "explanation", "panels", "by_phase", "controls", "expect")
_PICTURE_TYPES = {".svg": "image/svg+xml", ".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg"}
_KINDS = {str: "text in quotes", int: "a whole number", list: "a list"}
_ESCAPES = {"\b": "b", "\t": "t", "\n": "n", "\f": "f", "\r": "r"}


@dataclass(frozen=True)
class LessonStep:
    """A prediction, the run that settles it, and why.

    Attributes
    ----------
    question, choices, answer, explanation
        Markdown. ``answer`` is one of the choices.
    layout, query, scene, methods
        The link's page and query, and the run that they stand for.
    panels, by_phase
        What the viewer shows, and whether it starts inside an iteration.
    controls
        Those of ``CONTROLS`` that the student may change.
    expect
        What the tests hold the explanation to.
    """

    question: str
    choices: list[str]
    answer: str
    explanation: str
    layout: Literal["live", "compare"]
    query: Query
    scene: Scene
    methods: list[Method]
    panels: list[str] | None
    by_phase: bool
    controls: list[str]
    expect: list[dict[str, Any]]

    @property
    def offered(self) -> list[str]:
        """The choices, and one for a student who would rather not guess."""
        return list(dict.fromkeys([*self.choices, _NO_GUESS]))

    def verdict(self, guess: str) -> str:
        """The words that lead up to the answer."""
        return {self.answer: "You were right", _NO_GUESS: "The answer"}.get(guess, "Not quite. The answer")


@dataclass(frozen=True)
class Lesson:
    """``diagram`` is a picture as a data URL, for an ``<img>``; or empty. ``caption`` says what it shows."""

    title: str
    introduction: str
    steps: list[LessonStep]
    diagram: str = ""
    caption: str = ""


def lessons_folder() -> Path:
    """The lecturer's own folder if the app was started with one, and otherwise ours."""
    return Path(os.environ.get("OAMRF_LESSONS") or FOLDER)


def read_lessons(folder: Path) -> tuple[dict[str, Lesson], list[str]]:
    """The lessons by file name, in order; and a sentence for each fault.

    A file is left out only if a question cannot be asked or run. After a lesser fault, the rest of it is kept.
    """
    lessons, faults = {}, []
    for path in sorted(folder.glob("*.toml"), key=_in_number_order):
        try:
            file = _LessonFile(path)
            lessons[path.stem] = file.lesson()
            faults += file.faults
        except (ValueError, OSError) as error:
            faults.append(f"{path.name} is left out: {error}")
    return lessons, faults


def _in_number_order(path: Path) -> list[Any]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", path.stem))]


class _LessonFile:
    def __init__(self, path: Path) -> None:
        self._path, self._text = path, path.read_text(encoding="utf-8-sig")
        self._place = path.name
        self.faults: list[str] = []

    def lesson(self) -> Lesson:
        try:
            table = tomllib.loads(self._text)
        except tomllib.TOMLDecodeError as error:
            raise InputError(str(error), "put text in quotes, and write each backslash in it twice") from None
        self._known("entry", table, _LESSON_ENTRIES)
        title, introduction = _entry(table, "title", str), self._markdown(_entry(table, "introduction", str))
        diagram = caption = ""
        if "diagram" in table:
            with self._noting():
                diagram, caption = self._picture(_entry(table, "diagram", str)), _entry(table, "caption", str)
        steps = []
        for number, step in enumerate(_list(table, "steps", dict), 1):
            self._place = f"{self._path.name}, question {number}"
            try:
                steps.append(self._step(step))
            except InputError as error:
                raise InputError(f"in question {number}, {error.cause}", error.cure) from None
        return Lesson(title, introduction, steps, diagram, caption)

    def _step(self, table: dict[str, Any]) -> LessonStep:
        self._known("entry", table, _STEP_ENTRIES)
        choices, answer = list(map(self._markdown, _list(table, "choices", str))), _entry(table, "answer", int)
        if not 1 <= answer <= len(choices):
            raise InputError(f"answer is {answer}", f"give the number of a choice, from 1 to {len(choices)}")
        link = urlsplit(_entry(table, "link", str))
        query = dict(parse_qsl(link.query, keep_blank_values=True))
        setup, ignored = read_query(query)
        if ignored or not query:
            raise InputError(
                f"the link is damaged ({' '.join(ignored) or 'it has no settings'})",
                "copy it again from Live or Compare",
            )
        layout: Literal["live", "compare"] = "compare" if link.path.rstrip("/").endswith("compare") else "live"
        methods = list(setup.rivals) if layout == "compare" else live_methods(setup.method, setup.baselines)
        panels = []
        for name in _list(table, "panels", str) if "panels" in table else ():
            with self._noting():
                check_panels([name], methods, layout)
                panels.append(name)
        return LessonStep(
            self._markdown(_entry(table, "question", str)),
            choices,
            choices[answer - 1],
            self._markdown(_entry(table, "explanation", str)),
            layout,
            query,
            setup.scene,
            methods,
            panels or None,
            bool(table.get("by_phase")),
            self._known("control", _list(table, "controls", str) if "controls" in table else (), CONTROLS),
            table.get("expect", []),
        )

    @contextmanager
    def _noting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.faults.append(f"{self._place}: {error}")

    def _known(self, kind: str, names: Collection[str], known: Collection[str]) -> list[str]:
        for name in names:
            with self._noting():
                require_known(kind, name, known)
        return [name for name in names if name in known]

    def _markdown(self, text: str) -> str:
        """Notes each LaTeX command whose single backslash TOML took for an escape: "times" then begins with a tab."""
        for formula in re.findall(r"\$[^$]+\$", text):
            for escape, rest in re.findall(f"([{''.join(_ESCAPES)}])([a-z]+)", formula):
                command = f"\\{_ESCAPES[escape]}{rest}"
                if re.search(rf"(?<!\\){re.escape(command)}", self._text):
                    self.faults.append(f"{self._place}: {command} has lost its backslash; write \\{command}.")
        return text

    def _picture(self, name: str) -> str:
        folder = self._path.parent.resolve()
        path = (folder / name).resolve()
        if path.suffix.lower() not in _PICTURE_TYPES or not path.is_relative_to(folder) or not path.is_file():
            raise InputError(f"There is no diagram {name!r}", "put an SVG, PNG or JPEG file in the lessons' folder")
        return f"data:{_PICTURE_TYPES[path.suffix.lower()]};base64,{base64.b64encode(path.read_bytes()).decode()}"


def _entry(table: dict[str, Any], name: str, kind: type) -> Any:
    if not isinstance(table.get(name), kind):
        raise InputError(f"{name} is missing or of the wrong kind", f"give it as {_KINDS[kind]}")
    return table[name]


def _list(table: dict[str, Any], name: str, kind: type) -> list[Any]:
    items = _entry(table, name, list)
    if not items or not all(isinstance(item, kind) for item in items):
        raise InputError(f"{name} is empty or holds the wrong kind of item", "follow one of the other lessons")
    return items
