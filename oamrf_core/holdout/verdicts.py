"""What the held-out check reports."""

import math
from dataclasses import dataclass, field
from enum import StrEnum

from oamrf_core.holdout.slips import Slip

_LISTED = 8


class Verdict(StrEnum):
    """What the check says of A and y, from best to worst."""

    AGREE = "agree"
    UNDECIDED = "undecided"
    BRIGHTNESS_ONLY = "brightness only"
    MISMATCH = "mismatch"

    @property
    def advice(self) -> str:
        return _ADVICE[self]


_ADVICE = {
    Verdict.AGREE: "A and y belong together: the image predicts measurements that it was not fitted to.",
    Verdict.BRIGHTNESS_ONLY: "The image predicts the held-out measurements little better than a flat grey one does. "
    "Check the shape and the pixel order; otherwise the scene is plain, or needs more or cleaner measurements.",
    Verdict.MISMATCH: "A and y do not seem to belong together: the image predicts the held-out measurements no better "
    "than a guess. Check that these are the patterns shown, in the order shown, and check the shape and the "
    "pixel order. Far too few measurements, or heavy noise, look the same.",
    Verdict.UNDECIDED: "The check cannot tell whether A and y belong together: the prediction is too rough to judge, "
    "or too little could be held out. Noise does this, as does a full scan of fine texture.",
}


@dataclass(frozen=True)
class Check:
    """How well ``solver`` predicted ``held`` measurements that it did not see.

    Attributes
    ----------
    error
        |predicted - measured| over |typical - measured|, where typical is the median of the other measurements:
        0 is perfect, and 1 is a guess that ignores A. So the mean that on/off patterns share earns nothing.
        NaN if there was nothing to predict.
    verdict
        Of many frames, the worst. It is a mismatch whenever there is a slip.
    frames
        A check of each frame, if there are several.
    slip
        A misreading of A or y whose mending fits much better, if one was found.
    notes
        The faulty readings that were mended before the check.
    """

    solver: str
    transform: str
    error: float
    held: int
    verdict: Verdict
    frames: tuple["Check", ...] = field(default=(), repr=False)
    slip: Slip | None = None
    notes: tuple[str, ...] = ()

    @property
    def advice(self) -> str:
        """What the verdict means, with the frames or the slip that it is due to."""
        if self.slip:
            return f"A and y do not seem to belong together as given. {self.slip.description} That fits much better."
        numbers = [str(index + 1) for index, frame in enumerate(self.frames) if frame.verdict is self.verdict]
        if len(numbers) == len(self.frames):
            return self.verdict.advice
        listed = ", ".join(numbers[:_LISTED]) + ", ..." * (len(numbers) > _LISTED)
        return f"In {len(numbers)} of {len(self.frames)} frames ({listed}): {self.verdict.advice}"

    def __str__(self) -> str:
        figure = f"Held-out error {self.error:.3f} on {self.held:,} measurements (0 is perfect, 1 is a guess)."
        return " ".join([figure] * (not math.isnan(self.error)) + [self.advice, *self.notes])
