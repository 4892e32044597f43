"""Every tuned number of OA-MRF+. ``python -m benchmarks.fit`` fits them again, and says on what."""

from typing import NamedTuple

from oamrf_core.denoisers.patches.denoiser import FilterSettings, PatchConstants, Round
from oamrf_core.denoisers.patches.field import FieldConstants
from oamrf_core.denoisers.sparse_pixels import SparseConstants
from oamrf_core.denoisers.total_variation import TVConstants


class VAMPConstants(NamedTuple):
    """How VAMP is paced.

    Attributes
    ----------
    damping
        The share of the last message that is kept, for a denoiser that learns or a run that drags on.
    light_damping
        The same for any other run, times the square root of A's rank.
    outlined
        The change in a step, as a share of the error, under which the picture's outline stands.
    """

    damping: float
    light_damping: float
    outlined: float


class PlugAndPlayConstants(NamedTuple):
    """How plug-and-play is paced. The image's contrast is the standard deviation of a smooth first estimate.

    Attributes
    ----------
    from_contrast, from_misfit
        The first sigma is the larger of these times the contrast, and times what that estimate leaves unexplained.
    cooling
        The factor on sigma at each step.
    momentum, memory, clean_memory
        The shares of the last step, and of the dual variable, that are kept: more of that once the data prove clean.
    ridge_from_contrast, ridge_from_sigma
        The data step's ridge is the noise's variance times the sum of these, over contrast^2 and over sigma^2.
    most_ridge
        The limit on that ridge, over a typical eigenvalue.
    caution, heavy_noise
        The power of the residual's degrees of freedom that divides the held-out residual under heavy noise; and the
        noise's variance, over the contrast's, at which half of that applies.
    probe_sigma, last_sigma
        The probe starts once sigma is under the first times the residual; the run ends under the second times noise.
    negligible
        The share of the error that noise must be able to cause, for the probe to be worth its time.
    light_noise, fitting, level
        The noise is near if the freedom is between the first two, and the ratio of two scores over the third. At a
        lower freedom it can only be light.
    slack, patience
        How much worse a rough, later score may be and still win, and after how many losses the run stops.
    stillness
        On clean data the run stops when a step is under this times ``tol`` times the contrast.
    least_pace, large_pace
        The factor on the rate of cooling for a small image or very few measurements; and for a large one.
    rival_sigma
        The first sigma of a rival that starts from the best picture, over that of the first run.
    """

    from_contrast: float
    from_misfit: float
    cooling: float
    momentum: float
    memory: float
    clean_memory: float
    ridge_from_contrast: float
    ridge_from_sigma: float
    most_ridge: float
    caution: float
    heavy_noise: float
    probe_sigma: float
    last_sigma: float
    negligible: float
    light_noise: float
    fitting: float
    level: float
    slack: float
    patience: float
    stillness: float
    least_pace: float
    large_pace: float
    rival_sigma: float


class SelectionConstants(NamedTuple):
    """Which rivals are tried, and the ridges of stacking: shares of the best score, times the root of M.

    Attributes
    ----------
    patches, sparse, tv, stationary
        The ridge on each denoiser's weight.
    copying
        The ridge that a rival gains, times the ratio of what it copies of the measurements to what it does not.
    skew, lit, dark
        Sparse pixels is tried unless the brightness holds over ``lit`` of the picture's power, or under ``dark`` of
        its pixels are dark. That power includes the residual, if it is skewed by ``skew`` standard errors.
    flat, small_flat
        TV is tried if the gradient's squared mean, over its mean square, is under this: the second for a small image.
    smooth, least_freedom
        The stationary prior is tried if second differences have under ``smooth`` of the first differences' energy.
        It is dropped under that freedom, where it fits anything and its score means little.
    """

    patches: float
    sparse: float
    tv: float
    stationary: float
    copying: float
    skew: float
    lit: float
    dark: float
    flat: float
    small_flat: float
    smooth: float
    least_freedom: float


class Constants(NamedTuple):
    """The constants of each denoiser and of each loop."""

    patches: PatchConstants
    sparse: SparseConstants
    tv: TVConstants
    vamp: VAMPConstants
    plug_and_play: PlugAndPlayConstants
    selection: SelectionConstants


FITTED = Constants(
    PatchConstants(
        FieldConstants(first_bias=-1.3, across_space=0.55, across_bands=9.5, pooling=0.11),
        noise=FilterSettings(
            halvings=4,
            coarse_contrast=1.08,
            rim=0.42,
            stride=3,
            dense_up_to=64 * 64,
            floor=1.0,
            reduced=Round(boost=1.8, pull=0.9, grain=0.09),
            full=Round(boost=0.83, pull=0.7, grain=0.0),
        ),
        gaps=FilterSettings(
            halvings=2,
            coarse_contrast=1.3,
            rim=0.6,
            stride=4,
            dense_up_to=48 * 48,
            floor=1.0,
            reduced=Round(boost=0.9, pull=0.5, grain=0.1),
            full=Round(boost=0.65, pull=0.7, grain=0.12),
        ),
    ),
    SparseConstants(
        strongest_pairwise=0.8, strongest_brightness=4.0, prediction_ridge=0.1, pooling=2.0, ceiling_width=0.01
    ),
    TVConstants(strength=0.6, floor=1.0),
    VAMPConstants(damping=0.25, light_damping=2.2, outlined=0.4),
    PlugAndPlayConstants(
        from_contrast=1.5,
        from_misfit=2.4,
        cooling=0.82,
        momentum=0.66,
        memory=0.25,
        clean_memory=0.5,
        ridge_from_contrast=7.0,
        ridge_from_sigma=0.5,
        most_ridge=3.0,
        caution=0.35,
        heavy_noise=0.2,
        probe_sigma=1.7,
        last_sigma=0.2,
        negligible=0.024,
        light_noise=0.67,
        fitting=0.8,
        level=0.9,
        slack=0.24,
        patience=3.5,
        stillness=1.4,
        least_pace=0.6,
        large_pace=0.56,
        rival_sigma=0.3,
    ),
    SelectionConstants(
        patches=0.8,
        sparse=1.0,
        tv=1.0,
        stationary=1.0,
        copying=14.0,
        skew=3.0,
        lit=0.55,
        dark=0.25,
        flat=0.08,
        small_flat=0.4,
        smooth=0.6,
        least_freedom=0.8,
    ),
)
