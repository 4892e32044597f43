"""The contract of a solver: frozen options, plus ``init`` and ``step``."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Generic, Literal, Protocol, TypeVar

import numpy as np

from oamrf_core.arrays import Array
from oamrf_core.options import check_options, option
from oamrf_core.solvers.system import System
from oamrf_core.transforms.catalogue import BASES

FACTORISING_ENTRIES = 40_000_000
"""The largest M x N for a solver that factorises an M x M matrix in every iteration."""

MAX_LOG_ODDS = 30.0
"""Log-odds are clipped to this size, so that no probability rounds to 0 or 1."""

VAGUE = 1e-6
"""The shape and rate of a Gamma prior that says next to nothing of a precision."""


class HasEstimate(Protocol):
    @property
    def x(self) -> Array:
        """The current coefficients."""


State = TypeVar("State", bound=HasEstimate)


@dataclass(frozen=True)
class MapInfo:
    """How to present one of a solver's maps: on 0 to 1, symmetric about zero, on a logarithmic scale, or in grey.

    ``scored`` is false for a "support" that is not one of coefficients, and so cannot be held against the true one.
    ``power`` is that of the image's unit in the map: 1 for a picture, 2 for a variance. The viewer shows it in those.
    """

    title: str
    meaning: str
    scale: Literal["probability", "signed", "positive", "picture"]
    scored: bool = True
    power: int = 0


@dataclass(frozen=True)
class Phase:
    """One part of an iteration.

    Attributes
    ----------
    equation
        Plain text. Two or more small Latin letters in a row are a word, and any other letter is a symbol.
    changes
        The names of maps, or "image", "noise" or "edges".
    stage
        "E" if it infers the image under the present model, "M" if it learns the model, and "" if the method is not EM.
    """

    title: str
    equation: str
    meaning: str
    changes: tuple[str, ...]
    stage: Literal["E", "M", ""] = ""

    def glossary(self, symbols: Mapping[str, str]) -> dict[str, str]:
        """Those of a solver's ``symbols`` that the equation uses, each known by its first character."""
        by_character = {symbol[0]: symbol for symbol in symbols}
        used = [by_character[mark] for mark in re.sub("[a-z]{2,}", "", self.equation) if mark in by_character]
        return {symbol: symbols[symbol] for symbol in used}


@dataclass(frozen=True)
class Internals:
    """What a solver really used or learned, in the system's units.

    Attributes
    ----------
    maps
        One value for each coefficient. Where there is a "data" map, the support's log-odds are data + unary + pairwise,
        with "unary_used" and "pairwise_used" in their place if those two were learned after the support.
    edges
        Rows (site, other site): the first listens to the second.
    """

    maps: Mapping[str, Array] = field(default_factory=dict)
    edges: Array = field(default_factory=lambda: np.empty((0, 2), int))
    noise_variance: float | None = None


COMMON_MAPS = {
    "support": MapInfo("Support", "The probability that each coefficient is on.", "probability"),
    "data": MapInfo("Data term", "What the measurements alone say for or against each coefficient.", "signed"),
    "unary": MapInfo("Unary map", "Each coefficient's learned bias towards on or off, in log-odds.", "signed"),
    "pairwise": MapInfo("Pairwise map", "The pull of the neighbours towards on or off, in log-odds.", "signed"),
    "unary_used": MapInfo("Unary term used", "The unary map of the step before, which set this support.", "signed"),
    "pairwise_used": MapInfo(
        "Pairwise term used", "The pairwise map of the step before, which set this support.", "signed"
    ),
    "variance": MapInfo("Prior variance", "How large each coefficient is expected to be.", "positive", power=2),
}


def iteration_limit(default: int) -> int:
    """Declare a solver's ``max_iter``."""
    return option(default, "Stop after this many iterations.", 1, 100_000, log=True)


def tolerance(default: float, help: str = "Stop when the estimate changes by less than this share.") -> float:
    """Declare a solver's ``tol``."""
    return option(default, f"{help} 0 runs every iteration.", 0.0, 1.0, log=True)


def guard_switch() -> bool:
    """Declare a solver's ``guards``."""
    return option(True, "Keep our safeguards against noise and divergence, which the published method lacks.")


@dataclass(frozen=True)
class Solver(ABC, Generic[State]):
    """A recovery method. Its fields are its options, and it never writes to the system or to an earlier state.

    Class attributes
    ----------------
    title, summary, caveat
        Its name in prose, one sentence on what it does, and how it was reconstructed or repaired, if it was.
        By default, the class's name and the first line of its docstring.
    transforms
        The transforms that it takes. ``auto`` reaches the solver only if it is listed here.
    auto_transforms
        Otherwise the loop picks, from these, the one in which the measurements are sparsest.
    clustered
        Its prior pools neighbours, so ``auto`` can give it the pixels at a lower M/N.
    pixels_only
        It works on the pixels, whichever of its transforms is named.
    max_entries
        The largest M x N that it takes, if it needs the dictionary as a matrix.
    min_iterations
        Convergence is not tested before this iteration.
    revision
        A digest of its file, if it is a plug-in.
    phases, symbols
        The parts of an iteration, and what each symbol in their equations means. An instance's options may change
        its phases.
    """

    title: ClassVar[str]
    summary: ClassVar[str]
    caveat: ClassVar[str] = ""
    transforms: ClassVar[tuple[str, ...]] = BASES
    auto_transforms: ClassVar[tuple[str, ...]] = ("identity", "dct", "db2")
    clustered: ClassVar[bool] = False
    pixels_only: ClassVar[bool] = False
    max_entries: ClassVar[int | None] = None
    needs_training: ClassVar[bool] = False
    needs_truth: ClassVar[bool] = False
    min_iterations: ClassVar[int] = 2
    revision: ClassVar[str] = ""
    map_info: ClassVar[Mapping[str, MapInfo]] = COMMON_MAPS
    phases: ClassVar[tuple[Phase, ...]] = ()
    symbols: ClassVar[Mapping[str, str]] = {}

    max_iter: int = iteration_limit(200)
    tol: float = tolerance(1e-3)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "title" not in vars(cls):
            cls.title = cls.__name__
        if "summary" not in vars(cls):
            cls.summary = (cls.__doc__ or "").strip().partition("\n")[0]

    def __post_init__(self) -> None:
        check_options(self)

    @abstractmethod
    def init(self, system: System) -> State:
        """The state before the first iteration."""

    @abstractmethod
    def step(self, system: System, state: State) -> State:
        """One iteration. It may raise ``FloatingPointError`` or ``LinAlgError`` to say that the run has diverged."""

    def converged(self, old: State, new: State) -> bool:
        """Whether to stop. The loop does not ask when ``tol`` is 0."""
        return bool(np.linalg.norm(new.x - old.x) <= self.tol * np.linalg.norm(old.x))

    def pixels(self, system: System, state: State) -> Array:
        """The flat image."""
        return system.pixels(state.x)

    def chosen_transform(self, system: System, state: State) -> str:
        """The name of the domain that the maps are in."""
        return system.basis.name

    def phases_used(self, state: State) -> tuple[Phase, ...]:
        """The ``phases`` of this run, where the solver chooses between forms once it has seen the system."""
        return self.phases

    def internals(self, system: System, state: State) -> Internals:
        """The maps, graph and noise level. This runs off the clock, and only when someone looks."""
        return Internals()

    def pixel_variance(self, system: System, state: State) -> Array | None:
        """Each pixel's posterior variance, if the method has one. This too runs only when someone looks."""
        return None

    def sample_support(self, system: System, state: State, count: int, rng: np.random.Generator) -> Array | None:
        """Supports (count, N), as booleans, drawn from the prior learned so far, if there is one. Off the clock."""
        return None
