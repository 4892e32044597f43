"""Install OA-MRF Lab into .venv beside this file, then start it. Needs only Python 3.11 or newer.

python run.py [FLAGS]        start the app, or run any other `oamrf` command
python run.py test [FLAGS]   run the tests, passing FLAGS to pytest
python run.py lint           run ruff and mypy, then lint and test the JavaScript (which needs Node 20 or newer)
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def python(*arguments: str, cwd: Path | None = None) -> int:
    return subprocess.call([str(PYTHON), *arguments], cwd=cwd)


def install(extra: str = "") -> None:
    """Create the environment and install the project, unless that was done for these very requirements."""
    declared = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    digest = hashlib.sha256(declared + os.fsencode(ROOT)).hexdigest()[:16]
    stamp = ENVIRONMENT / f"installed-{extra}-{digest}"
    if stamp.exists() and PYTHON.exists():
        return
    print("Installing into .venv; this takes a minute or two, once.", flush=True)
    if subprocess.call([sys.executable, "-m", "venv", str(ENVIRONMENT)]):
        sys.exit("Could not create .venv. On Debian or Ubuntu, install the python3-venv package and try again.")
    target = f".[{extra}]" if extra else "."
    flags = ["--quiet", "--disable-pip-version-check", "--prefer-binary"]  # an older wheel beats needing a compiler
    if not sys.dont_write_bytecode:
        flags.append("--no-compile")  # Python then caches only the modules that are used, which saves 140 MB
    if python("-m", "pip", "install", *flags, "--editable", target, cwd=ROOT):
        sys.exit("The installation failed; pip's message above says why.")
    stamp.touch()


def check_javascript() -> int:
    npm = shutil.which("npm") or sys.exit("The JavaScript's checks need Node 20 or newer, with npm.")
    commands = (["install", "--no-package-lock", "--silent"], ["run", "lint"], ["test"])
    return max(subprocess.call([npm, *command], cwd=ROOT) for command in commands)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file is what tells users of an older Python
        sys.exit(f"OA-MRF Lab needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    if arguments[:1] == ["test"]:
        install("test")
        return python("-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", *arguments[1:], cwd=ROOT)
    if arguments == ["lint"]:
        install("lint")
        checks = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"])
        return max(*(python("-m", *check, cwd=ROOT) for check in checks), check_javascript())
    install()
    return python("-m", "oamrf_core", *arguments)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
