"""A user's own method, from one Python file that defines a ``Solver`` or a function ``denoise(image, sigma)``."""

import hashlib
import inspect
import runpy
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import Field, dataclass, make_dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from oamrf_core.errors import InputError
from oamrf_core.options import option
from oamrf_core.solvers.base import Solver
from oamrf_core.solvers.system import System

SolverClass = type[Solver[Any]]

_MODULE = "oamrf_plugin"  # never importable, so that a sweep sends the plug-in's code itself to its workers
_HOOKS = ("converged", "pixels", "chosen_transform", "phases_used", "internals", "pixel_variance", "sample_support")
_DIVERGENCE = (FloatingPointError, np.linalg.LinAlgError)


class Plugin:
    """A method's file. It is read again whenever it has changed."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._lock = threading.Lock()
        self._revision = self._read_revision()
        self._sound = self._current = self._load()

    def solver_class(self) -> SolverClass:
        """The file's solver. While the file is broken, the last sound one stands in menus, and its runs say why."""
        with self._lock:
            if (revision := self._read_revision()) != self._revision:
                self._revision = revision
                try:
                    self._sound = self._current = self._load()
                except InputError as error:
                    self._current = _subclass(self._sound, revision=revision, init=_refusal(error))
            return self._current

    def _read_revision(self) -> str:
        try:
            return hashlib.sha256(self.path.read_bytes()).hexdigest()[:16]
        except OSError:  # some editors remove a file as they save it
            return ""

    def _load(self) -> SolverClass:
        if not self._revision:
            raise InputError(f"The plug-in {self.path} cannot be read", "give the path of a Python file")
        with _blamed_on(self.path):
            solver = _solver_in(runpy.run_path(str(self.path), run_name=_MODULE), self.path.stem)
            solver()  # checks the defaults
        hooks = {name: _guarded(getattr(solver, name), self.path) for name in _HOOKS}
        init = _guarded(_with_estimate(solver.init), self.path)
        step = _guarded(_with_estimate(solver.step), self.path, _DIVERGENCE)
        return _subclass(solver, revision=self._revision, init=init, step=step, **hooks)


def _solver_in(names: dict[str, Any], stem: str) -> SolverClass:
    classes = {value for value in names.values() if inspect.isclass(value) and issubclass(value, Solver)}
    own = [cls for cls in classes if cls.__module__ == _MODULE]
    leaves = [cls for cls in own if not any(other is not cls and issubclass(other, cls) for other in own)]
    if len(leaves) > 1:
        found = " and ".join(sorted(cls.__name__ for cls in leaves))
        raise InputError(f"{found} are each a Solver", "give each a file of its own")
    if leaves:
        return leaves[0] if "__dataclass_fields__" in vars(leaves[0]) else dataclass(frozen=True)(leaves[0])
    if not callable(names.get("denoise")):
        raise InputError("there is no method in it", "define a subclass of Solver, or denoise(image, sigma)")
    return _denoising_solver(names["denoise"], stem)


def _denoising_solver(denoise: Callable[..., Any], title: str) -> SolverClass:
    """The default solver around ``denoise``. The function's further parameters become options."""
    from oamrf_core.solvers.plus.solver import OAMRFPlus

    parameters = list(inspect.signature(denoise).parameters.values())[2:]
    # A parameter such as ``tol`` or ``step`` must not take the place of the solver's own.
    options = {
        f"denoise_{one.name}" if hasattr(OAMRFPlus, one.name) else one.name: one
        for one in parameters
        if isinstance(one.default, Field | int | float)
    }
    fields = [
        (name, Any, one.default if isinstance(one.default, Field) else option(one.default, f"A parameter of {title}."))
        for name, one in options.items()
    ]

    def __post_init__(self: OAMRFPlus) -> None:
        OAMRFPlus.__post_init__(self)
        values = {one.name: getattr(self, name) for name, one in options.items()}
        object.__setattr__(self, "denoiser", partial(denoise, **values))

    summary = (inspect.getdoc(denoise) or "Your own denoiser, inside OA-MRF+.").partition("\n")[0]
    namespace = {
        "title": title,
        "summary": summary,
        "caveat": "",
        "pixels_only": True,
        "__post_init__": __post_init__,
    }
    return make_dataclass("Denoising", fields, bases=(OAMRFPlus,), namespace=namespace, frozen=True)


def _subclass(solver: SolverClass, **members: Any) -> SolverClass:
    described = {"title": solver.title, "summary": solver.summary, "__module__": _MODULE}
    return type(solver.__name__, (solver,), described | members)


def _refusal(error: InputError) -> Callable[..., None]:
    def refuse(*_: object) -> None:
        raise InputError(error.cause, error.cure)

    return refuse


def _with_estimate(method: Callable[..., Any]) -> Callable[..., Any]:
    """A state without its estimate would otherwise fail later, in our code, where no line of the user's is at fault."""

    def checked(solver: Solver[Any], system: System, *state: Any) -> Any:
        new, count = method(solver, system, *state), system.D.shape[1]
        if getattr(getattr(new, "x", None), "shape", None) != (count,):
            raise InputError(f"{method.__name__} gave no state", f"return one whose x is an array of {count} values")
        return new

    return checked


def _guarded(
    method: Callable[..., Any], path: Path, let_through: tuple[type[Exception], ...] = ()
) -> Callable[..., Any]:
    def guarded(*arguments: Any) -> Any:
        with _blamed_on(path, let_through):
            return method(*arguments)

    return guarded


@contextmanager
def _blamed_on(path: Path, let_through: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Turn any failure but those in ``let_through`` into a message that gives the last line of ``path`` to have run."""
    try:
        yield
    except let_through:
        raise
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        cause, cure = f"{type(error).__name__}: {str(error).rstrip('.')}", "correct the plug-in, and save it"
        if isinstance(error, InputError):
            cause, cure = error.cause, error.cure
        elif isinstance(error, SyntaxError) and error.filename == str(path):
            lines, cause = [error.lineno], f"{type(error).__name__}: {error.msg}"
        raise InputError(f"{path.name}{f', line {lines[-1]}' if lines else ''}: {cause}", cure) from error
