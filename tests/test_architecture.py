"""Imports run one way, and the library stays light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import oamrf_core

PACKAGE = Path(oamrf_core.__file__).parent
LAYERS = """errors arrays _support options sensing transforms conditioning problem simulation metrics priors denoisers
solvers result final_status recovery holdout files gallery experiments viewer ui cli __main__ __init__""".split()  # noqa: SIM905


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", sorted({path.stem for path in PACKAGE.iterdir()} - {"__pycache__", "py"}))
def test_a_layer_imports_only_from_those_before_it(layer):
    later = [f"oamrf_core.{name}." for name in LAYERS[LAYERS.index(layer) + 1 :]]
    forbidden = (*later, *([] if layer in ("ui", "cli") else ["streamlit."]))
    files = [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]
    assert [(p.name, name) for p in files for name in imported_modules(p) if f"{name}.".startswith(forbidden)] == []


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("import oamrf_core, oamrf_core.cli", {"numpy", "numba", "streamlit", "matplotlib", "onnxruntime"}),
        (
            "import oamrf_core as oa; oa.recover(oa.simulate([[1.0]]), 'oracle')",
            {"streamlit", "matplotlib", "onnxruntime", "pandas"},
        ),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, heavy):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    assert heavy.isdisjoint(subprocess.check_output(command, cwd=PACKAGE.parent, text=True).split())
