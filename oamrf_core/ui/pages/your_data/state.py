"""The Your data page's settings and link, and the visitor's files and their problem, which no link can carry."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import streamlit as st

from oamrf_core.errors import InputError
from oamrf_core.experiments.setup import Method
from oamrf_core.files.layout.load_options import LoadOptions, parse_dark_level, parse_image_shape
from oamrf_core.files.layout.masked import ORIGINS
from oamrf_core.files.patterns import PatternSet
from oamrf_core.files.problems import SENSING_TITLES
from oamrf_core.holdout import USUAL_SOLVERS
from oamrf_core.problem import Problem
from oamrf_core.solvers.registry import SOLVERS, plugin_names
from oamrf_core.ui.pages.your_data.checked_problem import CheckedProblem
from oamrf_core.ui.pages.your_data.uploads import EXAMPLE_DIGEST, Uploads
from oamrf_core.ui.state.page_state import PageState
from oamrf_core.viewer.links import method_query, read_method
from oamrf_core.viewer.query import Query, QueryReader, as_text
from oamrf_core.viewer.settings import MOST_METHODS

ORDER_LABELS = {"C": "By rows (NumPy)", "F": "By columns (MATLAB)"}
MENUS: dict[str, tuple[str, dict[Any, str]]] = {
    "sensing": ("Or name the patterns", SENSING_TITLES),
    "order": ("A pattern's pixels run", ORDER_LABELS),
    "block_order": ("The blocks run", {"C": "Row by row", "F": "Column by column"}),
    "pairs": ("Complementary pairs", {True: "Yes", False: "No"}),
    "invert": ("In the pattern pictures, lit is", {False: "White", True: "Black"}),
    "a_axis": ("The patterns run along A's", {0: "First axis", 1: "Second axis", 2: "Third axis"}),
    "y_axis": ("Each set of readings is", {0: "A column of y", 1: "A row of y"}),
    "origin": ("k-space's phase is zero at the", {origin: f"Image's {origin}" for origin in ORIGINS}),
    "mend": ("Faulty readings", {False: "Leave them as they are"}),
}
"""The fields of ``LoadOptions`` that have a few values: each one's label, and those of its values."""


@dataclass(frozen=True)
class Settings:
    """``typed`` has the fields of ``LoadOptions`` that are set, as text, for only the files with ``digest``."""

    files: str = ""
    digest: str = ""
    typed: dict[str, str] = field(default_factory=dict)
    method: Method = Method()
    rivals: tuple[str, ...] = field(default_factory=lambda: (*plugin_names(), *USUAL_SOLVERS)[:MOST_METHODS])
    shows_maps: bool = False
    scan: PatternSet = field(default_factory=PatternSet)

    @property
    def methods(self) -> list[Method]:
        return [self.method, *(Method(name) for name in self.rivals if name != self.method.solver)]

    @property
    def query(self) -> Query:
        if not self.files:
            return {}
        maps = {"maps": "true"} if self.shows_maps else {}
        method = method_query(self.method, "") | {"rivals": " ".join(self.rivals)}
        return {"files": self.files, "digest": self.digest} | self.typed | method | maps

    def reading(self) -> LoadOptions:
        chosen: dict[str, Any] = dict(self.typed)
        for name, text in self.typed.items():
            if name in MENUS:
                chosen[name] = {as_text(value): value for value in MENUS[name][1]}.get(text, getattr(LoadOptions, name))
            elif name in ("shape", "dark_level"):
                chosen[name] = parse_image_shape(text) if name == "shape" else parse_dark_level(text)
        return LoadOptions(**chosen)


def _read(query: Query, old: Settings) -> tuple[Settings, list[str]]:
    reader = QueryReader(query)
    files, digest, maps = (reader.unread.pop(name, "")[:200] for name in ("files", "digest", "maps"))
    typed = {each.name: reader.unread.pop(each.name) for each in fields(LoadOptions) if each.name in query}
    method = read_method(reader, "", Method()) or Method()
    rivals = reader.names("rivals", SOLVERS, Settings().rivals, MOST_METHODS)
    if digest == EXAMPLE_DIGEST and not uploads().files:
        uploads().take_example()
    linked = replace(old, method=method, rivals=rivals, shows_maps=maps == "true")
    # Back can lead to the address of files that have since been replaced, whose settings are not for these.
    if digest == uploads().digest or not uploads().files:
        linked = replace(linked, files=files, digest=digest, typed=typed)
    return linked, reader.ignored


STATE = PageState("your_data", "data.settings", Settings, _read)


def uploads() -> Uploads:
    return st.session_state.setdefault("data.uploads", Uploads())


def follow_uploads() -> None:
    """Call this after a change of files. Other files than before start with no choice made."""
    files, settings = uploads(), STATE.value
    if "y" not in files.files:
        st.session_state.pop("data.checked", None)  # or it would hold the removed files' arrays
    STATE.update(
        files=files.names, digest=files.digest, typed=settings.typed if files.digest == settings.digest else {}
    )


def choose(name: str, text: str) -> None:
    """Set one field of ``LoadOptions``; an empty text leaves it to the files."""
    STATE.update(typed={key: value for key, value in (STATE.value.typed | {name: text.strip()}).items() if value})


def current_problem() -> CheckedProblem:
    """The same object, or the same refusal, for as long as the files and their reading stay the same."""
    file, reading = uploads().variables("y"), STATE.value.reading()
    assert file
    key = uploads().names, uploads().digest, reading
    held_key, checked = st.session_state.get("data.checked", (None, None))
    if key != held_key:
        if isinstance(checked, CheckedProblem):
            checked.close()
        try:
            checked = CheckedProblem(file, uploads().variables("A"), reading)
        except InputError as refusal:
            checked = refusal
        st.session_state["data.checked"] = key, checked
    if isinstance(checked, InputError):
        raise checked.with_traceback(None)
    return checked


def open_problem() -> Problem | None:
    """The measurements that the visitor has open on this page, for other pages."""
    try:
        return current_problem().problem if "y" in uploads().files else None
    except InputError:
        return None
