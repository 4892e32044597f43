"""What the viewer's runs recover: a simulated scene, or somebody's own measurements."""

import hashlib
import threading
import weakref
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from oamrf_core._support.caching import cached_property
from oamrf_core.arrays import Array, Shape
from oamrf_core.errors import InputError
from oamrf_core.experiments.setup import Method, Scene, after_training
from oamrf_core.files.images import load_image
from oamrf_core.problem import Problem
from oamrf_core.result import Result
from oamrf_core.sensing.masks import read_mask
from oamrf_core.viewer.classroom_limits import allowance
from oamrf_core.viewer.thumbnails import png_bytes

OWN_IMAGE = "own"
"""The ``Scene.image`` of a visitor's own picture."""


@dataclass(frozen=True, eq=False)
class OwnPicture:
    """A visitor's own square picture. Only their session and their browser tab hold it.

    Attributes
    ----------
    pixels
        From 0 to 1, grey or colour.
    owner
        A secret of the session's, so that no two visitors share a run, even of equal pictures.
    """

    pixels: Array
    owner: str

    @cached_property
    def png(self) -> bytes:
        return png_bytes(self.pixels)

    @cached_property
    def id(self) -> str:
        """Names the picture in a link, and tells nothing of it."""
        return hashlib.sha256(self.png).hexdigest()[:12]

    @cached_property
    def collection(self) -> str:
        """The gallery's collection whose settings suit it: that of digits if it is mostly blank."""
        return "digits" if np.mean(self.pixels == 0) > 0.5 else "photos"

    def at(self, size: int | None, colour: bool) -> Array:
        """Resized, in 8 bits like the gallery's images. Thin strokes, which shrinking dims, are made bright again."""
        image = load_image(self.pixels, size, colour=colour)
        if self.collection == "digits" and image.any():
            image *= self.pixels.max() / image.max()
        return np.rint(255 * image) / 255


class Source:
    """Make one with ``simulated`` or ``measured``. Sources with equal keys give the same problem."""

    def __init__(self, key: Hashable, scene: Scene | None, pixels: Array | None, given: Problem | None) -> None:
        self.key, self.scene, self.pixels, self._given = key, scene, pixels, given
        self._lock = threading.Lock()
        self._simulated: weakref.ref[Problem] | None = None

    @classmethod
    def simulated(cls, scene: Scene, picture: OwnPicture | None = None) -> Self:
        if picture is None or scene.image != OWN_IMAGE:
            return cls(scene, scene, None, None)
        return cls((scene, picture.owner, picture.id), scene, picture.at(scene.size, scene.colour), None)

    @classmethod
    def measured(cls, problem: Problem) -> Self:
        return cls(problem, None, None, problem)

    @cached_property
    def truth(self) -> Array | None:
        if self._given is not None:
            return self._given.truth
        assert self.scene is not None
        return self.scene.truth(self.pixels)

    @cached_property
    def grid(self) -> Shape:
        if self._given is not None:
            return self._given.grid
        assert self.truth is not None
        return self.truth.shape[0], self.truth.shape[1]

    @cached_property
    def measurements(self) -> int:
        if self._given is not None:
            return int(self._given.conditioned.A.shape[0])
        assert self.scene is not None
        return self.scene.acquisition.measurements(self.grid)

    @property
    def entries(self) -> int:
        """M x N."""
        return self.measurements * self.grid[0] * self.grid[1]

    @property
    def is_dense(self) -> bool:
        """Whether measuring builds a matrix."""
        return self.scene is not None and self.scene.acquisition.kind.dense

    def check(self) -> None:
        """Refuse a scene whose mask is empty at this size, or whose matrix is too large to build."""
        if self.scene is None:
            return
        how, most = self.scene.acquisition, allowance().matrix_entries
        if how.mask:
            read_mask(how.mask, self.grid)
        elif (entries := how.entries(self.grid)) > most:
            raise InputError(
                f"{how.kind.title} sensing would fill a matrix of {entries:,} entries, over the limit of {most:,}",
                "use fast sensing, or a smaller image",
            )

    def problem(self) -> Problem:
        """The runs in progress share one simulation, which is let go when the last of them ends."""
        if self._given is not None:
            return self._given
        assert self.scene is not None
        with self._lock:
            problem = self._simulated() if self._simulated else None
            if problem is None:
                problem = self.scene.measure(self.pixels)
                self._simulated = weakref.ref(problem)
            return problem

    def iterate(self, method: Method) -> Iterator[Result]:
        """The method's result at each iteration."""
        image = self.scene.image if self.scene else None
        return after_training(method.solver, partial(method.iterate, self.problem(), image))
